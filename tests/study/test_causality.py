"""The future, the number of threads and the order of the symbols change no position."""

import zlib

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from pandas.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge

import hintfolio as hf

SHORT = hf.WalkForward(60, 25)
GROWING = hf.WalkForward(60, 25, expanding=True, growth=0.3)
SMALL = {"committee": 2, "epochs": 30, "schedule": SHORT}
MANY_HINTS = [
    hf.Symmetry(),
    hf.Odd(rows="artificial"),
    hf.Monotonic("trend*", where="trend1 > 0"),
    hf.Range(-0.5, 0.5),
    hf.Invariance(np.fliplr).noise(),
]


def distance_from_mean(market):
    closes = market.frame["close"]
    return np.log(closes / closes.rolling(7).mean())


CASES = {
    "net": (hf.Net(**SMALL), [], {}),
    "net at the close": (hf.Net(**SMALL), [hf.Symmetry()], {"fill": "close"}),
    "net at the next close": (hf.Net(**SMALL, gate=0.4), [], {"fill": "next-close", "long_only": True}),
    "many hints": (hf.Net(**SMALL), MANY_HINTS, {"sizing": "scaled", "buffer": 0.05, "threshold": 0.1}),
    "own inputs": (
        hf.Net(**SMALL, features=[distance_from_mean, "carry", hf.Returns(3)], objective="squared"),
        [hf.Symmetry(negates="carry")],
        {"borrow": "3%"},
    ),
    "pooled": (hf.Net(**SMALL, pooled=True), [hf.Symmetry()], {"fill": "close"}),
    "pooled and growing": (hf.Net(2, 30, 2, schedule=GROWING, pooled=True, damped=True), [], {}),
    "volatility target": (hf.MovingAverage(), [], {"target_volatility": 0.2, "max_leverage": 3}),
    "ridge": (hf.Estimator(Ridge(), schedule=SHORT, pooled=True), [hf.Symmetry()], {}),
    "forest": (hf.Estimator(RandomForestClassifier(2), schedule=GROWING), [], {}),
    "lightgbm": (
        hf.Estimator(LGBMRegressor(n_estimators=3, verbose=-1), schedule=GROWING),
        [hf.Monotonic("trend4")],
        {},
    ),
    "panel": (hf.Panel(60), [], {"sizing": "scaled"}),
    "auto": (hf.Auto(committee=2, schedule=GROWING, pooled=False), [hf.Symmetry()], {}),
    "auto, pooled": (hf.Auto(committee=2, schedule=GROWING, pooled=True), [hf.Odd()], {"long_only": True}),
    "blend": (hf.Blend([hf.Net(**SMALL), hf.Rules(3)]), [hf.Symmetry()], {}),
}


def bars(seed):
    """Three symbols with their own holidays: one lists late, and one ends early."""
    rng, frames = np.random.default_rng(seed), []
    for symbol, days in {"A": slice(0, 260), "B": slice(70, 260), "C": slice(0, 170)}.items():
        time = pd.bdate_range("2020-01-01", periods=260)[days]
        closes = 50 * np.exp(rng.normal(0, 0.01, len(time)).cumsum())
        columns = {
            "close": closes,
            "open": closes * np.exp(rng.normal(0, 0.005, len(time))),
            "volume": rng.lognormal(10, 0.4, len(time)),
            "carry": rng.normal(0, 0.03, len(time)),
        }
        frames.append(pd.DataFrame({"time": time, "symbol": symbol, **columns})[rng.random(len(time)) > 0.03])
    return pd.concat(frames, ignore_index=True)


def strategy(case, prices, **settings):
    learner, hints, terms = CASES[case]
    return hf.Study(prices, learner=learner, trading=hf.Trading(**terms), **settings).run(*hints)["strategy"]


def assert_same(arm, other, rows=slice(None)):
    for name in ("scores", "positions", "holdings"):
        frames = (getattr(each, name).loc[rows].dropna(axis=1, how="all") for each in (arm, other))
        assert_frame_equal(*frames, atol=1e-12 * (name == "holdings"), rtol=0, check_freq=False)


