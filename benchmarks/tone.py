"""`Tone` on Reuters from 2008, beside scikit-learn's ridge: how well it reads, what it earns, and how fast.

    python -m benchmarks.tone

Correlations are the peer's: across the symbols with posts, on dates with five or more. Our time is all of
`Study.run`: checking, filing, tokenising, the placebo, trading and the verdicts.
"""

import time
from functools import cache
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd

import hintfolio as hf
from benchmarks.peers import SHARED, load_peer, show
from hintfolio.data.words import Words
from hintfolio.learners.text.news import News

FOLDER, START = SHARED / "data/reuters", "2008"
RETURNS = ("same bar", "next open to close")


@cache
def reuters():
    return hf.read_prices(FOLDER / "prices.parquet"), hf.read_posts(FOLDER / "posts.parquet")


@cache
def raw_files():
    return [pd.read_parquet(FOLDER / f"{name}.parquet") for name in ("prices", "posts")]


@cache
def documents():
    return load_peer("tone")["documents"](*raw_files())


def study(learner, posts=None, **trading):
    prices, every = reuters()
    posts, terms = every if posts is None else posts, hf.Trading(allocation="neutral", **trading)
    return hf.Study(prices, posts=posts, calendar="XNYS", learner=learner, trading=terms, start=START)


def correlations(name, scores, returns=RETURNS):
    """`scores` is date x symbol, or by the peer's document."""
    table = documents()
    if isinstance(scores, pd.DataFrame):
        cells = pd.MultiIndex.from_frame(table[["time", "symbol"]])
        scores = pd.Series(scores.stack().reindex(cells).to_numpy())
    figures = {}
    for target in returns:
        correlation, t = load_peer("tone")["rank_correlation"](table, scores, target)
        figures |= {f"{name}, {target}": correlation, f"{name}, {target}: t": t}
    return figures


def reading():
    result = study(hf.Tone()).run()
    figures = correlations("Tone", result["strategy"].scores)
    figures |= correlations("scikit-learn", load_peer("tone")["tone"](documents(), START))
    for sizing in ("sign", "scaled"):
        for cost in ("0bp", "2bp"):
            metrics = study(hf.Tone(), sizing=sizing, cost=cost).run()["strategy"].metrics
            figures[f"{sizing}, {cost}: yearly return"] = metrics.yearly_return
            figures[f"{sizing}, {cost}: Sharpe"] = metrics.sharpe
    return figures


def taught_on_a_tenth(task, lists, every=News.of):
    """In place of `News.of`: every document is read, and a random tenth of them teach."""
    news = every(task, lists)
    news.moves[np.random.default_rng(0).random(len(news.moves)) > 0.1] = np.nan
    return news


def hinting():
    hint = hf.WordList(FOLDER / "tone_words.csv")
    figures = correlations("the list alone", _net_counts(hint), RETURNS[:1])
    # Thinning the posts leaves too few a date to rank, so there the correlation is the result's own.
    thinned = study(hf.Tone(), reuters()[1].sample(frac=0.1, random_state=0))
    for name, hints in {"none": (), "list": (hint,), "false": (hint.false(),)}.items():
        result = thinned.run(*hints, trust="fixed")
        figures[f"a tenth of the posts, {name}"] = result.reading.correlations["correlation"].iloc[0]
    for name, news in {"all": News.of, "a tenth": taught_on_a_tenth}.items():
        with patch.object(News, "of", news):
            result = study(hf.Tone()).compare(hint)
        for arm in ("none", "word-list", "word-list:noise", "word-list:false"):
            figures |= correlations(f"taught on {name}, {arm}", result[arm].scores, RETURNS[:1])
    return {name: figure for name, figure in figures.items() if not name.endswith(": t")}


def _net_counts(hint):
    """By the peer's document: the listed words' signs, added up and divided by its length."""
    table, words = documents(), Words.of(documents()["text"].tolist())
    counts = words.counts(np.arange(len(table)), np.ones(len(table), int))
    signs = pd.Series({claim.text: np.sign(claim.score) for claim in hint.claims()})
    net = counts @ signs.reindex(words.vocabulary, fill_value=0).to_numpy()
    return pd.Series(net / counts.sum(axis=1)).where(table["time"] >= START)


def speed(rounds=5):
    """Medians over `rounds`, in each of which the contenders take turns."""
    peer = load_peer("tone")

    def seconds(work):
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    contenders = (
        lambda: peer["tone"](peer["documents"](*raw_files()), START),
        lambda: study(hf.Tone()).run(),
    )
    theirs, ours = np.transpose([[seconds(work) for work in contenders] for _ in range(rounds + 1)][1:])
    return {
        "Tone's seconds": float(median(ours)),
        "scikit-learn's seconds": float(median(theirs)),
        "times scikit-learn": float(median(theirs / ours)),
        "MaxEnt's seconds": seconds(lambda: study(hf.MaxEnt()).run()),
    }


def measure():
    return reading() | hinting() | speed()


def main():
    for part in (reading, hinting, speed):
        show(part())


if __name__ == "__main__":
    main()
