"""Price files to one long frame."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.readers.cells import Columns, RawTable
from hintfolio.readers.dated_rows import DatedRows, named_blocks
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.adjustments import price_scale
from hintfolio.readers.infer.price_layout import FIELDS, Quote, find_quotes, refuse_posts
from hintfolio.readers.reading import Reading
from hintfolio.readers.returns import checked_unit, return_blocks
from hintfolio.readers.series import Block, MergedRows, chosen, merged
from hintfolio.readers.symbols import match_symbols, name_list

_RANGE = ("open", "high", "low")
_PRICES = (*_RANGE, "close")
_FACTOR, _VAGUE_FACTOR = "adjustment factor", "vague_factor"  # names that no extra column is likely to have
_OWN = ("time", "symbol", *_PRICES, "volume")


def read_prices(
    path: Paths,
    *,
    symbols: str | Iterable[str] | None = None,
    invert: bool = False,
    date_format: str | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    extra: str | Iterable[str] = (),
    optional: Iterable[str] = (),
    returns: str | None = None,
) -> pd.DataFrame:
    """Read a file, a folder or a list of them into a long frame, oldest first.

    The frame has `time, symbol, close`, and `open, high, low, volume, carry` where the files do. `close` is
    the adjusted close if there is one, with the other prices rescaled to it and the traded close in
    `raw_close`. Daily bars have naive dates, and `stamp` keeps any time of day that the file gave them.
    Intraday bars have a zone if the file or `tz` gives one. `attrs["source"]` says what was read and skipped.

    Args:
        symbols: Keep only these.
        invert: Take 1 / price, for files quoted in units per account currency.
        date_format: Such as "%d/%m/%Y", where the dates cannot say.
        tz: The zone of intraday times, such as "America/New_York".
        encoding: Needed unless the text is UTF-8, UTF-16 or Windows-1252.
        columns: Each role's column, by name or by number from 1: {"time": "Datum", "close": 5}.
        sheet: One sheet of a workbook, by name or by number from 1.
        decimal: "." or ",", where the numbers cannot say.
        extra: More columns of numbers to keep under their own names. They are never rescaled or inverted.
        optional: Like `extra`, for columns that the files may lack.
        returns: The file holds returns in this unit, "percent", "fraction" or "log". They become closes.
    """
    reading = Reading.of(
        "read_prices",
        path,
        ("time", "clock", "symbol", "return", *FIELDS),
        symbols=name_list(symbols),
        invert=bool(invert),
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
        extra=[name for name in name_list(extra) or () if name not in _OWN],
        optional=[name for name in name_list(optional) or () if name not in _OWN],
        returns=checked_unit(returns, "returns"),
    )
    parts = reading.parts(lambda table: (table.stem, _blocks(table, reading)))
    blocks = named_blocks(parts, names_lone=True)
    if "symbols" in reading.options:
        blocks = chosen(blocks, reading.options["symbols"], 0, "symbol", reading.name)
    series = merged(blocks, reading, "return" if returns else "price")
    series = replace(series, values=_compounded(series) if returns else _with_factors(series, reading))
    if found := [name for name in reading.options.pop("optional", ()) if name in series.values]:
        reading.options["extra"] = list(dict.fromkeys([*reading.options.get("extra", ()), *found]))
    faults = _non_positive(series)
    values = _inverted(series.values) if invert else series.values
    ordered = {name: values[name] for name in (*_OWN, *values) if name in values}
    frame = replace(series, values=ordered).frame(["symbol"], reading.options.get("tz"))
    what = series.described("bar") + ", compounded from returns" * bool(returns) + ", inverted" * bool(invert)
    return reading.stamp(frame, what, **faults)


def _blocks(table: RawTable, reading: Reading) -> list[Block]:
    """A block for each series in the table."""
    if "returns" in reading.options:
        return return_blocks(DatedRows(table, reading), reading.options["returns"])
    refuse_posts(table, reading.columns)
    rows, asked = DatedRows(table, reading), reading.options.get("symbols")
    extras = rows.extra_places()
    free = [place for place in rows.free if place not in extras.values()]
    quotes = find_quotes(
        rows.numbers, reading.columns, free, rows.times.stamps.local, rows.symbol is not None
    )
    rows.describe({field: [q.places[field] for q in quotes if field in q.places] for field in FIELDS})
    named = [quote.symbol for quote in quotes if quote.symbol]
    unasked = set(named) - set(match_symbols(asked, named).values()) if asked else set()
    blocks = [Block.empty(unasked)] if unasked else []
    for quote in (quote for quote in quotes if quote.symbol not in unasked):
        values = _bars(rows, quote)
        kept = rows.is_dated & np.isfinite(values["close"])
        values |= {name: rows.numbers.read(place, kept) for name, place in extras.items()}
        blocks.append(rows.block(quote.symbol, values, "close", "price"))
    return blocks


def _bars(rows: DatedRows, quote: Quote) -> dict[str, Floats]:
    """The series' values by field, with the prices rescaled to the adjusted close."""
    places, reading = dict(quote.places), rows.reading
    is_adjusted = "adjusted" in places
    close = rows.numbers.read(places.pop("adjusted" if is_adjusted else "close"), rows.is_dated)
    kept = rows.is_dated & np.isfinite(close)
    values = {field: rows.numbers.read(place, kept) for field, place in places.items()}
    if not is_adjusted and names.is_signed_price(rows.table.names[quote.places["close"]]):
        close = np.where(close == 0, np.nan, abs(close))
        values |= {field: abs(values[field]) for field in _RANGE if field in values}
    if {"high", "volume"} <= values.keys() and (is_zero := close == 0).any():  # a day of suspended trading
        close = np.where(is_zero & (values["high"] == 0) & (values["volume"] == 0), np.nan, close)
    for field in values.keys() & _RANGE:
        if (is_zero := (values[field] == 0) & (close > 0)).any():  # how vendors write "not known"
            values[field] = np.where(is_zero, np.nan, values[field])
            reading.note("took an open, high or low of zero as missing")
    with np.errstate(all="ignore"):
        if "divisor" in values:
            values[_FACTOR] = 1 / np.where(values["divisor"] > 0, values.pop("divisor"), np.nan)
        if "factor" in values:
            values[_FACTOR] = values.pop("factor")
        if is_adjusted and "close" in values:
            reading.note("used the adjusted close")
            raw = values["raw_close"] = values.pop("close")
            ratio = np.where(raw == 0, np.nan, close / raw)
            for field in values.keys() & _RANGE:
                if not names.says_adjusted(rows.table.names[places[field]]):
                    # A price that equals the close stays equal to it, whatever the rounding.
                    values[field] = np.where(values[field] == raw, close, values[field] * ratio)
    if "price" in values:  # the contract's own price, beside an index of its returns
        values["raw_close"] = values.pop("price")
    filled = {field: column for field, column in values.items() if not np.isnan(column).all()}
    return filled | {"close": close}


