import numpy as np
import pytest

import hintfolio as hf
from hintfolio.datasets import simulate_board

BOARD = simulate_board(220, rule=0.2, drift=0.5)


def arm(learner):
    trading = hf.Trading(fill="next-close")
    return hf.Study(BOARD[0], posts=BOARD[1], calendar="XNYS", learner=learner, trading=trading).run()[
        "strategy"
    ]


def test_the_default_is_the_papers_and_keeps_the_committee():
    text, rules = arm(hf.MaxEnt()), arm(hf.Rules())
    expected = 0.9 * text.scores.to_numpy() + 0.1 * rules.members("SIM1").to_numpy()
    blend = arm(hf.Blend())
    np.testing.assert_allclose(blend.members("SIM1"), expected, atol=1e-12)
    assert blend.explanations["SIM1"] == text.explanations["SIM1"] + rules.explanations["SIM1"]


@pytest.mark.parametrize(("weights", "share"), [((), 0.5), ((3, 1), 0.75)])
def test_any_learners_blend_from_the_slowest_ones_first_bar(weights, share):
    slow, rules = hf.MovingAverage(80), hf.Rules(3)
    expected = (share * arm(slow).scores + (1 - share) * arm(rules).scores).dropna()
    np.testing.assert_allclose(arm(hf.Blend([slow, rules], weights)).scores, expected, atol=1e-12)


def test_a_threshold_is_on_the_probability():
    chance = (arm(hf.Blend()).scores + 1) / 2
    assert (arm(hf.Blend(threshold=0.55)).positions == np.sign(chance - 0.55)).all(axis=None)


def test_the_learned_threshold_is_the_best_on_returns_that_had_ended():
    scores = arm(hf.Blend()).scores["SIM1"].to_numpy()
    returns = np.diff(np.log(BOARD[0]["close"]))[53:]
    levels = sorted(np.arange(-20, 21) / 50, key=abs)
    best = [
        max(levels, key=lambda level: returns[: bar - 1][scores[: bar - 1] > level].sum()) if bar > 25 else 0
        for bar in range(len(scores))
    ]
    assert len(set(best)) > 2
    assert (arm(hf.Blend(threshold="learned")).positions["SIM1"] == np.sign(scores - best)).all()


def test_a_hint_goes_to_the_members_that_can_take_it():
    study = hf.Study(BOARD[0], posts=BOARD[1], calendar="XNYS", learner=hf.Blend())
    result = study.compare(hf.Bullish("soar"))
    assert result["bullish"].violations["bullish"] < result["none"].violations["bullish"]
    with pytest.raises(hf.InputError, match="only word hints; Rules takes no hints"):
        study.compare(hf.Symmetry())


@pytest.mark.parametrize(
    "options",
    [{"learners": []}, {"weights": [1]}, {"weights": [0, 0]}, {"weights": [-1, 2]}, {"threshold": 1}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(hf.InputError, match="Blend"):
        hf.Blend(**options)
