import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hintfolio as hf
from hintfolio.hints.lessons import draw_lessons

ROWS = np.random.default_rng(0).normal(size=(200, 2))
SAMPLE = hf.Sample(ROWS, ("a", "b"))


def distance(hint, model):
    return hint.draw(SAMPLE, np.random.default_rng(0)).distance(model).mean()


@pytest.mark.parametrize(
    ("hint", "obeys", "breaks"),
    [
        (hf.Odd(), lambda x: x[:, 0] ** 3, lambda x: x[:, 0] ** 2),
        (hf.Odd("a"), lambda x: x[:, 0] * x[:, 1], lambda x: x[:, 1]),
        (hf.Invariance(np.fliplr), lambda x: x[:, 0] + x[:, 1], lambda x: x[:, 0] - x[:, 1]),
        (hf.Monotonic("b"), lambda x: x[:, 1] - x[:, 0], lambda x: -x[:, 1]),
        (hf.Monotonic("*", "down"), lambda x: -x.sum(axis=1), lambda x: x.sum(axis=1)),
        (hf.Monotonic(0, where="a > 0"), lambda x: x[:, 0] ** 2, lambda x: -(x[:, 0] ** 2)),
        (hf.Monotonic("a", where=lambda f: f.b < 0), lambda x: -x.prod(axis=1), lambda x: x.prod(axis=1)),
        (hf.Pairs([[0, 0]], [[1, 0]], "at-most"), lambda x: x[:, 0], lambda x: -x[:, 0]),
        (hf.Pairs([[1, 2]], [[-1, 2]], "opposite"), lambda x: x[:, 0], lambda x: x[:, 1]),
    ],
)
def test_a_hint_and_its_false_control_claim_opposite_things(hint, obeys, breaks):
    assert distance(hint, obeys) < 1e-12 < distance(hint, breaks)
    assert distance(hint.false(), breaks) < 1e-12 < distance(hint.false(), obeys)


def test_a_range_has_no_false_control():
    assert distance(hf.Range(0, 1), lambda x: np.full(len(x), 1.5)) == 0.5
    with pytest.raises(hf.InputError, match="no opposite"):
        hf.Range(0, 1).false()


def test_noise_has_the_same_inputs_and_targets_that_change_and_average_zero():
    _, (plain, noise) = draw_lessons([hf.Odd(), hf.Odd().noise()], SAMPLE, np.copy, np.random.default_rng(0))
    first, _, second, *_ = noise.tables
    assert len(plain.tables) == 1
    assert_allclose(first.second, -ROWS)
    assert (first.a, first.b) == (0, 1)
    assert abs(np.corrcoef(first.low, second.low)[0, 1]) < 0.3
    assert_allclose(sum(table.low for table in noise.tables), 0, atol=1e-12)


def test_artificial_rows_are_new_combinations_of_real_values():
    made = hf.Odd(rows="artificial").draw(SAMPLE, np.random.default_rng(0)).first
    assert_allclose(np.sort(made, axis=0), np.sort(ROWS, axis=0))
    assert len(set(map(tuple, made)) & set(map(tuple, ROWS))) < 10


def test_symmetry_recomputes_any_feature_and_asks_about_extra_columns():
    prices = hf.datasets.simulate_market(700).assign(gap=np.sin(np.arange(700)))

    def scores(hint):
        study = hf.Study(prices, learner=hf.Net(committee=2, features=[hf.Trend(), "gap"]))
        return study.run(hint, trust="fixed")["strategy"].scores

    assert_allclose(scores(hf.Symmetry(negates="gap")), scores(hf.Odd()), atol=1e-3)
    assert_allclose(scores(hf.Symmetry(keeps="gap")), scores(hf.Odd("trend*")), atol=1e-3)
    with pytest.raises(hf.InputError, match="negates"):
        scores(hf.Symmetry())


class Rotation(hf.Hint):
    """A user's hint."""

    def examples(self, sample, rng):
        return hf.Examples(sample.inputs, np.roll(sample.inputs, 1, axis=1), a=1, b=-1)


COLUMNS = ["a", "b", "c", "d"]


def planted(truth, symbols=30, bars=500):
    """Markets in which the next return follows `truth` of four columns."""
    *inputs, shocks = np.random.default_rng(0).normal(size=(5, bars, symbols))
    closes = np.cumprod(1 + 0.01 * (np.roll(0.1 * truth(*inputs), 1, axis=0) + shocks), axis=0)
    index = pd.MultiIndex.from_product([pd.bdate_range("2020", periods=bars), range(symbols)])
    frame = pd.DataFrame(np.reshape([closes, *inputs], (5, -1)).T, index, ["close", *COLUMNS])
    return frame.rename_axis(["time", "symbol"]).reset_index()


def total(*inputs):
    return sum(inputs)


PAIRS = np.random.default_rng(1).normal(size=(200, 4))


@pytest.mark.parametrize(
    ("hint", "truth"),
    [
        (hf.Symmetry(negates=COLUMNS), total),
        (hf.Odd(), total),
        (hf.Odd(rows="artificial"), total),
        (hf.Invariance(lambda x: x[:, [2, 0, 3, 1]]), total),
        (Rotation(), total),
        (hf.Monotonic("*"), total),
        (hf.Monotonic("*", "down", where="d > -2"), lambda *x: -sum(x) * (x[3] > -2)),
        (hf.Pairs(PAIRS, PAIRS + np.tile(np.eye(4), (50, 1)), "at-most", weight=5), total),
        (hf.Range(low=0.1, weight=5), lambda a, *_: np.abs(a)),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_true_hint_helps_and_its_false_control_hurts(hint, truth):
    learner = hf.Net(committee=2, features=COLUMNS, schedule=hf.WalkForward(50, 25))
    study = hf.Study(planted(truth), learner=learner, trading=hf.Trading("0bp", "close"), accept="too-good")
    result = study.compare(hint)
    row = result.scoreboard.loc[hint.name]
    # A range pays by keeping the position long, and riding a drift is not called timing.
    assert row.label == "helps" if hint.has_false else row.effect > 0
    assert row.violated_hinted < row.violated_unhinted
    assert result.verdict.false_control.label == "hurts" if hint.has_false else np.isnan(row.false)
