"""The networks of `Auto`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.features.base import Scaler
from hintfolio.hints.examples import Lesson
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.band import followed, smoothed
from hintfolio.learners.base import Fit, Task
from hintfolio.learners.net.learner import Net
from hintfolio.learners.splits import Split
from hintfolio.settings import settings

_ROWS, _RUN = 250_000, 250  # the most rows of one fit, taken in runs of bars so that costs still count
_VIRTUAL_ROWS = 512
_LARGEST_INPUT = 3.0
_SIZE = 0.5  # a network that is trained on return holds nearly full positions on any edge
_SMOOTHING_DAYS = 3.0  # a half-life


@settings
class LightNet(Net):
    """A `Net` with smooth positions, whose cost is bounded however many symbols and hints there are."""

    gives_positions: ClassVar[bool] = True

    def learn(self, task: Task) -> Fit:
        forecasts = dict(super().learn(replace(task, watched=())).forecasts)
        for market in (subject.market for subject in task.subjects):
            own = forecasts[market.symbol]
            held = followed(
                _SIZE * smoothed(own.score, market, _SMOOTHING_DAYS), market, task.trading.cost_of(market)
            )
            responses = own.responses and replace(own.responses, scores=_SIZE * own.responses.scores)
            forecasts[market.symbol] = replace(own, members=held[None], responses=responses)
        return Fit(forecasts)

    def splits(self, task: Task) -> Iterator[Split]:
        for split in super().splits(task):
            yield replace(split, train=split.train.thinned(_ROWS, _RUN, split.stream(task.seed, "rows")))

    def scaler(self, split: Split, sample: Sample) -> Scaler:
        """By the mean size, and clipped, so that one symbol's wild input does not drown the others'."""
        plain = split.scaler(sample)
        sizes = np.abs(plain(sample.inputs)).mean(axis=0) * np.sqrt(np.pi / 2)
        return Scaler(plain.centre, plain.scale * np.where(sizes > 1e-6, sizes, 1.0), _LARGEST_INPUT)

    def lessons(
        self, task: Task, split: Split, sample: Sample, scaler: Scaler
    ) -> tuple[Floats, tuple[Lesson, ...]]:
        if not task.hints:
            return scaler(sample.inputs), ()
        rng = split.stream(task.seed, "hints")
        few = split.train.thinned(min(_VIRTUAL_ROWS, max(len(split.train) // 4, 128)), 16, rng)
        return scaler(sample.inputs), draw_lessons(task.hints, few.sample(), scaler, rng, draws=2)[1]
