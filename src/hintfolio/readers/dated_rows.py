"""What files of prices, positions and returns share: rows with a time, and perhaps a symbol."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers
from hintfolio.readers.cells import RawTable, first
from hintfolio.readers.infer.bar_times import bar_times
from hintfolio.readers.infer.header import first_section
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.symbol_column import coded, from_stem, symbol_place
from hintfolio.readers.infer.time_column import find_time_column
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import STAMPS, Block, as_numbers


class DatedRows:
    """One table, with its times and symbols found."""

    def __init__(self, table: RawTable, reading: Reading, time: int | None = None) -> None:
        """`time` is the place of the times, where the kind of file settles it."""
        section = first_section(table)
        if len(section) < len(table):
            reading.note(f"read only its first table, above {table.unit} {table.first_row + len(section)}")
        table = self.table = section
        self.reading = reading
        columns = reading.columns if time is None else {**reading.columns, "time": time + 1}
        self.times = find_time_column(table, columns, reading.options.get("date_format"))
        self.is_dated = self.times.stamps.is_read
        self.numbers = Numbers(table, reading.options.get("decimal"))
        self.symbol = symbol_place(self.numbers, reading.columns, self.times.places)
        self.arm: int | None = None  # a file of positions can hold several versions of a strategy

    @property
    def free(self) -> list[int]:
        """The places of the columns that can hold values."""
        taken = {*self.times.places, self.symbol, self.arm}
        return [place for place in range(len(self.table.names)) if place not in taken]

    def extra_places(self) -> dict[str, int]:
        options, present = self.reading.options, {name.casefold() for name in self.table.names}
        found = [name for name in options.get("optional", ()) if name.casefold() in present]
        return {name: self.table.named(name) for name in (*options.get("extra", ()), *found)}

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
        return replace(self._all, labels=labels, values=values | self._all.values).where(kept)

    @cached_property
    def _all(self) -> Block:
        codes, labels = self.labels
        table, times = self.table, bar_times(self.times, codes, self.reading.options.get("tz"))
        self.reading.skip_undated(table, self.is_dated)
        numbers = np.arange(table.first_row, table.first_row + len(table), dtype=np.uint32)
        stamps = {STAMPS[times.stamps[1]]: as_numbers(times.stamps[0])} if times.stamps else {}
        return Block(f"{table.name}, {table.unit}", numbers, times.kind, times.time, codes, labels, stamps)

    @cached_property
    def labels(self) -> tuple[Integers, list[tuple[str, str]]]:
        """Each row's place in the list of (symbol, arm), and that list. What is not given is empty."""
        unnamed = np.zeros(len(self.table), np.int32), [""]
        codes, symbols = unnamed if self.symbol is None else coded(self.table, self.symbol)
        if self.arm is None:
            return codes, [(symbol, "") for symbol in symbols]
        arm_codes, arms = coded(self.table, self.arm)
        codes, pairs = pd.factorize(codes.astype(np.int64) * len(arms) + arm_codes)
        return codes, [(symbols[pair // len(arms)], arms[pair % len(arms)]) for pair in pairs]


def named_blocks(parts: list[tuple[str, list[Block]]], *, names_lone: bool) -> list[Block]:
    """The blocks of each (stem, blocks). A series with no symbol takes the stem, its file's name.

    The series of a lone file does so only with `names_lone`.
    """
    is_many = len(parts) > 1
    return [
        _named(b, stem, is_many) if is_many or names_lone else b for stem, blocks in parts for b in blocks
    ]


def _named(block: Block, stem: str, is_one_of_many: bool) -> Block:
    if not len(block.time) or any(symbol for symbol, _ in block.labels):
        return block
    name = from_stem(stem, block.time, is_one_of_many)
    return replace(block, labels=[(name, arm) for _, arm in block.labels])
