"""A file's cells under their column names: what every kind of file is first turned into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hintfolio.errors import InputError, listed, unknown
from hintfolio.readers.plain_text import printable

Mask = NDArray[np.bool_]
Columns = Mapping[str, str | int]

SAMPLE_ROWS, FEW_CELLS = 200, 40
_FEW_ROWS = 20_000  # too few to be worth sharing out
_MISSING = re.compile(
    r"[-–—.?*/\\]*|#?n[/.]?[acd]\.?( .*)?|n/?[ad]n?|nat|null|none|nil|<na>|\\n|k\.a\."
    r"|missing|#.*[!?]|#nv|#div/0!?"
    r"|[0-9.:/]+ (dividend|stock splits?)|分割.*",  # Yahoo lists these among its prices
    re.I,
)


class NoPricesError(InputError):
    """The table holds posts, and was given as prices."""


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str  # as messages call it
    stem: str  # what the table is called, which names a series that has no other name
    names: list[str]  # one a column; all empty if there is no header
    cells: pl.DataFrame  # text as it was written, or typed where the file has types
    first_row: int = 1  # the number by which a person finds the first row of cells
    tickers: list[str] | None = None  # a second row of names, which gives each column's symbol
    titles: int = 0  # rows above the header
    unit: str = "row"

    def __len__(self) -> int:
        return self.cells.height

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def column(self, place: int) -> pl.Series:
        return self._columns[place]

    def with_column(self, place: int, values: pl.Series) -> "RawTable":
        return replace(self, cells=self.cells.with_columns(values.alias(self.cells.columns[place])))

    def matches(self, place: int, pattern: str) -> Mask:
        """Which cells of the column have `pattern` in them, in any letter case."""
        text = self.column(place).cast(pl.String).str.normalize("NFKC").str.strip_chars()
        return text.str.contains(f"(?i){pattern}").fill_null(False).to_numpy()

    def label(self, place: int) -> str:
        """The column as a message calls it."""
        return f'"{printable(self.names[place]):.60}"' if self.names[place] else f"column {place + 1}"

    def sample(self, place: int, most: int = SAMPLE_ROWS) -> list[str]:
        """Some of the column's values, as text, without those that are missing."""
        if (place, most) not in self._samples:
            values = self.column(place)
            values = values.drop_nulls() if values.null_count() else values
            spread = values.gather_every(len(values) // most + 1)
            if spread.dtype.is_temporal():  # polars can print a time that Python cannot hold
                spread = spread.to_physical()
            texts = map(str.strip, spread.cast(pl.String).to_list())
            self._samples[place, most] = [
                text for text in texts if text.isdigit() or not _MISSING.fullmatch(text)
            ]
        return self._samples[place, most]

    def is_filled(self, place: int) -> bool:
        """Whether the column has any value that is not missing."""
        values = self.column(place)
        if values.dtype == pl.String:
            return bool(self.sample(place, FEW_CELLS) or self.sample(place))
        return values.null_count() < len(values) and not (
            values.dtype.is_float() and np.isnan(values.to_numpy()).all()
        )

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.first_row + row}"

    def fault(self, row: int, place: int, problem: str) -> InputError:
        """The error for one cell: its file and row, its text, and `problem`."""
        cell = self.column(place).slice(row, 1).cast(pl.String)[0] or ""
        return InputError(f'{self.place(row)}: "{printable(cell.strip()[:60])}" {problem}')

    def lacking(self, what: str, role: str) -> InputError:
        """The error for a column that cannot be found."""
        if len(self.names) == 1 and self.unit == "row":
            return InputError(f"{self.name}: it has one column. In Excel, part it with Text to Columns.")
        labels = listed([self.label(place) for place in range(len(self.names))], 12)
        found = f"Its columns are {labels}" if self.has_header else "It has no header"
        return InputError(
            f"{self.name}: no column is clearly {what}. {found}. "
            f'Name it with `columns={{"{role}": NAME}}`, or by its number.'
        )

    def named(self, column: str | int) -> int:
        """The place of a column that the user gave by its name, or by its number from 1."""
        text = str(column).strip()
        for spelling in (text, text.casefold()):
            if spelling in self._places:
                return self._places[spelling]
        if re.fullmatch("[0-9]{1,9}", text) and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        known = [printable(name) or str(number) for number, name in enumerate(self.names, 1)]
        raise unknown("column", printable(text), known, where=self.name)

    @cached_property
    def _columns(self) -> list[pl.Series]:
        return self.cells.get_columns()

    @cached_property
    def _samples(self) -> dict[tuple[int, int], list[str]]:
        return {}

    @cached_property
    def _places(self) -> dict[str, int]:
        backwards = list(enumerate(self.names))[::-1]
        return {name.casefold(): place for place, name in backwards} | {n: place for place, n in backwards}


def is_missing(cell: str) -> bool:
    """Whether `cell` is empty, or one of the usual marks for a missing value."""
    return bool(_MISSING.fullmatch(cell.strip()))


def text_columns(rows: Sequence[Sequence[str | None]], width: int) -> pl.DataFrame:
    """`rows`, cut or filled to `width`, as columns of text. An empty cell is null."""
    columns = {
        str(place): [row[place] or None if place < len(row) else None for row in rows]
        for place in range(width)
    }
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def on_every_core(cells: pl.Series, change: pl.Expr) -> pl.Series:
    """`change` of `pl.first()`, applied to `cells`. A series' own methods use one core."""
    engine: Literal["streaming", "in-memory"] = "streaming" if len(cells) > _FEW_ROWS else "in-memory"
    return cells.to_frame().lazy().select(change).collect(engine=engine).to_series()


def first(mask: Mask) -> int:
    return int(mask.argmax())
