"""Which column of a table holds its times, and where on the world's clock they fall."""

import functools
import re
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hintfolio.arrays import Times
from hintfolio.errors import InputError, unknown
from hintfolio.readers.cells import FEW_CELLS, Columns, Mask, RawTable, first, is_missing
from hintfolio.readers.infer import names, spellings
from hintfolio.readers.infer.times import Stamps, read_stamps
from hintfolio.readers.periods import DAY, TICK
from hintfolio.readers.plain_text import printable

_PACKED_CLOCK = re.compile(r"[0-9]{1,6}(\.0)?")  # 93000
_ZONE = re.compile(r"(?:^|\s)([A-Za-z]{2,}/[A-Za-z][\w/+-]+|UTC)\s*$")
_ROUNDED = re.compile(r"[0-9][.,][0-9]{1,5}E\+[0-9]+")


@dataclass(frozen=True)
class TimeColumn:
    table: RawTable
    place: int
    clock: int | None  # a second column, with the time of day
    stamps: Stamps

    @property
    def places(self) -> list[int]:
        return [self.place] if self.clock is None else [self.place, self.clock]

    def require(self, rows: Mask) -> None:
        """Refuse any of `rows` whose time cannot be read, unless it is a total or a note under the table."""
        unread = np.flatnonzero(rows & ~self.stamps.is_read)
        last = len(rows) - 1 - first(self.stamps.is_read[::-1]) if self.stamps.is_read.any() else len(rows)
        for row in map(int, unread):
            cell = self.table.column(self.place).slice(row, 1).cast(pl.String)[0] or ""
            if spellings.lacks_year(cell):
                problem = "has no year, so its date cannot be known. Export the times again with their year."
                if re.fullmatch(r"[A-Za-z]{3}-[0-9]{2}", cell):
                    problem += ' If it is a month and a year, pass `date_format="%b-%y"`.'
            elif is_missing(cell):
                problem = "is no date, but the row has values. Give it a date, or remove the row."
            else:
                problem = "cannot be read as a date and time. Mend it, or pass `date_format`."
            if row < last or any(map(str.isdigit, cell)):
                raise self.table.fault(row, self.place, problem)

    def instants(self, rows: Mask, tz: str | None, is_later: Mask | bool, *, is_strict: bool = True) -> Times:
        """The times in UTC. `is_later` picks the second of the two hours that share a name each autumn."""
        local, offset = self.stamps.local, self.stamps.offset
        is_naive = rows if offset is None else rows & np.isnan(offset)
        instants = local if offset is None else local - np.nan_to_num(offset).astype("m8[s]")
        if not is_naive.any():
            return instants
        if tz is None:
            problem = "has no time zone. Pass `tz`, such as America/New_York, Asia/Shanghai or UTC."
            raise self.table.fault(first(is_naive), self.place, problem)
        which = pl.Series(np.broadcast_to(is_later, local.shape)).replace_strict(
            {True: "latest", False: "earliest"}
        )
        zoned = pl.Series(local).dt.replace_time_zone(tz, ambiguous=which, non_existent="null")
        placed = zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        if is_strict and (is_skipped := is_naive & np.isnat(placed)).any():
            problem = f"never came in {tz}, where the clocks went forward. Check `tz`."
            raise self.table.fault(first(is_skipped), self.place, problem)
        return np.where(is_naive, placed, instants)

    def in_zone(self, tz: str) -> "TimeColumn":
        """The same moments, on the clocks of `tz`."""
        instants = self.instants(self.stamps.is_read, tz, is_later=False)
        zoned = pl.Series(instants).dt.replace_time_zone("UTC").dt.convert_time_zone(tz)
        local = zoned.dt.replace_time_zone(None).to_numpy()
        offset = (local - instants) / np.timedelta64(1, "s")
        return replace(self, stamps=replace(self.stamps, local=local, offset=offset))

    def at_day_ends(self, rows: Mask) -> "TimeColumn":
        """The column with the midnights in `rows` moved to the last moment of their day."""
        local = self.stamps.local
        return replace(self, stamps=replace(self.stamps, local=np.where(rows, local + DAY - TICK, local)))

    def exact_times(self, tz: str | None, is_later: Mask | bool = True) -> tuple[Times, str]:
        """Each row's time, and their kind: "daily" dates, "naive" times of day, or "zoned" ones in UTC."""
        stamps = self.stamps
        if not stamps.has_clock.any() and stamps.is_midnight[stamps.is_read].all():
            return stamps.local, "daily"
        if stamps.offset is None and (is_dates := stamps.is_midnight[stamps.is_read].all()) | (tz is None):
            return stamps.local, "daily" if is_dates else "naive"
        return self.instants(stamps.is_read, tz, is_later), "zoned"


