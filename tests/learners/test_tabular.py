import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import hintfolio as hf
from hintfolio import HintedClassifier, HintedRegressor

QUICK = {"committee": 2, "decay": 0.02}


@parametrize_with_checks(
    [HintedClassifier(), HintedRegressor(), HintedRegressor([hf.Monotonic(0)], hint_weight=0.1, **QUICK)]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def truth(x):
    """Odd, rising in every input, and the same when the inputs are put in reverse order."""
    return np.tanh(x).sum(axis=1)


def table(kind, rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 6))
    noisy = truth(x) + 1.5 * rng.logistic(size=rows)
    return x, noisy > 0 if kind is HintedClassifier else noisy


def error(model, x):
    if isinstance(model, HintedClassifier):
        return np.mean((model.predict_proba(x)[:, 1] - expit(truth(x) / 1.5)) ** 2)
    return np.mean((model.predict(x) - truth(x)) ** 2)


def ordered_pairs():
    first, second = np.random.default_rng(5).normal(size=(2, 400, 6))
    lower = truth(first) < truth(second)
    return hf.Pairs(first[lower], second[lower], "at-most")


@pytest.mark.parametrize("kind", [HintedClassifier, HintedRegressor])
@pytest.mark.parametrize(
    "hint",
    [hf.Monotonic("*"), hf.Odd(), hf.Invariance(lambda x: x[:, ::-1]), ordered_pairs()],
    ids=lambda hint: hint.name,
)
def test_a_true_hint_helps_and_its_false_control_hurts(kind, hint):
    fresh, _ = table(kind, 500, seed=99)
    true, none, false = (
        np.mean([error(kind(hints).fit(*table(kind, 40, seed)), fresh) for seed in range(10)])
        for hints in (hint, (), hint.false())
    )
    assert true < none < false


def test_monotonic_goes_by_name_or_position_and_overrules_the_rows():
    x, y = table(HintedRegressor, 200)
    frame = pd.DataFrame(x * 1000 + 5000, columns=list("abcdef"))
    plain, by_name, by_position = (
        HintedRegressor(hints, **QUICK).fit(frame, y)
        for hints in ((), hf.Monotonic("c", "down"), hf.Monotonic(2, "down"))
    )
    np.testing.assert_array_equal(by_name.predict(frame), by_position.predict(frame))
    raised = frame.assign(c=frame["c"] + 1000)
    plain_rise, hinted_rise = (np.mean(m.predict(raised) - m.predict(frame)) for m in (plain, by_name))
    assert hinted_rise < plain_rise / 10


def test_a_condition_is_in_the_columns_own_units():
    age = pd.DataFrame({"age": np.linspace(20, 80, 300)})
    hint = hf.Monotonic("age", where="age < 50")
    model = HintedRegressor(hint, decay=0.001).fit(age, -age["age"])
    young, middle, old = model.predict(pd.DataFrame({"age": [22, 46, 78]}))
    assert young - middle < 3
    assert middle - old > 25


def test_a_range_is_in_the_targets_own_units():
    x, _ = table(HintedRegressor, 200)
    y = 5000 + 100 * truth(x)
    plain, bounded = (HintedRegressor(h, **QUICK).fit(x, y).predict(x) for h in ((), hf.Range(high=5100)))
    assert plain.max() > 5300
    assert bounded.max() == pytest.approx(5100, abs=15)
    assert bounded.min() < 4800


def test_a_range_bounds_the_probability():
    x, y = table(HintedClassifier, 300)
    chances = HintedClassifier(hf.Range(0.3, 0.6), **QUICK).fit(x, y).predict_proba(x)[:, 1]
    assert (chances.min(), chances.max()) == pytest.approx((0.3, 0.6), abs=0.03)


def test_odd_is_about_zero_and_not_about_the_means():
    x = np.random.default_rng(0).uniform(0.5, 3, (100, 1))
    model = HintedRegressor(hf.Odd(), decay=0.001).fit(x, 10 * np.tanh(x[:, 0]))
    np.testing.assert_allclose(model.predict([[-2], [2]]), [-9.64, 9.64], atol=0.5)


