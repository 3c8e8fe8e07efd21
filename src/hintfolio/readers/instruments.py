"""Files with a row for each symbol: what it is, and how much of it is held."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.errors import InputError, counted, listed
from hintfolio.readers.cells import Columns, RawTable, first, is_missing
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.symbol_column import coded
from hintfolio.readers.plain_text import printable, restore_cell
from hintfolio.readers.reading import Reading

_TEXT_ROLES, _NUMBER_ROLES = ("cost", "group", "name"), ("multiplier", "price")
_COST_UNIT = re.compile(r"(?<![a-z])bp(?=s?\b)|%")


def read_instruments(
    path: Paths,
    *,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a frame of `symbol`, with those of `cost, group, name, multiplier, price` that the file has.

    A cost stays text, with its unit, as in "2bp". The options are those of `read_prices`.
    """
    roles = ("symbol", *_TEXT_ROLES, *_NUMBER_ROLES)
    options = {"encoding": encoding, "columns": columns, "sheet": sheet, "decimal": decimal}
    reading = Reading.of("read_instruments", path, roles, **options)
    frame = pd.concat(reading.parts(lambda table: _instruments(table, reading), key="symbol"))
    if frame.empty:
        raise InputError(f"{reading.name}: it lists no instruments. Give it a row for each symbol.")
    frame = frame.drop_duplicates(ignore_index=True)
    if (twice := frame["symbol"][frame["symbol"].duplicated()]).size:
        raise InputError(f"{reading.name}: {printable(twice.iloc[0])} has two rows that differ. Keep one.")
    return reading.stamp(frame, counted(len(frame), "instrument"))


def read_held(
    path: Paths,
    *,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> dict[str, float]:
    """Read the units held of each symbol, below zero for a short. Several rows of one symbol add up."""
    options = {"encoding": encoding, "columns": columns, "sheet": sheet, "decimal": decimal}
    reading = Reading.of("read_held", path, ("symbol", "units", "side"), **options)
    units = pd.concat(reading.parts(lambda table: _held(table, reading), key="symbol"))
    return {str(symbol): float(total) for symbol, total in units.groupby(level=0).sum().items()}


def _instruments(table: RawTable, reading: Reading) -> pd.DataFrame:
    symbol = names.find(table, "symbol", reading.columns)
    if symbol is None:
        raise table.lacking("the symbol", "symbol")
    found = {role: names.find(table, role, reading.columns) for role in (*_TEXT_ROLES, *_NUMBER_ROLES)}
    places = {
        role: place for role, place in found.items() if place not in (None, symbol) and place is not None
    }
    reading.describe(table, {role: [place] for role, place in ({"symbol": symbol} | places).items()})
    used = {symbol, *places.values()}
    if unused := [table.label(p) for p, name in enumerate(table.names) if p not in used and name]:
        reading.note(f"passed over {listed(unused)}")

    table = _without_total(table)
    symbols = _symbols(table, symbol)
    numbers = Numbers(table, reading.options.get("decimal"))
    values = {
        role: numbers.read(place, symbols != "") if role in _NUMBER_ROLES else _texts(table, place, role)
        for role, place in places.items()
    }
    return pd.DataFrame({"symbol": symbols, **values})[symbols != ""]


def _without_total(table: RawTable) -> RawTable:
    """The rows above a row of totals. In capitals, TOTAL and SUM are tickers."""
    is_total = table.matches(0, "^((grand|account) total|(?-i:Total|Sum|Summe|合计)s?):?$")
    if not is_total.any() or table.column(0)[first(is_total) + 1 :].count():
        return table
    return replace(table, cells=table.cells.head(first(is_total)))


def _symbols(table: RawTable, place: int) -> np.ndarray:
    codes, symbols = coded(table, place)
    return np.array(symbols, object)[codes]


def _texts(table: RawTable, place: int, role: str) -> list[str | None]:
    cells = [restore_cell(cell.strip()) for cell in table.column(place).cast(pl.String).fill_null("")]
    if role != "cost":
        return [cell or None for cell in cells]
    # The unit may stand once, in the column's name.
    unit = "".join(_COST_UNIT.findall(table.names[place].lower())[:1])
    costs = [re.sub(r"^(0|\d+(?=,(\d\d?|\d{4,})(?!\d))),", r"\1.", cell) for cell in cells]
    return [None if is_missing(cost) else cost + unit * cost[-1].isdigit() for cost in costs]


def _held(table: RawTable, reading: Reading) -> pd.Series:
    table = _without_total(table)
    if not len(table):  # an account that holds nothing
        return pd.Series(dtype=float)
    symbol, units, side = (names.find(table, role, reading.columns) for role in ("symbol", "units", "side"))
    if not table.has_header and len(table.names) == 2 and not reading.columns:
        symbol, units = 0, 1
    numbers = Numbers(table, reading.options.get("decimal"))
    places = range(len(table.names))
    if symbol is None and table.has_header and len(table) == 1 and all(map(numbers.holds, places)):
        return pd.Series([numbers.read(place, np.ones(1, bool))[0] for place in places], table.names)
    if symbol is None:
        raise table.lacking("the symbol", "symbol")
    if units is None:
        raise table.lacking("the number of units held", "units")
    symbols = _symbols(table, symbol)
    held = numbers.read(units, symbols != "")
    if (is_nameless := (symbols == "") & (np.nan_to_num(held) != 0)).any():
        raise table.fault(first(is_nameless), units, "is held of no symbol. Fill it in, or remove the row.")
    if side is not None:
        held = np.where(table.matches(side, "^(short|sell)"), -abs(held), held)
    return pd.Series(held, symbols).dropna().drop("", errors="ignore")
