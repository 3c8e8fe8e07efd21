"""When a learner is refitted, and on which bars."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hintfolio.arrays import Integers
from hintfolio.errors import InputError
from hintfolio.settings import Count, Share, settings


class Window(NamedTuple):
    """One fit. It is made at the close of bar `test.start`."""

    train: slice
    test: slice


def as_table(windows: Iterable[Window]) -> Integers:
    """For compiled loops, as (fit, 4): the start and stop of its training bars, then of its test bars."""
    return np.array([(w.train.start, w.train.stop, w.test.start, w.test.stop) for w in windows])


@settings
class WalkForward:
    """Train on `train` bars, score the next `refit`, and move on.

    An `expanding` window keeps all earlier bars, up to `longest`. With `growth`, it waits to refit until
    the history has grown by that share, if that is more than `refit`: the cost is then linear in the bars.
    """

    train: Count = 500
    refit: Count = 126
    expanding: bool = False
    longest: Count | None = None
    growth: Share = 0.0

    def __post_init__(self) -> None:
        if self.train < 5:
            raise InputError(f"WalkForward: {self.train} bars are too few to train on. Give at least 5.")
        if not self.expanding and (self.longest or self.growth):
            raise InputError("WalkForward: longest and growth apply only with expanding=True.")
        if self.longest and self.longest < self.train:
            raise InputError(f"WalkForward: longest ({self.longest}) must be at least train ({self.train}).")

    def windows(self, *, origin: int, bars: int, delay: int, start: int = 0) -> Iterator[Window]:
        """The windows that score the bars from `start` on, counted from `origin`, the first usable bar.

        A decision's return ends `delay` bars after it, so the newest `delay - 1` bars cannot train yet.
        `start` only leaves windows out: it never moves one.
        """
        refit = origin + self.train
        while refit < bars:
            following = refit + max(self.refit, int(self.growth * (refit - origin)))
            if following > start:
                train = slice(self.oldest(origin, refit), refit - delay + 1)
                yield Window(train, slice(refit, min(following, bars)))
            refit = following

    def oldest(self, origin: int, refit: int) -> int:
        """The first training bar of a fit made at bar `refit`."""
        length = (self.longest or refit) if self.expanding else self.train
        return max(origin, refit - length)
