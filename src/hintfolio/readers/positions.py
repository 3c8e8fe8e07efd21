"""Positions, weights or trades made by any tool, to one long frame."""

from typing import Any

import pandas as pd

from hintfolio.errors import InputError
from hintfolio.readers.cells import Columns, RawTable
from hintfolio.readers.dated_rows import DatedRows, named_blocks
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.infer.position_columns import held_place, symbol_places
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block, chosen, merged
from hintfolio.readers.symbols import tidy_symbol
from hintfolio.readers.trades import is_trade_list, trade_block

_ROLES = ("time", "clock", "symbol", "position", "weight", "arm", "score", "entry", "exit", "side", "units")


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

    A file is long, with a column called position or signal, or wide, with a column for each symbol. A column
    called weight holds shares of one account, and the frame then has `weight` in place of `position`. A list
    of trades gives the position after each fill, and `filled` marks its times as those of fills.

    `symbol` is missing if a lone file names none, and an empty cell gives no row. `arm` keeps one arm of a
    file that has several, as our own positions.csv does. The other options are those of `read_prices`.
    """
    options = {"date_format": date_format, "tz": tz, "encoding": encoding, "sheet": sheet, "decimal": decimal}
    return _read("position", path, arm=arm, columns=columns, **options)


def read_weights(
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
    """Read shares of one account into a long frame of `time, symbol, weight`, as `read_positions` would."""
    options = {"date_format": date_format, "tz": tz, "encoding": encoding, "sheet": sheet, "decimal": decimal}
    return _read("weight", path, arm=arm, columns=columns, **options)


def _read(asked: str, path: Paths, **options: Any) -> pd.DataFrame:
    reading = Reading.of(f"read_{asked}s", path, _ROLES, **options)
    blocks = named_blocks(
        reading.parts(lambda table: (table.stem, _blocks(table, reading, asked))), names_lone=False
    )
    if options["arm"] is not None:
        blocks = chosen(blocks, [options["arm"]], 1, "arm", reading.name)
    rows = merged(blocks, reading, asked)
    if {"position", "weight"} <= rows.values.keys():
        raise InputError(f"{reading.name}: some files hold positions, and others weights. Read them apart.")
    keys = ["symbol", "arm"] if any(arm for _, arm in rows.labels) else ["symbol"]
    frame = rows.frame(keys, reading.options.get("tz"))
    if "filled" in frame:
        frame["filled"] = frame["filled"].notna()
    return reading.stamp(frame, rows.described("weight" if "weight" in frame else "position"))


def _blocks(table: RawTable, reading: Reading, asked: str) -> list[Block]:
    if is_trade_list(table, reading.columns):
        if asked == "weight":
            raise InputError(f"{table.name}: it lists trades, and has no weights. Pass it as `positions`.")
        return [trade_block(table, reading)]
    rows, columns = DatedRows(table, reading), reading.columns
    arm = names.find(table, "arm", columns)
    # ARM is a ticker too.
    if arm is not None and ("arm" in columns or table.names[arm] == "arm" or not rows.numbers.holds(arm)):
        rows.arm = arm

    def block(symbol: str | None, places: dict[str, int | None]) -> Block:
        values = {role: rows.numbers.read(p, rows.is_dated) for role, p in places.items() if p is not None}
        role = next(iter(values))
        return rows.block(symbol, values, role, role)

    if found := held_place(rows.numbers, columns, asked, rows.times.stamps.local, rows.labels[0]):
        role, place = found
        rows.describe({role: [place]})
        holdings = filter(rows.numbers.holds, names.ranked(table.names, "holding"))
        holding = next(holdings, None) if role == "position" else None
        return [block(None, {role: place, "holding": holding, "score": names.find(table, "score", columns)})]
    is_long = rows.symbol is not None
    places = symbol_places(rows.numbers, rows.free, is_long, asked)
    rows.describe({asked: places})
    return [block(None if is_long else tidy_symbol(table.names[place]), {asked: place}) for place in places]
