import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.account.sizing import sized

SCORES = np.array([0.05, 0.5, 0.55, -0.2, 0.0])
CLOSES = hf.datasets.simulate_market(80, symbols=2).pivot(index="time", columns="symbol", values="close")


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ({}, [1, 1, 1, -1, 0]),
        ({"long_only": True}, [1, 1, 1, 0, 0]),
        ({"threshold": 0.2}, [0, 1, 1, -1, 0]),
        ({"sizing": "scaled"}, [0.05, 0.5, 0.55, -0.2, 0]),
        ({"sizing": "scaled", "buffer": 0.1}, [0, 0.5, 0.5, -0.2, 0]),
    ],
)
def test_positions_by_hand(terms, expected):
    assert_allclose(sized(SCORES, hf.Trading(**terms)), expected)


def test_a_cost_carries_its_unit():
    assert hf.Trading("2bp").cost_rate == hf.Trading("0.02%").cost_rate == 2e-4
    for cost in (2, 0.0002, "2", "-1bp", "bp"):
        with pytest.raises(hf.InputError, match="needs a unit"):
            hf.Trading(cost=cost)


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"fil": "close"}, 'no setting "fil"'),
        ({"interest": 3}, "with its unit"),
        ({"interest": float("nan")}, "with its unit"),
        ({"target_volatility": 10}, "is a fraction"),
        ({"rebalance": "monthly"}, "`every`"),
        ({"rebalance": 10}, "`rebalance`"),
        ({"allocation": "neutral", "long_only": True}, "Drop `long_only`"),
    ],
)
def test_a_wrong_setting_is_named(terms, said):
    with pytest.raises(hf.InputError, match=said):
        hf.Trading(**terms)


def test_instruments_from_a_file(tmp_path):
    (path := tmp_path / "instruments.csv").write_text(
        "symbol,cost,group,multiplier,price\nsim2,,Metals,50,4.5\nSIM1,0.1%,,,\nOTHER,7,,,\n"
    )
    first, second = (m.instrument for m in hf.Study(CLOSES, instruments=str(path)).data.markets)
    assert (first.cost, first.group, first.multiplier, first.numbers) == (0.001, "", 1, {})
    assert (second.cost, second.group, second.multiplier, second.numbers) == (
        None,
        "Metals",
        50,
        {"price": 4.5},
    )


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"symbol": ["SIM1", "SIM2"], "cost": ["1bp", 0.5]}, "cost of SIM2.* needs a unit"),
        ({"symbol": ["SIM1", "SIM2"], "cost": ["1bp", "25%"]}, "cost of SIM2.* over 10%"),
        ({"symbol": ["SIM1"]}, "no row for SIM2"),
        ({"symbol": ["SIM1", "SIM2", "SIM2"], "group": list("abc")}, "two different rows for SIM2"),
        ({"symbol": ["SIM1", "SIM2"], "multiplier": [1, 0]}, "multiplier of SIM2"),
        ({"cost": ["1bp", "2bp"]}, "column called symbol"),
    ],
)
def test_a_bad_instrument_is_named(columns, said):
    with pytest.raises(hf.InputError, match=said):
        hf.Study(CLOSES, instruments=pd.DataFrame(columns)).evaluate(CLOSES * 0 + 1)
