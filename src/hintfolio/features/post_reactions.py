"""How prices move around posts, once the market's move is taken off."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.data.spacing import bars_in, days_per_bar

_HALF_LIFE = 20  # trading days
_FEWEST_MOVES = 5  # before the usual size of a move is known
_LARGEST = 5.0  # usual moves; beyond it, one takeover would define its words


@dataclass(frozen=True, eq=False)
class Periods:
    """The dates on which some market has a bar or, for bars shorter than a day, the times.

    Markets close at different hours, so a mean over one period is known only on a later date.
    """

    times: Times
    rows: tuple[Integers, ...]  # by market, the period of each bar

    @classmethod
    def of(cls, markets: Sequence[Market]) -> Periods:
        own = [
            m.time if days_per_bar(m.time) < 1 else m.time.astype("M8[D]").astype("M8[us]") for m in markets
        ]
        times = np.sort(pd.unique(np.concatenate(own)))
        return cls(times, tuple(np.searchsorted(times, time) for time in own))

    def less_the_market(self, moves: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """Each market's `moves` less what the others did, and by period the mean of all. NaN is no move.

        The others' sum is divided by the number of all: a lone symbol keeps its move, and one of a few keeps
        more than it would against their noisy mean.
        """
        rows, values = np.concatenate(self.rows), np.concatenate(moves)
        known = ~np.isnan(values)
        counts = np.bincount(rows[known], minlength=len(self.times)).clip(min=1)
        means = np.bincount(rows[known], values[known], len(self.times)) / counts
        return [
            own * (1 + 1 / counts[at]) - means[at] for own, at in zip(moves, self.rows, strict=True)
        ], means


def bar_returns(market: Market) -> Floats:
    """The log return that ended at each close; NaN at the first."""
    return np.append(np.nan, market.log_returns[1:])


def in_usual_moves(moves: Floats, market: Market) -> Floats:
    """Each of a market's `moves` over the mean size of those before it; NaN until that is known."""
    return _scaled(moves, 0.5 ** (1 / bars_in(_HALF_LIFE, market.time, fewest=10)))


@compiled
def _scaled(moves: Floats, decay: float) -> Floats:
    scaled, size, weight, seen = np.full(len(moves), np.nan), 0.0, 0.0, 0
    for bar, move in enumerate(moves):
        if not np.isnan(move):
            if seen >= _FEWEST_MOVES and size > 0:
                scaled[bar] = min(max(move * weight / size, -_LARGEST), _LARGEST)
            size, weight, seen = decay * size + abs(move), decay * weight + 1, seen + 1
    return scaled
