"""Positions made by any tool, to one long frame."""

import pandas as pd

from hintfolio.readers.cells import Columns
from hintfolio.readers.dated_rows import DatedRows, read_blocks
from hintfolio.readers.files import Paths
from hintfolio.readers.infer import names
from hintfolio.readers.reading import Reading
from hintfolio.readers.series import Block, chosen, merged
from hintfolio.readers.symbols import tidy_symbol


def read_positions(
    path: Paths,
    *,
    arm: str | None = None,
    date_format: str | None = None,
    tz: str | None = None,
    encoding: str | None = None,
    columns: Columns | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read positions into a long frame of `time, symbol, position`, with `arm` and `score` where present.

    A file is long, with a column called position, weight or signal, or wide, with a column for each symbol.
    `symbol` is missing if a lone file names none, and an empty cell gives no row. `arm` keeps one arm of a
    file that has several, as our own positions.csv does. The other options are those of `read_prices`.
    """
    reading = Reading.of(
        "read_positions",
        path,
        ("time", "clock", "symbol", "position", "arm", "score"),
        arm=arm,
        date_format=date_format,
        tz=tz,
        encoding=encoding,
        columns=columns,
        sheet=sheet,
        decimal=decimal,
    )
    blocks = read_blocks(reading, _blocks, names_lone=False)
    if arm is not None:
        blocks = chosen(blocks, [arm], 1, "arm", reading.name)
    series = merged(blocks, reading, "position")
    keys = ["symbol", "arm"] if any(label[1] for label in series.labels) else ["symbol"]
    return reading.stamp(series.frame(keys, reading.options.get("tz")), series.described("position"))


def _blocks(rows: DatedRows) -> list[Block]:
    arm = names.find(rows.table, "arm", rows.reading.columns)
    if arm is not None and (
        "arm" in rows.reading.columns or not rows.numbers.holds(arm)
    ):  # ARM is a ticker too
        rows.arm = arm
    series = _series(rows)
    rows.describe({"position": [places["position"] for _, places in series]})
    return [
        rows.block(
            name, {f: rows.numbers.read(p, rows.is_dated) for f, p in places.items()}, "position", "position"
        )
        for name, places in series
    ]


def _series(rows: DatedRows) -> list[tuple[str, dict[str, int]]]:
    """Each series' symbol, if its column's name gives one, and the places of its position and score."""
    table, columns, is_long = rows.table, rows.reading.columns, rows.symbol is not None
    position, score = names.find(table, "position", columns), names.find(table, "score", columns)
    if position is not None:
        return [("", {"position": position} | ({} if score is None else {"score": score}))]
    numeric = [place for place in rows.free if rows.numbers.holds(place)]
    if table.has_header:
        numeric = [place for place in numeric if not names.is_counter(table.names[place])]
    is_other = [names.is_known(table.names[p]) and not table.names[p].isupper() for p in numeric]
    if not numeric or any(is_other) or (len(numeric) > 1 and (is_long or not table.has_header)):
        raise table.lacking("the position", "position")
    return [("" if is_long else tidy_symbol(table.names[place]), {"position": place}) for place in numeric]
