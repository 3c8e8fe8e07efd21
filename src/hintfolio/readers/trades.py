"""Lists of trades, as TradingView, freqtrade and other testers export them, turned into positions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.errors import InputError
from hintfolio.readers.cells import Columns, RawTable, first
from hintfolio.readers.dated_rows import DatedRows
from hintfolio.readers.infer import names
from hintfolio.readers.infer.time_column import TimeColumn, find_time_column
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block

_LEG = r"^(entry|exit) (long|short)$"
_FEW_TRADES = 0.05
_SHORT, _LONG = r"^(short|sell|true|-1)", r"^(long|buy|false|[01])"


@dataclass(frozen=True)
class _Fills:
    times: TimeColumn
    change: Floats  # in the count of long trades less short ones; NaN where a row has no fill
    price: int | None  # the place of their prices


def is_trade_list(table: RawTable, columns: Columns) -> bool:
    if columns.keys() & {"position", "weight"}:
        return False
    has_ends = all(names.find(table, role, columns) is not None for role in ("entry", "exit"))
    is_positions = any(names.ranked(table.names, role) for role in ("position", "weight"))
    return "entry" in columns or (has_ends and not is_positions) or _leg_place(table) is not None


def trade_block(table: RawTable, reading: Reading) -> Block:
    """The position after each fill: 1 while more trades are long than short, -1 the other way, or 0."""
    legs = _leg_place(table)
    rows, fills = _round_trips(table, reading) if legs is None else _legs(table, legs, reading)
    rows.arm = names.find(table, "arm", reading.columns)
    rows.describe({})
    codes, labels = rows.labels
    times = [fill.times.exact_times(reading.options.get("tz")) for fill in fills]
    kind = max((kind for _, kind in times), key=["daily", "naive", "zoned"].index)
    numbers = np.arange(len(table))
    is_numbered = legs is not None and names.fold(table.names[0]).startswith("trade")
    keys = {"code": codes, "row": numbers, "trade": table.column(0).to_numpy() if is_numbered else numbers}
    changes = pd.concat(
        pd.DataFrame(keys | {"time": time, "change": fill.change, "price": _prices(rows, fill.price)})
        for (time, _), fill in zip(times, fills, strict=True)
    ).dropna(subset=["time", "change"])
    net = (
        changes.groupby(["code", "time"]).agg({"change": "sum", "row": "min", "price": "first"}).reset_index()
    )
    prices = {"fill_price": net["price"].to_numpy()} if net["price"].notna().any() else {}
    position = np.sign(net.groupby("code")["change"].cumsum().to_numpy())
    _require_bars_between(table, reading, changes)
    reading.note("took each trade as a full position from the time of its fill, whatever its size")
    return Block(
        f"{table.name}, {table.unit}",
        net["row"].to_numpy() + table.first_row,
        kind,
        net["time"].to_numpy("M8[us]"),
        net["code"].to_numpy(),
        labels,
        {"position": position, "filled": np.ones(len(net)), **prices},
    )


def _require_bars_between(table: RawTable, reading: Reading, changes: pd.DataFrame) -> None:
    """A trade that ends on the bar on which it began leaves no position, so many such are refused."""
    spans = changes.groupby(["code", "trade"])["time"].agg(["size", "nunique"])
    count = int(((spans["size"] > 1) & (spans["nunique"] == 1)).sum())
    if count > max(_FEW_TRADES * len(spans), 1):
        raise InputError(
            f"{table.name}: {count:,} of its {len(spans):,} trades end on the bar on which they began, so "
            "positions cannot show them. Export the trades from shorter bars, or judge the account's returns."
        )
    reading.skip("within one bar", count)


def _prices(rows: DatedRows, place: int | None) -> Floats | float:
    return np.nan if place is None else rows.numbers.read(place, np.zeros(len(rows.table), bool))


def _leg_place(table: RawTable) -> int | None:
    """TradingView's column that says "Entry long" or "Exit short"."""
    return next((p for p in names.ranked(table.names, "side") if table.matches(p, _LEG).any()), None)


def _legs(table: RawTable, place: int, reading: Reading) -> tuple[DatedRows, list[_Fills]]:
    """A row for each entry and each exit."""
    rows = DatedRows(table, reading)
    is_leg, is_entry = table.matches(place, _LEG), table.matches(place, "^entry")
    if (is_odd := rows.is_dated & ~is_leg).any():
        raise table.fault(
            first(is_odd), place, 'is no entry or exit. Write it as "Entry long" or "Exit short".'
        )
    rows.times.require(is_entry)
    # A trade that is still open has an exit with no time, or with "Open" for its signal.
    is_open = np.zeros(len(table), bool)
    for signal in names.ranked(table.names, "position"):
        is_open |= table.matches(signal, "^open$") & ~is_entry
    change = np.where(is_entry == table.matches(place, "long$"), 1.0, -1.0)
    price = next((p for p, name in enumerate(table.names) if name.lower().startswith("price")), None)
    return rows, [_Fills(rows.times, np.where(is_leg & ~is_open, change, np.nan), price)]


def _round_trips(table: RawTable, reading: Reading) -> tuple[DatedRows, list[_Fills]]:
    """A row for each trade, with the times of its entry and its exit."""
    entry, exit_ = (names.find(table, role, reading.columns) for role in ("entry", "exit"))
    if entry is None or exit_ is None:
        raise table.lacking("the time of the exit", "exit")
    rows = DatedRows(table, reading, entry)
    rows.times.require(table.matches(exit_, r"\d") | table.matches(entry, r"\d"))
    sides = np.where(rows.is_dated, _sides(rows), np.nan)
    entries = _Fills(rows.times, sides, names.find(table, "entry_price", {}))
    if not table.is_filled(exit_):
        return rows, [entries]
    exits = find_time_column(table, {"time": exit_ + 1}, reading.options.get("date_format"), is_alone=True)
    exits.require(table.matches(exit_, r"\d"))
    if (is_backwards := exits.stamps.local < rows.times.stamps.local - np.timedelta64(1, "h")).any():
        raise table.fault(first(is_backwards), exit_, "is before the trade's entry. Mend the row.")
    return rows, [entries, _Fills(exits, -sides, names.find(table, "exit_price", {}))]


def _sides(rows: DatedRows) -> Floats:
    """1 for a long trade and -1 for a short one, by its side, or else by the sign of its size."""
    table, columns = rows.table, rows.reading.columns
    side, units = names.find(table, "side", columns), names.find(table, "units", columns)
    if side is not None:
        is_short = table.matches(side, _SHORT if names.fold(table.names[side]) != "isshort" else "^(true|1)")
        if (is_odd := rows.is_dated & ~is_short & ~table.matches(side, _LONG)).any():
            raise table.fault(first(is_odd), side, "is neither long nor short. Mend it, or remove the row.")
        return np.where(is_short, -1.0, 1.0)
    return (
        np.ones(len(table))
        if units is None
        else np.where(rows.numbers.read(units, rows.is_dated) < 0, -1.0, 1.0)
    )
