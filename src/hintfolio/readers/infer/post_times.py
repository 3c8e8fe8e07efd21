"""The moment from which each post could be read as the file has it."""

import numpy as np
import polars as pl

from hintfolio.arrays import Times
from hintfolio.readers.cells import Columns, Mask, RawTable
from hintfolio.readers.infer import names
from hintfolio.readers.infer.spellings import readings
from hintfolio.readers.infer.time_column import TimeColumn, find_time_column
from hintfolio.readers.infer.times import read_epochs, read_stamps

_MICROS_A_DAY = 86_400_000_000
_LAST_ZONE = "Etc/GMT+12"  # where any time on the clock comes latest


def written_column(table: RawTable, columns: Columns, date_format: str | None) -> TimeColumn:
    """The times of writing. An epoch is preferred if it gives the same moments as the exporter's clock."""
    column = find_time_column(table, columns, date_format)
    stamps = column.stamps
    for place in names.ranked(table.names, "time") if stamps.offset is None and "time" not in columns else ():
        if place not in column.places and (epochs := read_epochs(table.column(place))):
            seconds = (stamps.local - epochs.local)[stamps.is_read] / np.timedelta64(1, "s")
            if epochs.offset is not None and ((abs(seconds) <= 14 * 3600) & ((seconds + 1) % 900 < 2)).all():
                return TimeColumn(table, place, None, epochs)
    return column


def latest_moments(column: TimeColumn, tz: str | None) -> tuple[Times, Mask]:
    """Each post's time in UTC, and which posts have only a date. Those count from the end of that day."""
    stamps = column.stamps
    is_date = _are_dates(stamps.local, ~stamps.has_clock & stamps.is_read)
    if is_date.any():
        _refuse_months(column)
    elif tz and stamps.offset is not None:  # dates can be written as the zone's midnights in UTC
        in_zone = column.in_zone(tz)
        if (is_date := _are_dates(in_zone.stamps.local, is_date)).any():
            column = in_zone
    # Of the two hours that share a name, the later is safe: a post is never known too soon.
    return column.at_day_ends(is_date).instants(stamps.is_read, tz, is_later=True), is_date


def edits(
    column: TimeColumn, columns: Columns, date_format: str | None, tz: str | None
) -> tuple[Times, Mask] | None:
    """When each post was last edited (NaT if never), and which are marked as edited but give no time."""
    table = column.table
    named = [table.named(columns["edited"])] if "edited" in columns else names.ranked(table.names, "edited")
    places = [place for place in named if place not in column.places and table.column(place).count()]
    if not places:
        return None
    is_marked = np.logical_or.reduce([table.matches(place, r"^(true|yes|1)$") for place in places])
    for place in places:
        if (has_time := table.matches(place, r"\d{4}|\d[-/.]\d+[-/.]\d")).any():
            timed = table.with_column(place, table.column(place).set(pl.Series(~has_time), None))
            epochs = None if timed.column(place).dtype.is_temporal() else read_epochs(timed.column(place))
            stamps = epochs or read_stamps(timed, place, None, date_format)
            edited = TimeColumn(timed, place, None, stamps).at_day_ends(stamps.is_midnight)
            return edited.instants(
                stamps.is_read, tz or _LAST_ZONE, is_later=True
            ), is_marked & ~stamps.is_read
    return np.full(len(table), np.datetime64("NaT", "us")), is_marked


def _are_dates(local: Times, has_no_clock: Mask) -> Mask:
    """Databases write a date as its midnight. So midnights are dates, if there are too many for chance."""
    is_read = ~np.isnat(local)
    clocks = local.view(np.int64) % _MICROS_A_DAY
    is_midnight = is_read & (clocks == 0)
    if len(np.unique(local[is_midnight])) < 2:
        return has_no_clock
    others = clocks[is_read & ~is_midnight][:1000]
    chance = max(np.gcd.reduce(others, initial=3_600_000_000), 1_000_000) / _MICROS_A_DAY
    return (
        is_midnight
        if is_midnight.sum() > np.clip(10 * chance, 0.001, 2 / 24) * is_read.sum()
        else has_no_clock
    )


def _refuse_months(column: TimeColumn) -> None:
    """A month's first day does for a monthly bar, but would show its posts weeks too soon."""
    cells = column.table.column(column.place).cast(pl.String)
    firsts = column.stamps.local.astype("M8[M]") == column.stamps.local
    for cell in cells.filter(firsts).unique(maintain_order=True):
        if "month" in readings(cell.strip().lower()):
            problem = "has no day. Export the posts again with their dates."
            raise column.table.fault(cells.index_of(cell) or 0, column.place, problem)
