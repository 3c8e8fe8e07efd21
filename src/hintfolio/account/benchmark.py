"""A benchmark that the user names, as returns on a study's own bars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Times
from hintfolio.data.market import Market
from hintfolio.data.prices import long_prices, markets_of
from hintfolio.data.spacing import days_per_bar
from hintfolio.errors import InputError, listed
from hintfolio.readers.periods import period_ends
from hintfolio.readers.symbols import require_symbols

_LEAST_COVER = 0.8  # of the bars; the rest may be its holidays
_LARGEST_USUAL_RETURN = 0.5
_WEEKEND = np.timedelta64(4, "D")


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    returns: Floats  # (row,), simple; NaN before its first bar and after its last

    @classmethod
    def of(cls, given: object, markets: Sequence[Market], times: Times) -> Benchmark:
        """`given` is a symbol among `markets`, one symbol's prices, or a series of returns as fractions."""
        market = _market(given, markets)
        # A week or a month ends on its last trading day in one file, and on its last day in another.
        slack = _WEEKEND * int(min(days_per_bar(times), days_per_bar(market.time)) >= 5)
        own, times = _closing_dates(market.time), _closing_dates(times)
        latest = np.searchsorted(own, times + slack, side="right") - 1
        level = np.where((latest >= 0) & (times <= own[-1] + slack), market.close[latest], np.nan)
        returns = level / np.concatenate([[np.nan], level[:-1]]) - 1
        covered = np.count_nonzero(np.isfinite(returns[1:]) & (np.diff(latest) > 0))
        if covered < _LEAST_COVER * (len(times) - 1):
            raise InputError(
                f"The benchmark, {market.symbol}, has a return for only {covered:,} of the {len(times):,} "
                "test bars. Give one with bars of the same length and dates, or move `start` and `end`."
            )
        return cls(market.symbol, returns)


def _closing_dates(times: Times) -> Times:
    """A week that is dated by its Monday, or a month by its 1st, closes on its last day."""
    days, length = times.astype("M8[D]"), days_per_bar(times)
    are_first = days == days.astype("M8[M]") if length > 10 else np.is_busday(days, weekmask="Mon")
    return (
        period_ends(times).astype("M8[D]").astype("M8[us]")
        if length >= 5 and are_first.mean() > 0.95
        else times
    )


def _market(given: object, markets: Sequence[Market]) -> Market:
    if isinstance(given, str):
        (symbol,) = require_symbols([given], [market.symbol for market in markets], "The benchmark")
        return next(market for market in markets if market.symbol == symbol)
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    if isinstance(given, pd.Series):
        given = _as_prices(given.dropna().sort_index()).to_frame("close").assign(symbol=_name(given))
    if not isinstance(given, pd.DataFrame):
        raise InputError("`benchmark` must be a symbol of the prices, or a series of prices or of returns.")
    found = markets_of(long_prices(given))
    if len(found) > 1:
        raise InputError(f"The benchmark has several symbols: {listed([m.symbol for m in found])}. Give one.")
    return found[0]


def _name(series: pd.Series) -> str:
    return "benchmark" if series.name in (None, "close", "return") else str(series.name)


def _as_prices(series: pd.Series) -> pd.Series:
    """A price is never 0 or less, and a market's returns soon are."""
    if series.dtype.kind not in "fiu":
        raise InputError("The benchmark must hold numbers. Read a file with read_prices or read_returns.")
    if (series > 0).all() and series.name != "return":
        return series
    if series.min() <= -1 or series.abs().quantile(0.9) > _LARGEST_USUAL_RETURN:
        raise InputError("The benchmark's returns look like percents. Give fractions, or its prices.")
    return (1 + series).cumprod()
