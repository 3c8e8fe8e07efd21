"""The book: equal sleeves, one a symbol, on a common timeline."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.account.ledger import Ledger, keep_ledger
from hintfolio.arrays import YEAR, Floats, Integers


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every time at which some symbol has a test bar."""

    quotes: tuple[Quotes, ...]  # of the test bars only
    index: pd.DatetimeIndex
    rows: tuple[Integers, ...]  # by symbol: where its bars are in the index

    @classmethod
    def of(cls, quotes: Sequence[Quotes], zone: tzinfo | None = None) -> Timeline:
        times = np.unique(np.concatenate([q.time for q in quotes]))
        index = pd.DatetimeIndex(times, name="time")
        index = index if zone is None else index.tz_localize("UTC").tz_convert(zone)
        return cls(tuple(quotes), index, tuple(np.searchsorted(times, q.time) for q in quotes))

    @property
    def symbols(self) -> list[str]:
        return [q.symbol for q in self.quotes]

    @cached_property
    def years(self) -> float:
        return float((self.index[-1] - self.index[0]).to_timedelta64() / YEAR)

    @property
    def bars_per_year(self) -> float:
        return (len(self.index) - 1) / self.years if self.years else np.nan

    @cached_property
    def alive(self) -> Floats:
        """How many symbols are between their first and last test bar, by time; at least 1."""
        count = np.zeros(len(self.index))
        for rows in self.rows:
            count[rows[0] : rows[-1] + 1] += 1
        return np.maximum(count, 1)

    def average(self, series: Iterable[Floats]) -> Floats:
        """Each symbol's (bar,) series, averaged over the symbols alive. One that is shut that day adds 0."""
        total = np.zeros(len(self.index))
        for rows, values in zip(self.rows, series, strict=True):
            total[rows] += values
        return total / self.alive

    def frame(self, series: Iterable[Floats]) -> pd.DataFrame:
        """Each symbol's (bar,) series as a column, NaN where it has no bar."""
        table = np.full((len(self.rows), len(self.index)), np.nan)
        for column, rows, values in zip(table, self.rows, series, strict=True):
            column[rows] = values
        return pd.DataFrame(table.T, self.index, pd.Index(self.symbols, name="symbol"), copy=False)


@dataclass(frozen=True, eq=False)
class Book:
    """Positions, traded at a cost."""

    timeline: Timeline
    positions: tuple[Floats, ...]  # by symbol, (bar,)
    cost: float

    @cached_property
    def ledgers(self) -> tuple[Ledger, ...]:
        pairs = zip(self.positions, self.timeline.quotes, strict=True)
        return tuple(keep_ledger(held, quotes, self.cost) for held, quotes in pairs)

    @cached_property
    def equity(self) -> Floats:
        """The mean of the sleeves by time. A sleeve is cash before its first bar and after its last."""
        total = np.zeros(len(self.timeline.index))
        for rows, ledger in zip(self.timeline.rows, self.ledgers, strict=True):
            total[: rows[0]] += 1
            total[rows[0] :] += np.repeat(ledger.equity, np.diff(rows, append=len(total)))
        return total / len(self.ledgers)

    @cached_property
    def returns(self) -> Floats:
        """The book's simple net return by time."""
        before = np.concatenate([[1.0], self.equity[:-1]])
        return np.divide(self.equity, before, out=np.ones(len(before)), where=before > 0) - 1

    @property
    def growth(self) -> float:
        """What 1 grew to."""
        return float(np.mean([ledger.equity[-1] for ledger in self.ledgers]))

    def at_cost(self, cost: float) -> Book:
        return replace(self, cost=cost)

    def a_bar_later(self) -> Book:
        """The same positions, each filled one bar later."""
        return replace(self, positions=tuple(np.concatenate([[0.0], held[:-1]]) for held in self.positions))

    def at_mean_position(self) -> Book:
        """The asset, held at this book's mean position so far: the same exposure with no timing."""
        means = (np.cumsum(held) / np.arange(1, len(held) + 1) for held in self.positions)
        return replace(self, positions=tuple(means))
