import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hintfolio as hf

PRICES = hf.datasets.simulate_market(800, symbols=2)


def strategy(*hints, seed=0, cost="2bp", **settings):
    study = hf.Study(
        PRICES, learner=hf.Net(**{"committee": 2, **settings}), trading=hf.Trading(cost), seed=seed
    )
    return study.run(*hints, trust="fixed")["strategy"]


@pytest.mark.parametrize(
    "option",
    [
        {"hidden": 3},
        {"epochs": 20},
        {"committee": 3},
        {"features": hf.Returns(20)},
        {"features": hf.Trend(cut=False)},
        {"features": hf.Trend(by_volatility=True)},
        {"schedule": hf.WalkForward(500, 126, expanding=True)},
        {"objective": "squared"},
        {"pooled": True},
        {"damped": True},
        {"gate": 0.5},
        {"rate": 0.001},
        {"decay": 0.2},
        {"seed": 1},
        {"cost": "20bp"},
    ],
    ids=str,
)
def test_each_option_changes_the_scores(option):
    assert np.abs(strategy(**option).scores - strategy().scores).max().min() > 1e-3


def test_a_hints_weight_tightens_it():
    loose, tight = (strategy(hf.Symmetry(weight=weight)).violations["symmetry"] for weight in (0.01, 1))
    assert tight < loose / 3


def test_a_larger_committee_extends_a_smaller_one():
    assert_array_equal(strategy(committee=40).members("SIM1").iloc[:, :2], strategy().members("SIM1"))


def test_testing_starts_at_the_first_full_window_and_the_last_bar_has_a_position():
    positions = strategy().positions
    assert list(positions.index) == list(PRICES["time"].unique()[520:])
    assert positions.abs().eq(1).all().all()


def test_it_explains_a_planted_reversal():
    prices = hf.datasets.simulate_market(700, edge="reversal", sharpe=5)
    study = hf.Study(prices, learner=hf.Net(features=hf.Returns(8)), trading=hf.Trading(fill="close"))
    (explanation,) = study.run()["strategy"].explanations["SIM"]
    assert min(explanation.rows, key=lambda row: row[1])[0] in ("return1", "return2")


def test_pooling_learns_what_one_short_history_cannot():
    prices = hf.datasets.simulate_market(900, edge="reversal", sharpe=1.2, symbols=20)

    def sharpe(pooled):
        learner = hf.Net(committee=2, pooled=pooled, schedule=hf.WalkForward(250, 125))
        return (
            hf.Study(prices, learner=learner, trading=hf.Trading("0bp", "close")).run().table.sharpe.iloc[0]
        )

    assert sharpe(True) > sharpe(False) + 1
