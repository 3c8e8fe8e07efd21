"""Price files to one long frame."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.readers.cells import Columns, Mask, RawTable, first
from hintfolio.readers.files import Paths
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.price_layout import FIELDS, Quote, find_quotes, refuse_posts
from hintfolio.readers.infer.symbol_column import coded, from_stem, symbol_place
from hintfolio.readers.infer.time_column import TimeColumn, find_time_column
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block, Series, chosen, merged
from hintfolio.readers.symbols import name_list, symbol_key

_PRICES = ("open", "high", "low", "close")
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
) -> pd.DataFrame:
    """Read a file, a folder or a list of them into a long frame, oldest first.

    The frame has `time, symbol, close`, and `open, high, low, volume, carry` where the files do. `close` is
    the adjusted close if there is one, with the other prices rescaled to it. Daily bars have naive dates.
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
    """
    reading = Reading.of(
        "read_prices",
        path,
        ("time", "clock", "symbol", *FIELDS),
        symbols=name_list(symbols),
        invert=bool(invert),
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
        extra=[name for name in name_list(extra) or () if name not in _OWN],
    )
    parts = reading.parts(lambda table: _blocks(table, reading), is_wanted=lambda path: True)
    blocks = [_named(block, stem, len(parts) > 1) for stem, found in parts for block in found]
    if "symbols" in reading.options:
        blocks = chosen(blocks, reading.options["symbols"], 0, "symbol", reading.name)
    series = merged(blocks, reading, "price")
    faults = _non_positive(series)
    values = _inverted(series.values) if invert else series.values
    ordered = {name: values[name] for name in (*_OWN, *values) if name in values}
    frame = replace(series, values=ordered).frame(["symbol"], reading.options.get("tz"))
    return reading.stamp(frame, series.described("bar") + (", inverted" if invert else ""), **faults)


def _blocks(table: RawTable, reading: Reading) -> tuple[str, list[Block]]:
    """The table's stem, and a block for each series in it."""
    options, columns = reading.options, reading.columns
    refuse_posts(table, columns)
    times = find_time_column(table, columns, options.get("date_format"))
    numbers = Numbers(table, options.get("decimal"))
    extras = {name: table.named(name) for name in options.get("extra", ())}
    symbol = symbol_place(numbers, columns, times.places)
    taken = {*times.places, *extras.values(), *([] if symbol is None else [symbol])}
    quotes = find_quotes(numbers, columns, taken, times.stamps.local, is_long=symbol is not None)
    _describe(reading, times, symbol, quotes)

    codes, labels = (np.zeros(len(table), np.int32), [""]) if symbol is None else coded(table, symbol)
    time, kind = times.bar_times(codes, options.get("tz"))
    is_dated = times.stamps.is_read
    rows = table.row_numbers
    blocks = []
    for quote in quotes:
        if quote.symbol and not _is_asked(quote.symbol, options.get("symbols")):
            blocks.append(Block("", rows[:0], kind, time[:0], codes[:0], [(quote.symbol,)], {}))
            continue
        values = _bars(numbers, quote, is_dated, reading)
        has_price = np.isfinite(values["close"])
        times.require(has_price)
        kept = has_price & is_dated
        if symbol is not None and (is_nameless := kept & (codes < 0)).any():
            raise table.fault(first(is_nameless), symbol, "is no symbol. Fill it in, or remove the row.")
        values |= {name: numbers.read(place, kept) for name, place in extras.items()}
        reading.skip("with no price", is_dated.sum() - kept.sum())
        named = [(quote.symbol or label,) for label in labels]
        blocks.append(
            Block(f"{table.name}, {table.unit}", rows, kind, time, codes, named, values).where(kept)
        )
    reading.skip_undated(table, is_dated)
    return table.stem, blocks


def _is_asked(symbol: str, asked: list[str] | None) -> bool:
    return asked is None or symbol_key(symbol) in map(symbol_key, asked)


def _describe(reading: Reading, times: TimeColumn, symbol: int | None, quotes: list[Quote]) -> None:
    places = {"time": times.places} | ({} if symbol is None else {"symbol": [symbol]})
    for field in FIELDS:
        if found := [quote.places[field] for quote in quotes if field in quote.places]:
            places[field] = found
    reading.describe(times.table, places)


def _bars(numbers: Numbers, quote: Quote, is_dated: Mask, reading: Reading) -> dict[str, Floats]:
    """The series' values by field, with the prices rescaled to the adjusted close."""
    places = dict(quote.places)
    is_adjusted = "adjusted" in places
    close = numbers.read(places.pop("adjusted" if is_adjusted else "close"), is_dated)
    kept = is_dated & np.isfinite(close)
    values = dict(zip(places, numbers.read_each(places.values(), kept), strict=True))
    if {"high", "volume"} <= values.keys() and (is_zero := close == 0).any():  # a day of suspended trading
        close = np.where(is_zero & (values["high"] == 0) & (values["volume"] == 0), np.nan, close)
    ranges = [field for field in _PRICES[:3] if field in values]
    for field in ranges:
        if (is_zero := (values[field] == 0) & (close > 0)).any():  # how vendors write "not known"
            values[field] = np.where(is_zero, np.nan, values[field])
            reading.notes["took an open, high or low of zero as missing"] = None
    if is_adjusted and "close" in values:
        reading.notes["used the adjusted close"] = None
        with np.errstate(all="ignore"):
            ratio = np.where(values["close"] == 0, np.nan, close / values["close"])
            # A price that equals the close stays equal to it, whatever the rounding.
            values |= {f: np.where(values[f] == values["close"], close, values[f] * ratio) for f in ranges}
    return {field: column for field, column in values.items() if not np.isnan(column).all()} | {
        "close": close
    }


def _named(block: Block, stem: str, is_one_of_many: bool) -> Block:
    """The block, with its file's name for a symbol if it has no other."""
    if block.labels != [("",)] or not len(block.time):
        return block
    return replace(block, labels=[(from_stem(stem, block.time, is_one_of_many),)])


def _non_positive(series: Series) -> dict[str, dict[str, str]]:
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
    sides = {"open": "open", "high": "low", "low": "high", "close": "close"}
    with np.errstate(all="ignore"):
        turned = {sides[name]: np.where(v == 0, 0, 1 / v) for name, v in values.items() if name in sides}
    return turned | {name: column for name, column in values.items() if name not in sides}
