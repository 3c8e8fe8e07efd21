"""The user's own scores of posts, such as a language model's, as inputs."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import unknown
from hintfolio.features.base import Feature
from hintfolio.settings import Several, settings


@settings
class PostScores(Feature):
    """The posts' columns in `names`, each less its mean so far. A bar with no score has 0."""

    centred: ClassVar[bool] = False
    reads_posts: ClassVar[bool] = True

    names: Several[str]

    def inputs(self, market: Market) -> dict[str, Floats]:
        return {name: _against_the_mean(market, name) for name in self.names}


def score_names(markets: Iterable[Market]) -> tuple[str, ...]:
    """The posts' columns of numbers."""
    return next((tuple(market.board.scores) for market in markets if market.board), ())


def _against_the_mean(market: Market, name: str) -> Floats:
    if market.board is None and name in market.columns:
        return np.zeros(len(market))
    scores = market.board.scores if market.board else {}
    if name not in scores:
        raise unknown("column of numbers in the posts", name, scores, where=market.symbol)
    means = np.nancumsum(scores[name]) / np.cumsum(~np.isnan(scores[name])).clip(min=1)
    return np.nan_to_num(scores[name] - means)
