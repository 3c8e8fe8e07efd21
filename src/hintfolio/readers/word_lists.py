"""Lists of words, each with what is claimed of it."""

import numpy as np
import pandas as pd
import polars as pl

from hintfolio.errors import counted
from hintfolio.readers.cells import Columns, RawTable
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.reading import Reading

_SIDES = ("positive", "negative")
_ROLES = ("word", "claim", "other_word", *_SIDES)


def read_words(
    path: Paths,
    *,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
) -> pd.DataFrame:
    """Read a frame of text: `word`, its `claim` in lower case, the `other` word of a pair, and `place`.

    A dictionary with columns called Positive and Negative, such as Loughran and McDonald's, gives those two
    claims for the words that it marks. `place` is the file and row, for messages.
    """
    reading = Reading.of("read_words", path, _ROLES, encoding=encoding, columns=columns, sheet=sheet)
    frame = pd.concat(reading.parts(lambda table: _words(table, reading), key="word"), ignore_index=True)
    return reading.stamp(frame, counted(len(frame), "word"))


def _words(table: RawTable, reading: Reading) -> pd.DataFrame:
    word, claim, other, *sides = (names.find(table, role, reading.columns) for role in _ROLES)
    word = word or 0
    if claim is None and sides != [None, None]:
        claims = _marked_sides(table, sides)
        is_kept = claims != ""
    else:
        if claim is None and table.has_header and len(table.names) > 3:
            raise table.lacking("what is claimed of each word", "claim")
        rest = [place for place in range(len(table.names) + 2) if place not in (word, claim, other)]
        claim = rest.pop(0) if claim is None else claim
        other = rest[0] if other is None else other
        claims = np.char.lower(_text(table, claim))
        # Rows above the first claim are titles.
        is_below_titles = np.logical_or.accumulate(claims != "") | (claims == "").all()
        is_kept = ((_text(table, word) != "") | (claims != "")) & is_below_titles
    rows = np.flatnonzero(is_kept)
    cells = {"word": _text(table, word), "claim": claims, "other": _text(table, other)}
    return pd.DataFrame(
        {name: texts[rows] for name, texts in cells.items()}
        | {"place": list(map(table.place, rows.tolist()))}
    )


def _marked_sides(table: RawTable, sides: list[int | None]) -> np.ndarray:
    """Each word's side, or "". Loughran and McDonald mark a word with a year, below zero once withdrawn."""
    up, down = (np.zeros(len(table)) if place is None else _marks(table, place) for place in sides)
    return np.select([up > down, down > up], _SIDES, "")


def _marks(table: RawTable, place: int) -> np.ndarray:
    numbers = (
        _plain(table, place)
        .str.replace_all(r"[\s']", "")
        .str.replace(",", ".")
        .cast(pl.Float64, strict=False)
        .fill_null(0)
        .to_numpy()
    )
    return np.where(table.matches(place, "^(x|yes|true|positive?|negative?)$"), 1, numbers.clip(min=0))


def _plain(table: RawTable, place: int) -> pl.Series:
    cells = table.column(place).cast(pl.String).fill_null("")
    return cells.str.normalize("NFKC").str.replace("^[−–]", "-").str.strip_chars()


def _text(table: RawTable, place: int | None) -> np.ndarray:
    if place is None or place >= len(table.names):
        return np.full(len(table), "", np.dtypes.StringDType())
    return _plain(table, place).to_numpy().astype(np.dtypes.StringDType())
