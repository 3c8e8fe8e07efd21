"""The sheets of an Excel workbook."""

import io
import re
import zipfile
from datetime import datetime, time
from typing import Any

import python_calamine

from hintfolio.errors import InputError, unknown
from hintfolio.readers import limits
from hintfolio.readers.cells import RawTable
from hintfolio.readers.files import File
from hintfolio.readers.infer.header import IsKey, table_of
from hintfolio.readers.plain_text import printable

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Za-z]{1,7})([0-9]{1,10})"[^<>]*(?<!/)>')
_UNTITLED = re.compile(
    r"(sheet|tabelle|feuil|hoja|foglio|planilha|blad|arkusz|лист|工作表)\s*\d*|\d{4}", re.I
)


def read_sheets(file: File, sheet: str | int | None, key: IsKey | None) -> list[RawTable]:
    """The table on `sheet`, or on every visible sheet that has anything on it."""
    try:
        _check_extent(file)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        grids = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            for title in _chosen(file.name, book, sheet)
        }
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the parser is no Exception
        raise InputError(
            f"{file.name}: the workbook is damaged or locked ({printable(str(error)):.80}). "
            "Open it, and save it again without a password."
        ) from None
    grids = {title: grid for title, grid in grids.items() if grid}
    return [_table(file, title, grid, len(grids) > 1, key) for title, grid in grids.items()]


def _chosen(name: str, book: python_calamine.CalamineWorkbook, sheet: str | int | None) -> list[str]:
    titles = book.sheet_names
    if sheet is None:
        shown = (python_calamine.SheetTypeEnum.WorkSheet, python_calamine.SheetVisibleEnum.Visible)
        return [found.name for found in book.sheets_metadata if (found.typ, found.visible) == shown]
    by_choice = {str(number): title for number, title in enumerate(titles, 1)}
    by_choice |= {title.casefold(): title for title in titles}
    if str(sheet).casefold() not in by_choice:
        raise unknown("sheet", printable(str(sheet)), map(printable, titles), where=name)
    return [by_choice[str(sheet).casefold()]]


def _check_extent(file: File) -> None:
    """Refuse a sheet whose corners are far apart: the parser takes memory for every cell between them."""
    if not file.starts_with(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        for part in archive.namelist():
            columns, rows = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                columns.add(cell[1].upper())
                rows = max(rows, int(cell[2]))
            widths = (sum((c - 64) * 26**i for i, c in enumerate(reversed(letters))) for letters in columns)
            if rows * max(widths, default=0) > limits.SHEET_CELLS:
                raise InputError(
                    f"{file.name}: a sheet spans more than the limit of {limits.SHEET_CELLS:,} cells. "
                    "Delete stray cells far from the table, or save it as CSV."
                )


def _table(
    file: File, title: str, grid: list[list[Any]], is_one_of_many: bool, key: IsKey | None
) -> RawTable:
    name = f'{file.name}, sheet "{printable(title)}"' if is_one_of_many else file.name
    stem = printable(title) if is_one_of_many and not _UNTITLED.fullmatch(title) else file.stem
    return table_of(name, stem, [list(map(_text, row)) for row in grid], key)


def _text(value: object) -> str:
    """The cell as a CSV file would hold it."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if re.search(r"\.\d{3}$", text) else text  # 1.234 could be a thousand and more
    return value.isoformat() if isinstance(value, datetime | time) else str(value)
