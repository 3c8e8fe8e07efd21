"""What holds for every learner that reads posts: no look-ahead, repeatability, and few false verdicts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hintfolio as hf
from hintfolio.datasets import simulate_board

PRICES, POSTS = simulate_board(260, 2, rule=0.2, posts_per_day=5)
DAYS = PRICES["time"].unique()
WORDS = (hf.Bullish("soar"), hf.Opposites("rally", "plunge"))
CASES = {
    "text": (hf.MaxEnt(), ()),
    "sliding text": (hf.MaxEnt(schedule=hf.WalkForward(52, 1, expanding=True, longest=70)), ()),
    "hinted text": (hf.MaxEnt(), WORDS),
    "rules": (hf.Rules(5), ()),
    "blend": (hf.Blend(), ()),
    "learned threshold": (hf.Blend(threshold="learned"), ()),
}
every_case = pytest.mark.parametrize("case", CASES)


def run(case, prices=PRICES, posts=POSTS, **options):
    learner, hints = CASES[case]
    return hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, **options).run(*hints)


def assert_agree(part, whole, days):
    for name in ("strategy", "shifted-posts"):
        np.testing.assert_allclose(part[name].scores[days], whole[name].scores[days], rtol=0, atol=1e-6)
        np.testing.assert_allclose(part[name].positions[days], whole[name].positions[days], rtol=0, atol=1e-6)


@every_case
@settings(max_examples=5, derandomize=True, deadline=None)
@given(bar=st.integers(52, 220))
def test_cutting_or_changing_the_future_changes_nothing(case, bar):
    close = (DAYS[bar] + pd.Timedelta(hours=16)).tz_localize("America/New_York")
    known, posted = PRICES["time"] <= DAYS[bar], POSTS["time"] < close
    whole, past = run(case), slice(None, DAYS[bar])
    assert_agree(run(case, PRICES[known], POSTS[posted], end=DAYS[bar]), whole, past)
    factor = np.where(known, 1, np.random.default_rng(bar).uniform(0.95, 1.05, len(PRICES)))
    prices = PRICES.assign(**{name: PRICES[name] * factor for name in ("open", "close", "volume")})
    posts = POSTS.assign(text=POSTS["text"].where(posted, "aaa novel soar"))
    assert_agree(run(case, prices, posts), whole, past)


@every_case
def test_a_late_start_changes_no_score(case):
    late, whole = (run(case, start=start)["strategy"].scores for start in (DAYS[201], None))
    assert late.index[0] == DAYS[201]
    np.testing.assert_allclose(late, whole.loc[late.index], rtol=0, atol=1e-6)


@every_case
def test_neither_threads_nor_the_order_of_rows_change_a_bit(case):
    shuffled = (frame.sample(frac=1, random_state=0) for frame in (PRICES, POSTS))
    assert run(case, *shuffled, jobs=1)["strategy"].scores.equals(run(case, jobs=3)["strategy"].scores)


def test_boards_with_nothing_planted_seldom_get_a_verdict():
    spoke = []
    for seed in range(40):
        prices, posts = simulate_board(252, words=0, drift=-0.6 * (seed % 2), posts_per_day=5, seed=seed)
        for case in ("text", "rules", "blend"):
            verdicts = run(case, prices, posts, trading=hf.Trading(long_only=True)).verdicts.values()
            assert all(verdict.bars > 190 for verdict in verdicts)
            spoke += [verdict.label != "inconclusive" for verdict in verdicts]
    assert np.mean(spoke) <= 0.08
