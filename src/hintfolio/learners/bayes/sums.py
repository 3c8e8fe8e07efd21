"""The one pass over a symbol's bars, which every arm shares."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hintfolio.arrays import YEAR, Floats, Integers, Times
from hintfolio.learners.bayes.basis import basis
from hintfolio.learners.splits import Stretches

_MEMORY_YEARS = 20.0  # the half-life of a bar's weight, as edges fade


@dataclass(frozen=True, eq=False)
class Bars:
    """What is learned from one symbol."""

    inputs: Floats  # (input, bar), standardised
    moves: Floats  # (bar,): the return that a decision earns, in deviations
    time: Times
    stretches: Stretches
    first: int  # the first bar that is scored


def window_sums(bars: Bars, refits: Times) -> Floats:
    """By fit, the weighted sum of v v' over its training bars, where v is the basis and the move."""
    lends = bars.stretches.stops > bars.stretches.starts
    starts, stops = bars.stretches.starts[lends], bars.stretches.stops[lends]

    def weight(time: Times) -> Floats:
        return np.exp2((time - bars.time[0]) / YEAR / _MEMORY_YEARS)

    values = np.vstack([basis(bars.inputs), bars.moves], dtype=np.float32)
    values *= np.sqrt(weight(bars.time)).astype(np.float32)
    sums = np.zeros((len(refits), len(values), len(values)))
    if lends.any():
        sums[lends] = _sums_up_to(values, starts[0], stops)
        if starts[-1] > starts[0]:
            sums[lends] -= _sums_up_to(values, starts[0], starts)
        sums[lends] /= weight(refits[lends])[:, None, None]
    return sums


def _sums_up_to(values: Floats, first: int, stops: Integers) -> Floats:
    blocks = (values[:, start:stop] for start, stop in zip([first, *stops[:-1]], stops, strict=True))
    return np.cumsum([block @ block.T for block in blocks], axis=0, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The data's log likelihood of weights w at each fit: shift . w - w . precision . w / 2."""

    precision: Floats  # (fit, function, function)
    shift: Floats  # (fit, function)

    @classmethod
    def of(cls, sums: Floats, full: float, weight: Floats) -> Likelihood:
        """A score of 1 forecasts a move of `full` deviations. `weight` is each fit's weight on a bar."""
        return cls(
            sums[:, :-1, :-1] * (weight * full**2)[:, None, None], sums[:, :-1, -1] * (weight * full)[:, None]
        )

    def __getitem__(self, fits: slice) -> Likelihood:
        return Likelihood(self.precision[fits], self.shift[fits])


def noise_of(sums: Floats) -> Floats:
    """The variance of the moves at each fit. It is near 1, but less for returns relative to others."""
    return (sums[:, -1, -1] + 20) / (sums[:, 0, 0] + 20)
