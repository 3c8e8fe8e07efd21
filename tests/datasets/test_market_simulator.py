import pytest

import hintfolio as hf


@pytest.mark.parametrize("edge", ["trend", "reversal", "both", "non-monotone", "asymmetric", "wave"])
def test_the_best_position_earns_the_promised_sharpe_ratio(edge):
    market = hf.datasets.simulate_market(50_000, edge=edge, sharpe=1.5)
    daily = market["best"] * market["close"].pct_change().shift(-1)
    assert daily.mean() / daily.std() * 252**0.5 == pytest.approx(1.5, abs=0.25)


def test_a_dying_edge_ends_half_way():
    best = hf.datasets.simulate_market(1000, edge="dying")["best"]
    assert best[:500].ne(0).all()
    assert best[500:].eq(0).all()


def test_symbols_are_as_correlated_as_asked():
    market = hf.datasets.simulate_market(5000, edge="none", symbols=2, correlation=0.6, tails=None)
    returns = market.pivot(index="time", columns="symbol", values="close").pct_change()
    assert returns.corr().iloc[0, 1] == pytest.approx(0.6, abs=0.05)
    assert returns.std().mean() * 252**0.5 == pytest.approx(0.1, rel=0.1)
