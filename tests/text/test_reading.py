import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.evidence.reading import rank_correlation
from hintfolio.report.text_section import reading_blocks, reading_sentence, reading_summary


def run(learner, days=250, symbols=6, fill="next-open", **planted):
    prices, posts = simulate_board(days, symbols, **{"words": 0, "posts_per_day": 8} | planted)
    return hf.Study(
        prices, posts=posts, calendar="XNYS", learner=learner, trading=hf.Trading(fill=fill)
    ).run()


@pytest.mark.parametrize(
    ("learner", "planted", "label", "words"),
    [
        (hf.Tone(), {}, "not-understood", "was not understood"),
        (hf.Tone(), {"reaction": 0.6}, "already-priced", "had already moved"),
        (hf.Tone(), {"reaction": 0.6, "words": 0.3}, "left-to-trade", "left to trade"),
        (
            hf.Tone(),
            {"reaction": 0.6, "words": 0.3, "fill": "next-close"},
            "already-priced",
            "had already moved",
        ),
        (hf.MaxEnt(), {"words": 0.4}, "left-to-trade", "left to trade"),
        # Its constant learns each bar's return at once, which is not reading.
        (hf.MaxEnt(), {"symbols": 20, "fill": "close"}, "not-understood", "was not understood"),
        (hf.Rules(), {"rule": 0.5}, "not-understood", "does not look at the words"),
        (hf.Tone(), {"reaction": 0.6, "days": 70}, "not-understood", "too soon to say"),
    ],
)
def test_one_sentence_says_which_holds(learner, planted, label, words):
    result = run(learner, **planted)
    assert result.reading.label == label
    assert words in reading_sentence(result)
    assert json.loads(json.dumps(reading_summary(result), allow_nan=False))["label"] == label
    assert len(reading_blocks(result)) == 2


def test_the_figures_are_those_of_plain_pandas():
    result = run(hf.Tone(), symbols=1, reaction=0.6, posts_per_day=1)
    (market,), tone = result["strategy"].markets, result["strategy"].scores["SIM1"]
    close, opens = np.log(market.frame["close"]), np.log(market.frame["open"])
    tone = tone[pd.Series(market.board.posts > 0, close.index)]
    returns = [close.diff(), *(close.shift(-n) - close for n in (1, 2, 5))]
    returns += [opens.shift(-1 - n) - opens.shift(-1) for n in (1, 5)]
    expected = [tone.corr(own, method="spearman") for own in returns]
    np.testing.assert_allclose(result.reading.correlations["correlation"], expected, atol=1e-12)
    best = tone.index[tone >= tone.quantile(0.9)]
    path = pd.Series({n: close.diff().shift(-n)[best].mean() for n in range(-5, 6)}).cumsum()
    np.testing.assert_allclose(result.reading.paths["positive"], np.expm1(path - path[-1]), atol=1e-12)


def test_the_interval_holds_where_symbols_and_neighbouring_bars_go_together():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(200):
        shared = pd.DataFrame(rng.normal(size=(304, 2))).rolling(5).sum().dropna().to_numpy()
        scores, returns = (np.repeat(shared, 5, axis=0) + rng.normal(size=(1500, 2))).T
        correlation, low, high = rank_correlation(scores, returns, np.arange(1500) // 5)
        missed += not low < 0 < high
    assert correlation == pytest.approx(spearmanr(scores, returns).statistic)
    assert 0.02 < missed / 200 < 0.11


def test_a_study_without_posts_has_no_such_section():
    result = hf.Study(simulate_board(120)[0], learner=hf.Rules()).run()
    assert (reading_sentence(result), reading_blocks(result), reading_summary(result)) == ("", [], None)
