"""Text files with no dates, such as instruments and word lists. They are small, and may be ragged."""

import csv
import io
import re

from hintfolio.errors import InputError
from hintfolio.readers.infer.header import IsKey, Row, named_row

_SEPARATORS = "\t;|,"
_COMMENT = re.compile(r'^"?(# |```|sep=.\W*$).*', re.M)


def read_rows(name: str, text: str, key: IsKey) -> list[Row]:
    """The rows in `text`, of which comments are empty. A header is a row that names the `key`."""
    text = _COMMENT.sub("", text)
    lines = text.split("\n")
    try:
        for separator in _SEPARATORS:
            head = list(_reader(lines[:50], separator))
            if (index := named_row(head, key)) is not None and len(head[index]) > 1:
                return list(_reader(io.StringIO(text), separator))
        # People who type such a list by hand do not keep to one separator.
        return [next(_reader([line], next((s for s in _SEPARATORS if s in line), ",")), []) for line in lines]
    except csv.Error:
        raise InputError(
            f"{name}: a quote is not closed, or this is not text. Save it again as CSV."
        ) from None


def _reader(lines: list[str] | io.StringIO, separator: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
