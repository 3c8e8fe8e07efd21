"""Dated columns from outside the price file, each row with the moment from which it was known."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.arrays import Floats
from hintfolio.errors import InputError, counted, listed
from hintfolio.readers.cells import Columns, RawTable, first
from hintfolio.readers.dated_rows import DatedRows
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.symbol_column import coded
from hintfolio.readers.infer.time_column import find_time_column, holds_times
from hintfolio.readers.periods import parse_lag, period_ends
from hintfolio.readers.plain_text import printable
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import TEXT

_KEYS = ["time", "symbol", "known_at"]


def read_table(
    path: Paths,
    *,
    lag: str | timedelta | None = None,
    date_format: str | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read dated columns of numbers, such as inflation or earnings, for `Study(tables=)`.

    The frame has `time`, `symbol` if the file has one, `known_at`, and the columns under their own names.
    A row is known from the file's `known_at` column, or else `lag` after its period has ended. The spacing of
    a column's dates gives its period. The other options are those of `read_prices`.

    Args:
        lag: The delay of publication, with its unit: "45d", "2w" or "3mo". "0d" says that there is none.
    """
    if isinstance(lag, timedelta):
        lag = f"{lag.days}d" if lag == timedelta(lag.days) else f"{-(-lag // timedelta(minutes=1))}min"
    if lag is not None:
        parse_lag(lag)
    reading = Reading.of(
        "read_table",
        path,
        ("time", "clock", "symbol", "known_at"),
        lag=None if lag is None else str(lag),
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
    )
    parts = reading.parts(lambda table: _rows(table, reading))
    frame = _without_repeats(pd.concat(_in_one_zone(parts), ignore_index=True), reading)
    kept = [printable(name) for name in frame.columns if name not in _KEYS]
    return reading.stamp(frame, f"{counted(len(frame), 'row')} of {listed(kept, 4)}")


def _rows(table: RawTable, reading: Reading) -> pd.DataFrame:
    known_at = names.find(table, "known_at", reading.columns)
    if known_at is None and "lag" not in reading.options:
        raise InputError(
            f"{table.name}: nothing says when its rows became known. Give it a column called known_at, or "
            'the delay after the end of each period, as in `lag="45d"`.'
        )
    rows = DatedRows(_with_one_date(table, known_at), reading)
    table = replace(table, cells=table.cells.head(len(rows.table)))
    places = [
        p
        for p in rows.free
        if p != known_at
        and not _is_label(table, p)
        and (rows.numbers.holds(p) or rows.numbers.holds_flags(p))
    ]
    values: dict[str, Floats] = {}
    for place in (p for p in places if not table.has_header or not names.is_counter(table.names[p])):
        name = table.names[place] or (table.stem if len(places) == 1 else f"{table.stem}_{place + 1}")
        if name in (*values, *_KEYS):
            raise InputError(f'{table.name}: two columns are called "{printable(name)}". Rename one.')
        values[name] = rows.numbers.read(place, rows.is_dated)
    frame = pd.DataFrame(values, range(len(table)))
    has_value = frame.notna().any(axis=1).to_numpy()
    if not has_value.any():
        raise InputError(f"{table.name}: it has no column of numbers beside its dates. Check the file.")
    rows.times.require(has_value)
    rows.describe({"known_at": [] if known_at is None else [known_at], "values": places})
    reading.skip("with no value", (rows.is_dated & ~has_value).sum())
    reading.skip_undated(table, rows.is_dated)

    tz = reading.options.get("tz")
    stamps = rows.times.stamps
    time, kind = (
        (stamps.local, "daily") if stamps.is_midnight[rows.is_dated].all() else rows.times.exact_times(tz)
    )
    frame.insert(0, "time", pd.DatetimeIndex(time, tz="UTC" if kind == "zoned" else None))
    if rows.symbol is not None:
        codes, symbols = coded(table, rows.symbol)
        frame.insert(1, "symbol", pd.Series([s or None for s in symbols], dtype=TEXT).array.take(codes))
    frame = frame[has_value & rows.is_dated]
    if known_at is None:
        return _lagged(frame, list(values), reading.options["lag"])
    stated = _stated(table, known_at, reading)[frame.index]
    if "lag" not in reading.options and stated.isna().any():
        problem = "is no date from which the row was known. Fill it in, or pass `lag` for such rows."
        raise table.fault(frame.index[first(stated.isna())], known_at, problem)
    parts = [frame.assign(known_at=stated)[stated.notna()]]
    if stated.isna().any():
        lagged = _lagged(frame, list(values), reading.options["lag"])
        parts.append(lagged[lagged.index.isin(frame.index[stated.isna()])])
    return pd.concat(_in_one_zone(parts))


