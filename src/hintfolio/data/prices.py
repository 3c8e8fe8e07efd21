"""From a frame of prices to markets."""

import re
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Integers
from hintfolio.data.market import Market
from hintfolio.data.times import instants
from hintfolio.errors import InputError

_BAR_COLUMNS = ("open", "high", "low", "close", "volume")


def long_prices(prices: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """`prices` as the long frame of `read_prices`, which it may already be."""
    if isinstance(prices, pd.Series):
        prices = prices.to_frame("price" if prices.name is None else prices.name)
    if not isinstance(prices, pd.DataFrame):
        raise InputError(
            f"prices must be a frame, not {type(prices).__name__}. Read a file with read_prices."
        )
    if not prices.columns.is_unique:
        raise InputError(
            f'The prices have two columns called "{prices.columns[prices.columns.duplicated()][0]}".'
        )
    long = prices if "time" in prices.columns else _stacked(prices)
    if "close" not in long.columns:
        raise InputError(f"The prices have no close column, only: {', '.join(map(str, long.columns))}.")
    if adjusted := [name for name in long.columns if re.fullmatch(r"adj\w*.?close", str(name).lower())]:
        raise InputError(
            f'The prices have both "close" and "{adjusted[0]}". Keep the adjusted one, as "close".'
        )
    symbols = long["symbol"] if "symbol" in long.columns else pd.Series("price", long.index)
    if symbols.isna().any() or long["time"].isna().any():
        raise InputError("Some prices have no time or no symbol. Fill those rows in, or drop them.")
    try:
        numbers = {name: long[name].astype(float) for name in _BAR_COLUMNS if name in long.columns}
    except (TypeError, ValueError) as error:
        raise InputError(f"The prices must be numbers: {error}. Read a file with read_prices.") from None
    long = long.assign(time=_times(long["time"]), symbol=symbols.astype(str), **numbers)
    long = long[long["close"].notna()]
    if long.empty or np.isinf(long["close"]).any():
        raise InputError("The prices are empty, or some are infinite. Each bar needs a finite close.")
    return long


def markets_of(prices: pd.DataFrame) -> list[Market]:
    """A long frame's markets, in the order of their symbols."""
    times = instants(prices["time"])
    numeric = prices.drop(columns=["time", "symbol", "raw_close"], errors="ignore").select_dtypes(
        ["number", "bool"]
    )
    values = {str(name): column.to_numpy(float, na_value=np.nan) for name, column in numeric.items()}
    markets = []
    for symbol, all_rows in rows_by_symbol(prices).items():
        rows = _without_repeats(symbol, all_rows, times, values["close"])
        own = {name: column[rows] for name, column in values.items()}
        bars: dict[str, Any] = {name: own.pop(name) for name in _BAR_COLUMNS if name in own}
        known = {name: column for name, column in bars.items() if not np.isnan(column).all()}
        markets.append(Market(symbol, times[rows], columns=own, **known))
    return markets


def rows_by_symbol(frame: pd.DataFrame) -> dict[str, Integers]:
    """Each symbol's rows in order of time, with the symbols sorted. Rows with no symbol are under ""."""
    times = instants(frame["time"])
    named = frame["symbol"].astype("string").fillna("") if "symbol" in frame else pd.Series("", frame.index)
    codes, symbols = pd.factorize(named, sort=True)
    codes = codes.astype(np.min_scalar_type(len(symbols)))  # NumPy sorts small integers in one pass
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {
        symbol: rows[np.argsort(times[rows].view(np.int64), kind="stable")]
        for symbol, rows in zip(symbols, groups, strict=False)
    }


def zone_of(prices: pd.DataFrame) -> tzinfo | None:
    return prices["time"].dt.tz


def _stacked(prices: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(prices.index, pd.DatetimeIndex) or isinstance(prices.columns, pd.MultiIndex):
        raise InputError(
            "prices must have the columns time, symbol and close, or a time index and a column of closes "
            "for each symbol. Read a file with read_prices."
        )
    dated = prices.rename_axis(index="time", columns=None)
    lowered = {name: str(name).lower() for name in dated.columns}
    if "close" in lowered.values():  # one symbol's bars, not symbols called "open" and "close"
        names = {name: lower for name, lower in lowered.items() if lower in (*_BAR_COLUMNS, "symbol")}
        return dated.rename(columns=names).reset_index()
    return dated.reset_index().melt("time", var_name="symbol", value_name="close")


def _times(given: pd.Series) -> pd.Series:
    try:
        time = given if given.dtype.kind == "M" else pd.to_datetime(given.astype(str), format="ISO8601")
    except (TypeError, ValueError):
        raise InputError("The prices' time column must hold dates. Read a file with read_prices.") from None
    if time.dt.tz is not None:
        local = time.dt.tz_localize(None)
        if (local == local.dt.normalize()).all():
            time = local  # a daily bar keeps its local date
    return time.dt.as_unit("us")


def _without_repeats(symbol: str, rows: Any, times: Any, closes: Any) -> Any:
    if not (repeated := np.diff(times[rows].view(np.int64)) == 0).any():
        return rows
    conflicting = repeated & (closes[rows[1:]] != closes[rows[:-1]])
    if conflicting.any():
        time = pd.Timestamp(times[rows[conflicting.argmax()]])
        raise InputError(f"{symbol} has two different closes at {time}. Keep one of the rows.")
    return rows[np.append(True, ~repeated)]
