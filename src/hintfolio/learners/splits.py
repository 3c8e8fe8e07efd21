"""Training and test rows for the learners that work on a table of inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.spacing import days_per_bar
from hintfolio.features.base import Scaler
from hintfolio.features.volatility import damp
from hintfolio.hints.sample import Sample, Transform
from hintfolio.learners.tables import InputTable
from hintfolio.walkforward.schedule import WalkForward
from hintfolio.walkforward.seeds import stream


@dataclass(frozen=True, eq=False)
class Rows:
    """Stretches of bars, from one symbol or several, taken as one table."""

    stretches: tuple[tuple[InputTable, slice], ...]

    def __len__(self) -> int:
        return sum(bars.stop - bars.start for _, bars in self.stretches)

    def sample(self) -> Sample:
        recomputed: list[tuple[Transform, Floats]] = []

        def transformed(transform: Transform) -> Iterator[Floats]:
            for table, stretches in groupby(self.stretches, itemgetter(0)):
                values = table.on(transform)
                yield from (values[bars] for _, bars in stretches)

        def recompute(transform: Transform) -> Floats:
            # The same array for every draw, so that the kernel packs it once.
            if not recomputed or recomputed[0][0] != transform:
                stacked = np.concatenate(list(transformed(transform)))
                recomputed[:] = [(transform, stacked)]
            return recomputed[0][1]

        inputs = np.concatenate([table.inputs.values[bars] for table, bars in self.stretches])
        first = self.stretches[0][0]
        return Sample(inputs, first.inputs.names, recompute, days_per_bar(first.subject.market.time))

    def thinned(self, most: int, piece: int, rng: np.random.Generator) -> Rows:
        """These rows or, if they are over `most`, about that many in random runs of up to `piece` bars."""
        if len(self) <= most:
            return self
        counts = np.cumsum([0, *(-(-(bars.stop - bars.start) // piece) for _, bars in self.stretches)])
        chosen, kept = np.sort(rng.choice(counts[-1], most // piece, replace=False)), []
        for run, place in zip(chosen, np.searchsorted(counts, chosen, side="right") - 1, strict=True):
            table, bars = self.stretches[place]
            start = bars.start + int(run - counts[place]) * piece
            kept.append((table, slice(start, min(start + piece, bars.stop))))
        return Rows(tuple(kept))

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


@dataclass(frozen=True, eq=False)
class Stretches:
    """One symbol's bars in each of several fits. Every array is (fit,)."""

    starts: Integers  # of its training bars
    stops: Integers  # equal to `starts` where it lends none
    scored: Integers  # the first bar that the fit scores; the next fit takes over from its own


def own_stretches(table: InputTable, schedule: WalkForward) -> tuple[Times, Stretches]:
    """The times and bars of the fits of a symbol that learns from its own past alone."""
    market = table.subject.market
    bars = schedule.table(origin=table.origin, bars=len(market), delay=table.subject.delay)
    return market.time[bars[:, 2]], Stretches(bars[:, 0], bars[:, 1], bars[:, 2])


def pooled_stretches(tables: Sequence[InputTable], schedule: WalkForward) -> tuple[Times, list[Stretches]]:
    """The fits of one model for all symbols, counted on the times at which any of them has a full window."""
    times = np.unique(np.concatenate([t.subject.market.time[t.origin + schedule.window :] for t in tables]))
    refits = times[
        [w.test.start for w in schedule.windows(origin=-schedule.window, bars=len(times), delay=1)]
    ]
    return refits, [_lent(table, schedule, refits) for table in tables]


def _lent(table: InputTable, schedule: WalkForward, refits: Times) -> Stretches:
    """A symbol lends no bars to a pooled fit until it has had a full window."""
    time = table.subject.market.time
    before = np.searchsorted(time, refits)
    # Markets close at different hours, so only returns that ended on an earlier date are surely known.
    stops = np.searchsorted(time, refits.astype("datetime64[D]")) - table.subject.delay
    starts = np.maximum(table.origin, before - (schedule.reach or len(time)))
    lends = (before >= table.origin + schedule.window) & (stops - starts >= 2)
    if not schedule.expanding:  # a rolling window forgets a symbol that no longer trades
        lends[1:] &= before[1:] > before[:-1]
    return Stretches(starts, np.where(lends, stops, starts), before)


def training_rows(tables: Sequence[InputTable], stretches: Sequence[Stretches], fit: int) -> Rows:
    bars = (slice(int(own.starts[fit]), int(own.stops[fit])) for own in stretches)
    return Rows(tuple((table, own) for table, own in zip(tables, bars, strict=True) if own.stop > own.start))


def pooled_splits(tables: Sequence[InputTable], schedule: WalkForward) -> Iterator[Split]:
    refits, stretches = pooled_stretches(tables, schedule)
    edges = [
        np.append(own.scored, len(table.subject.market)).clip(min=table.subject.start).tolist()
        for table, own in zip(tables, stretches, strict=True)
    ]
    for fit, time in enumerate(refits):
        test = [(t, slice(*own[fit : fit + 2])) for t, own in zip(tables, edges, strict=True)]
        test = [(table, bars) for table, bars in test if bars.stop > bars.start]
        if test and len(train := training_rows(tables, stretches, fit)):
            yield Split("", time, train, Rows(tuple(test)))


def _targets(table: InputTable, bars: slice, cost: float, damped: bool) -> tuple[Floats, Floats]:
    returns, own = table.subject.returns[bars], table.subject.market.instrument.cost
    cost = cost if own is None else own
    scale = table.volatility[bars] if damped else np.full(len(returns), returns.std() or np.inf)
    targets, costs = returns / scale, cost / scale
    if damped:
        targets = damp(targets)
    costs[0] = 0  # no row comes before it
    return targets, costs
