"""When a learner is refitted, and on which bars."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hintfolio.arrays import Integers, Times
from hintfolio.errors import InputError
from hintfolio.features.lengths import default_bars
from hintfolio.settings import Count, Share, settings

_TRAIN_DAYS, _REFIT_DAYS = 500, 126
_FEWEST_TRAINING_BARS = 24


class Window(NamedTuple):
    """One fit. It is made at the close of bar `test.start`."""

    train: slice
    test: slice


@settings
class WalkForward:
    """Train on `train` bars, score the next `refit`, and move on. By default, two years and half a year.

    An `expanding` window keeps all earlier bars, up to `longest`. With `growth`, it waits to refit until
    the history has grown by that share, if that is more than `refit`: the cost is then linear in the bars.
    """

    train: Count | None = None
    refit: Count | None = None
    expanding: bool = False
    longest: Count | None = None
    growth: Share = 0.0

    def __post_init__(self) -> None:
        if self.train and self.train < 5:
            raise InputError(f"WalkForward: {self.train} bars are too few to train on. Give at least 5.")
        if not self.expanding and (self.longest or self.growth):
            raise InputError("WalkForward: longest and growth apply only with expanding=True.")
        if self.longest and self.train and self.longest < self.train:
            raise InputError(f"WalkForward: longest ({self.longest}) must be at least train ({self.train}).")

    @property
    def window(self) -> int:
        """`train` in bars. Until it is `settled`, a default counts in daily bars."""
        return self.train or min(_TRAIN_DAYS, self.longest or _TRAIN_DAYS)

    @property
    def step(self) -> int:
        """`refit` in bars, likewise."""
        return self.refit or _REFIT_DAYS

    def settled(self, time: Times) -> WalkForward:
        """The schedule with its defaults in bars, for bars that are spaced as `time` is."""
        train = default_bars(_TRAIN_DAYS, time, fewest=_FEWEST_TRAINING_BARS)
        return replace(
            self,
            train=self.train or min(train, self.longest or train),
            refit=self.refit or default_bars(_REFIT_DAYS, time),
        )

    def windows(self, *, origin: int, bars: int, delay: int, start: int = 0) -> Iterator[Window]:
        """The windows that score the bars from `start` on, counted from `origin`, the first usable bar.

        A decision's return ends `delay` bars after it, so the newest `delay - 1` bars cannot train yet.
        `start` only leaves windows out: it never moves one.
        """
        for row in self.table(origin=origin, bars=bars, delay=delay, start=start).tolist():
            yield Window(slice(*row[:2]), slice(*row[2:]))

    def table(self, *, origin: int, bars: int, delay: int, start: int = 0) -> Integers:
        """The `windows` as (fit, 4): the start and stop of its training bars, then of its test bars."""
        edges = [origin + self.window]
        while self.growth and edges[-1] < bars:
            edges.append(edges[-1] + max(self.step, int(self.growth * (edges[-1] - origin))))
        times = np.append(
            edges[:-1], np.arange(edges[-1], max(bars, edges[-1]) + self.step, self.step)
        ).astype(int)
        refits, following = times[:-1], times[1:]
        oldest = np.maximum(origin, refits - (self.reach or refits - origin))
        table = np.column_stack([oldest, refits - delay + 1, refits, np.minimum(following, bars)])
        return table[(refits < bars) & (following > start)]

    @property
    def reach(self) -> int | None:
        """The most bars in a window, or None where it keeps them all."""
        return self.longest if self.expanding else self.window