def _is_label(table: RawTable, place: int) -> bool:
    """Whether the column is part of a row's date or symbol, though it holds numbers."""
    name = table.names[place]
    is_time = names.fold(name) == "day" or (names.plays(name, "time") and holds_times(table, place))
    return is_time or names.plays(name, "period", "permanent")


def _with_one_date(table: RawTable, known_at: int | None) -> RawTable:
    """The table with its `known_at` column emptied, if another column holds the dates of the periods."""
    if known_at is None:
        return table
    rest = table.with_column(known_at, pl.repeat(None, len(table), dtype=pl.String, eager=True))
    is_dated = any(
        names.plays(name, "time", "period")
        or rest.column(place).dtype.is_temporal()
        or rest.matches(place, r"^\d{4}[-/Q]").any()
        for place, name in enumerate(table.names)
        if place != known_at
    )
    return (
        rest
        if is_dated
        else replace(table, names=[*table.names[:known_at], "time", *table.names[known_at + 1 :]])
    )


def _stated(table: RawTable, place: int, reading: Reading) -> pd.DatetimeIndex:
    """The file's own `known_at`. A date alone counts from the end of that day."""
    column = find_time_column(table, {"time": place + 1}, reading.options.get("date_format"), is_alone=True)
    column.require(table.matches(place, r"\d"))
    time, kind = column.at_day_ends(column.stamps.is_midnight).exact_times(reading.options.get("tz"))
    return pd.DatetimeIndex(time, tz="UTC" if kind == "zoned" else None)


def _lagged(frame: pd.DataFrame, columns: list[str], lag: str) -> pd.DataFrame:
    """`frame` with `known_at`. A quarterly column beside a monthly one is known later, in rows of its own."""
    time = frame["time"].dt.tz_localize(None).to_numpy()
    symbols = pd.factorize(frame["symbol"])[0] if "symbol" in frame else np.zeros(len(frame))
    groups = pd.Series(symbols).groupby(symbols).indices.values()
    by_filling: dict[bytes, list[str]] = {}
    for name in columns:
        by_filling.setdefault(frame[name].notna().to_numpy().tobytes(), []).append(name)
    parts = []
    for alike in by_filling.values():
        is_filled, ends = frame[alike[0]].notna().to_numpy(), time.copy()
        ends[is_filled] = period_ends(time[is_filled]) if is_filled.any() else time[is_filled]
        for rows in (own for group in groups if len(groups) > 1 and len(own := group[is_filled[group]]) > 2):
            ends[rows] = np.maximum(ends[rows], period_ends(time[rows]))
        # The lag is added to the next period's start, so that a month after January is all of February.
        tick = pd.Timedelta(1, "us")
        known_at = pd.DatetimeIndex(ends, tz=frame["time"].dt.tz) + tick + parse_lag(lag) - tick
        keys = [key for key in _KEYS if key in frame]
        parts.append(frame[[*keys, *alike]].assign(known_at=known_at.as_unit("us"))[is_filled])
    return pd.concat(parts)[[*keys, "known_at", *columns]]


def _in_one_zone(parts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    for name in ("time", "known_at"):
        if len({part[name].dt.tz is None for part in parts}) > 1:
            raise InputError(
                "Some of the table's times have a zone, and some do not. Write them all one way."
            )
    return parts


def _without_repeats(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """One row for each time, symbol and `known_at`, oldest first. A revision has its own `known_at`."""
    keys = [key for key in _KEYS if key in frame]
    groups = frame.groupby(keys, dropna=False)
    if groups.ngroups < len(frame) and (differs := groups.max() > groups.min()).any(axis=None):
        row, column = np.argwhere(differs.to_numpy())[0]
        raise InputError(
            f'{reading.name}: "{printable(differs.columns[column])}" has two values for '
            f"{differs.index[row][0]:%Y-%m-%d}. Remove the wrong row, or give each revision its known_at. "
            'If they are different symbols, name their column with `columns={"symbol": NAME}`.'
        )
    return groups.first().reset_index()
