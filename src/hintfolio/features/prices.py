"""Inputs made from past returns."""

import re
from typing import Annotated, ClassVar

import numpy as np
import pydantic

from hintfolio.arrays import Floats, Times
from hintfolio.data.market import Market
from hintfolio.data.spacing import bars_in
from hintfolio.features.base import Feature
from hintfolio.features.lengths import default_bars
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.settings import Count, Positive, Several, settings

_VOLATILITY_WARMUP = 10  # bars before a volatility is worth dividing by
_LARGEST_MOVE = 6.0  # deviations; the end of a peg would otherwise dwarf a whole window
_SLOWEST_DAYS = 128  # a half-life; a quarter of such an average is more than a year old
_MOST_DOUBLINGS = 10
_TREND_NAME = re.compile(r"trend(\d+\.?\d*)")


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
class Trends(Feature):
    """Averages of all past returns over volatility, at unit variance, named `trend1`, `trend2`, ...

    By default the `half_lives` double from one bar to half a year, so that the slowest reaches back a year.
    """

    centred: ClassVar[bool] = False
    standard: ClassVar[bool] = True

    half_lives: Several[Positive] = ()

    def settled(self, market: Market) -> Feature:
        return self if self.half_lives else Trends(usual_half_lives(market.time))

    def inputs(self, market: Market) -> dict[str, Floats]:
        moves, warmup, averages = moves_of(market, by_volatility=True), self.warmup(market), {}
        for half_life in self.half_lives or usual_half_lives(market.time):
            average = decayed_sum(moves, float(half_life)) * np.sqrt(1 - 0.25 ** (1 / half_life))
            average[:warmup] = np.nan
            averages[f"trend{half_life:g}"] = average
        return averages

    def warmup(self, market: Market) -> int:
        return default_bars(20, market.time, fewest=12)


def usual_half_lives(time: Times) -> tuple[int, ...]:
    """Powers of two, in bars. Within a day there would be too many, so the slow ones lie further apart."""
    slowest = max(round(np.log2(bars_in(_SLOWEST_DAYS, time))), 2)
    powers = range(slowest + 1) if slowest <= _MOST_DOUBLINGS else {*range(5), *range(slowest, 4, -2)}
    return tuple(2**power for power in sorted(powers))


def half_life_of(name: str) -> float | None:
    """The half-life, in bars, of the input called `name`, if it is a trend."""
    match = _TREND_NAME.fullmatch(name)
    return (float(match[1]) or None) if match else None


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