def test_the_noise_control_does_not_depend_on_the_targets_units():
    x, y = table(HintedRegressor, 100)
    model = HintedRegressor(hf.Odd().noise(), **QUICK)
    np.testing.assert_allclose(
        model.fit(x, y + 1000).predict(x) - 1000, model.fit(x, y).predict(x), atol=1e-3
    )


def test_auto_decay_follows_the_noise():
    x, _ = table(HintedRegressor, 200)
    clean, noise = (
        HintedRegressor().fit(x, y) for y in (truth(x), np.random.default_rng(1).normal(size=200))
    )
    assert clean.decays_.max() < 0.02
    assert np.median(noise.decays_) > 0.1
    fresh, _ = table(HintedRegressor, 500, seed=99)
    assert r2_score(truth(fresh), clean.predict(fresh)) > 0.9


def test_a_rare_class_keeps_its_rate_under_heavy_decay():
    x, _ = table(HintedClassifier, 500)
    chances = HintedClassifier(decay=0.5).fit(x, np.arange(500) < 10).predict_proba(x)[:, 1]
    assert chances.mean() == pytest.approx(0.02, abs=0.002)


def test_three_classes_learn_an_invariance_and_refuse_an_order():
    x, _ = table(HintedClassifier, 560)
    y = np.array(["low", "middle", "top"])[np.digitize(truth(x), [-0.7, 0.7])]
    plain, hinted = (
        log_loss(y[60:], HintedClassifier(hints, **QUICK).fit(x[:60], y[:60]).predict_proba(x[60:]))
        for hints in ((), hf.Invariance(lambda rows: np.roll(rows, 1, axis=1)))
    )
    assert hinted < plain
    for hint in hf.Monotonic(0), hf.Odd(), hf.Range(0.1, 0.9):
        with pytest.raises(hf.InputError, match="needs two classes"):
            HintedClassifier(hint).fit(x, y)


@pytest.mark.parametrize(
    "change",
    [
        {"hint_weight": 1},
        {"hints": hf.Odd(weight=0.1)},
        {"hints": hf.Odd(rows="artificial")},
        {"hidden": 3},
        {"committee": 3},
        {"epochs": 20},
        {"rate": 0.001},
        {"decay": 0.1},
        {"random_state": 1},
    ],
    ids=str,
)
def test_each_parameter_changes_the_result(change):
    x, y = table(HintedRegressor, 60)
    model = HintedRegressor(hf.Odd(), **QUICK)
    before = model.fit(x, y).predict(x)
    assert np.abs(model.set_params(**change).fit(x, y).predict(x) - before).max() > 1e-4


def test_threads_change_nothing_on_a_table_longer_than_the_hints_use():
    x, y = table(HintedClassifier, 2500)
    one, three = (HintedClassifier(hf.Monotonic(0), epochs=20, n_jobs=n).fit(x, y) for n in (1, 3))
    np.testing.assert_array_equal(one.predict_proba(x), three.predict_proba(x))


def test_names_reach_the_hints_through_a_pipeline_and_a_search():
    x, y = table(HintedClassifier, 200)
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), HintedClassifier(**QUICK))
    beliefs = [[hf.Monotonic("[a-f]", direction)] for direction in ("down", "up")]
    search = GridSearchCV(pipeline, {"hintedclassifier__hints": beliefs}, cv=2, scoring="neg_log_loss")
    assert search.fit(pd.DataFrame(x, columns=list("abcdef")), y).best_index_ == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hints": hf.Monotonic("x9")}, 'no input "x9"'),
        ({"hints": hf.Symmetry()}, "needs real bars"),
        ({"hints": hf.Range(-0.5, 0.5)}, "from 0 to 1"),
        ({"hints": hf.Pairs([[1, 2]], [[3, 4]])}, "6 columns"),
        ({"hints": "odd"}, "hints cannot be"),
        ({"hidden": 0}, "hidden cannot be 0"),
        ({"decay": -1}, "decay cannot be -1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused(given, message):
    with pytest.raises(hf.InputError, match=message):
        HintedClassifier(**given).fit(*table(HintedClassifier, 30))
