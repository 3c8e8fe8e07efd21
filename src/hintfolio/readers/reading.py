"""One call of a reader: its options, the tables in its files, and the account of what was read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.errors import InputError, counted, listed, unknown
from hintfolio.readers import limits
from hintfolio.readers.cells import Columns, Mask, RawTable
from hintfolio.readers.files import File, Paths, absolute, files
from hintfolio.readers.formats import json_records
from hintfolio.readers.formats.delimited import read_delimited
from hintfolio.readers.formats.lists import read_rows
from hintfolio.readers.infer import names
from hintfolio.readers.infer.header import IsKey, table_of
from hintfolio.readers.infer.time_column import holds_times, zone_named
from hintfolio.readers.plain_text import printable
from hintfolio.readers.provenance import Provenance

Part = TypeVar("Part")
Frame = TypeVar("Frame", bound=pd.DataFrame | pd.Series)

_PARQUET, _FEATHER, _WORKBOOKS = b"PAR1", b"ARROW1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Reading:
    reader: str
    paths: list[Path]
    options: dict[str, Any]  # those that differ from their defaults
    skipped: Counter[str] = field(default_factory=Counter)  # rows, by reason
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set
    layout: dict[str, str] = field(default_factory=dict)  # the first table's columns, by role
    tables: int = 0

    @classmethod
    def of(cls, reader: str, path: Paths, roles: tuple[str, ...], **options: Any) -> "Reading":
        """Check the options that every reader has. `roles` are the keys that `columns` may have."""
        columns = options["columns"] or {}
        if not isinstance(columns, Mapping):
            raise InputError(
                'columns maps each role to a name or number, as in {"time": "Datum", "close": 5}.'
            )
        for role in columns:
            if role not in roles:
                raise unknown("role", printable(str(role)), roles, where="`columns`")
        if options.get("decimal") not in (None, ".", ","):
            raise InputError('`decimal` is the mark before the fraction: "." or ",".')
        options |= {"columns": dict(columns), "tz": zone_named(options.get("tz"))}
        given = {name: value for name, value in options.items() if value or (name == "sheet" and value == 0)}
        return cls(reader, absolute(path), given)

    @property
    def columns(self) -> Columns:
        return self.options.get("columns", {})

    @property
    def name(self) -> str:
        """The files, as messages call them."""
        more = len(self.paths) - 1
        return printable(self.paths[0].name) + (f" and {counted(more, 'more path')}" if more else "")

    def parts(
        self,
        read: Callable[[RawTable], Part],
        is_wanted: Callable[[str], bool] = lambda path: True,
        *,
        key: str | None = None,
    ) -> list[Part]:
        """What `read` makes of each table in the files.

        `is_wanted` picks the fields of JSON records. A table with no dates has a column in the role `key`.
        """
        asked = {str(column).casefold() for column in self.columns.values()}
        found: list[Part] = []
        is_key = None if key is None else lambda name: names.plays(name, key) or name.casefold() in asked
        for file in files(self.paths):
            tables = self._tables(file, lambda path: path.casefold() in asked or is_wanted(path), is_key)
            found += (
                self._sheets(file, tables, read, is_key)
                if len(tables) != 1
                else [self._read(tables[0], read, is_key)]
            )
        return found

    def skip(self, reason: str, count: int | np.integer[Any]) -> None:
        if count:
            self.skipped[reason] += int(count)

    def skip_undated(self, table: RawTable, is_dated: Mask) -> None:
        """Count the rows without a time: the empty ones, and notes or repeated headers."""
        if not is_dated.all():
            cells = pl.all().cast(pl.String).str.strip_chars().fill_null("")
            empty = table.cells.filter(~is_dated).select(pl.all_horizontal(cells == "").sum()).item()
            self.skip("empty", empty)
            self.skip("with no time", (~is_dated).sum() - empty)

    def describe(self, table: RawTable, places: Mapping[str, list[int]]) -> None:
        """Record which columns play which role, for the first table."""
        if not self.layout:
            self.layout = {
                role: listed([*map(table.label, found)], 4) for role, found in places.items() if found
            }

    def note(self, text: str) -> None:
        self.notes[text] = None

    def stamp(self, frame: Frame, what: str, **more: Any) -> Frame:
        """`frame`, with the account of where it came from in `attrs["source"]`."""
        times = frame.index if isinstance(frame.index, pd.DatetimeIndex) else frame.get("time")
        days = "" if times is None else f", {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d},"
        tables = f" ({self.tables} tables)" if self.tables > 1 else ""
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        summary = "; ".join(
            [
                f"Read {what}{days} from {self.name}{tables}",
                f"skipped {skipped}" if skipped else "skipped nothing",
                *self.notes,
            ]
        )
        paths = [str(path) for path in self.paths]
        record = Provenance(self.reader, paths, self.options, f"{summary}.", self.layout, **more)
        frame.attrs["source"] = asdict(record)
        return frame

    def _tables(self, file: File, is_wanted: Callable[[str], bool], key: IsKey | None) -> list[RawTable]:
        # The libraries of these formats take a while to import.
        if file.starts_with((_PARQUET, _FEATHER)):
            from hintfolio.readers.formats.arrow import read_arrow

            return [read_arrow(file, is_parquet=file.starts_with(_PARQUET))]
        if file.starts_with(_WORKBOOKS):
            from hintfolio.readers.formats.workbook import read_sheets

            return read_sheets(file, self.options.get("sheet"), key)
        if not re.search(rb"[\n\r\[{]", file.data[: limits.LINE_BYTES]):  # refused before the rest is touched
            limits.check_lines(file.name, file.data)
        data = file.utf8(self.options.get("encoding"))
        if json_records.START.match(data):
            return [json_records.read_json(file.name, file.stem, data[:], is_wanted)]
        if key:
            rows = read_rows(file.name, str(data, "utf-8", "replace"), key)
            return [table_of(file.name, file.stem, rows, key)]
        return [read_delimited(file, data, has_date_format="date_format" in self.options)]

    def _read(self, table: RawTable, read: Callable[[RawTable], Part], key: IsKey | None) -> Part:
        is_blank = key and not any(column.count() for column in table.cells)
        if (not len(table) or is_blank) and not (key and table.has_header):
            raise InputError(f"{table.name}: it has no rows of data. Export or download it again.")
        part = read(table)
        self.skip("above the header", table.titles)
        self.tables += 1
        return part

    def _sheets(
        self, file: File, sheets: list[RawTable], read: Callable[[RawTable], Part], key: IsKey | None
    ) -> Iterator[Part]:
        """Every sheet with a table. A lone one is named after the file, as a CSV file's table is."""
        tables = [
            sheet for sheet in sheets if (any(map(key, sheet.names)) if key else _is_dated(sheet))
        ] or sheets[:1]
        if not tables:
            raise InputError(f"{file.name}: the workbook is empty. Export or download it again.")
        if len(tables) < len(sheets):
            self.note(f"passed over {counted(len(sheets) - len(tables), 'sheet')} with no such table")
        for table in tables:
            try:
                yield self._read(table if len(tables) > 1 else replace(table, stem=file.stem), read, key)
            except InputError as error:
                raise InputError(f"{error} To read one sheet only, pass `sheet`.") from None


def _is_dated(sheet: RawTable) -> bool:
    """Whether most of the sheet's rows have a time, as notes with a date or two do not."""
    filled = [sheet.column(place).count() for place in range(len(sheet.names))]
    full = [place for place, count in enumerate(filled) if count > max([*filled, 2]) / 2]
    return any(names.plays(sheet.names[place], "time") or holds_times(sheet, place) for place in full)
