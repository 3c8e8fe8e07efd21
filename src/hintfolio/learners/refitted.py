"""The walk forward of every learner that is fitted afresh on a table of inputs."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.features.base import Scaler
from hintfolio.hints.examples import Examples
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Fit, Forecast, Responses, Task
from hintfolio.learners.splits import Split, own_splits, pooled_splits
from hintfolio.learners.tables import InputLearner
from hintfolio.settings import settings

Model = Callable[[Floats], Floats]  # scaled inputs (row, input) to scores (member, row)
Trainer = Callable[[], Model]  # a `partial` that holds all of its data, and may run on another machine


@settings
class Refitted(InputLearner):
    """Subclasses say how one window is fitted."""

    @abstractmethod
    def trainers(self, task: Task, split: Split, sample: Sample, scaler: Scaler) -> list[Trainer]:
        """One trainer for each of `batches(split)`."""

    def scaler(self, split: Split, sample: Sample) -> Scaler:
        return split.scaler(sample)

    def batches(self, split: Split) -> list[slice]:
        """The members that are trained together. It must not depend on the number of workers."""
        return [slice(0, self.size)]

    def learn(self, task: Task) -> Fit:
        total = sum(len(self.batches(split)) for split in self.splits(task))
        jobs = (job for split in self.splits(task) for job in self._jobs(task.at(split.time), split))
        return _assemble(task, self.size, task.runner.run(jobs, total))

    def splits(self, task: Task) -> Iterator[Split]:
        # Tables are made as they are reached, so that only a few symbols' inputs are in memory.
        tables = self.tables(task, task.everyone if self.pooled else task.subjects)
        if self.pooled:
            return pooled_splits(list(tables), self.schedule)
        return (split for table in tables for split in own_splits(table, self.schedule))

    def _jobs(self, task: Task, split: Split) -> Iterator[Callable[[], _Scored]]:
        sample, ahead = split.train.sample(), split.test.sample()
        scaler = self.scaler(split, sample)
        inputs, lessons = draw_lessons(task.watched, ahead, scaler, split.stream(task.seed, "watch"), draws=1)
        places = tuple((table.subject.market.symbol, bars) for table, bars in split.test.stretches)
        is_last = any(bars.stop == len(table.subject.market) for table, bars in split.test.stretches)
        names = (hint.name for hint in task.watched for _ in hint.made_of())
        watched = [(name, lesson.tables[0]) for name, lesson in zip(names, lessons, strict=True)]
        test = _Test(places, inputs, sample.names, watched, is_last)
        for members, trainer in zip(
            self.batches(split), self.trainers(task, split, sample, scaler), strict=True
        ):
            yield partial(_train_and_score, trainer, test, members)


@dataclass(frozen=True, eq=False)
class _Test:
    places: tuple[tuple[str, slice], ...]  # the symbol and bars of each stretch of `inputs`
    inputs: Floats
    names: tuple[str, ...]
    watched: list[tuple[str, Examples]]
    is_last: bool  # whether it is some symbol's latest fit, which is explained


@dataclass(frozen=True, eq=False)
class _Scored:
    places: tuple[tuple[str, slice], ...]
    members: slice
    scores: Floats  # (member, row)
    violations: list[tuple[str, float, int]]  # the hint, the sum of squared distances, and how many
    responses: Responses | None


def _train_and_score(trainer: Trainer, test: _Test, members: slice) -> _Scored:
    model = trainer()
    scores = model(test.inputs)
    violations = []
    for name, examples in test.watched:
        if len(examples):
            distance = examples.distance(lambda rows: scores if rows is test.inputs else model(rows))
            violations.append((name, float((distance**2).sum()), distance.size))
    responses = Responses.of(model, test.names) if test.is_last else None
    return _Scored(test.places, members, scores, violations, responses)


def _assemble(task: Task, size: int, outputs: Iterator[_Scored]) -> Fit:
    by_symbol = {s.market.symbol: s for s in task.subjects}
    # A committee's scores are the largest thing that a study holds, and float32 halves them.
    dtype = np.float32 if size > 1 else np.float64
    scores = {symbol: np.zeros((size, len(s.market) - s.start), dtype) for symbol, s in by_symbol.items()}
    latest: dict[str, list[tuple[float, Responses]]] = defaultdict(list)
    squares: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
    for output in outputs:
        row, limited = 0, output.scores.clip(*task.limits)
        for symbol, bars in output.places:
            subject, rows = by_symbol[symbol], slice(row, row + bars.stop - bars.start)
            tested = slice(bars.start - subject.start, bars.stop - subject.start)
            scores[symbol][output.members, tested] = limited[:, rows]
            row = rows.stop
            if output.responses and bars.stop == len(subject.market):
                latest[symbol].append((len(output.scores), output.responses))
        for name, *sums in output.violations:
            squares[name] += sums
    forecasts = {
        symbol: Forecast.explained(own, Responses.mean(latest[symbol])) for symbol, own in scores.items()
    }
    return Fit(forecasts, {name: float(np.sqrt(total / count)) for name, (total, count) in squares.items()})
