"""The bars on which a study trades, with all that its arms share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.account.cells import Cells
from hintfolio.account.fills import Quotes, accrued
from hintfolio.account.risk import Risk
from hintfolio.account.tape import Tape, trading_cells
from hintfolio.account.terms import Period
from hintfolio.arrays import YEAR, Floats, Integers, Times


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every time at which some symbol has a test bar. Each is a row."""

    quotes: tuple[Quotes, ...]  # of the test bars only
    times: Times  # as markets hold them
    index: pd.DatetimeIndex  # the same, on the market's clock
    rows: tuple[Integers, ...]  # by symbol: where its bars are in the index
    _trading: dict[Period | None, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, quotes: Sequence[Quotes], zone: tzinfo | None = None) -> Timeline:
        times = np.sort(pd.unique(np.concatenate([q.time for q in quotes])))
        index = pd.DatetimeIndex(times, name="time")
        index = index if zone is None else index.tz_localize("UTC").tz_convert(zone)
        return cls(tuple(quotes), times, index, tuple(np.searchsorted(times, q.time) for q in quotes))

    @property
    def symbols(self) -> list[str]:
        return [q.symbol for q in self.quotes]

    @cached_property
    def years(self) -> float:
        return float((self.times[-1] - self.times[0]) / YEAR)

    @property
    def bars_per_year(self) -> float:
        return (len(self.index) - 1) / self.years if self.years else np.nan

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.quotes, self.times, self.rows)

    @cached_property
    def tape(self) -> Tape:
        return Tape.of(self.cells)

    @cached_property
    def risk(self) -> Risk:
        return Risk.of(self.cells)

    @cached_property
    def costs(self) -> Floats:
        """One way, by symbol."""
        return np.array([q.cost for q in self.quotes], float)

    @cached_property
    def interest(self) -> Floats:
        """By row, what cash has earned since the row before. Where symbols differ, it has their mean rate."""
        rates = self.cells.gather(q.rate for q in self.quotes)
        with np.errstate(invalid="ignore"):
            mean = self.cells.total(np.nan_to_num(rates)) / self.cells.total(1.0 * np.isfinite(rates))
        return accrued(pd.Series(mean).ffill().to_numpy(), np.diff(self.times, prepend=self.times[0]) / YEAR)

    @cached_property
    def drifts(self) -> Floats:
        """By symbol, its mean return over cash in a bar of the test."""
        cells = self.cells
        counts = 1.0 * (cells.previous >= 0)
        earned = cells.by_symbol((cells.moves - self.interest[cells.row]) * counts)
        return earned / cells.by_symbol(counts).clip(1)

    def trading_cells(self, every: Period | None) -> np.ndarray:
        """By cell, whether orders are placed there."""
        if every not in self._trading:
            self._trading[every] = trading_cells(self.cells, self.index, every)
        return self._trading[every]

    def average(self, series: Iterable[Floats]) -> Floats:
        """Each symbol's (bar,) series, averaged over the symbols alive. One that is shut that day adds 0."""
        return self.cells.total(self.cells.gather(series)) / self.cells.alive

    def frame(self, series: Iterable[Floats]) -> pd.DataFrame:
        """Each symbol's (bar,) series as a column, NaN where it has no bar."""
        table = np.full((len(self.rows), len(self.index)), np.nan)
        for column, rows, values in zip(table, self.rows, series, strict=True):
            column[rows] = values
        return pd.DataFrame(table.T, self.index, pd.Index(self.symbols, name="symbol"), copy=False)
