import pytest

import hintfolio as hf


def test_the_papers_order_holds_on_its_own_currencies(shared):
    four = ["BRITPUS", "GERMDUS", "JAPYNUS", "SWISFUS"]
    summary = hf.reproduce_hints(
        hf.read_prices(shared / "data/fx/FVD2.dat", symbols=four, invert=True)
    ).summary()
    assert summary["runs_per_currency"] > 150
    for figures in summary["filters"].values():
        assert figures["apr"]["symmetry"] > figures["apr"]["none"] > figures["apr"]["symmetry:false"]
    assert summary["filters"]["half"]["time_in_market"]["symmetry"] == pytest.approx(0.5, abs=0.1)


def test_a_period_that_the_prices_lack_is_refused():
    with pytest.raises(hf.InputError, match="needs 520 and 273"):
        hf.reproduce_hints(hf.datasets.simulate_market(700), start="2002", end="2003")