def _with_factors(series: MergedRows, reading: Reading) -> dict[str, Floats]:
    """The values, adjusted by their column of factors if they have one, with `raw_close` where it differs."""
    values = dict(series.values)
    raw = values.pop("raw_close", None)
    raw = values["close"] if raw is None else np.where(np.isnan(raw), values["close"], raw)
    for name, presumed in ((_FACTOR, 1), (_VAGUE_FACTOR, 0)):
        if name not in values:
            continue
        scale = price_scale(values["close"], values.pop(name), series.codes, presumed)
        if (scale != 1).any():
            reading.note("adjusted the prices by their factor")
            values |= {price: values[price] * scale for price in _PRICES if price in values}
    return values if raw is values["close"] or (raw == values["close"]).all() else values | {"raw_close": raw}


def _compounded(series: MergedRows) -> dict[str, Floats]:
    """The values, with closes in place of returns. Each symbol starts from 100 before its first return."""
    values = dict(series.values)
    growth = pd.Series(1 + values.pop("return")).groupby(series.codes).cumprod()
    return values | {"close": 100 * growth.to_numpy()}


def _non_positive(series: MergedRows) -> dict[str, dict[str, str]]:
    """Where each symbol's first price at or below zero is, for the checks to name."""
    found = [np.flatnonzero(series.values[name] <= 0) for name in _PRICES if name in series.values]
    rows = np.unique(np.concatenate(found))
    firsts = rows[np.unique(series.codes[rows], return_index=True)[1][:20]]
    places = {
        f"{series.labels[series.codes[row]][0]} {series.time[row].astype('M8[s]')}": series.place(row)
        for row in firsts
    }
    return {"non_positive": places} if places else {}


def _inverted(values: dict[str, Floats]) -> dict[str, Floats]:
    """The prices from the other side, on which the low is the high. A zero stays, for the checks to find."""
    sides = {"open": "open", "high": "low", "low": "high", "close": "close", "raw_close": "raw_close"}
    with np.errstate(all="ignore"):
        turned = {sides[name]: np.where(v == 0, 0, 1 / v) for name, v in values.items() if name in sides}
    return turned | {name: column for name, column in values.items() if name not in sides}
