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
from hintfolio.readers.formats import json_records, parquet, workbook
from hintfolio.readers.formats.delimited import read_delimited
from hintfolio.readers.infer import names
from hintfolio.readers.infer.time_column import holds_times, zone_named
from hintfolio.readers.plain_text import printable
from hintfolio.readers.provenance import Provenance

Part = TypeVar("Part")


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
        options |= {"columns": dict(columns), "tz": zone_named(options["tz"])}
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
        self, read: Callable[[RawTable], Part], is_wanted: Callable[[str], bool] = lambda path: True
    ) -> list[Part]:
        """What `read` makes of each table in the files. `is_wanted` picks the fields of JSON records."""
        asked = {str(column).casefold() for column in self.columns.values()}
        found: list[Part] = []
        for file in files(self.paths):
            tables = self._tables(file, lambda path: path.casefold() in asked or is_wanted(path))
            found += self._sheets(file, tables, read) if len(tables) != 1 else [self._read(tables[0], read)]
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

    def stamp(self, frame: pd.DataFrame, what: str, **more: Any) -> pd.DataFrame:
        """`frame`, with the account of where it came from in `attrs["source"]`."""
        days = [f"{time:%Y-%m-%d}" for time in frame["time"].iloc[[0, -1]]]
        tables = f" ({self.tables} tables)" if self.tables > 1 else ""
        skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
        summary = "; ".join(
            [
                f"Read {what}, {days[0]} to {days[1]}, from {self.name}{tables}",
                f"skipped {skipped}" if skipped else "skipped nothing",
                *self.notes,
            ]
        )
        paths = [str(path) for path in self.paths]
        record = Provenance(self.reader, paths, self.options, f"{summary}.", self.layout, **more)
        frame.attrs["source"] = asdict(record)
        return frame

    def _tables(self, file: File, is_wanted: Callable[[str], bool]) -> list[RawTable]:
        if file.starts_with(parquet.MAGIC):
            return [parquet.read_parquet(file)]
        if file.starts_with(workbook.MAGIC):
            return workbook.read_sheets(file, self.options.get("sheet"))
        if not re.search(rb"[\n\r\[{]", file.data[: limits.LINE_BYTES]):  # refused before the rest is touched
            limits.check_lines(file.name, file.data)
        data = file.utf8(self.options.get("encoding"))
        if json_records.START.match(data):
            return [json_records.read_json(file.name, file.stem, data[:], is_wanted)]
        return [read_delimited(file, data)]

    def _read(self, table: RawTable, read: Callable[[RawTable], Part]) -> Part:
        if not len(table):
            raise InputError(f"{table.name}: it has no rows of data. Export or download it again.")
        part = read(table)
        self.skip("above the header", table.titles)
        self.tables += 1
        return part

    def _sheets(self, file: File, sheets: list[RawTable], read: Callable[[RawTable], Part]) -> Iterator[Part]:
        """Every sheet with a table. A lone one is named after the file, as a CSV file's table is."""
        tables = [sheet for sheet in sheets if _is_dated(sheet)] or sheets[:1]
        if not tables:
            raise InputError(f"{file.name}: the workbook is empty. Export or download it again.")
        if len(tables) < len(sheets):
            self.note(f"passed over {counted(len(sheets) - len(tables), 'sheet')} with no dated table")
        for table in tables:
            try:
                yield self._read(table if len(tables) > 1 else replace(table, stem=file.stem), read)
            except InputError as error:
                raise InputError(f"{error} To read one sheet only, pass `sheet`.") from None


def _is_dated(sheet: RawTable) -> bool:
    """Whether most of the sheet's rows have a time, as notes with a date or two do not."""
    filled = [sheet.column(place).count() for place in range(len(sheet.names))]
    full = [place for place, count in enumerate(filled) if count > max([*filled, 2]) / 2]
    return any(names.plays(sheet.names[place], "time") or holds_times(sheet, place) for place in full)
