"""A column of dates and times to instants. What the whole column cannot settle is an error, never a guess."""

import re
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from hintfolio.arrays import Floats, Times
from hintfolio.readers.cells import Mask, RawTable, on_every_core
from hintfolio.readers.infer import spellings

# Spellings that polars reads at full speed, and that can mean only one thing.
_USUAL = {
    "0000-00-00": "%Y-%m-%d",
    "0000-00-00 00:00": "%Y-%m-%d %H:%M",
    "0000-00-00T00:00": "%Y-%m-%dT%H:%M",
    "0000-00-00 00:00:00": "%Y-%m-%d %H:%M:%S",
    "0000-00-00T00:00:00": "%Y-%m-%dT%H:%M:%S",
    "0000.00.00 00:00": "%Y.%m.%d %H:%M",
    "0000.00.00 00:00:00": "%Y.%m.%d %H:%M:%S",
    "00000000 000000": "%Y%m%d %H%M%S",
}
_TWITTER = "%a %b %d %H:%M:%S +0000 %Y"
_OFFSET = re.compile(r"(?<=:\d\d)(?:\.\d+)?(Z|[+-]\d\d:?\d\d)$")
_LAST_OFFSET = r"(?P<sign>[+-])(?P<east>[0-9]{2}):?(?P<east_minutes>[0-9]{2})(?:\s|$)"
_ANY_ORDER = re.compile(r"\D*([0-9]{1,2}\W+){2}[0-9]+\D*")
_EARLIEST, _LATEST = np.datetime64("1600", "us"), np.datetime64("2250", "us")
_EXCEL_ZERO = np.datetime64("1899-12-30", "us")


@dataclass(frozen=True)
class Stamps:
    """Times as a file gives them. Every array has one value a row."""

    local: Times  # the clock on the wall; NaT where the cell cannot be read
    offset: Floats | None  # seconds east of UTC; NaN, or None for all, where the file does not say
    has_clock: Mask

    @property
    def is_read(self) -> Mask:
        return ~np.isnat(self.local)

    @property
    def is_midnight(self) -> Mask:
        return self.local.view(np.int64) % 86_400_000_000 == 0


def read_stamps(table: RawTable, place: int, clock: int | None, date_format: str | None) -> Stamps:
    """The times in the column at `place`, with the time of day from the column `clock` if there is one."""
    cells = table.column(place)
    if clock is not None:
        days = cells.dt.strftime("%Y-%m-%d") if cells.dtype.is_temporal() else _digits(cells)
        cells = (days + " " + _clocks(table.column(clock)).fill_null("")).str.strip_chars()
    if cells.dtype.is_temporal():
        stamps = _typed(cells)
    elif date_format:
        stamps = _formatted(table, place, _digits(cells), date_format)
    else:
        stamps = _usual(cells) or read_epochs(cells) or _spelled(table, place, cells)
    is_absurd = (stamps.local < _EARLIEST) | (stamps.local > _LATEST)
    if is_absurd.any():
        return replace(stamps, local=np.where(is_absurd, np.datetime64("NaT", "us"), stamps.local))
    return stamps


def _digits(cells: pl.Series) -> pl.Series:
    """The cells as text, without the ".0" that a whole number gets from being kept as a float."""
    return cells.cast(pl.String).str.strip_chars().str.replace(r"^([0-9]+)\.0+$", "${1}")


def _clocks(cells: pl.Series) -> pl.Series:
    """Times of day, with 93000 and 930 as 09:30."""
    text = _digits(cells)
    is_packed = text.str.contains(r"^[0-9]{1,6}$").fill_null(False)
    if not is_packed.any():
        return text
    length = max(text.filter(is_packed).str.len_bytes())
    padded = text.str.zfill(length + length % 2).str.pad_end(6, "0")
    return padded.str.replace("^(..)(..)(..)$", "${1}:${2}:${3}").zip_with(is_packed, text)


def _micros(times: pl.Series) -> Times:
    return times.cast(pl.Datetime("us"), strict=False).to_numpy()