def find_time_column(
    table: RawTable, columns: Columns, date_format: str | None, *, is_alone: bool = False
) -> TimeColumn:
    """The table's times. Unless `is_alone`, the time of day is looked for in a second column."""
    table = _with_whole_dates(table)
    place = table.named(columns["time"]) if "time" in columns else _time_place(table, date_format)
    clock = (
        table.named(columns["clock"])
        if "clock" in columns
        else None
        if is_alone
        else _clock_place(table, place)
    )
    if table.column(place).dtype == pl.String and _share(table, place, _ROUNDED.fullmatch):
        problem = "is an epoch that a spreadsheet has rounded. Use the file as it was first exported."
        raise table.fault(0, place, problem)
    stamps = read_stamps(table, place, clock, date_format)
    if stamps.offset is None and any(names.says_utc(table.names[p]) for p in (place, clock or place)):
        stamps = replace(stamps, offset=np.zeros(len(table)))
    times = TimeColumn(table, place, clock, stamps)
    if not stamps.is_read.any():
        times.require(table.column(place).is_not_null().to_numpy())
        raise table.lacking("the time", "time")
    return _in_named_zones(times) if stamps.offset is None and stamps.has_clock.any() else times


def _in_named_zones(times: TimeColumn) -> TimeColumn:
    """The times with their offsets, where a zone such as Asia/Tokyo follows each or has its own column."""
    table, stamps = times.table, times.stamps
    place = next(iter(names.ranked(table.names, "zone")), times.places[-1])
    if table.column(place).dtype != pl.String or not any(map(_ZONE.search, table.sample(place, FEW_CELLS))):
        return times
    written = table.column(place).str.extract(_ZONE.pattern)
    offset = np.full(len(table), np.nan)
    for zone in written.drop_nulls().unique():
        if zone.casefold() in _zones():
            rows = (written == zone).fill_null(False).to_numpy() & stamps.is_read
            east = stamps.local - times.instants(rows, zone_named(zone), is_later=True)
            offset[rows] = east[rows] / np.timedelta64(1, "s")
    return times if np.isnan(offset).all() else replace(times, stamps=replace(stamps, offset=offset))


def _with_whole_dates(table: RawTable) -> RawTable:
    """The table with the whole date in the last of its columns for year, month and day, if it has them."""
    folded = [names.fold(name) for name in table.names]
    for parts, joint in (
        (("year", "month", "day"), "-"),
        (("year", "month"), "-"),
        (("year", "quarter"), "-q"),
    ):
        if set(parts) <= set(folded) and ("day" in parts or not names.ranked(table.names, "time")):
            places = [folded.index(part) for part in parts]
            text = pl.nth(places).cast(pl.String).str.strip_chars(" Qq").str.strip_suffix(".0")
            whole = table.cells.select(pl.concat_str(text, separator=joint)).to_series()
            return table.with_column(places[-1], whole.str.replace(r"^(\d{4})-(\d)$", "${1}-0${2}"))
    return table


def zone_named(tz: object) -> str | None:
    """The IANA name of the zone `tz`, given in any letter case."""
    if tz is None:
        return None
    known = _zones()
    name = str(tz).strip()
    if name.casefold() not in known:
        raise unknown("time zone", printable(name), known.values())
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(known[name.casefold()])
    except pl.exceptions.PolarsError:
        raise InputError(f'The time zone "{name}" is too new. Pass a nearby city as `tz`.') from None
    return known[name.casefold()]


