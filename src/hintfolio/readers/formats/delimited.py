"""CSV with any usual separator, and text tables lined up with spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from hintfolio.errors import InputError
from hintfolio.readers import limits
from hintfolio.readers.cells import SAMPLE_ROWS, RawTable, text_columns
from hintfolio.readers.files import Bytes, File
from hintfolio.readers.infer import names
from hintfolio.readers.infer.header import Header, Row, find_header, time_places
from hintfolio.readers.infer.spellings import is_time
from hintfolio.readers.plain_text import printable

_SEPARATORS = "\t;|,"
# Spaces part the cells of a text table: wide gaps only, or all but the one in "2024-01-31 09:30", or all.
_GAPS = (rb"[ \t]{2,}|\t", rb"[ \t]++(?![0-9]{1,2}:[0-9]{2})", rb"[ \t]+")
_PLAIN_NUMBER = re.compile(r"(-?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?)?")
_CLEAR_FRACTION = re.compile(r"-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})")  # 1.234 could be a thousand and more
_ISO_DATE = re.compile(r"[12]\d{3}-[01]\d-[0-3]\d")
_ENDS_DATED = re.compile(rb"\n\d{4}-\d\d-\d\d.*\n?\Z")
_RUN, _DATED_CELLS = 16, 4
_VOTERS = 40  # rows that choose the separator


@dataclass(frozen=True)
class _Dialect:
    separator: str
    is_quoted: bool = True
    gap: bytes | None = None  # the spaces that stand for the separator

    def separated(self, data: bytes) -> bytes:
        if self.gap is None:
            return data
        return re.sub(self.gap, b"\t", b"\n".join(line.strip() for line in data.split(b"\n")))

    def reader(self, data: bytes, *, strict: bool = False) -> Iterator[Row]:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace", newline="")
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE,
            skipinitialspace=_is_padded(data, self.separator),
            strict=strict,
        )


@dataclass(frozen=True)
class _Votes:
    """How well a dialect fits a file's first rows."""

    dated: int  # rows that hold a time
    alike: int  # rows of the commonest width
    has_names: bool  # whether a row of that width names a time


def read_delimited(file: File, data: Bytes, *, has_date_format: bool = False) -> RawTable:
    """The table in `data`, which is the file's text in UTF-8 with plain line ends."""
    name = file.name
    limits.check_lines(name, data)
    head = _head(data)
    if not head.strip():
        raise InputError(f"{name}: the file is empty. Export or download it again.")
    if head.count(0) > len(head) // 10:
        raise InputError(f'{name}: this is not text. If it is UTF-16, pass `encoding="utf-16-le"`.')
    if re.match(rb"\s*<(!doctype|html|\?xml|table)", head, re.I):
        raise InputError(f"{name}: this is a web page or XML, not a table. Save it as CSV or Excel.")
    if re.match(rb'\s*(```|//|#).*\n\s*[\[{]\s*["{]', head):
        raise InputError(f"{name}: a comment or a code fence comes before the JSON. Remove it.")
    dialect = _dialect(name, head)
    if dialect.gap:
        data = dialect.separated(data[:])
    if dialect.separator in "\t|" and data.find(b'"') >= 0 and _is_unquoted(data[:], dialect):
        dialect = replace(dialect, is_quoted=False)
    reader = dialect.reader(_head(data) if dialect.gap else head)
    lines, sample = [0], []
    for row in _first_rows(reader):
        sample.append(row)
        lines.append(reader.line_num)  # type: ignore[attr-defined]
    header = find_header(sample)
    limits.check_shape(name, 0, len(header.names))
    if len(header.names) < 2:
        raise InputError(
            f"{name}: it has one column, and needs a time and a value. "
            "Part the columns with commas, semicolons, tabs, bars or spaces."
        )
    above, body = lines[header.start], sample[header.start :]
    cells = None
    if _is_regular(data, dialect, len(header.names), body):
        # polars maps a large file itself, if its name is text.
        is_mapped = not isinstance(data, bytes) and printable(str(file.path)) == str(file.path)
        # A note under the table would cost a second reading, so dates are typed only if the file ends on one.
        types_dates = not has_date_format and bool(_ENDS_DATED.search(data[-2000:]))
        types = _types(header, [row for row in body if row], types_dates)
        cells = _read_regular(Path(file.path) if is_mapped else data[:], above, dialect, types)
    if cells is None:
        start = sum(map(len, islice(io.BytesIO(data), above)))
        cells = _read_by_row(name, data[start:], dialect, header)
    if _is_padded(data, dialect.separator):
        cells = cells.with_columns(pl.col(pl.String).str.strip_chars(" ").replace("", None))
    return header.table(name, file.stem, cells)


def _head(data: Bytes) -> bytes:
    """Whole lines from the start of `data`, enough to show its layout."""
    return b"".join(islice(io.BytesIO(data[: 2 * limits.LINE_BYTES]), 3 * SAMPLE_ROWS))


def _first_rows(reader: Iterator[Row]) -> Iterator[Row]:
    """Enough rows to show the layout: down to a run of dated rows of one width, which no titles are."""
    run, width = 0, 0
    for row in islice(reader, SAMPLE_ROWS):
        yield row
        is_dated = len(row) > 1 and any(map(is_time, row[:_DATED_CELLS]))
        run, width = run * (len(row) == width) + 1 if is_dated else 0, len(row)
        if run == _RUN:
            return