def _stamps(local: Times, offset: Floats | float | None, has_clock: bool) -> Stamps:
    offsets = None if offset is None else np.broadcast_to(np.asarray(offset, float), local.shape)
    return Stamps(local, offsets, np.full(len(local), has_clock))


def _typed(cells: pl.Series) -> Stamps:
    zone = getattr(cells.dtype, "time_zone", None)
    if zone is None:
        return _stamps(_micros(cells), None, cells.dtype != pl.Date)
    universal = _micros(cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    if zone == "UTC":
        return _stamps(universal, 0, True)
    local = _micros(cells.dt.replace_time_zone(None))
    return _stamps(local, (local - universal) / np.timedelta64(1, "s"), True)


def _formatted(table: RawTable, place: int, cells: pl.Series, date_format: str) -> Stamps:
    """The user's own format. It may leave out a time of day that the cells have."""
    has_clock = bool(re.search("%[-:#]?[HIRTXsz+]", date_format))
    if has_clock:
        days, clocks = cells, None
    else:
        clocks = cells.str.to_lowercase().str.extract_groups(spellings.CLOCK).struct.unnest()
        days = cells.str.replace(f"(?i)T?{spellings.CLOCK}", "").str.strip_chars(" ,")
    try:
        if not re.search("%-?[YyFDs+]", date_format):
            raise ValueError
        times = days.str.to_datetime(date_format.replace(".%f", "%.f"), time_unit="us", strict=False)
    except (ValueError, pl.exceptions.PolarsError):
        problem = 'cannot be read with that `date_format`. It needs a year, month and day, as in "%d/%m/%Y".'
        raise table.fault(0, place, problem) from None
    stamps = _typed(times)
    if "%z" in date_format or "%:z" in date_format:  # polars gives UTC, and a daily bar needs its own date
        offset = _last_offsets(cells)
        stamps = _stamps(stamps.local + offset.astype("m8[s]"), offset, True)
    elif "%s" in date_format or (date_format.endswith(("Z", "UTC", "GMT")) and "%Z" not in date_format):
        stamps = _stamps(stamps.local, 0, True)
    if "%y" in date_format:  # polars takes 65 for 2065
        is_future = stamps.local > np.datetime64(f"{date.today().year + 2}")
        stamps = replace(
            stamps, local=np.where(is_future, _micros(times.dt.offset_by("-100y")), stamps.local)
        )
    return stamps if clocks is None else _with_clocks(stamps.local, clocks)


def _usual(cells: pl.Series) -> Stamps | None:
    """The times, if every one is in the same usual spelling as the first."""
    sample = next((cell for cell in cells.head(100) if cell), "") if cells.dtype == pl.String else ""
    suffix = _OFFSET.search(sample)
    offset: Floats | float | None = None
    if suffix:
        endings = cells.str.tail(len(suffix[1]))
        written = endings.drop_nulls().unique()
        if not written.str.contains(r"^(Z|[+-]\d\d:?\d\d)$").all():
            return None
        offset = endings.replace_strict(written, _last_offsets(written)).to_numpy()
        cells, sample = cells.str.head(-len(suffix[1])), sample.removesuffix(suffix[1])
    usual = _usual_spelling(sample)
    # Some rows can have a fraction of a second. Allowing for one is slower, so it is tried second.
    for spelling in (usual, *([f"{usual}%.f"] if usual.endswith(":%S") else [])) if usual else ():
        is_date = "%H" not in spelling
        kind = pl.Date if is_date else pl.Datetime("us")
        times = on_every_core(cells, pl.first().str.strptime(kind, spelling, strict=False, cache=False))
        if times.null_count() == cells.null_count():
            return _stamps(_micros(times), 0 if spelling == _TWITTER else offset, not is_date)
    return None


def _usual_spelling(cell: str) -> str | None:
    shape = re.sub(r"(?<=:00)\.0+$", "", re.sub(r"\d", "0", cell))
    return _TWITTER if re.match(r"[A-Za-z]{3} [A-Za-z]{3} ", cell) else _USUAL.get(shape)


def read_epochs(cells: pl.Series) -> Stamps | None:
    """Epochs in any unit, or a spreadsheet's serial days; None if the cells are not such numbers."""
    if cells.dtype == pl.String:
        sample = cells.drop_nulls().head(100).str.strip_chars()
        if sample.cast(pl.Float64, strict=False).count() <= len(sample) / 2:
            return None
        if sample.str.contains(r"^0\d{5}$").any():  # 010102 is a date, as no count is written with a 0
            return None
        cells = cells.str.strip_chars()
    numbers = cells.cast(pl.Float64, strict=False).to_numpy()
    sizes = np.abs(np.where(np.isfinite(numbers), numbers, np.nan))
    known = sizes[~np.isnan(sizes)]
    if not len(known) or _are_packed_dates(known):
        return None
    largest = known.max()
    if largest < 1e5 and np.nanmin(numbers) > 0:
        if largest < 1e4:  # years, or row numbers
            return None
        days = (np.round(numbers * 86_400) * 1e6).astype("m8[us]")
        return _stamps(_EXCEL_ZERO + days, None, bool((known % 1).any()))
    if largest < 1e6 and np.nanmin(numbers) > 0:  # 240131 or 202401
        return None
    # A vendor may change its unit midway. Dates near 1970 are small too, but leave no gap in size.
    has_gap = 1e8 <= known[known > 0].min(initial=largest) < largest / 100
    size = np.nan_to_num(sizes) if has_gap else largest
    per_second = np.select([size < 1e10, size < 1e13, size < 1e16], [1, 1_000, 1_000_000], 1_000_000_000)
    with np.errstate(invalid="ignore", over="ignore"):
        micros = np.round(numbers * (1e6 / per_second))
    if largest >= 1e16:  # a float cannot hold nanoseconds
        exact = (cells.cast(pl.Int64, strict=False) // 1000).to_numpy()
        micros = np.where((per_second == 1e9) & ~np.isnan(exact), exact, micros)
    return _stamps(np.where(np.abs(micros) < 1e17, micros, np.nan).astype("M8[us]"), 0, True)


def _are_packed_dates(numbers: Floats) -> bool:
    """Whether most of `numbers` are like 20240131, 202401310930, 20240131093000 or 20240131093000000."""
    sample = numbers[:: len(numbers) // 100 + 1]
    texts = [text for number in sample if len(text := f"{number:.0f}") in (8, 12, 14, 17)]
    dates = sum(bool(spellings.readings(text[:8])) for text in texts)
    is_eight_digits = numbers.min() >= 1e6 and numbers.max() < 1e8 and bool((numbers % 100).any())
    return dates > len(sample) / 2 or is_eight_digits


def _spelled(table: RawTable, place: int, cells: pl.Series) -> Stamps:
    """Any spelling: the clock is cut out of each distinct cell, and the dates are read one by one."""
    cells = cells.cast(pl.String).fill_null("")
    rows = cells.arg_unique()
    text = _digits(cells[rows]).str.slice(0, 120).str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace(spellings.BARE_HOUR, " ${1}:00 ${2}")
    text = text.str.replace(spellings.PACKED, "${1} ${2}:${3}:${4}${5}")
    text = text.str.replace(r"(:\d\d):(z| |[+-]|$)", "${1}${2}")  # a packed clock with no seconds
    days = text.str.replace(spellings.CLOCK, " ").str.strip_chars()
    firsts = days.arg_unique()
    dates = _settled(table, place, dict(zip(days[firsts], rows[firsts], strict=True)))
    local = days.replace_strict(dates, return_dtype=pl.Date)
    stamps = _with_clocks(_micros(local), text.str.extract_groups(spellings.CLOCK).struct.unnest())
    if len(rows) == len(cells):
        return stamps
    codes = cells.cast(pl.Enum(cells[rows])).to_physical().to_numpy()
    offset = None if stamps.offset is None else stamps.offset[codes]
    return Stamps(stamps.local[codes], offset, stamps.has_clock[codes])


def _settled(table: RawTable, place: int, rows: dict[str, int]) -> dict[str, date | None]:
    """Each text's date, under the one order of day, month and year that fits all. `rows` locate them."""
    choices = {text: spellings.readings(text) for text in rows}
    dates = {text: next(iter(found.values()), None) for text, found in choices.items()}
    # 2024-01-31 and 31 Jan 2024 can be read in one way only, whatever is around them.
    open_ = {text: found for text, found in choices.items() if found and _ANY_ORDER.fullmatch(text)}
    orders = _orders(list(open_.values()))
    for text, found in open_.items():
        meanings = list(dict.fromkeys(found[order] for order in orders if order in found))
        if len(meanings) > 1:
            spelled = " or ".join(f"{day.day} {day:%B %Y}" for day in meanings)
            problem = f'could be {spelled}. Pass `date_format`, such as "%d/%m/%Y" or "%m/%d/%y".'
            raise table.fault(rows[text], place, problem)
        if any(order not in found for order in orders):
            problem = "has its day and month in another order than other rows. Write all dates one way."
            raise table.fault(rows[text], place, problem)
        dates[text] = meanings[0]
    return dates


def _orders(choices: list[dict[str, date]]) -> list[str]:
    """The orders that fit most of the dates."""
    fits = {order: [found[order] for found in choices if order in found] for order in ("dmy", "mdy", "ymd")}
    orders = [order for order, fitted in fits.items() if len(fitted) >= 0.9 * max(map(len, fits.values()))]
    if "ymd" in orders and len(orders) > 1 and len(fits["ymd"]) > 2:
        # Two-digit years: from row to row it is the day that moves, not the year.
        steps = [np.median(np.abs(np.diff([day.toordinal() for day in fits[order]]))) for order in orders]
        year_first, year_last = steps[-1], min(steps[:-1])
        if max(year_first, year_last) > 10 * min(year_first, year_last):
            orders = ["ymd"] if year_first < year_last else orders[:-1]
    return [order for order in orders if len(fits[order]) == max(len(fits[other]) for other in orders)]


def _with_clocks(days: Times, clocks: pl.DataFrame) -> Stamps:
    hour, minute = pl.col("hour").cast(pl.Int64), pl.col("minute").cast(pl.Int64)
    second = pl.coalesce("second", "korean").cast(pl.Int64).fill_null(0)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    half = pl.coalesce("before", "after")
    hours = (
        pl.when(half.is_in(spellings.AFTERNOON))
        .then(hour % 12 + 12)
        .when(half.is_in(spellings.MORNING) & (hour == 12))
        .then(0)
        .otherwise(hour)
    )
    micros = ((hours * 60 + minute) * 60 + second) * 1_000_000 + fraction
    is_valid = (hour <= 24) & (micros <= 86_400_000_000) & (minute < 60) & (second <= 60)
    since_midnight = clocks.select(pl.when(hour.is_null()).then(0).when(is_valid).then(micros)).to_series()
    offset = _offsets(clocks)
    local = days + since_midnight.cast(pl.Duration("us")).to_numpy()
    return Stamps(local, None if np.isnan(offset).all() else offset, clocks["hour"].is_not_null().to_numpy())


def _offsets(clocks: pl.DataFrame) -> Floats:
    minutes = pl.col("east").cast(pl.Float64) * 60 + pl.col("east_minutes").cast(pl.Float64).fill_null(0)
    written = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes) * 60
    named = pl.col("zone").replace_strict(spellings.ZONES, default=None, return_dtype=pl.Float64) * 3600
    return clocks.select(pl.coalesce(written, named)).to_series().to_numpy()


def _last_offsets(cells: pl.Series) -> Floats:
    """The seconds east of UTC that each cell ends with, as in +01:00. Without them it is in UTC."""
    return _offsets(cells.str.extract_groups(_LAST_OFFSET).struct.unnest().with_columns(zone=pl.lit("utc")))
