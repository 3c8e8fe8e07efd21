"""What the ledger reads of the markets, packed once for all the books that trade them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from hintfolio.account.cells import Cells
from hintfolio.account.terms import Period
from hintfolio.arrays import Floats, Integers

_SATURDAY = 5


class Tape(NamedTuple):
    """The first arrays are (cell,), and the last (departure,), in the order of their rows."""

    starts: Integers  # as in `Cells`
    symbol: Integers
    decided: Integers  # the cell whose decision is filled in this one, or -1
    to_fill: Floats  # what a value grows by from the close before to the fill, with carry
    to_close: Floats  # and from the fill to the close
    borrow: Floats
    side_blocked: Integers  # the sum of 1 if nobody can buy, and 2 if nobody can sell
    departure_row: Integers  # where a symbol stops being alive
    departure_cell: Integers  # its last cell before
    is_delisted: np.ndarray  # or else it is suspended, and will be back

    @classmethod
    def of(cls, cells: Cells) -> Tape:
        quotes, everyone = cells.quotes, np.arange(len(cells), dtype=np.int32)
        price, close = cells.gather(q.price for q in quotes), cells.gather(q.close for q in quotes)
        to_fill = price / close[cells.previous] + cells.gather(q.carry for q in quotes)
        following = np.full(len(cells) + 1, -1, np.int32)
        following[cells.previous] = everyone
        is_last = following[:-1] < 0
        is_away = is_last | (cells.gone < cells.row[following[:-1]])
        departing = np.flatnonzero(is_away & (cells.gone < len(cells.times)))
        departing = departing[np.argsort(cells.gone[departing], kind="stable")]
        return cls(
            starts=cells.starts,
            symbol=cells.symbol.view(np.uint32),
            decided=np.where(np.array([q.lag for q in quotes], bool)[cells.symbol], cells.previous, everyone),
            to_fill=np.where(cells.previous < 0, 1.0, to_fill),
            to_close=close / price,
            borrow=cells.gather(q.borrow for q in quotes),
            side_blocked=cells.gather(q.no_buy + np.uint8(2) * q.no_sell for q in quotes),
            departure_row=cells.gone[departing],
            departure_cell=departing,
            is_delisted=is_last[departing],
        )


def trading_cells(cells: Cells, index: pd.DatetimeIndex, every: Period | None) -> np.ndarray:
    """By cell: whether orders are placed there, as it is its symbol's first bar of a period."""
    if every is None:
        return np.ones(len(cells), bool)
    period = period_numbers(index, every)
    # A symbol that lists within a period waits for the next.
    before = np.where(cells.previous < 0, cells.row - 1, cells.row[cells.previous])
    return (before < 0) | (period[cells.row] != period[before])


def period_numbers(index: pd.DatetimeIndex, every: Period) -> Integers:
    """A number for each time's week or month, on the market's clock."""
    if every == "month":
        return np.asarray(index.year * 12 + index.month)
    days = index.tz_localize(None).to_numpy("M8[D]").astype(np.int64)
    # Day 0 was a Thursday. Where Saturdays are closed, a Sunday's bar opens the week.
    never_closes = np.logical_or.accumulate(index.day_of_week == _SATURDAY)
    return (days + np.where(never_closes, 3, 4)) // 7
