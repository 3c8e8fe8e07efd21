"""Files of returns, or of a fund's values."""

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.errors import InputError, unknown
from hintfolio.readers.cells import Columns, first
from hintfolio.readers.dated_rows import DatedRows, named_blocks
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.return_columns import has_percent_signs, return_places, unit_of
from hintfolio.readers.plain_text import printable
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block, merged
from hintfolio.readers.symbols import tidy_symbol

_UNITS = ("fraction", "percent", "log")
_MISSING = (-99.99, -999)  # as Kenneth French's library marks them
_CRSP_MISSING = (-44, -55, -66, -77, -88, -99)  # some exports have the letters A to E in their place


def read_returns(
    path: Paths,
    *,
    unit: str | None = None,
    date_format: str | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> pd.Series | pd.DataFrame:
    """Read simple returns, as fractions by time: a series, or a frame if the file has several.

    The other options are those of `read_prices`, and `columns={"return": NAME}` picks one series.

    Args:
        unit: "fraction", "percent", "log", or "value" for a fund's values. It can be left out where the
            file says it, or where only one is believable.
    """
    reading = Reading.of(
        "read_returns",
        path,
        ("time", "clock", "symbol", "return"),
        unit=checked_unit(unit, "unit", "value"),
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
    )
    parts = reading.parts(lambda table: (table.stem, return_blocks(DatedRows(table, reading), unit)))
    rows = merged(named_blocks(parts, names_lone=True), reading, "return")
    long = rows.frame(["symbol"], reading.options.get("tz")).reindex(
        columns=["time", "symbol", "return", "value"]
    )
    long["return"] = long["return"].fillna(long["value"] / long.groupby("symbol")["value"].shift() - 1)
    wide = (
        long.pivot(index="time", columns="symbol", values="return")
        .rename_axis(columns=None)
        .dropna(how="all")
    )
    if wide.empty:
        raise InputError(f"{reading.name}: one value gives no return. Give at least two.")
    returns = wide.iloc[:, 0] if wide.shape[1] == 1 else wide
    return reading.stamp(returns, rows.described("value" if "value" in rows.values else "return"))


def checked_unit(unit: str | None, option: str, *more: str) -> str | None:
    if unit is not None and unit not in (*_UNITS, *more):
        raise unknown("unit", printable(str(unit)), (*_UNITS, *more), where=f"`{option}`")
    return unit


def return_blocks(rows: DatedRows, unit: str | None) -> list[Block]:
    """A block for each series, with its `return` as a fraction, or its `value`."""
    table, is_long = rows.table, rows.symbol is not None
    extras = rows.extra_places()
    free = [place for place in rows.free if place not in extras.values()]
    places = return_places(rows.numbers, rows.reading.columns, free, is_long, unit)
    rows.describe({"return": places})
    blocks = []
    for place in places:
        dated, is_crsp = rows.is_dated, bool(names.ranked(table.names, "permanent"))
        values = rows.numbers.read(place, dated & ~table.matches(place, "^[a-e]$") if is_crsp else dated)
        values = np.where(np.isin(values, _CRSP_MISSING if is_crsp else _MISSING), np.nan, values)
        own_unit = unit or unit_of(table, place, values[dated], rows.times.stamps.local[dated])
        if not unit:
            rows.reading.note(f"took the numbers for {own_unit.replace('log', 'log return')}s")
        field = "value" if own_unit == "value" else "return"
        found = {field: _checked(rows, place, values, own_unit)}
        found |= {name: rows.numbers.read(extra, dated) for name, extra in extras.items()}
        name = table.names[place]
        is_role = len(places) == 1 and names.plays(name, "return", "worth", "adjusted", "close")
        blocks.append(rows.block(None if is_long or is_role else tidy_symbol(name), found, field, field))
    return blocks


def _checked(rows: DatedRows, place: int, values: Floats, unit: str) -> Floats:
    """The values, or the returns as fractions."""
    if unit == "percent" and not has_percent_signs(rows.table, place):
        values = values / 100
    elif unit == "log":
        values = np.expm1(values.clip(max=700))
    if (is_bad := rows.is_dated & (values <= 0 if unit == "value" else values < -1)).any():
        problem = (
            "is at or below zero, so it is no fund's value. Check the unit."
            if unit == "value"
            else f"would be a loss of more than everything. Check the row, and that these are {unit}s."
        )
        raise rows.table.fault(first(is_bad), place, problem)
    return values
