"""Whether bars that are stamped with a time of day are daily, and on which day each then closed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.readers.cells import Mask
from hintfolio.readers.infer.time_column import TimeColumn
from hintfolio.readers.periods import DAY

_HOUR = np.timedelta64(1, "h")
_FEW_BARS = 10  # too few to show a symbol's own week


@dataclass(frozen=True)
class BarTimes:
    time: Times
    kind: str  # "daily" dates, "naive" times of day, or "zoned" ones in UTC
    stamps: tuple[Times, str] | None = None  # daily bars' times as they were written, and their kind


def bar_times(column: TimeColumn, symbols: Integers, tz: str | None) -> BarTimes:
    stamps, rows = column.stamps, column.stamps.is_read
    if (stamps.is_midnight | ~rows).all():
        is_utc = stamps.offset is None or not np.nan_to_num(stamps.offset).any()
        return BarTimes(stamps.local, "daily", None if is_utc else _as_written(column, tz))
    if _is_daily(stamps.local, symbols, rows):
        return BarTimes(_dates(column, symbols, tz), "daily", _as_written(column, tz))
    is_repeat: Mask | bool = False
    if stamps.offset is None and tz:  # the hour that comes twice each autumn
        pairs = pl.DataFrame({"time": stamps.local, "symbol": symbols}).to_struct()
        is_rising = stamps.local[rows][0] <= stamps.local[rows][-1]
        is_repeat = ~(pairs.is_first_distinct() if is_rising else pairs.is_last_distinct()).to_numpy()
    return BarTimes(*column.exact_times(tz, is_repeat))


def _as_written(column: TimeColumn, tz: str | None) -> tuple[Times, str]:
    """A daily bar needs no zone, so a row without one is no error here."""
    stamps = column.stamps
    if stamps.offset is None and tz is None:
        return stamps.local, "naive"
    return column.instants(stamps.is_read & stamps.has_clock, tz or "UTC", False, is_strict=False), "zoned"


def _is_daily(local: Times, symbols: Integers, rows: Mask) -> bool:
    """Whether the busiest symbol has one bar a day."""
    times = np.unique(local[rows & (symbols == np.bincount(symbols[rows]).argmax())][-5000:])
    if len(times) < 2 or np.median(np.diff(times)) < 20 * _HOUR:
        return False
    return len(np.unique(times.astype("M8[D]"))) > 0.9 * len(times)


def _dates(column: TimeColumn, symbols: Integers, tz: str | None) -> Times:
    """The day on which each bar closed. Each symbol is judged alone, as each has its exchange's clock."""
    local, rows = column.stamps.local, column.stamps.is_read
    at_midnight = _share(column.stamps.is_midnight, symbols, rows) > 0.2
    opens_early = _opens_the_evening_before(local, symbols, rows)
    if tz and column.stamps.offset is not None:
        local = np.where(at_midnight | opens_early, local, column.in_zone(tz).stamps.local)
        at_midnight = _share(local == local.astype("M8[D]"), symbols, rows) > 0.2
        opens_early = _opens_the_evening_before(local, symbols, rows)
    days = local.astype("M8[D]").astype("M8[us]")
    # In a zone with summer time, midnight can be written as 23:00 for half of the year.
    return days + DAY * np.where(at_midnight, local - days == 23 * _HOUR, opens_early)


def _opens_the_evening_before(local: Times, symbols: Integers, rows: Mask) -> Mask:
    """Whether a row's symbol is stamped late on Sunday to Thursday: Tokyo's midnight in UTC, or FX's 17:00.

    Such a bar closes on the next day. Left on the day of its stamp, it would be known a day too soon.
    """
    days = local.astype("M8[D]")
    clock = local - days
    is_late = (clock >= 11 * _HOUR) & (clock.view(np.int64) % 1_800_000_000 == 0)
    late, sundays, weekends = (
        _share(mask, symbols, rows)
        for mask in (is_late, np.is_busday(days, weekmask="Sun"), np.is_busday(days, weekmask="Fri Sat"))
    )
    return (late == 1) & (sundays > 0.1) & (weekends < 0.02)


def _share(mask: Mask, symbols: Integers, rows: Mask) -> Floats:
    """For each row, the share of its symbol's `rows` that are in `mask`, or of all `rows` if it has few."""
    counts = np.bincount(symbols, rows)
    own = np.bincount(symbols, mask & rows) / np.maximum(counts, 1)
    return np.where(counts >= min(_FEW_BARS, counts.max() / 2), own, mask[rows].mean())[symbols]
