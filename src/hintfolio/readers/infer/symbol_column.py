"""Which column of a table holds its symbols, and the symbol in a file's name."""

import re

import numpy as np
import polars as pl

from hintfolio.arrays import Integers, Times
from hintfolio.readers.cells import Columns, RawTable, on_every_core
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.symbols import symbol_key, tidy_symbol

_COPY = re.compile(r"\s*(\(\d+\)|- copy|stock price history|historical data|historische daten)\s*$", re.I)
_CODE = re.compile(r"[^.,]*(\.0|\.\D+)?")
_PREFERRED = re.compile("[A-Z][a-z]+[A-Z]|[A-Z]{2}[a-z]")
_TIMEFRAME = re.compile(
    r"^([A-Z0-9]+_[A-Z0-9_]+)-\d+(?:[smhdw]|Mo?)(?:-futures)?$"
)  # freqtrade's BTC_USDT-1d
_PERIOD = re.compile(r"([-_ ](19|20)\d\d([-_]?[01]\d([-_]?[0-3]\d)?)?)+$")


def symbol_place(numbers: Numbers, columns: Columns, taken: list[int]) -> int | None:
    """The column of symbols: by its name, or in a file with no header, the only one of words."""
    table = numbers.table
    place = names.find(table, "symbol", columns)
    if "symbol" in columns:
        return place
    if permanent := [p for p in names.ranked(table.names, "permanent") if table.sample(p)]:
        return permanent[0]
    if not table.has_header:
        others = [p for p in range(len(table.names)) if p not in taken and table.sample(p)]
        return next((p for p in others if not numbers.holds(p)), None)
    if place is None or place in taken or not (sample := table.sample(place)):
        return None
    if names.is_vague(table.names[place]) and all(cell.isdigit() and len(cell) != 6 for cell in sample):
        return None
    # A wide file can have a ticker such as SYM or CODE, whose values have fractions.
    return None if numbers.holds(place) and not all(map(_CODE.fullmatch, sample)) else place


def coded(table: RawTable, place: int) -> tuple[Integers, list[str]]:
    """Each row's symbol as a place in the list of them, and that list. An empty cell has the symbol ""."""
    cells = table.column(place).cast(pl.String).fill_null("")
    written = cells.unique().to_list()
    codes = on_every_core(cells, pl.first().cast(pl.Enum(written)).to_physical().cast(pl.Int32)).to_numpy()
    symbols = [tidy_symbol(symbol) for symbol in written]
    has_six = names.has_six_digit_codes(table.names[place]) or re.search("[가-힣]", "".join(table.names))
    if has_six or any(re.fullmatch(r"[036]\d{5}", symbol) for symbol in symbols):
        symbols = _with_lost_zeros(symbols)
    return codes, _in_one_spelling(symbols, codes)


def _with_lost_zeros(symbols: list[str]) -> list[str]:
    """Codes of six digits that a spreadsheet took for numbers. Hong Kong's 00700 has lost nothing."""
    written = set(symbols)
    has_short_codes = any(re.fullmatch(r"0\d{3,4}", symbol) for symbol in symbols)
    return [
        s.zfill(6) if re.fullmatch(r"[1-9]\d*", s) and (not has_short_codes or s.zfill(6) in written) else s
        for s in symbols
    ]


def _in_one_spelling(symbols: list[str], codes: Integers) -> list[str]:
    """The commonest of AAPL and aapl, or of BRK.B and BRK-B. BCpC, a preferred share, is not BCPC."""
    keys = [s if s.isdigit() or _PREFERRED.search(s) else symbol_key(s) for s in symbols]
    if len(set(keys)) == len(keys):
        return symbols
    commonest = {
        key: symbol for _, key, symbol in sorted(zip(np.bincount(codes), keys, symbols, strict=True))
    }
    return [commonest[key] for key in keys]


def from_stem(stem: str, time: Times, is_one_of_many: bool) -> str:
    """The symbol in a file's name. Files such as BTC-2021-01 and BTC-2021-02 are parts of one series."""
    symbol = _TIMEFRAME.sub(r"\1", _COPY.sub("", _COPY.sub("", stem)))
    period = _PERIOD.search(symbol)
    if is_one_of_many and period and abs(int(period[0][1:5]) - time.min().item().year) <= 1:
        symbol = symbol[: period.start()]
    return tidy_symbol(symbol or stem)
