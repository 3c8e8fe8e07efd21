"""The files that a result is saved as."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.readers.plain_text import protect_cell
from hintfolio.report.study_page import report_html
from hintfolio.report.summary import summary, to_json

Writer = Callable[[Path], object]


def result_files(findings: Findings) -> dict[str, Writer]:
    """How to write each file, by name."""
    files: dict[str, Writer] = {
        "summary.json": text_file(to_json(summary(findings)) + "\n"),
        "report.html": text_file(report_html(findings)),
        "positions.csv": partial(write_csv, _positions(findings)),
        "returns.csv": partial(write_csv, _returns(findings)),
        "trades.csv": partial(write_csv, _trades(findings)),
    }
    if findings.search:
        files["leaderboard.csv"] = partial(write_csv, _leaderboard(findings))
    return files


def text_file(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", newline="\n")


def write_csv(parts: Iterable[pd.DataFrame], path: Path) -> None:
    """Write `parts` one below the other. No cell can run as a formula, and floats read back exactly."""
    import polars as pl

    with path.open("wb") as file:
        for number, part in enumerate(parts):
            cells = {name: _cells(column) for name, column in part.items()}
            pl.from_pandas(pd.DataFrame(cells)).write_csv(file, include_header=number == 0)


def _cells(column: pd.Series) -> pd.Series | pd.Categorical:
    if column.dtype.kind in "fiub":
        return column
    # Times and names repeat, so each is written out once.
    codes, distinct = pd.factorize(column)
    if column.dtype.kind != "M":
        return pd.Categorical.from_codes(codes, [protect_cell(text) for text in distinct])
    is_daily = distinct.tz is None and (distinct == distinct.normalize()).all()
    return pd.Categorical.from_codes(
        codes, distinct.strftime("%Y-%m-%d") if is_daily else distinct.astype(str)
    )


def _positions(findings: Findings) -> Iterator[pd.DataFrame]:
    timeline = findings.timeline
    rows = np.concatenate(timeline.rows)
    order = np.argsort(rows, kind="stable")
    symbols = np.repeat(np.arange(len(timeline.rows)), [len(own) for own in timeline.rows])
    for name, arm in findings.arms.items():
        yield pd.DataFrame(
            {
                "time": timeline.index[rows[order]],
                "symbol": pd.Categorical.from_codes(symbols[order], timeline.symbols),
                "arm": name,
                "score": np.concatenate([forecast.score for forecast in arm.forecasts])[order],
                "position": np.concatenate(arm.book.positions)[order],
                "holding": np.concatenate(arm.book.holdings)[order],
            }
        )


def _returns(findings: Findings) -> Iterator[pd.DataFrame]:
    for name, arm in findings.arms.items():
        book = arm.book
        yield pd.DataFrame(
            {"time": book.timeline.index, "arm": name, "return": book.returns, "equity": book.equity}
        )


def _trades(findings: Findings) -> Iterator[pd.DataFrame]:
    for name, arm in findings.arms.items():
        yield arm.trades.assign(arm=name)[["time", "symbol", "arm", "position", "price", "units", "cost"]]


def _leaderboard(findings: Findings) -> Iterator[pd.DataFrame]:
    board = findings.leaderboard.reset_index()
    yield board.apply(lambda cells: cells if cells.dtype.kind in "fiu" else cells.fillna("").map(str))
