"""Where a table starts among a file's first rows, and which of the rows above it name its columns."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import polars as pl

from hintfolio.readers.cells import SAMPLE_ROWS, RawTable, text_columns
from hintfolio.readers.infer import names
from hintfolio.readers.infer.spellings import is_month, is_time

Row = list[str]
IsKey = Callable[[str], bool]  # whether a name is that of the symbols or words of a table with no dates

_FRACTION = re.compile(r"\W{0,2}[0-9.,]{0,20}[.,][0-9]+")
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*")
_MOST_TITLES = 30
_PRICE_ROLES = ("open", "high", "low", "close", "adjusted", "volume")
_EDGE = 100  # a time is looked for in this many cells at either end of a row


@dataclass(frozen=True)
class Header:
    start: int  # the first row of data
    names: Row
    tickers: Row | None
    titles: int

    def table(self, name: str, stem: str, cells: pl.DataFrame) -> RawTable:
        return RawTable(name, stem, self.names, cells, self.start + 1, self.tickers, self.titles)


def table_of(name: str, stem: str, rows: list[Row], key: IsKey | None = None) -> RawTable:
    """The table in `rows`, which may start with titles. Only a table with no dates needs `key`."""
    header = _keyed_header(rows, key) if key else find_header(rows[:SAMPLE_ROWS])
    return header.table(name, stem, text_columns(rows[header.start :], len(header.names)))


def named_row(rows: list[Row], key: IsKey) -> int | None:
    """The header of a table with no dates: the row, below any titles, that names its `key`."""
    is_first = True
    for index, row in enumerate(rows[:_MOST_TITLES]):
        cells = [cell.strip() for cell in row if cell.strip()]
        is_names = any(map(key, cells)) and not any(map(_NUMBER.fullmatch, cells))
        # Further down, a list of words can have the word "term", so the other cells must look like names too.
        if is_names and (is_first or len(cells) > 3 or any(map(names.is_heading, cells))):
            return index
        is_first &= len(cells) < 2
    return None


def _keyed_header(rows: list[Row], key: IsKey) -> Header:
    index = named_row(rows, key)
    if index is None:
        width = max((place + 1 for row in rows for place, cell in enumerate(row) if cell.strip()), default=1)
        return Header(0, [""] * width, None, 0)
    width = max(map(len, rows[index:]))
    return Header(
        index + 1, _filled([cell.strip() for cell in rows[index]], width), None, sum(map(any, rows[:index]))
    )


def first_section(table: RawTable) -> RawTable:
    """The table up to where a title and its header start the dates again, as in Kenneth French's files."""
    if len(table.names) < 2 or table.names[0] or not table.names[1] or table.column(1).dtype != pl.String:
        return table
    dates = table.column(0).cast(pl.String).str.strip_chars()
    for row in ((table.column(1).str.strip_chars() == table.names[1]) | (dates == table.names[1])).arg_true():
        before, after = (part.filter(part.str.contains(r"^\d")) for part in (dates[:row], dates[row:]))
        if len(before) and len(after) and before[0] < before[-1] and after[0] <= before[-1]:
            return replace(table, cells=table.cells.head(row))
    return table


def time_places(row: Row) -> list[int]:
    """The places of the cells that look like times."""
    places = range(len(row)) if len(row) <= 2 * _EDGE else [*range(_EDGE), *range(len(row) - _EDGE, len(row))]
    return [place for place in places if is_time(row[place]) or (not place and is_month(row[0]))]


