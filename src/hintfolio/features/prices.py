"""Inputs made from past returns."""

from typing import Annotated, ClassVar

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.base import Feature
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.settings import Count, Positive, Several, settings

_VOLATILITY_WARMUP = 10  # bars before a volatility is worth dividing by
_LARGEST_MOVE = 6.0  # deviations; the end of a peg would otherwise dwarf a whole window


@settings
class Trend(Feature):
    """Exponential averages of the last `lookback` log returns, named `trend1`, `trend2`, ... by half-life.

    With `cut=False` the averages run back to the first bar, and `lookback` is only their warm-up.
    With `by_volatility`, each return is first divided by the volatility expected of it.
    """

    centred: ClassVar[bool] = False

    half_lives: Annotated[Several[Positive], pydantic.Field(min_length=1)] = (1, 2, 4, 8, 16)
    lookback: Count = 20
    cut: bool = True
    by_volatility: bool = False

    def inputs(self, market: Market) -> dict[str, Floats]:
        moves = moves_of(market, self.by_volatility)
        return {
            f"trend{half_life:g}": self._average(moves, float(half_life)) for half_life in self.half_lives
        }

    def warmup(self, market: Market) -> int:
        return self.lookback

    def _average(self, moves: Floats, half_life: float) -> Floats:
        decay = 0.5 ** (1 / half_life)
        sums = decayed_sum(moves, half_life)
        if self.cut:
            sums[self.lookback :] -= decay**self.lookback * sums[: -self.lookback]
            # Over flat prices the subtraction leaves rounding error, which a scaler would magnify.
            sums[np.abs(sums) < 1e-15] = 0
        sums[: self.lookback] = np.nan
        return sums * (1 - decay)


@settings
class Returns(Feature):
    """The last `n` log returns, from `return1`, the newest."""

    centred: ClassVar[bool] = False

    n: Count = 20
    by_volatility: bool = False

    def inputs(self, market: Market) -> dict[str, Floats]:
        padded = np.concatenate([np.full(self.n, np.nan), moves_of(market, self.by_volatility)[1:]])
        return {f"return{age}": padded[self.n - age :][: len(market)] for age in range(1, self.n + 1)}

    def warmup(self, market: Market) -> int:
        return self.n


def moves_of(market: Market, by_volatility: bool) -> Floats:
    """The log return that ended at each bar, perhaps in units of the volatility expected of it."""
    moves = market.log_returns
    if not by_volatility:
        return moves
    moves[1:] /= recent_volatility(market)[:-1]
    moves[:_VOLATILITY_WARMUP] = 0
    return moves.clip(-_LARGEST_MOVE, _LARGEST_MOVE)
