"""What in the data would spoil a study."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Finding:
    """One kind of fault in one symbol's data, with its remedy."""

    kind: str
    symbol: str | None
    time: pd.Timestamp | None
    message: str
    blocking: bool


def check_data(
    prices: pd.DataFrame, posts: pd.DataFrame | None = None, *, accept: Iterable[str] = ()
) -> list[Finding]:
    """The faults in the long frames."""
    bad = prices[prices["close"] <= 0].drop_duplicates("symbol")
    return [
        Finding("non-positive", symbol, time, f"{symbol} is at or below zero on {time}. Use --end.", True)
        for symbol, time in zip(bad["symbol"], bad["time"], strict=True)
    ]
