"""The walk forward of every learner that is fitted afresh on a table of inputs."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.base import Feature, Scaler
from hintfolio.hints.base import Hint
from hintfolio.hints.examples import Examples
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.splits import InputTable, Split, own_splits, pooled_splits
from hintfolio.settings import settings

Model = Callable[[Floats], Floats]  # scaled inputs (row, input) to scores (member, row)
Trainer = Callable[[], Model]  # a `partial` that holds all of its data, and may run on another machine

_PROBED_ROWS = 16


@settings
class Refitted(Learner):
    """Subclasses say how one window is fitted."""

    if TYPE_CHECKING:

        @property
        def features(self) -> Sequence[Feature]: ...

        @property
        def pooled(self) -> bool: ...

    @abstractmethod
    def trainers(self, task: Task, split: Split, sample: Sample, scaler: Scaler) -> list[Trainer]:
        """One trainer for each of `batches(split)`."""

    def batches(self, split: Split) -> list[slice]:
        """The members that are trained together. It must not depend on the number of workers."""
        return [slice(0, self.size)]

    def origin(self, market: Market) -> int:
        return max(feature.warmup(market) for feature in self.features)

    def refusal(self, hint: Hint) -> str | None:
        if hint.belief.about == "words":
            return f"{type(self).__name__} does not read words. Use MaxEnt"
        return None

    def learn(self, task: Task) -> Fit:
        subjects = [(s, self.origin(s.market)) for s in task.subjects + (task.others if self.pooled else ())]
        subjects.sort(key=lambda pair: pair[0].market.symbol)
        total = sum(len(self.batches(split)) for split in self._splits(subjects))
        jobs = (job for split in self._splits(subjects) for job in self._jobs(task, split))
        return _assemble(task.subjects, self.size, task.runner.run(jobs, total))

    def _splits(self, subjects: list[tuple[Subject, int]]) -> Iterator[Split]:
        # Tables are made as they are reached, so that only a few symbols' inputs are in memory.
        tables = (InputTable(subject, self.features, origin) for subject, origin in subjects)
        if self.pooled:
            return pooled_splits(list(tables), self.schedule)
        return (split for table in tables for split in own_splits(table, self.schedule))

    def _jobs(self, task: Task, split: Split) -> Iterator[Callable[[], _Scored]]:
        sample, ahead = split.train.sample(), split.test.sample()
        scaler = split.scaler(sample)
        inputs, lessons = draw_lessons(task.watched, ahead, scaler, split.stream(task.seed, "watch"), draws=1)
        places = tuple((table.subject.market.symbol, bars) for table, bars in split.test.stretches)
        is_last = any(bars.stop == len(table.subject.market) for table, bars in split.test.stretches)
        probes = scaler(sample.inputs[:: -(-len(sample.inputs) // _PROBED_ROWS)]) if is_last else None
        watched = {hint.name: lesson.tables[0] for hint, lesson in zip(task.watched, lessons, strict=True)}
        test = _Test(places, inputs, sample.names, watched, probes)
        for members, trainer in zip(
            self.batches(split), self.trainers(task, split, sample, scaler), strict=True
        ):
            yield partial(_train_and_score, trainer, test, members)


@dataclass(frozen=True, eq=False)
class _Test:
    places: tuple[tuple[str, slice], ...]  # the symbol and bars of each stretch of `inputs`
    inputs: Floats
    names: tuple[str, ...]
    watched: dict[str, Examples]
    probes: Floats | None  # rows on which to explain the model, if it is some symbol's latest


@dataclass(frozen=True, eq=False)
class _Scored:
    places: tuple[tuple[str, slice], ...]
    members: slice
    scores: Floats  # (member, row)
    violations: dict[str, tuple[float, int]]  # the sum of squared distances, and how many
    slopes: dict[str, float]  # by input, summed over these members


def _train_and_score(trainer: Trainer, test: _Test, members: slice) -> _Scored:
    model = trainer()
    scores = model(test.inputs)
    violations = {}
    for name, examples in test.watched.items():
        if len(examples):
            distance = examples.distance(lambda rows: scores if rows is test.inputs else model(rows))
            violations[name] = (float((distance**2).sum()), distance.size)
    slopes = {} if test.probes is None else dict(zip(test.names, _slopes(model, test.probes), strict=True))
    return _Scored(test.places, members, scores, violations, slopes)


def _slopes(model: Model, probes: Floats) -> list[float]:
    rows, inputs = probes.shape
    steps = np.multiply.outer([0.5, -0.5], np.eye(inputs))[:, :, None]  # (side, input, 1, input)
    scores = model((probes + steps).reshape(-1, inputs)).reshape(-1, 2, inputs, rows)
    return (scores[:, 0] - scores[:, 1]).mean(axis=-1).sum(axis=0).tolist()


def _assemble(subjects: Sequence[Subject], size: int, outputs: Iterator[_Scored]) -> Fit:
    by_symbol = {s.market.symbol: s for s in subjects}
    # A committee's scores are the largest thing that a study holds, and float32 halves them.
    dtype = np.float32 if size > 1 else np.float64
    scores = {symbol: np.zeros((size, len(s.market) - s.start), dtype) for symbol, s in by_symbol.items()}
    slopes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    squares: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
    for output in outputs:
        row = 0
        for symbol, bars in output.places:
            subject, rows = by_symbol[symbol], slice(row, row + bars.stop - bars.start)
            tested = slice(bars.start - subject.start, bars.stop - subject.start)
            scores[symbol][output.members, tested] = output.scores[:, rows]
            row = rows.stop
            if bars.stop == len(subject.market):
                for name, slope in output.slopes.items():
                    slopes[symbol][name] += slope / size
        for name, sums in output.violations.items():
            squares[name] += sums
    title, columns = "How the score moves when an input rises by one deviation", ("input", "change")
    forecasts = {
        symbol: Forecast(members, (Explanation(title, columns, tuple(slopes[symbol].items())),))
        for symbol, members in scores.items()
    }
    return Fit(forecasts, {name: float(np.sqrt(total / count)) for name, (total, count) in squares.items()})
