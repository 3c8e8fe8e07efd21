"""Positions made by any tool, to one long frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.arrays import Integers
from hintfolio.readers.cells import Columns, RawTable
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.numerals import Numbers
from hintfolio.readers.infer.symbol_column import coded, from_stem, symbol_place
from hintfolio.readers.infer.time_column import find_time_column
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block, chosen, merged
from hintfolio.readers.symbols import tidy_symbol


def read_positions(
    path: Paths,
    *,
    arm: str | None = None,
    date_format: str | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read positions into a long frame of `time, symbol, position`, with `arm` and `score` where present.

    A file is long, with a column called position, weight or signal, or wide, with a column for each symbol.
    `symbol` is missing if a lone file names none, and an empty cell gives no row. `arm` keeps one arm of a
    file that has several, as our own positions.csv does. The other options are those of `read_prices`.
    """
    reading = Reading.of(
        "read_positions",
        path,
        ("time", "clock", "symbol", "position", "arm", "score"),
        arm=arm,
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
    )
    parts = reading.parts(lambda table: (table.stem, _blocks(table, reading)), is_wanted=lambda path: True)
    blocks = [_named(block, stem) if len(parts) > 1 else block for stem, found in parts for block in found]
    if arm is not None:
        blocks = chosen(blocks, [arm], 1, "arm", reading.name)
    series = merged(blocks, reading, "position")
    keys = ["symbol", "arm"] if any(label[1] for label in series.labels) else ["symbol"]
    return reading.stamp(series.frame(keys, reading.options.get("tz")), series.described("position"))


def _blocks(table: RawTable, reading: Reading) -> list[Block]:
    columns = reading.columns
    times = find_time_column(table, columns, reading.options.get("date_format"))
    numbers = Numbers(table, reading.options.get("decimal"))
    symbol, arm = symbol_place(numbers, columns, times.places), names.find(table, "arm", columns)
    if arm is not None and "arm" not in columns and numbers.holds(arm):
        arm = None  # ARM is a ticker too
    labelled = {role: [place] for role, place in (("symbol", symbol), ("arm", arm)) if place is not None}
    taken = {*times.places, symbol, arm}
    series = _series(
        numbers, columns, [p for p in range(len(table.names)) if p not in taken], symbol is not None
    )
    reading.describe(
        table, {"time": times.places, **labelled, "position": [p["position"] for _, p in series]}
    )

    codes, labels = _labels(table, symbol, arm)
    time, kind = times.bar_times(codes, reading.options.get("tz"))
    is_dated = times.stamps.is_read
    rows = table.row_numbers
    blocks = []
    for name, places in series:
        values = {field: numbers.read(place, is_dated) for field, place in places.items()}
        has_position = np.isfinite(values["position"])
        times.require(has_position)
        reading.skip("with no position", (is_dated & ~has_position).sum())
        named = [(name or own, arm_name) for own, arm_name in labels]
        block = Block(f"{table.name}, {table.unit}", rows, kind, time, codes, named, values)
        blocks.append(block.where(has_position & is_dated))
    reading.skip_undated(table, is_dated)
    return blocks


def _series(
    numbers: Numbers, columns: Columns, free: list[int], is_long: bool
) -> list[tuple[str, dict[str, int]]]:
    """Each series' symbol, if its column's name gives one, and the places of its position and score."""
    table = numbers.table
    position, score = names.find(table, "position", columns), names.find(table, "score", columns)
    if position is not None:
        return [("", {"position": position} | ({} if score is None else {"score": score}))]
    numeric = [place for place in free if numbers.holds(place)]
    if table.has_header:
        numeric = [place for place in numeric if not names.is_counter(table.names[place])]
    is_other = [names.is_known(table.names[p]) and not table.names[p].isupper() for p in numeric]
    if not numeric or any(is_other) or (len(numeric) > 1 and (is_long or not table.has_header)):
        raise table.lacking("the position", "position")
    return [("" if is_long else tidy_symbol(table.names[place]), {"position": place}) for place in numeric]


def _labels(table: RawTable, symbol: int | None, arm: int | None) -> tuple[Integers, list[tuple[str, str]]]:
    """Each row's place in the list of (symbol, arm), and that list. What is not given is empty."""
    (symbol_codes, symbols), (arm_codes, arms) = (
        (np.full(len(table), -1), []) if place is None else coded(table, place) for place in (symbol, arm)
    )
    symbols, arms = ["", *symbols], ["", *arms]
    codes, pairs = pd.factorize((symbol_codes + 1).astype(np.int64) * len(arms) + arm_codes + 1)
    return codes, [(symbols[pair // len(arms)], arms[pair % len(arms)]) for pair in pairs]


def _named(block: Block, stem: str) -> Block:
    """The block, with its file's name for a symbol where it has no other."""
    if not len(block.time):
        return block
    name = from_stem(stem, block.time, is_one_of_many=True)
    return replace(block, labels=[(symbol or name, arm) for symbol, arm in block.labels])