def find_header(sample: list[Row]) -> Header:
    """The header of a table whose first rows are `sample`."""
    rows = [[cell.strip() for cell in row] for row in sample]
    if margin := min((next(p for p, cell in enumerate(row) if cell) for row in rows if any(row)), default=0):
        inner, blank = find_header([row[margin:] for row in rows]), [""] * margin
        return replace(inner, names=blank + inner.names, tickers=inner.tickers and blank + inner.tickers)
    times = [time_places(row) for row in rows]
    counts = Counter(place for places in times for place in places)
    anchor = min(counts, key=lambda place: (-counts[place], place), default=0)
    dated = [index for index, places in enumerate(times) if anchor in places]
    widths = Counter(len(rows[index]) for index in dated) or Counter(len(row) for row in rows if any(row))
    width = max(widths, key=lambda width: (widths[width], width), default=0)

    # A title can hold a date, so the names may come after the first dated rows, but not after many.
    stop = dated[min(len(dated) - 1, 10)] if dated else len(rows)
    above = [index for index in range(stop) if not times[index] and any(rows[index])]
    best = max(above, key=lambda index: _strength(rows[index], width), default=None)
    if best is not None and any(_strength(rows[best], width)):
        start = next((index for index in dated if index > best), best + 1)
        start = next((i for i in range(best + 1, start) if _is_data(rows[i], anchor)), start)
    else:
        start = dated[0] if dated else next((i + 1 for i, row in enumerate(rows) if len(row) == width), 0)
        start = next((i for i in range(start) if _is_data(rows[i], anchor) and len(rows[i]) == width), start)
    block = [rows[index] for index in range(start) if any(rows[index])]
    header, tickers = _stacked([row for row in block if not time_places(row) and not _is_rule(row)], width)
    if len(header) == width - 1 and anchor and names.plays(header[anchor - 1], "time"):
        header = ["", *header]  # R leaves its column of row names unnamed
    elif len(header) == width - 1 and not anchor and not any(map(names.is_known, header)) and len(header) > 1:
        header = ["", *header]  # in a table lined up with spaces, nothing stands above the dates
    width = len(header) if header else width
    titles = len(block) - bool(header) - bool(tickers) - sum(map(_names_only_time, block))
    return Header(start, _filled(header, width), tickers and _filled(tickers, width), max(titles, 0))


def _strength(row: Row, width: int) -> tuple[bool, int]:
    """How much `row` looks like the names of `width` columns."""
    if _names_only_time(row):
        return True, 0
    if 2 * sum(map(bool, row)) < width or len(row) < 2:
        return False, 0
    return any(names.plays(cell, "time") for cell in row), sum(map(names.is_known, row))


def _names_only_time(row: Row) -> bool:
    """Whether `row` is the last line of pandas' stacked header, as in "Date,,,,"."""
    return len(row) > 1 and names.plays(row[0], "time") and not any(row[1:])


def _is_data(row: Row, anchor: int) -> bool:
    """Whether `row` is data, though its time cannot be read."""
    has_digit = anchor < len(row) and bool(re.match(r"\W*[0-9]", row[anchor]))
    return has_digit or any(_FRACTION.fullmatch(cell) for cell in row)


def _is_rule(row: Row) -> bool:
    return not "".join(row).strip("-=_:+ ")


def _stacked(block: list[Row], width: int) -> tuple[Row, Row | None]:
    """The names, and each column's ticker if another row gives it, as yfinance's header does."""
    time_name = next((row[0] for row in block if _names_only_time(row)), None)
    rows = [row for row in block if any(row[1:]) and (len(row) >= width - 1 or _strength(row, width)[0])]
    # Where spaces part the cells, a title has more of them than the table has columns.
    if rows and len(rows[-1]) <= width:
        rows = [row for row in rows if sum(map(bool, row)) <= width]
    if not rows:
        return [], None
    index = max(range(len(rows)), key=lambda i: (_strength(["", *rows[i][1:]], 0)[1], i))
    if time_name is None:
        index = max(range(len(rows)), key=lambda i: (_strength(rows[i], 0), _unlabelled(rows[i]), i))
    header = [time_name or rows[index][0], *rows[index][1:]]
    if not any(names.plays(cell, "close", "adjusted") for cell in header[1:]):
        return header, None
    fields = [names.fold(cell) for cell in header if names.plays(cell, *_PRICE_ROLES)]
    for other in (index + 1, index - 1, index - 2):
        if not 0 <= other < len(rows):
            continue
        label, *cells = rows[other]
        if other < index and all(names.is_known(cell) and not cell.isupper() for cell in cells):
            continue  # Bloomberg spells out each field above its code
        is_one_ticker = other > index and len(cells) > 2 and len(set(cells)) == 1
        if time_name or names.plays(label, "symbol") or is_one_ticker or len(set(fields)) < len(fields):
            if names.plays(label, "symbol") and names.plays(header[0], "close"):
                header[0] = ""  # "Price" names the row, as "Ticker" does
            return _spanned(header), _spanned(["" if names.is_known(label) else label, *cells])
    return header, None


def _unlabelled(row: Row) -> tuple[bool, bool]:
    """Central banks label every row but the series' descriptions and their codes, which are best."""
    return not row[0], not row[0] and " " not in "".join(row)


def _spanned(row: Row) -> Row:
    """`row` with each merged cell repeated over the columns that it spans."""
    return list(accumulate(row, lambda before, cell: cell or before, initial=""))[1:]


def _filled(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]
