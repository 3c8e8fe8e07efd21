"""The data that a study was tested on: where each symbol began and ended, and a hash of what lay between."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hintfolio.data.prices import rows_by_symbol
from hintfolio.data.times import instants, iso
from hintfolio.errors import listed
from hintfolio.settings import settings


@settings
class Span:
    """One symbol's rows. Its schedule counts from `first`."""

    first: str
    last: str
    rows: int
    hash: str

    def __post_init__(self) -> None:
        _instant(self.first), _instant(self.last)


_NOT_TESTED = ("price", "raw_close", "stamp")  # they serve orders and freshness, and move no score
Frame: TypeAlias = pd.DataFrame | pd.Series
History = Mapping[str, Span]  # by symbol; "" stands for the rows that have none


def history_of(data: Frame, *, exact: bool = False) -> dict[str, Span]:
    """Data with no times has no history."""
    frame = _dated_rows(data)
    hashes, history = row_hashes(frame, exact=exact), {}
    for symbol, rows in rows_by_symbol(frame).items():
        first, last = (iso(frame["time"].iloc[rows[end]]) for end in (0, -1))
        history[symbol] = Span(first, last, len(rows), f"{hashes[rows].sum():016x}")
    return history


def within(data: Frame, history: History, *, grown: bool, others: bool = False) -> Frame:
    """The rows of the recorded symbols from their first on: up to their last or, if `grown`, to the end.

    With `others`, also every row that is newer than the whole record, whatever its symbol.
    """
    frame = _dated_rows(data)
    times, kept = instants(frame["time"]), np.zeros(len(data), bool)
    for symbol, rows in rows_by_symbol(frame).items():
        if span := history.get(symbol):
            own = times[rows]
            kept[rows] = (own >= _instant(span.first)) & (grown or own <= _instant(span.last))
    if others and history:
        kept |= times > max(_instant(span.last) for span in history.values())
    return data if kept.all() else data[kept]


def is_part_of(part: Frame, whole: Frame) -> bool:
    """Whether `part` is exactly `whole`, but for symbols or either end left out."""
    history = history_of(part, exact=True)
    if not history:
        return part.equals(whole)
    forms = [
        (type(data), set(pd.DataFrame(data)), str(_dated_rows(data)["time"].dt.tz)) for data in (part, whole)
    ]
    return forms[0] == forms[1] and history_of(within(whole, history, grown=False), exact=True) == history


def revisions(frame: Frame, history: History, what: str) -> list[str]:
    """A note on each way in which `frame` no longer has the recorded rows."""
    if not history:
        return []
    now = history_of(within(frame, history, grown=False))
    changed = [symbol for symbol in history if symbol in now and now[symbol].hash != history[symbol].hash]
    later = [symbol for symbol in changed if _instant(now[symbol].first) > _instant(history[symbol].first)]
    faults = {
        "are gone, so the result is not the saved one": [symbol for symbol in history if symbol not in now],
        "were revised since the study was saved, so the result may differ": changed,
        "now begin later than they did, which moves every refit": later,
    }
    return [
        f"The {what} of {listed([symbol or 'the whole market' for symbol in symbols])} {fault}."
        for fault, symbols in faults.items()
        if symbols
    ]


def row_hashes(frame: pd.DataFrame, *, exact: bool = False) -> NDArray[np.uint64]:
    """A hash of each row. Unless `exact`, it is blind to the last digits, which saving a file again moves."""
    hashes = pd.util.hash_array(instants(frame["time"]).view(np.int64))
    for name in sorted(set(frame.columns) - {"time", "symbol", *(() if exact else _NOT_TESTED)}, key=str):
        column = frame[name]
        if pd.api.types.is_numeric_dtype(column):
            with np.errstate(over="ignore"):
                values = (
                    column.to_numpy(float, na_value=np.nan).astype(np.float64 if exact else np.float32) + 0
                )
        else:
            values = column.astype("string").fillna("").to_numpy(object)
        # An empty cell counts for nothing, so a column that only a new symbol fills revises no other.
        mixed = pd.util.hash_array(hashes ^ pd.util.hash_array(values, categorize=False))
        hashes = np.where(column.notna().to_numpy(), mixed, hashes)
    return hashes


def _dated_rows(data: Frame) -> pd.DataFrame:
    """`data` with a column of times, or no rows if it has no times."""
    frame = pd.DataFrame(data).rename(columns=str)
    if "time" not in frame and isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.assign(time=frame.index)
    if "known_at" in frame:  # a side table grows by revisions of earlier periods too
        frame = frame.assign(time=frame["known_at"], period=frame.get("time"))
    return (
        frame
        if "time" in frame and frame["time"].dtype.kind == "M"
        else pd.DataFrame({"time": pd.to_datetime([])})
    )


def _instant(written: str) -> np.datetime64:
    return pd.Timestamp(written).to_datetime64().astype("datetime64[us]")
