"""Side tables: dated columns that meet the bars as of the moment at which each row became known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import PurePath

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Times
from hintfolio.data.calendars import Sessions, bar_closes, closes_are_nominal
from hintfolio.data.market import Market
from hintfolio.data.prices import rows_by_symbol
from hintfolio.data.times import DAY, are_dates, instants, when
from hintfolio.errors import InputError, listed
from hintfolio.readers.periods import TICK, period_ends
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import match_symbols

_KEYS = ("time", "symbol", "known_at")
_STOPPED = 3  # a column has stopped once it has been silent for so many times its longest recent pause


@dataclass(frozen=True, eq=False)
class Joined:
    markets: tuple[Market, ...]
    columns: dict[str, bool]  # by name: whether every row is known only once its period has ended
    notes: tuple[str, ...]


def join_tables(
    markets: Sequence[Market], tables: Sequence[pd.DataFrame], calendar: str | None, zone: tzinfo | None
) -> Joined:
    """Give each market the tables' columns. A bar has the newest value that was known at its close."""
    if not tables:
        return Joined(tuple(markets), {}, ())
    added: dict[str, dict[str, Floats]] = {market.symbol: {} for market in markets}
    taken = {name for market in markets for name in (*market.columns, *market.bars)}
    columns: dict[str, bool] = {}
    notes = []
    for number, given in enumerate(tables, 1):
        table = _SideTable.of(given, number)
        if clashes := taken & table.columns.keys():
            raise InputError(
                f'{table.name} has a column "{min(clashes)}", and so have the prices or another table. '
                "Rename one."
            )
        taken |= table.columns.keys()
        rows = table.rows_for([market.symbol for market in markets])
        for market in markets:
            moments = _decision_times(market, table, calendar, zone)
            for name in table.columns:
                added[market.symbol][name] = table.as_of(name, rows[market.symbol], moments)
        if lacking := [symbol for symbol, own in rows.items() if not len(own)]:
            notes.append(f"{table.name} has no rows for {listed(lacking)}.")
        notes += table.stopped(max(market.time[-1] for market in markets))
        columns |= {name: table.is_published(name) for name in table.columns}
    joined = (replace(market, columns={**market.columns, **added[market.symbol]}) for market in markets)
    return Joined(tuple(joined), columns, tuple(notes))


@dataclass(frozen=True, eq=False)
class _SideTable:
    """Rows in the order in which they became known."""

    name: str
    time: Times
    known_at: Times
    is_zoned: bool
    by_symbol: dict[str, np.ndarray]  # the rows under "" are for every symbol
    columns: dict[str, Floats]

    @classmethod
    def of(cls, given: pd.DataFrame, number: int) -> "_SideTable":
        paths = Provenance.of(given).paths
        name = PurePath(paths[0]).name if paths else f"Table {number}"
        if not isinstance(given, pd.DataFrame):
            raise InputError(f"{name} must be a frame, not {type(given).__name__}. Read it with read_table.")
        if "known_at" not in given:
            raise InputError(
                f"{name} does not say when its rows were known. Give it a column known_at, or read it with "
                "read_table and a `lag`."
            )
        if given.empty or not given.columns.is_unique:
            raise InputError(f"{name} is empty, or has two columns of one name.")
        if "time" not in given and isinstance(given.index, pd.DatetimeIndex):
            given = given.rename_axis("time").reset_index()
        known = _times(given["known_at"], name)
        time = instants(_times(given["time"], name) if "time" in given else known)
        # A bare date could mean any moment of its day, so it counts as the last.
        wall = instants(known.dt.tz_localize(None))
        known_at = instants(known) + (wall == wall.astype("M8[D]")) * (DAY - TICK)
        order = np.lexsort((time, known_at))
        numbers = given.drop(columns=list(_KEYS), errors="ignore").select_dtypes(["number", "bool"])
        if not len(numbers.columns):
            raise InputError(f"{name} has no column of numbers. Read it with read_table.")
        columns = {str(n): values.to_numpy(float, na_value=np.nan)[order] for n, values in numbers.items()}
        by_symbol = rows_by_symbol(given.iloc[order].assign(time=known_at[order]))
        return cls(name, time[order], known_at[order], known.dt.tz is not None, by_symbol, columns)

    def rows_for(self, symbols: Sequence[str]) -> dict[str, np.ndarray]:
        rows = dict.fromkeys(symbols, self.by_symbol.get("", np.zeros(0, int)))
        for written, symbol in match_symbols(self.by_symbol.keys() - {""}, symbols).items():
            rows[symbol] = np.union1d(rows[symbol], self.by_symbol[written])
        if not any(map(len, rows.values())):
            raise InputError(
                f"{self.name} is for {listed(self.by_symbol)}, and the prices are for {listed(symbols)}. "
                "Name them alike."
            )
        return rows

    def as_of(self, column: str, rows: np.ndarray, moments: Times) -> Floats:
        rows = rows[np.isfinite(self.columns[column][rows])]
        # A revision of an earlier period does not displace the newest one.
        rows = rows[self.time[rows] >= np.maximum.accumulate(self.time[rows])]
        return np.append(np.nan, self.columns[column][rows])[np.searchsorted(self.known_at[rows], moments)]

    def is_published(self, column: str) -> bool:
        rows = np.flatnonzero(np.isfinite(self.columns[column]))
        periods, place = np.unique(self.time[rows], return_inverse=True)
        if len(periods) < 2 or (periods[1:] - periods[:-1] <= DAY).mean() > 0.5:
            return False  # a slow value may have been filled forward over these daily rows
        return bool((self.known_at[rows] + DAY > period_ends(periods)[place]).all())

    def stopped(self, last_bar: np.datetime64) -> Iterator[str]:
        for column, values in self.columns.items():
            known = np.unique(self.known_at[np.isfinite(values)])
            if len(known) > 1 and last_bar - known[-1] > _STOPPED * np.diff(known[-24:]).max():
                day = when(known[-1].astype("M8[D]"))
                yield f'{self.name} has no new "{column}" after {day}. Its last value stands from then on.'


def _times(given: pd.Series, name: str) -> pd.Series:
    try:
        time = given if given.dtype.kind == "M" else pd.to_datetime(given.astype(str), format="ISO8601")
    except (TypeError, ValueError):
        time = None
    if time is None or time.isna().any():
        raise InputError(f"{name}: every row needs a date as its {given.name}. Mend or drop the others.")
    return time


def _decision_times(market: Market, table: _SideTable, calendar: str | None, zone: tzinfo | None) -> Times:
    """For each bar, a moment on the table's clock that is certainly not after its close."""
    time = market.time
    if zone is None and not are_dates(time):
        if table.is_zoned:
            raise InputError(f"The times of {table.name} have a zone, and the bars' do not. Pass `tz`.")
        return time
    if not table.is_zoned:
        return time if zone is None else instants(_on_clock(time, zone))
    # A day's close on a calendar that never closes is only nominal: a vendor's day may end hours sooner.
    if calendar is None or (zone is None and closes_are_nominal(time, calendar)):
        return time
    low, high = Sessions.near(calendar, time[0], time[-1]).bounds
    is_covered = (low < time) & (time < high)
    closes = time.copy()
    closes[is_covered] = bar_closes(time[is_covered], calendar, zoned=zone is not None, stamps=market.stamps)
    return closes


def _on_clock(time: Times, zone: tzinfo) -> pd.Series:
    return pd.Series(time).dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
