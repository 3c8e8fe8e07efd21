import numpy as np
import pandas as pd
import pytest

import hintfolio as hf
from hintfolio.datasets import simulate_board
from hintfolio.datasets.board import DOWN_WORDS, UP_WORDS

PRICES, POSTS = simulate_board(300, 4, words=0.5, reaction=0.3, posts_per_day=8)
UP, DOWN = (POSTS["text"].str.endswith(words).astype(float) for words in (UP_WORDS, DOWN_WORDS))
SCORED = POSTS[["time", "symbol"]].assign(finbert=0.5 + 0.4 * (UP - DOWN))[UP != DOWN]
SHORT = hf.WalkForward(100, 100, expanding=True)


def study(posts=SCORED, learner=None, prices=PRICES):
    return hf.Study(
        prices,
        posts=posts,
        calendar="XNYS",
        learner=learner,
        trading=hf.Trading(fill="next-open"),
        accept="too-good",
    )


def test_a_bar_has_the_mean_of_its_scores_and_none_is_carried_forward():
    times = pd.to_datetime(["2015-01-05 15:00"] * 4 + ["2015-01-07 22:00", "2015-01-09 15:00"], utc=True)
    texts = ["one two three four five"] * 2 + ["other"] * 4
    posts = pd.DataFrame(
        {"time": times, "symbol": "SIM1", "text": texts, "tone": [1, 1, 0.5, None, -1, None], "likes": 7}
    )
    market, silent, *_ = study(posts).data.markets
    assert list(market.columns) == list(silent.columns) == ["tone"]
    assert hf.Column("tone").inputs(market)["tone"].tolist() == [0, 0.75, 0, 0, -1, 0]
    assert hf.PostScores("tone").inputs(market)["tone"].tolist() == [0, 0, 0, 0, -0.875, 0]
    assert not hf.PostScores("tone").inputs(silent)["tone"].any()


def above_a_half(market):
    return np.sign(market.frame["finbert"] - 0.5) * (market.frame["finbert"] > 0)


@pytest.mark.parametrize(
    "learner",
    [
        hf.Tone(),
        hf.Net(features=hf.PostScores("finbert"), schedule=SHORT, committee=2),
        hf.Net(features="finbert", schedule=SHORT, committee=2),
        hf.Strategy(above_a_half),
    ],
)
def test_scores_without_text_are_learned_and_tested_against_the_placebo(learner):
    assert study(learner=learner).run().verdicts["posts"].label == "helps"


def test_a_score_that_is_missing_or_clashes_with_the_prices_is_refused():
    with pytest.raises(hf.InputError, match='Did you mean "finbert"'):
        study(learner=hf.Net(features=hf.PostScores("finbrt"))).run()
    with pytest.raises(hf.InputError, match='both have a column "finbert"'):
        study(prices=PRICES.assign(finbert=1.0)).run()
    with pytest.raises(hf.InputError, match="or scores in place of text"):
        study(SCORED.drop(columns="finbert")).run()
