"""The symbols that one model learns from, reduced to sums. Nothing here depends on the hints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hintfolio.arrays import Floats, Times
from hintfolio.data.spacing import days_per_bar
from hintfolio.features.base import Scaler
from hintfolio.hints.base import Hint
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Task
from hintfolio.learners.bayes.basis import standardised
from hintfolio.learners.bayes.claims import Claims
from hintfolio.learners.bayes.sums import Bars, Likelihood, noise_of, window_sums
from hintfolio.learners.crowd import Crowd, full_edge, moves_of
from hintfolio.learners.splits import Stretches, own_stretches, pooled_stretches, training_rows
from hintfolio.learners.tables import InputTable
from hintfolio.walkforward.schedule import WalkForward
from hintfolio.walkforward.seeds import stream

Members = tuple[list[int], ...]  # each unit's symbols, by their place in the pool

_FIRST_ERA = 4  # fits; each later era is twice as long as the one before
_SAMPLE_ROWS, _SAMPLE_RUN = 512, 16


@dataclass(frozen=True, eq=False)
class Era:
    """Fits that share their virtual examples, which are made on bars from before the first of them."""

    fits: slice
    sample: Sample
    scaler: Scaler
    seed: int
    time: np.datetime64

    def claims(self, hints: Sequence[Hint]) -> list[Claims]:
        """A hint's examples do not depend on which other hints there are."""
        return [
            Claims.of(h, self.sample, self.scaler, stream(self.seed, "", self.time, "hints")) for h in hints
        ]


@dataclass(frozen=True, eq=False)
class Level:
    """Groups or symbols, each of which may depart from the weights above it."""

    members: Members
    rows: Floats  # (fit, unit, part that may depart, function + 1): of its precision, and then its shift


@dataclass(frozen=True, eq=False)
class Pool:
    name: str  # the symbol, or empty where all are pooled
    refits: Times
    bars: dict[str, Bars]  # by symbol
    days_per_bar: float
    eras: tuple[Era, ...]
    likelihood: Likelihood
    levels: tuple[Level, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.eras[0].sample.names

    def with_the_forgotten(self, evidence: Floats) -> Floats:
        """Each fit's `evidence`, plus that of the bars which have rolled out of its window."""
        stretches = [bars.stretches for bars in self.bars.values()]
        lengths = np.array([own.stops - own.starts for own in stretches])[:, :-1]
        dropped = np.minimum(np.diff([own.starts for own in stretches]), lengths)
        shares = dropped.sum(axis=0) / np.maximum(lengths.sum(axis=0), 1)
        forgotten = np.cumsum((evidence[:-1].T * shares).T, axis=0)
        return np.concatenate([evidence[:1], evidence[1:] + forgotten])


def own_pools(tables: Sequence[InputTable], schedule: WalkForward, task: Task) -> list[Pool]:
    """A pool of one for each symbol."""
    plans = [own_stretches(table, schedule) for table in tables]
    eras, bars = [], []
    for table, (refits, own) in zip(tables, plans, strict=True):
        eras.append(_eras([table], [own], refits, schedule, task.seed))
        bars.append(_bars(table, own, schedule))
    jobs = (partial(window_sums, own, refits) for own, (refits, _) in zip(bars, plans, strict=True))
    pools = []
    for place, sums in enumerate(task.runner.run(jobs, len(tables))):
        market = tables[place].subject.market
        days = days_per_bar(market.time)
        likelihood = Likelihood.of(sums, full_edge(days), 1 / noise_of(sums))
        pools.append(
            Pool(
                market.symbol,
                plans[place][0],
                {market.symbol: bars[place]},
                days,
                eras[place],
                likelihood,
                (),
            )
        )
    return pools


def common_pool(tables: Sequence[InputTable], schedule: WalkForward, task: Task) -> Pool:
    """One pool of all the symbols."""
    refits, stretches = pooled_stretches(tables, schedule)
    eras = _eras(tables, stretches, refits, schedule, task.seed)
    bars = [_bars(table, own, schedule) for table, own in zip(tables, stretches, strict=True)]
    parts, total = 1 + len(eras[0].sample.names), np.zeros(())
    for place, sums in enumerate(task.runner.run((partial(window_sums, b, refits) for b in bars), len(bars))):
        if not place:
            rows = np.empty((len(refits), len(bars), parts, sums.shape[-1]), np.float32)
        total, rows[:, place] = total + sums, sums[:, :parts]

    def worth(members: Sequence[int]) -> Floats:
        counts = rows[:, members, 0, 0].astype(float)
        crowd = Crowd.of((tables[m].subject, tables[m].origin + schedule.window) for m in members)
        return crowd.worth(refits, np.cumsum(counts, axis=1)[:, -1] / counts.max(axis=1).clip(min=1))

    days = days_per_bar(min((own.time for own in bars), key=lambda time: time[0]))
    full, weight = full_edge(days), 1 / noise_of(total)
    likelihood = Likelihood.of(total, full, weight * worth(range(len(bars))))
    groups = _groups(tables)
    worths = [worth(members)[:, None, None] for members in groups]
    rows *= np.multiply.outer(weight, [full**2] * (rows.shape[-1] - 1) + [full])[:, None, None]
    levels = [Level(tuple([place] for place in range(len(bars))), rows)]
    if groups:
        summed = [rows[:, members].sum(axis=1) * own for members, own in zip(groups, worths, strict=True)]
        levels.insert(0, Level(groups, np.stack(summed, axis=1)))
    by_symbol = {table.subject.market.symbol: own for table, own in zip(tables, bars, strict=True)}
    return Pool("", refits, by_symbol, days, eras, likelihood, tuple(levels))


def _groups(tables: Sequence[InputTable]) -> Members:
    groups: dict[str, list[int]] = {}
    for place, table in enumerate(tables):
        groups.setdefault(table.subject.market.instrument.group, []).append(place)
    return tuple(groups[name] for name in sorted(groups) if name)


def _bars(table: InputTable, stretches: Stretches, schedule: WalkForward) -> Bars:
    inputs = standardised(table.inputs, table.origin, schedule.window)
    del table.inputs  # the standardised ones take half of the memory
    table.keeps_transforms = False  # an era keeps the few rows that it needs
    return Bars(
        inputs,
        moves_of(table.subject, damped=True).astype(np.float32),
        table.subject.market.time,
        stretches,
        table.origin + schedule.window,
    )


def _eras(
    tables: Sequence[InputTable],
    stretches: Sequence[Stretches],
    refits: Times,
    schedule: WalkForward,
    seed: int,
) -> tuple[Era, ...]:
    # Examples need no returns, so they may use every bar before the fit.
    known = [
        replace(own, stops=np.where(own.scored >= table.origin + schedule.window, own.scored, own.starts))
        for table, own in zip(tables, stretches, strict=True)
    ]
    eras = []
    for fits in _doubling(len(refits)):
        rows = training_rows(tables, known, fits.start)
        sample = rows.thinned(
            _SAMPLE_ROWS, _SAMPLE_RUN, stream(seed, "", refits[fits.start], "sample")
        ).sample()
        inputs = tables[0].inputs
        scaler = Scaler.of(sample.inputs, inputs.centred)
        eras.append(
            Era(
                fits,
                sample,
                replace(scaler, scale=np.where(inputs.standard, 1.0, scaler.scale)),
                seed,
                refits[fits.start],
            )
        )
    return tuple(eras)


def _doubling(fits: int) -> Iterator[slice]:
    start, length = 0, _FIRST_ERA
    while start < fits:
        yield slice(start, min(start + length, fits))
        start, length = start + length, 2 * length