@functools.cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def _share(table: RawTable, place: int, test: Callable[[str], object]) -> bool:
    """Whether most of the column's values pass `test`."""
    sample = table.sample(place, FEW_CELLS) or table.sample(place)
    for count in (5, FEW_CELLS):  # a few that all agree settle it
        passed = [bool(test(cell)) for cell in sample[:: len(sample) // count + 1]]
        if len(set(passed)) < 2:
            break
    return sum(passed) > len(passed) / 2


def holds_times(table: RawTable, place: int) -> bool:
    return table.column(place).dtype.is_temporal() or _share(table, place, spellings.is_time)


def _has_clock(table: RawTable, place: int) -> bool:
    kind = table.column(place).dtype
    if kind == pl.Date:
        return False
    if kind.is_temporal():
        stamps = read_stamps(table, place, None, None)
        return not stamps.is_midnight[stamps.is_read].all()
    return _share(table, place, spellings.has_clock)


def _time_place(table: RawTable, date_format: str | None) -> int:
    """The best-named column that holds times, or else the only one that does, or else the first."""
    named = [place for place in names.ranked(table.names, "time") if table.is_filled(place)]
    timed = [place for place in named if holds_times(table, place)]
    if timed:
        if table.names.count(table.names[timed[0]]) > 1:
            _require_one(table, [place for place in timed if table.names[place] == table.names[timed[0]]])
        is_whole = _has_clock(table, timed[0]) or _clock_place(table, timed[0]) is not None
        return timed[0] if is_whole else next((p for p in timed if _has_clock(table, p)), timed[0])
    for place in [*named, *names.ranked(table.names, "period"), 0]:
        is_period = (
            spellings.is_month if not names.plays(table.names[place], "time", "period") else _is_period
        )
        if _share(table, place, is_period):
            return place
    places = range(len(table.names)) if len(table.names) <= 200 else [0, 1, len(table.names) - 1]
    timed = [place for place in places if holds_times(table, place)]
    spelled = [p for p in timed if table.column(p).dtype.is_temporal() or not _share(table, p, _is_number)]
    if named and not (spelled and names.is_counter(table.names[spelled[0]])):
        return named[0]
    if len(spelled) > 1 and table.has_header:
        raise table.lacking("the time, as several hold dates", "time")
    if timed or (date_format and table.names):
        return (spelled or timed or [0])[0]
    for place in places:  # so that the message gives the real cause
        if _share(table, place, lambda cell: not _is_number(cell) and spellings.lacks_year(cell)):
            return place
    raise table.lacking("the time", "time")


def _is_period(cell: str) -> bool:
    return spellings.is_time(cell) or "month" in spellings.readings(cell.lower().removesuffix(".0"))


def _is_number(cell: str) -> bool:
    return len(cell) != 8 and cell.lstrip("-").replace(".", "", 1).isdigit()


def _require_one(table: RawTable, places: list[int]) -> None:
    for place in places[1:]:
        if not table.column(place).equals(table.column(places[0])):
            raise InputError(
                f"{table.name}: columns {places[0] + 1} and {place + 1} are both {table.label(place)}, "
                "and their dates differ. Save each series in its own file, or pass `columns` by number."
            )


def _clock_place(table: RawTable, place: int) -> int | None:
    """The column with the time of day, if the column at `place` has only the date."""
    if _has_clock(table, place):
        return None
    named = [other for other in names.ranked(table.names, "time") if other != place]
    for other in named:
        is_packed = names.is_clock(table.names[other]) and _share(table, other, _PACKED_CLOCK.fullmatch)
        if is_packed or _share(table, other, spellings.is_clock):
            return other
    if not table.has_header and place + 5 < len(table.names):  # 20240131,0930, then open, high, low and close
        is_repeated = table.column(place).head(2).n_unique() == 1 < len(table)
        if is_repeated and _is_timetable(table, place + 1):
            return place + 1
    beside = [
        p for p in (place + 1, place - 1) if 0 <= p < len(table.names) and table.column(p).dtype == pl.String
    ]
    return next((other for other in beside if _share(table, other, spellings.is_clock)), None)


def _is_timetable(table: RawTable, place: int) -> bool:
    """Whether the column holds times such as 0930 or 93000 that fall on whole minutes."""
    return all(re.fullmatch(r"0|[012]?[0-9]?[0-5]?[0-9](00)?", cell) for cell in table.sample(place))
