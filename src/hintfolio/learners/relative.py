"""For a neutral book: inputs and returns relative to those of the other symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.spacing import days_per_bar
from hintfolio.learners.base import Task

_DAY = np.timedelta64(86_400_000_000, "us")
_BARS_ALIVE = 5  # a symbol's last input still counts for this long, as over a holiday


def with_relative_returns(task: Task) -> Task:
    """For a neutral book, the task where each return is less the mean of those that ended with it."""
    if task.trading.allocated != "neutral":
        return task
    everyone = task.everyone
    ends = [s.market.time[s.delay :] for s in everyone]
    returns = [s.returns[: len(end)] for s, end in zip(everyone, ends, strict=True)]
    # Under a bar, so that markets which close at different hours are compared, and yesterday's are not.
    grid = _Grid(ends, bars=0.9)
    means = pd.DataFrame(grid.table(returns)).mean(axis=1).to_numpy()
    relative = {}
    for subject, rows in zip(everyone, grid.rows, strict=True):
        excess = subject.returns.copy()
        excess[: len(rows)] -= means[rows]
        relative[subject.market.symbol] = replace(subject, returns=excess)
    subjects, others = (
        tuple(relative[s.market.symbol] for s in part) for part in (task.subjects, task.others)
    )
    return replace(task, subjects=subjects, others=others)


def ranks(times: Sequence[Times], inputs: Sequence[Floats]) -> list[Floats]:
    """Each symbol's `inputs`, (bar, input), as ranks among the symbols alive, with mean 0 and variance 1."""
    grid, ranked = _Grid(times, _BARS_ALIVE), [np.empty(own.shape, np.float32) for own in inputs]
    for column in range(inputs[0].shape[1]):
        places = pd.DataFrame(grid.table([own[:, column] for own in inputs])).rank(axis=1).to_numpy()
        alive = np.isfinite(places).sum(axis=1, keepdims=True)
        centred = (places - (alive + 1) / 2) * np.sqrt(12 / np.maximum(alive**2 - 1, 1))
        for place, rows in enumerate(grid.rows):
            ranked[place][:, column] = centred[rows, place]
    return ranked


class _Grid:
    """The times of all symbols' bars. A value holds until its symbol's next, for at most `bars`."""

    def __init__(self, times: Sequence[Times], bars: float) -> None:
        self._times, self._bars, self._grid = times, bars, np.unique(np.concatenate(times))
        self.rows = [np.searchsorted(self._grid, own) for own in times]

    def table(self, values: Sequence[Floats]) -> Floats:
        """(time, symbol), with NaN where a symbol has no value."""
        table = np.full((len(values), len(self._grid)), np.nan)
        for column, own, (rows, bars) in zip(table, values, self._held(), strict=True):
            column[rows] = own[bars]
        return table.T

    def _held(self) -> Iterator[tuple[Integers, Integers]]:
        for time, rows in zip(self._times, self.rows, strict=True):
            later = np.arange(rows[0] if len(rows) else len(self._grid), len(self._grid))
            bars = np.searchsorted(rows, later, side="right") - 1
            fresh = self._grid[later] - time[bars] <= self._bars * days_per_bar(time) * _DAY
            yield later[fresh], bars[fresh]