def _is_padded(data: Bytes, separator: str) -> bool:
    """Whether a space follows the separators, as in "Date, Close"."""
    start = data[:20_000]
    return start.count(f"{separator} ".encode()) > 0.75 * start.count(separator.encode())


def _dialect(name: str, head: bytes) -> _Dialect:
    """The separator under which most rows hold a time, or failing that, are as wide as each other."""
    marked = [_Dialect(separator) for separator in _SEPARATORS if separator.encode() in head]
    votes = {dialect: _votes(name, dialect, head) for dialect in marked}
    most = max((vote.dated for vote in votes.values()), default=0)
    if most:
        return next(dialect for dialect, vote in votes.items() if vote.dated > most / 2)
    if not any(vote.has_names for vote in votes.values()):
        spaced = {dialect: _votes(name, dialect, head) for dialect in (_Dialect("\t", gap=g) for g in _GAPS)}
        if not votes or any(vote.dated for vote in spaced.values()):
            most = max(vote.dated for vote in spaced.values())
            votes = {dialect: vote for dialect, vote in spaced.items() if vote.dated >= most / 2}
    return max(votes, key=lambda dialect: (votes[dialect].has_names, votes[dialect].alike))


def _votes(name: str, dialect: _Dialect, head: bytes) -> _Votes:
    rows = [row for row in _first_rows(dialect.reader(dialect.separated(head))) if len(row) > 1]
    widths = Counter(map(len, rows))
    width, alike = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    if dialect.gap is None:
        limits.check_shape(name, 0, width)
    has_names = any(len(row) == width and names.ranked(row, "time") for row in rows[:_VOTERS])
    return _Votes(
        sum(any(map(is_time, row[:_DATED_CELLS])) or bool(time_places(row)) for row in rows[-_RUN:]),
        alike,
        has_names,
    )


def _is_unquoted(data: bytes, dialect: _Dialect) -> bool:
    """Whether each line is a whole row in which quotes are mere text, as in most tab-separated posts."""
    lines = [line for line in data.split(b"\n") if line]
    separator = dialect.separator.encode()
    if len({line.count(separator) for line in lines}) > 1:
        return False
    try:
        return sum(map(bool, dialect.reader(data, strict=True))) < len(lines)
    except csv.Error:
        return True


def _is_regular(data: Bytes, dialect: _Dialect, width: int, sample: list[Row]) -> bool:
    """Whether polars can be trusted with the rows, as far as their start and end show."""
    last = data[data.rfind(b"\n") + 1 :]
    is_cut = last and b'"' not in last and last.count(dialect.separator.encode()) < width - 1
    has_padded_quotes = _is_padded(data, dialect.separator) and data.find(b'"') >= 0
    return bool(sample) and len(sample[0]) == width and not (dialect.gap or is_cut or has_padded_quotes)


def _types(header: Header, rows: list[Row], types_dates: bool) -> list[pl.DataType]:
    """Each column's type, where its first `rows` leave no doubt. Any other is read as text."""
    types: list[pl.DataType] = []
    for place, name in enumerate(header.names):
        cells = [row[place] for row in rows if place < len(row)]
        if types_dates and not place and all(map(_ISO_DATE.fullmatch, cells)):
            types.append(pl.Date())
        elif names.plays(name, "volume") and all(map(str.isdigit, cells)):
            types.append(pl.Int64())
        elif any(map(_CLEAR_FRACTION.fullmatch, cells)) and all(map(_PLAIN_NUMBER.fullmatch, cells)):
            types.append(pl.Float64())
        else:
            types.append(pl.String())
    return types


def _read_regular(
    source: bytes | Path, above: int, dialect: _Dialect, types: list[pl.DataType]
) -> pl.DataFrame | None:
    """The cells below the first `above` lines at full speed, or None if a row is too long or oddly quoted."""
    typed = {str(place): kind for place, kind in enumerate(types)}
    text: dict[str, pl.DataType] = dict.fromkeys(typed, pl.String())
    for schema in (typed, text) if typed != text else (text,):
        try:
            return pl.read_csv(
                source,
                glob=False,
                has_header=False,
                skip_lines=above,
                separator=dialect.separator,
                quote_char='"' if dialect.is_quoted else None,
                schema=schema,
            )
        except pl.exceptions.PolarsError:
            continue
    return None


def _read_by_row(name: str, data: bytes, dialect: _Dialect, header: Header) -> pl.DataFrame:
    """The cells of an irregular file, or an error that names the row at fault."""
    width = len(header.names)
    parts: list[pl.DataFrame] = []
    rows: list[Row] = []
    number, is_short = header.start, False
    try:
        for number, row in enumerate(dialect.reader(data, strict=True), header.start + 1):
            is_short = len(row) < width
            is_shifted = any(map(str.strip, row[width:])) or (dialect.gap and 1 < len(row) < width)
            if is_shifted and time_places(row):
                raise InputError(
                    f"{name}, row {number}: it has {len(row)} cells where the table has {width} columns. "
                    "Mend the row, or put quotes around any value that holds the separator."
                )
            if len(rows) == 100_000:  # rows of Python text take ten times the memory
                parts.append(text_columns(rows, width))
                rows = []
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quote is not closed, or text follows the closing quote. "
            'Put quotes around the whole value, and write each quote inside it as "".'
        ) from None
    if is_short and not data.endswith(b"\n") and len(rows[-1]) > 1 and time_places(rows[-1]):
        raise InputError(
            f"{name}, row {number}: the file ends in the middle of this row. "
            "Download it again, or remove the row."
        )
    return pl.concat([*parts, text_columns(rows, width)])
