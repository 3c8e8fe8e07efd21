import numpy as np
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.account.sizing import positions

SCORES = np.array([[0.05, 0.5, 0.55, -0.2, 0.0]])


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
    assert_allclose(positions(SCORES, None, hf.Trading(**terms))[0], expected)


def test_a_volatility_target_is_met_and_its_leverage_is_capped():
    prices = hf.datasets.simulate_market(3000, edge="none", volatility=0.1)

    def strategy(**terms):
        return hf.Study(prices, learner=hf.MovingAverage(), trading=hf.Trading(**terms)).run()["strategy"]

    assert strategy(target_volatility=0.2, max_leverage=9).metrics.volatility == pytest.approx(0.2, rel=0.1)
    assert strategy(target_volatility=0.2, max_leverage=1.5).positions.abs().max().item() == 1.5


def test_a_cost_carries_its_unit():
    assert hf.Trading("2bp").cost_rate == hf.Trading("0.02%").cost_rate == 2e-4
    for cost in (2, 0.0002, "2", "-1bp", "bp"):
        with pytest.raises(hf.InputError, match="needs a unit"):
            hf.Trading(cost=cost)


def test_a_wrong_setting_is_named():
    with pytest.raises(hf.InputError, match='no setting "fil"'):
        hf.Trading(fil="close")
    with pytest.raises(hf.InputError, match="committee cannot be 0"):
        hf.Net(committee=0)