@pytest.mark.parametrize("case", CASES)
def test_cutting_or_changing_the_future_changes_nothing_before_it(case):
    rng = np.random.default_rng(zlib.crc32(case.encode()))
    prices = bars(rng.integers(1000))
    whole = strategy(case, prices)
    times = whole.positions.index
    for time in (times[0], times[25], *rng.choice(times[1:-5], 3)):
        later = prices["time"] > time
        assert_same(strategy(case, prices[~later]), whole, slice(time))
        changed = prices.copy()
        changed.loc[later, ["close", "open", "volume", "carry"]] *= rng.uniform(0.97, 1.03, (later.sum(), 4))
        other = strategy(case, changed)
        assert_same(other, whole, slice(time))
        assert not other.scores.equals(whole.scores)


@pytest.mark.parametrize("case", CASES)
def test_threads_and_the_order_of_rows_change_nothing(case):
    prices = bars(0)
    assert_same(strategy(case, prices.sample(frac=1, random_state=0), jobs=3), strategy(case, prices, jobs=1))


@pytest.mark.parametrize("case", CASES)
def test_a_later_start_changes_no_score(case):
    late = strategy(case, bars(0), start="2020-10-01").scores
    assert late.index[0] >= pd.Timestamp("2020-10-01")
    assert_frame_equal(late, strategy(case, bars(0)).scores.loc[late.index, late.columns], check_exact=True)


def test_a_pooled_model_sees_nothing_of_another_symbol_on_the_same_date():
    prices = bars(0)
    whole = strategy("pooled", prices)
    for time in whole.scores["A"].dropna().index[::25]:
        changed = prices.copy()
        changed.loc[(changed["symbol"] != "A") & (changed["time"] >= time), "close"] *= 1.05
        assert strategy("pooled", changed).scores.loc[time, "A"] == whole.scores.loc[time, "A"]


def test_other_symbols_do_not_change_an_unpooled_one():
    """With no hints, that is: their trust is pooled even where the learning is not."""
    prices, learner = bars(0), CASES["auto"][0]
    alone, among = (
        hf.Study(some, learner=learner).run()["strategy"].scores["B"].dropna()
        for some in (prices[prices["symbol"] == "B"], prices)
    )
    assert alone.equals(among)


@pytest.mark.parametrize(
    "learner",
    [
        hf.Blend([hf.MaxEnt(), hf.Net(**SMALL, pooled=True)]),
        hf.Auto(committee=2, epochs=30, schedule=SHORT, pooled=True),
        hf.Net(**SMALL, pooled=True, features=[hf.Trend(), hf.PostScores("mood")]),
    ],
)
def test_a_symbols_first_post_changes_nothing_that_was_pooled_before_it(learner):
    prices, posts = hf.datasets.simulate_board(330, 3, posts_per_day=3)
    posts = posts[(posts["symbol"] != "SIM3") | (posts["time"] > "2016-01-20")]
    posts = posts.assign(mood=np.random.default_rng(0).normal(size=len(posts)))
    whole, cut = (
        hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, end=end).run()["strategy"].holdings
        for end in (None, "2015-09-01")
    )
    assert set(whole) - set(cut) == {"SIM3"}
    assert_frame_equal(cut, whole.loc[cut.index, cut.columns], atol=1e-6, check_freq=False)


def test_posts_between_a_fixing_and_midnight_earn_nothing_by_default():
    rng, days = np.random.default_rng(0), pd.bdate_range("2019-01-01", periods=400)
    evening, rest = rng.normal(0, 0.007, (2, len(days)))  # the moves before and after midnight
    closes = np.exp((evening + rest).cumsum())
    opens = closes * np.exp(rng.normal(0, 3e-4, len(days)) - evening - rest)
    prices = pd.DataFrame({"time": days, "open": opens, "close": closes})
    told = np.where(evening[1:] > 0, "up", "down")
    posts = pd.DataFrame({"time": days[:-1].tz_localize("UTC") + pd.Timedelta("23:59:00"), "text": told})
    default, asked = (
        hf.Study(
            prices, posts=posts, calendar="24/5", learner=hf.MaxEnt(), trading=hf.Trading(fill=fill)
        ).run()
        for fill in (None, "next-open")
    )
    assert (default.fills, default.verdict.label) == ({"next-close": 1}, "inconclusive")
    assert any('fill="next-open"' in note for note in default.warnings)
    assert (asked.fills, asked.verdict.label) == ({"next-open": 1}, "suspect")
    assert hf.Study(prices, calendar="24/5", learner=hf.MovingAverage()).run().fills == {"next-open": 1}
