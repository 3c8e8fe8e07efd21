"""`Net`: a committee of small networks, trained on return net of costs."""

from collections.abc import Callable
from dataclasses import field
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.features.base import Scaler
from hintfolio.features.own import Features
from hintfolio.features.prices import Trend
from hintfolio.hints.examples import Lesson
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Task
from hintfolio.learners.net.network import initial_weights, predict, train
from hintfolio.learners.refitted import Model, Refitted, Trainer
from hintfolio.learners.splits import Split
from hintfolio.settings import Count, NonNegative, Positive, settings
from hintfolio.walkforward.schedule import WalkForward

_LARGEST_BATCH = 32
# Rows x hidden units x epochs in one job: a fraction of a second, so that Ctrl-C is prompt.
_JOB_SIZE = 100_000_000

Hidden = Annotated[int, pydantic.Field(ge=1, le=1024)]


@settings
class Net(Refitted):
    """`committee` networks of `hidden` tanh units, each trained for `epochs` of full-batch Adam.

    objective: "return" is the window's return net of costs; "squared" is the error of a forecast of it.
    pooled: one committee learns from all symbols.
    damped: each return is divided by its recent volatility, and outliers are damped.
    gate: a member stays out while its output is smaller than this quantile of its training outputs.
    """

    hidden: Hidden = 4
    epochs: Count = 150
    committee: Count = 32
    features: Features = field(default_factory=lambda: (Trend(),))
    schedule: WalkForward = field(default_factory=WalkForward)
    objective: Literal["return", "squared"] = "return"
    pooled: bool = False
    damped: bool = False
    gate: Annotated[float, pydantic.Field(ge=0, lt=1)] = 0.0
    rate: Positive = 0.01
    decay: NonNegative = 0.02

    @property
    def size(self) -> int:
        return self.committee

    def batches(self, split: Split) -> list[slice]:
        step = min(max(_JOB_SIZE // (len(split.train) * self.hidden * self.epochs), 1), _LARGEST_BATCH)
        return [slice(first, min(first + step, self.size)) for first in range(0, self.size, step)]

    def lessons(
        self, task: Task, split: Split, sample: Sample, scaler: Scaler
    ) -> tuple[Floats, tuple[Lesson, ...]]:
        """The scaled inputs, and what the hints teach."""
        return draw_lessons(task.hints, sample, scaler, split.stream(task.seed, "hints"))

    def trainers(self, task: Task, split: Split, sample: Sample, scaler: Scaler) -> list[Trainer]:
        inputs, lessons = self.lessons(task, split, sample, scaler)
        targets, costs = split.train.targets(task.cost, self.damped)
        starts = initial_weights(split.stream(task.seed, "weights"), self.size, inputs.shape[1], self.hidden)
        training = partial(
            train,
            inputs=inputs,
            targets=targets,
            costs=costs,
            lessons=lessons,
            hidden=self.hidden,
            epochs=self.epochs,
            objective=self.objective,
            rate=self.rate,
            decay=self.decay,
        )
        return [
            partial(_committee, partial(training, starts[members]), inputs, self.hidden, self.gate)
            for members in self.batches(split)
        ]


def _committee(training: Callable[[], Floats], inputs: Floats, hidden: int, gate: float) -> Model:
    model = partial(predict, training(), hidden=hidden)
    if not gate:
        return model
    least = np.quantile(np.abs(model(inputs)), gate, axis=1, keepdims=True)

    def gated(rows: Floats) -> Floats:
        scores = model(rows)
        return np.where(np.abs(scores) > least, scores, 0.0)

    return gated
