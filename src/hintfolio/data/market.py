"""One symbol's bars, with its posts filed by bar."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Times
from hintfolio.data.board import Board
from hintfolio.data.instruments import Instrument

Stamps = Literal["start", "end"]


@dataclass(frozen=True, eq=False)
class Market:
    """One symbol's bars, oldest first. Every array has one value a bar."""

    symbol: str
    time: Times  # microseconds; in UTC where the prices had a zone
    close: Floats
    open: Floats | None = None
    high: Floats | None = None
    low: Floats | None = None
    volume: Floats | None = None
    columns: Mapping[str, Floats] = field(default_factory=dict)  # the prices' extra columns, and the tables'
    board: Board | None = None
    instrument: Instrument = field(default_factory=Instrument)
    stamps: Stamps = "start"  # which end of an intraday bar its time is

    def __post_init__(self) -> None:
        # The ledger trades these very arrays, so a user's function must not change them in place.
        for values in (*self.bars.values(), *self.columns.values()):
            values.flags.writeable = False

    def __len__(self) -> int:
        return len(self.time)

    @property
    def frame(self) -> pd.DataFrame:
        """The bars as a frame with a time index, for features written in pandas."""
        return pd.DataFrame({**self.bars, **self.columns}, index=pd.DatetimeIndex(self.time, name="time"))

    @property
    def log_returns(self) -> Floats:
        """The log return that ended at each close; the first bar has 0."""
        returns = np.zeros(len(self))
        returns[1:] = np.log(self.close[1:] / self.close[:-1])
        return returns

    def until(self, stop: int) -> Market:
        """The market as it was known before bar `stop`."""
        bars: dict[str, Any] = {name: values[:stop] for name, values in self.bars.items()}
        columns = {name: values[:stop] for name, values in self.columns.items()}
        board = None if self.board is None else self.board.until(stop)
        return replace(self, time=self.time[:stop], columns=columns, board=board, **bars)

    def inverted(self, *, negates: Collection[str] = (), keeps: Collection[str] = ()) -> Market:
        """The market seen from its other side: dollars in marks, not marks in dollars.

        Extra columns named in neither `negates` nor `keeps` are left out, as their other side is unknown.
        """
        open_, high, low = (None if p is None else 1 / p for p in (self.open, self.low, self.high))
        columns = {
            name: -values if name in negates else values
            for name, values in self.columns.items()
            if name in negates or name in keeps
        }
        return replace(self, close=1 / self.close, open=open_, high=high, low=low, columns=columns)

    @property
    def bars(self) -> dict[str, Floats]:
        """Those of open, high, low, close and volume that the market has."""
        named = {name: getattr(self, name) for name in ("open", "high", "low", "close", "volume")}
        return {name: values for name, values in named.items() if values is not None}
