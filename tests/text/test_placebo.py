import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from benchmarks.text_echoes import ECHOES, echoing_board, posts_verdict
from hintfolio.data.market import Market
from hintfolio.datasets import simulate_board
from hintfolio.engine.placebo import placebo_sources


@pytest.mark.parametrize(("spacing", "youngest", "week"), [("B", 10, 5), ("W", 2, 2), ("h", 240, 120)])
def test_a_bar_gets_old_posts_from_a_bar_that_moved_alike_and_none_is_lent_twice(spacing, youngest, week):
    level = pd.Series(np.random.default_rng(0).normal(0, 0.01, 5000)).cumsum()
    time = pd.date_range("1950-01-02", periods=5000, freq=spacing).to_numpy("M8[us]")
    market, bars = Market("X", time, np.exp(level.to_numpy())), np.arange(5000)
    sources = placebo_sources(market, 300)
    moved = bars[sources != bars]
    assert len(moved) > 3500
    assert sources[moved].min() >= 300
    assert (moved - sources[moved]).min() == youngest
    assert len(set(sources[moved])) == len(moved)
    for span in (1, week):
        signs = np.sign(level.diff(span)).to_numpy()
        assert (signs[sources[moved]] == signs[moved]).all()
    assert (placebo_sources(market.until(2000), 300) == sources[:2000]).all()


@pytest.mark.parametrize("echo", ECHOES)
def test_posts_that_echo_the_price_are_not_credited_though_they_trade_well(echo):
    prices, posts = echoing_board(echo, 10, seed=0)
    study = hf.Study(
        prices, posts=posts, calendar="XNYS", learner=hf.Tone(), trading=hf.Trading(fill="close")
    )
    result = study.run()
    assert result.verdict.low > 0
    assert result.verdicts["posts"].label == "inconclusive"


def test_an_echo_does_not_hide_words_that_know_more():
    prices, posts = echoing_board("the week's trend", 3, seed=0, days=400)
    rises = (prices.pct_change().shift(-1) > 0).stack().to_numpy()
    knows = np.random.default_rng(0).random(len(posts)) < 0.3
    posts["text"] += np.where(knows, np.where(rises, " soar", " plunge"), "")
    assert posts_verdict((prices, posts), hf.MaxEnt()) == "helps"


def test_news_that_the_price_is_slow_to_take_in_is_credited_to_tone():
    board = simulate_board(300, 8, words=0.25, reaction=0.6, posts_per_day=8)
    assert posts_verdict(board, hf.Tone()) == "helps"
