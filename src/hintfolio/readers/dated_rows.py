"""What files of prices, positions and returns share: rows with a time, and perhaps a symbol."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers
from hintfolio.readers.cells import Columns, RawTable, first
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.symbol_column import coded, from_stem, symbol_place
from hintfolio.readers.infer.time_column import find_time_column
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block


class DatedRows:
    """One table, with its times and symbols found."""

    def __init__(self, table: RawTable, reading: Reading) -> None:
        self.table, self.reading = table, reading
        self.times = find_time_column(table, reading.columns, reading.options.get("date_format"))
        self.is_dated = self.times.stamps.is_read
        self.numbers = Numbers(table, reading.options.get("decimal"))
        self.symbol = symbol_place(self.numbers, reading.columns, self.times.places)
        self.arm: int | None = None  # a file of positions can hold several versions of a strategy

    @property
    def free(self) -> list[int]:
        """The places of the columns that can hold values."""
        taken = {*self.times.places, self.symbol, self.arm}
        return [place for place in range(len(self.table.names)) if place not in taken]

    def describe(self, places: dict[str, list[int]]) -> None:
        labels = {"symbol": self.symbol, "arm": self.arm}
        found = {role: [place] for role, place in labels.items() if place is not None}
        self.reading.describe(self.table, {"time": self.times.places} | found | places)

    def block(self, symbol: str | None, values: dict[str, Floats], needed: str, noun: str) -> Block:
        """The rows that have the value `needed`. `symbol` names them, if no column does."""
        has_value = np.isfinite(values[needed])
        self.times.require(has_value)
        self.reading.skip(f"with no {noun}", (self.is_dated & ~has_value).sum())
        labels = [(symbol or own, arm) for own, arm in self._all.labels]
        kept = has_value & self.is_dated
        is_named = np.array([bool(own) for own, _ in labels])
        if is_named.any() and not is_named.all() and (is_nameless := kept & ~is_named[self._all.codes]).any():
            problem = "is no symbol. Fill it in, or remove the row."
            raise self.table.fault(first(is_nameless), self.symbol or 0, problem)
        return replace(self._all, labels=labels, values=values).where(kept)

    @cached_property
    def _all(self) -> Block:
        codes, labels = self._labels()
        time, kind = self.times.bar_times(codes, self.reading.options.get("tz"))
        table = self.table
        numbers = np.arange(table.first_row, table.first_row + len(table), dtype=np.uint32)
        return Block(f"{table.name}, {table.unit}", numbers, kind, time, codes, labels, {})

    def _labels(self) -> tuple[Integers, list[tuple[str, str]]]:
        """Each row's place in the list of (symbol, arm), and that list. What is not given is empty."""
        unnamed = np.zeros(len(self.table), np.int32), [""]
        codes, symbols = unnamed if self.symbol is None else coded(self.table, self.symbol)
        if self.arm is None:
            return codes, [(symbol, "") for symbol in symbols]
        arm_codes, arms = coded(self.table, self.arm)
        codes, pairs = pd.factorize(codes.astype(np.int64) * len(arms) + arm_codes)
        return codes, [(symbols[pair // len(arms)], arms[pair % len(arms)]) for pair in pairs]


def read_blocks(
    reading: Reading,
    read: Callable[[DatedRows], list[Block]],
    *,
    names_lone: bool,
    vet: Callable[[RawTable, Columns], None] | None = None,
) -> list[Block]:
    """What `read` makes of each table. A series with no symbol takes its file's name.

    The only series of a lone file does so only with `names_lone`. `vet` may refuse a table first.
    """

    def read_one(table: RawTable) -> tuple[str, list[Block]]:
        if vet:
            vet(table, reading.columns)
        rows = DatedRows(table, reading)
        blocks = read(rows)
        reading.skip_undated(table, rows.is_dated)
        return table.stem, blocks

    parts = reading.parts(read_one)
    is_many = len(parts) > 1
    return [
        _named(block, stem, is_many) if is_many or names_lone else block
        for stem, blocks in parts
        for block in blocks
    ]


def _named(block: Block, stem: str, is_one_of_many: bool) -> Block:
    if not len(block.time) or any(symbol for symbol, _ in block.labels):
        return block
    name = from_stem(stem, block.time, is_one_of_many)
    return replace(block, labels=[(name, arm) for _, arm in block.labels])
