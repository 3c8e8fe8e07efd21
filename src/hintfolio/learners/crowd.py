"""How much less many symbols say than as many independent ones would."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hintfolio.arrays import Floats, Times
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.learners.base import Subject

_USUAL_CORRELATION, _PRIOR_PAIRS = 0.1, 100.0
_FULL_EDGE = 0.1
_LARGEST_MOVE = 5.0  # deviations
_TAILS = 10.0  # degrees of freedom


def moves_of(subject: Subject, *, damped: bool = False) -> Floats:
    """(bar,): the return that a decision earns, in the deviations expected of it. It is 0 where unknown.

    Outliers say little about the mean, so they are clipped or, if `damped`, turned down as by Student's t.
    """
    moves = np.nan_to_num(subject.returns / recent_volatility(subject.market))
    return (_TAILS + 3) * moves / (_TAILS + moves**2) if damped else moves.clip(-_LARGEST_MOVE, _LARGEST_MOVE)


def full_edge(days_per_bar: float) -> float:
    """The mean move, in deviations a bar, that a position of 1 stands for.

    It is the same yearly Sharpe ratio for any bar of a day or more. Shorter bars can have much higher ones.
    """
    return _FULL_EDGE * days_per_bar ** (0.5 if days_per_bar >= 1 else 0.25)


def dates_of(time: Times) -> Times:
    return time.astype("datetime64[D]")


@dataclass(frozen=True, eq=False)
class Crowd:
    """The mean correlation between two symbols' gains from one plain rule, as it became known."""

    dates: Times
    correlations: Floats  # (1 + date,): before any date, and after each

    @classmethod
    def of(cls, symbols: Iterable[tuple[Subject, int]]) -> Crowd:
        """Each subject comes with its first bar that counts."""
        ends: list[Times] = []
        gains: list[Floats] = []
        for subject, first in symbols:
            moves, delay = moves_of(subject), subject.delay
            trend = np.sign(decayed_sum(moves, 8.0))
            first = max(first, delay)
            ends.append(subject.market.time[first + delay :])
            gains.append(moves[first:][: len(ends[-1])] * trend[first - delay :][: len(ends[-1])])
        times = np.unique(np.concatenate(ends))
        total, squares, count = np.zeros((3, len(times)))
        for end, gain in zip(ends, gains, strict=True):
            rows = np.searchsorted(times, end)
            total[rows], squares[rows], count[rows] = (
                total[rows] + gain,
                squares[rows] + gain**2,
                count[rows] + 1,
            )
        products = np.cumsum([_USUAL_CORRELATION * _PRIOR_PAIRS, *(total**2 - squares)])
        pairs = np.cumsum([_PRIOR_PAIRS, *((count - 1) * squares)])
        return cls(dates_of(times), (products / pairs).clip(0, 1))

    def worth(self, time: Times, symbols: Floats) -> Floats:
        """The weight, at each `time`, of one among so many `symbols`."""
        correlation = self.correlations[np.searchsorted(self.dates, dates_of(time))]
        return 1 / (1 + correlation * np.maximum(symbols - 1, 0))
