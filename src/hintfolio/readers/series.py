"""Rows of numbers by time and symbol, from any number of tables, to one long frame."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.errors import InputError, counted
from hintfolio.readers.cells import Mask
from hintfolio.readers.periods import spacing_name
from hintfolio.readers.plain_text import printable
from hintfolio.readers.reading import Reading
from hintfolio.readers.symbols import require_symbols

_KINDS = {"daily": "daily", "naive": "intraday with no zone", "zoned": "intraday with a zone"}
# The names under which daily bars' own stamps travel among the values, by their kind.
STAMPS = {"naive": "stamp with no zone", "zoned": "stamp in UTC"}


def as_numbers(times: Times) -> Floats:
    """Microseconds, which a float holds exactly."""
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "us")


@dataclass(frozen=True)
class Block:
    """Rows from one table. Every array has one value a row."""

    place: str  # "rates.csv, row"
    rows: Integers  # the numbers that follow `place`
    kind: str  # of the times: one of _KINDS
    time: Times
    codes: Integers  # places in `labels`
    labels: Sequence[tuple[str, ...]]  # a symbol and an arm; either can be empty
    values: dict[str, Floats]

    @classmethod
    def empty(cls, symbols: Iterable[str]) -> "Block":
        """No rows, for symbols that a file has and the user did not ask for."""
        nothing = np.zeros(0, np.int32)
        return cls("", nothing, "daily", nothing.astype("M8[us]"), nothing, [(s, "") for s in symbols], {})

    @property
    def used(self) -> list[tuple[str, ...]]:
        """The labels that some row has."""
        is_used = np.zeros(len(self.labels), bool)
        is_used[self.codes] = True
        return [self.labels[code] for code in np.flatnonzero(is_used).tolist()]

    def where(self, kept: Mask) -> "Block":
        if kept.all():
            return self
        values = {name: column[kept] for name, column in self.values.items()}
        return replace(
            self, rows=self.rows[kept], time=self.time[kept], codes=self.codes[kept], values=values
        )


@dataclass(frozen=True)
class MergedRows:
    """The blocks' rows in order of time, then label, each once."""

    blocks: list[Block]
    origins: Integers  # each row's place among the blocks' rows, laid end to end
    time: Times
    codes: Integers
    labels: list[tuple[str, ...]]
    values: dict[str, Floats]

    def place(self, row: int) -> str:
        """Where a person finds this row."""
        origin = int(self.origins[row])
        for block in self.blocks:
            if origin < len(block.rows):
                break
            origin -= len(block.rows)
        return f"{block.place} {block.rows[origin]}"

    def frame(self, keys: list[str], tz: str | None) -> pd.DataFrame:
        """The long frame, whose labels go in the columns `keys`. An empty label is missing."""
        time = pd.DatetimeIndex(self.time)
        if self.blocks[0].kind == "zoned":
            time = time.tz_localize("UTC").tz_convert(tz or "UTC")
        labels = {
            key: pd.Series([label[part] or None for label in self.labels], dtype=TEXT).array.take(self.codes)
            for part, key in enumerate(keys)
        }
        values: dict[str, Any] = {name: v for name, v in self.values.items() if name not in STAMPS.values()}
        for kind, name in STAMPS.items():
            if name in self.values:
                values["stamp"] = pd.DatetimeIndex(
                    self.values[name].astype("M8[us]"), tz="UTC" if kind == "zoned" else None
                )
        return pd.DataFrame({"time": time, **labels, **values}, copy=False)

    def described(self, noun: str) -> str:
        """As in "799 daily bars of AAPL"."""
        symbols = {label[0] for label in self.labels} - {""}
        named = printable(min(symbols)) if len(symbols) == 1 else counted(len(symbols), "symbol")
        kind = "intraday"
        if self.blocks[0].kind == "daily":
            kind = spacing_name(self.time[self.codes == self.codes[len(self.codes) // 2]])
        return counted(len(self.time), f"{kind} {noun}") + (f" of {named}" if symbols else "")


TEXT = pd.Series([""]).dtype  # pandas' own type for text, which changed in version 3


def chosen(blocks: list[Block], asked: list[str], part: int, kind: str, where: str) -> list[Block]:
    """The rows whose label has one of `asked` as its `part`."""
    known = {label[part] for block in blocks for label in block.labels} - {""}
    kept = require_symbols(asked, known, where, kind)
    blocks = [
        b.where(np.array([label[part] in kept for label in b.labels])[b.codes]) for b in blocks if b.labels
    ]
    if lacking := kept - {label[part] for block in blocks for label in block.used}:
        raise InputError(f"{where}: {printable(min(lacking))} has no values. Leave it out.")
    return blocks


def merged(blocks: list[Block], reading: Reading, noun: str) -> MergedRows:
    """The blocks as one. A row that repeats another is dropped; one that contradicts another is an error."""
    blocks = [block for block in blocks if len(block.rows)]
    if not blocks:
        raise InputError(f"{reading.name}: no row has a {noun}. Export it again, or pass `columns`.")
    for block in blocks:
        if block.kind != blocks[0].kind:
            raise InputError(
                f"{blocks[0].place} {blocks[0].rows[0]} is {_KINDS[blocks[0].kind]}, "
                f"but {block.place} {block.rows[0]} is {_KINDS[block.kind]}. "
                "Pass `tz` if both are intraday, or read them apart."
            )
    # Symbols are sorted. Arms keep the file's order, as a comparison's verdict is that of its first hint.
    labels = sorted(dict.fromkeys(label for block in blocks for label in block.used), key=itemgetter(0))
    ranks = {label: rank for rank, label in enumerate(labels)}
    codes = _joined(
        [np.array([ranks.get(label, 0) for label in b.labels], np.int32)[b.codes] for b in blocks]
    )
    time = _joined([block.time for block in blocks])
    order = _order(time, codes, len(labels), blocks[0].kind == "daily")
    values = _sorted_values(blocks, order)
    return _without_repeats(MergedRows(blocks, order, time[order], codes[order], labels, values), reading)


def _sorted_values(blocks: list[Block], order: Integers) -> dict[str, Floats]:
    """The blocks' values in `order`. Each column is taken out of the blocks, to free its memory at once."""

    def column(name: str) -> Floats:
        parts = [b.values.pop(name) if name in b.values else np.full(len(b.rows), np.nan) for b in blocks]
        return _joined(parts)[order]

    names = list(dict.fromkeys(name for block in blocks for name in block.values))
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        return dict(zip(names, threads.map(column, names), strict=True))


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _order(time: Times, codes: Integers, count: int, is_daily: bool) -> Integers:
    """The stable order by time, then code. Where all three fit in one integer, a plain sort gives it."""
    keys = time.view(np.int64) // (86_400_000_000 if is_daily else 1)
    keys -= keys.min()
    if not is_daily:
        keys //= max(np.gcd.reduce(keys), 1)
    bits = len(time).bit_length()
    if (int(keys.max()) + 1) * count >= 1 << (63 - bits):
        return np.lexsort((codes, keys))
    keys *= count
    keys += codes
    keys <<= bits
    keys += np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def _without_repeats(series: MergedRows, reading: Reading) -> MergedRows:
    is_repeat = (series.codes[1:] == series.codes[:-1]) & (series.time[1:] == series.time[:-1])
    if not is_repeat.any():
        return series
    later = np.flatnonzero(is_repeat) + 1
    for name, column in series.values.items():
        if name in STAMPS.values():
            continue
        a, b = column[later - 1], column[later]
        if (differs := (a != b) & ~(np.isnan(a) & np.isnan(b))).any():
            row = later[differs.argmax()]
            label = printable(" ".join(series.labels[series.codes[row]]).strip()) or "the series"
            when = str(pd.Timestamp(series.time[row])).removesuffix(" 00:00:00")
            raise InputError(
                f"{series.place(row - 1)} and {series.place(row)}: {label} has the duplicate date {when}, "
                f"with a {name} of {column[row - 1]:.10g} and of {column[row]:.10g}. Remove the wrong row. "
                'If they are different symbols, name their column with `columns={"symbol": NAME}`.'
            )
    reading.skip("duplicate", len(later))
    kept = np.r_[True, ~is_repeat]
    values = {name: column[kept] for name, column in series.values.items()}
    return replace(
        series, origins=series.origins[kept], time=series.time[kept], codes=series.codes[kept], values=values
    )
