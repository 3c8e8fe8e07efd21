"""`Tone` pools symbols, so the future could reach it through another symbol's posts or prices."""

import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.datasets import simulate_board

PRICES, POSTS = simulate_board(160, 5, words=0, reaction=0.6, posts_per_day=3)
DAYS = PRICES["time"].unique()
# SIM4's posts begin late, SIM5 has none, some posts are about the whole market, and all have a score.
POSTS = POSTS[(POSTS["symbol"] < "SIM4") | ((POSTS["symbol"] == "SIM4") & (POSTS["time"] > "2015-06-15"))]
POSTS = POSTS.assign(
    symbol=POSTS["symbol"].mask(POSTS.index % 17 == 0, "*"),
    mood=np.random.default_rng(0).normal(size=len(POSTS)),
)
EVERY_BAR = hf.Tone(hold=2, schedule=hf.WalkForward(52, 1, expanding=True))


def run(prices, posts, learner=EVERY_BAR, calendar="XNYS", hints=(), **options):
    return hf.Study(prices, posts=posts, calendar=calendar, learner=learner, **{"jobs": 1} | options).run(
        *hints
    )


def assert_same_until(time, result, whole):
    for name in ("strategy", "shifted-posts"):
        own, expected = (r[name].scores[:time].dropna(axis=1, how="all") for r in (result, whole))
        assert own.abs().to_numpy().any()
        pd.testing.assert_frame_equal(own, expected, rtol=0, atol=1e-9, check_freq=False)


@pytest.mark.parametrize("general", [False, True])
@pytest.mark.parametrize("day", [70, 130])
def test_cutting_or_changing_the_future_changes_nothing(day, general):
    posts = POSTS if general else POSTS[POSTS["symbol"] != "*"]
    options = {
        "hints": (hf.Bullish("soar", "bado bedo"), hf.Opposites("rally", "plunge")),
        "learner": hf.Tone(2),
    }
    whole = run(PRICES, posts, **options)
    is_past, was_posted = (
        PRICES["time"] <= DAYS[day],
        posts["time"] < DAYS[day].tz_localize("UTC") + pd.Timedelta("20h"),
    )
    assert_same_until(DAYS[day], run(PRICES[is_past], posts[was_posted], end=DAYS[day], **options), whole)
    factor = np.where(is_past, 1, np.random.default_rng(day).uniform(0.95, 1.05, len(PRICES)))
    prices = PRICES.assign(open=PRICES["open"] * factor, close=PRICES["close"] * factor)
    changed = posts.assign(
        text=posts["text"].where(was_posted, posts["text"].iloc[5] + " soars anew"),
        mood=posts["mood"].where(was_posted, 9),
    )
    assert_same_until(DAYS[day], run(prices, changed, **options), whole)


def test_a_symbol_that_closes_later_in_the_day_changes_no_earlier_ones_score():
    """Only the dates are given, so any symbol may be the one that closes first."""
    day, posts = DAYS[120], POSTS[POSTS["symbol"] != "*"]
    is_later = (PRICES["time"] >= day) & (PRICES["symbol"] != "SIM1")
    prices = PRICES.assign(**{name: PRICES[name] * (1 + 0.08 * is_later) for name in ("open", "close")})
    others = (posts["time"] > day.tz_localize("UTC")) & (posts["symbol"] != "SIM1")
    changed = run(prices, posts.assign(text=posts["text"].mask(others, "soar bado")))["strategy"].scores[
        "SIM1"
    ]
    whole = run(PRICES, posts)["strategy"].scores["SIM1"]
    np.testing.assert_allclose(changed[:day], whole[:day], rtol=0, atol=1e-9)
    assert abs(changed[DAYS[121]] - whole[DAYS[121]]) > 1e-6


def test_bars_that_close_at_different_hours_see_nothing_later():
    rng, hours = np.random.default_rng(0), pd.date_range("2020-01-01", periods=150, freq="4h", tz="UTC")
    bars = [
        pd.DataFrame(
            {
                "time": hours + pd.Timedelta(hours=late),
                "symbol": f"S{late}",
                "close": np.exp(rng.normal(0, 0.01, 150).cumsum()),
            }
        )
        for late in range(3)
    ]
    prices = pd.concat(bars, ignore_index=True)
    words = [" ".join(rng.choice(list("abcdef"), 3)) for _ in range(len(prices))]
    posts = prices[["symbol"]].assign(time=prices["time"] + pd.Timedelta("1min"), text=words)
    whole, cut = run(prices, posts, calendar="24/7"), hours[111]
    is_past = prices["time"] <= cut
    assert_same_until(cut, run(prices[is_past], posts[is_past], calendar="24/7", end=cut), whole)


@pytest.mark.parametrize(("second", "bars_later"), [(-1, 0), (0, 1)])
def test_a_give_away_is_read_in_its_own_bar_and_cannot_be_traded(second, bars_later):
    """Each post tells the move of the bar that it belongs to. One made at the close is the next bar's."""
    moves = PRICES.pivot(index="time", columns="symbol", values="close").pct_change()
    told = moves.shift(-bars_later).stack().dropna().rename("move").reset_index()
    time = (told["time"] + pd.Timedelta(hours=16, seconds=second)).dt.tz_localize("America/New_York")
    posts = told[["symbol"]].assign(time=time, text=np.where(told["move"] > 0, "soar", "plunge"))
    result = run(PRICES, posts, trading=hf.Trading(fill="close"))
    held = result["strategy"].positions
    assert (held == np.sign(moves.loc[held.index])).all(axis=None)
    assert 0.42 < (held == np.sign(moves.shift(-1).loc[held.index])).mean(axis=None) < 0.58
    assert result.verdict.label == result.verdicts["posts"].label == "inconclusive"


def test_threads_and_the_order_of_the_rows_change_nothing():
    whole = run(PRICES, POSTS, hf.Tone())
    assert_same_until(DAYS[-1], run(PRICES[::-1], POSTS[::-1], hf.Tone(), jobs=2), whole)
