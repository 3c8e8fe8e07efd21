"""Did a score read the posts? How it goes with the price's move in their bar, and with what came after."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers

SAME_BAR = "same bar"
NEXT = {1: "next bar", 2: "next 2 bars", 5: "next 5 bars"}
AFTER_THE_FILL = {1: "1 bar from the fill", 5: "5 bars from the fill"}
PATH_BARS = np.arange(-5, 6)

_BLOCK = 10  # periods: twice the longest return, so that few returns overlap the next block's
_FEWEST_BLOCKS, _FEWEST_POSTS = 5, 30
_EXTREME_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Reading:
    """How the score of bars with posts goes with returns, less the market's."""

    correlations: (
        pd.DataFrame
    )  # a row for each return: the rank `correlation`, and its `low` and `high` at 95%
    paths: pd.DataFrame  # by bars from the post, the mean price around the `positive` and the `negative` ones
    bars: int  # with posts, over all symbols
    reads_words: bool  # whether the score came from the words, and not from a model that reads none

    @property
    def testable(self) -> bool:
        return bool(self.correlations["low"].notna().any())

    @property
    def label(self) -> Literal["not-understood", "already-priced", "left-to-trade"]:
        is_positive = (self.correlations["low"] > 0) & self.reads_words
        if is_positive[list(AFTER_THE_FILL.values())].any():
            return "left-to-trade"
        return "already-priced" if is_positive[[SAME_BAR, NEXT[1]]].any() else "not-understood"


def correlations(scores: Floats, returns: Mapping[str, Floats], periods: Integers) -> pd.DataFrame:
    """Every array is (bar with posts,)."""
    rows = {name: rank_correlation(scores, values, periods) for name, values in returns.items()}
    return pd.DataFrame(rows, ["correlation", "low", "high"]).T.rename_axis("return")


def rank_correlation(scores: Floats, returns: Floats, periods: Integers) -> tuple[float, float, float]:
    """Spearman's correlation and its 95% interval. Only blocks of periods are taken as independent."""
    from scipy.special import stdtrit

    known = ~np.isnan(returns)
    x, y = (_standard_ranks(values[known]) for values in (scores, returns))
    correlation = float(x @ y / len(x)) if len(x) else np.nan
    _, blocks = np.unique(periods[known] // _BLOCK, return_inverse=True)
    influence = np.bincount(blocks, x * y - correlation * (x * x + y * y) / 2)
    if (count := len(influence)) < _FEWEST_BLOCKS or len(x) < _FEWEST_POSTS:
        return correlation, np.nan, np.nan
    margin = float(stdtrit(count - 1, 0.975) * np.sqrt(count / (count - 1) * (influence**2).sum()) / len(x))
    return correlation, max(correlation - margin, -1.0), min(correlation + margin, 1.0)


def extremes(scores: Floats) -> dict[str, Integers]:
    """The places of the highest tenth of the scores and of the lowest, with their ties."""
    low, high = np.quantile(scores, [_EXTREME_SHARE, 1 - _EXTREME_SHARE]) if len(scores) else (0, 0)
    return {
        "positive": np.flatnonzero((scores >= high) & (scores > low)),
        "negative": np.flatnonzero((scores <= low) & (scores < high)),
    }


def mean_paths(moves: Mapping[str, Floats]) -> pd.DataFrame:
    """From log returns as (post, `PATH_BARS`), the mean price against that of the close before the posts."""
    paths = pd.DataFrame({name: pd.DataFrame(own).mean().cumsum() for name, own in moves.items()})
    paths.index = pd.Index(PATH_BARS, name="bars from the post")
    return np.expm1(paths - paths.loc[-1])


def _standard_ranks(values: Floats) -> Floats:
    """All 0 where the values are all the same."""
    ranks = pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2
    return ranks / (np.sqrt(ranks @ ranks / max(len(ranks), 1)) or 1)
