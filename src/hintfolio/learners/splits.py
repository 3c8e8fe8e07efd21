"""Training and test rows for the learners that work on a table of inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.errors import InputError
from hintfolio.features.base import Feature, Inputs, Scaler
from hintfolio.features.volatility import damp, recent_volatility
from hintfolio.hints.sample import Sample, Transform
from hintfolio.learners.base import Subject
from hintfolio.walkforward.schedule import WalkForward
from hintfolio.walkforward.seeds import stream


@dataclass(eq=False)
class InputTable:
    """One subject's inputs, computed once for all of its windows."""

    subject: Subject
    features: Sequence[Feature]
    origin: int
    _transformed: list[tuple[Transform, Floats]] = field(default_factory=list)

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs.of(self.features, self.subject.market)

    @cached_property
    def volatility(self) -> Floats:
        return recent_volatility(self.subject.market)

    def on(self, transform: Transform) -> Floats:
        """The inputs of the transformed market, as (bar, input)."""
        for known, values in self._transformed:
            if known == transform:
                return values
        values = self._compute_on(transform)
        # A hint that makes a new function for every draw must not fill the memory.
        self._transformed = [*self._transformed[-15:], (transform, values)]
        return values

    def _compute_on(self, transform: Transform) -> Floats:
        market = self.subject.market
        changed = transform(market)
        if not isinstance(changed, type(market)) or len(changed) != len(market):
            raise InputError("A hint about the market must return a Market with the same bars.")
        try:
            return Inputs.of(self.features, changed).values
        except (InputError, KeyError, AttributeError) as error:
            if lost := [name for name in market.columns if name not in changed.columns]:
                raise InputError(
                    f"The inputs use an extra column ({', '.join(lost)}), and the hint does not know what "
                    f'inverting the prices does to it. Say so: Symmetry(negates="{lost[0]}") or '
                    f'Symmetry(keeps="{lost[0]}"); in short, symmetry:negates={lost[0]}.'
                ) from error
            raise


@dataclass(frozen=True, eq=False)
class Rows:
    """Stretches of bars, from one symbol or several, taken as one table."""

    stretches: tuple[tuple[InputTable, slice], ...]

    def __len__(self) -> int:
        return sum(bars.stop - bars.start for _, bars in self.stretches)

    def sample(self) -> Sample:
        recomputed: list[tuple[Transform, Floats]] = []

        def recompute(transform: Transform) -> Floats:
            # The same array for every draw, so that the kernel packs it once.
            if not recomputed or recomputed[0][0] != transform:
                stacked = np.concatenate([table.on(transform)[bars] for table, bars in self.stretches])
                recomputed[:] = [(transform, stacked)]
            return recomputed[0][1]

        inputs = np.concatenate([table.inputs.values[bars] for table, bars in self.stretches])
        return Sample(inputs, self.stretches[0][0].inputs.names, recompute)

    def targets(self, cost: float, damped: bool) -> tuple[Floats, Floats]:
        """Each row's return and the cost of trading into it, both in units of the symbol's volatility."""
        parts = [_targets(table, bars, cost, damped) for table, bars in self.stretches]
        return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


@dataclass(frozen=True, eq=False)
class Split:
    """One fit: the rows that it learns from, and those that it scores."""

    symbol: str  # empty when pooled
    time: np.datetime64
    train: Rows
    test: Rows

    def stream(self, seed: int, purpose: str) -> np.random.Generator:
        return stream(seed, self.symbol, self.time, purpose)

    def scaler(self, sample: Sample) -> Scaler:
        return Scaler.of(sample.inputs, self.train.stretches[0][0].inputs.centred)


def own_splits(table: InputTable, schedule: WalkForward) -> Iterator[Split]:
    """The fits of a symbol that learns from its own past alone."""
    subject, market = table.subject, table.subject.market
    for window in schedule.windows(
        origin=table.origin, bars=len(market), delay=subject.delay, start=subject.start
    ):
        test = slice(max(window.test.start, subject.start), window.test.stop)
        time = market.time[window.test.start]
        yield Split(market.symbol, time, Rows(((table, window.train),)), Rows(((table, test),)))


def pooled_splits(tables: Sequence[InputTable], schedule: WalkForward) -> Iterator[Split]:
    """The fits of one model for all symbols, counted on the times at which any of them has a full window."""
    times = np.unique(np.concatenate([t.subject.market.time[t.origin + schedule.train :] for t in tables]))
    windows = schedule.windows(origin=-schedule.train, bars=len(times), delay=1)
    previous = times[0]
    for window in windows:
        time, last = times[window.test.start], times[window.test.stop - 1]
        test = [(table, bars) for table in tables if (bars := _scored(table, time, last))]
        train = [(table, bars) for table in tables if (bars := _ended(table, schedule, time, previous))]
        if test and train:
            yield Split("", time, Rows(tuple(train)), Rows(tuple(test)))
        previous = time


def _scored(table: InputTable, first: np.datetime64, last: np.datetime64) -> slice | None:
    time = table.subject.market.time
    start = max(int(np.searchsorted(time, first)), table.subject.start)
    stop = int(np.searchsorted(time, last, side="right"))
    return slice(start, stop) if start < stop else None


def _ended(
    table: InputTable, schedule: WalkForward, refit: np.datetime64, previous: np.datetime64
) -> slice | None:
    """The bars that a symbol lends to a pooled fit: none until it has had a full window."""
    time = table.subject.market.time
    before = int(np.searchsorted(time, refit))
    if before < table.origin + schedule.train:
        return None
    if not schedule.expanding and previous < refit and time[before - 1] < previous:
        return None  # it no longer trades, and a rolling window forgets
    # Markets close at different hours, so only returns that ended on an earlier date are surely known.
    stop = int(np.searchsorted(time, refit.astype("datetime64[D]"))) - table.subject.delay
    start = schedule.oldest(table.origin, before)
    return slice(start, stop) if stop - start >= 2 else None


def _targets(table: InputTable, bars: slice, cost: float, damped: bool) -> tuple[Floats, Floats]:
    returns = table.subject.returns[bars]
    scale = table.volatility[bars] if damped else np.full(len(returns), returns.std() or np.inf)
    targets, costs = returns / scale, cost / scale
    if damped:
        targets = damp(targets)
    costs[0] = 0  # no row comes before it
    return targets, costs
