"""The user's own inputs: a column of the price file, or a function of the market."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pydantic

from hintfolio.arrays import Floats, Integers
from hintfolio.data.market import Market
from hintfolio.data.times import DAY, are_dates, instants
from hintfolio.errors import InputError, blamed_on, unknown
from hintfolio.features.base import Feature
from hintfolio.readers.periods import parse_lag
from hintfolio.settings import Several, settings


@settings
class Column(Feature):
    """An extra column of the prices or of a table.

    A bar gets the value in its own row, which must have been known at its close. With `lag`, a number of bars
    or a time such as "45d", it gets the value from that long before.
    """

    name: str
    lag: Annotated[pydantic.NonNegativeInt | str | None, pydantic.Field(union_mode="left_to_right")] = None

    def __post_init__(self) -> None:
        if isinstance(self.lag, str):
            parse_lag(self.lag)

    def inputs(self, market: Market) -> dict[str, Floats]:
        values = market.columns.get(self.name, market.volume if self.name == "volume" else None)
        if values is None:
            known = [*market.columns, *market.bars.keys() & {"volume"}]
            raise unknown("extra column", self.name, known, where=market.symbol)
        values = carried_forward(values)
        return {self.name: np.append(values, np.nan)[self._rows(market)] if self.lag else values}

    def lag_in_bars(self, market: Market) -> float:
        """The usual number of bars by which the values are delayed."""
        return float(np.median(np.arange(len(market)) - self._rows(market)))

    def _rows(self, market: Market) -> Integers:
        """The row that each bar reads, or -1."""
        if not isinstance(self.lag, str):
            return np.maximum(np.arange(len(market)) - (self.lag or 0), -1)
        # A month after the 29th, 30th and 31st can be one day, whose hours would then be out of order.
        known = np.maximum.accumulate(instants(pd.Series(market.time) + parse_lag(self.lag)))
        return np.searchsorted(known, market.time, side="right") - 1


@settings
class Function(Feature):
    """Inputs computed by `function(market)`: a series, a frame, a dict of series or an array, by bar.

    What has a time index of its own is joined as of each bar, which gets the last value dated up to it.
    """

    function: Callable[[Market], Any]
    name: str = ""

    def inputs(self, market: Market) -> dict[str, Floats]:
        name = self.name or getattr(self.function, "__name__", "input").strip("<>")
        with blamed_on(f'The feature "{name}"'):
            made = self.function(market)
        try:
            table = pd.DataFrame(made).astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f'The feature "{name}" must return numbers, one row a bar: {error}') from error
        if isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex) or table.index.inferred_type == "date":
            table = _as_of(table, market)
        if len(table) != len(market) or table.shape[1] == 0:
            raise InputError(
                f'The feature "{name}" returned {len(table)} rows for the {len(market)} bars of '
                f"{market.symbol}. Return one row a bar, with NaN where there is no value yet."
            )
        if table.shape[1] == 1 and not isinstance(made, dict | pd.DataFrame):
            table.columns = [name]
        return {
            label if isinstance(label, str) else f"{name}{label}": carried_forward(values.to_numpy())
            for label, values in table.items()
        }


def _as_of(table: pd.DataFrame, market: Market) -> pd.DataFrame:
    is_periods = isinstance(table.index, pd.PeriodIndex)
    dated = pd.DatetimeIndex(table.index.end_time if is_periods else table.index)  # type: ignore[attr-defined]
    times = instants(dated.to_series())
    if np.array_equal(times, market.time):
        return table
    if is_periods and are_dates(market.time):
        times = times.astype("M8[D]")
    elif are_dates(times) and not are_dates(market.time) and not np.isin(times, market.time).all():
        times = times + DAY  # among intraday bars, a bare date means the end of its day
    order = np.argsort(times, kind="stable")
    rows = np.searchsorted(times[order], market.time, side="right") - 1
    return table.iloc[order].replace([np.inf, -np.inf], np.nan).ffill().reset_index(drop=True).reindex(rows)


def carried_forward(values: Floats) -> Floats:
    """`values` with each gap or infinity replaced by the last finite value before it."""
    finite = np.isfinite(values)
    latest = np.maximum.accumulate(np.where(finite, np.arange(len(values)), 0))
    return np.where(finite, values, np.nan)[latest]


def _as_feature(given: object) -> object:
    if isinstance(given, str):
        return Column(given)
    return Function(given) if callable(given) and not isinstance(given, type) else given


# A learner's `features`: one or several, where a name means that column and a function its output.
Features = Annotated[
    Several[Annotated[Feature, pydantic.BeforeValidator(_as_feature)]], pydantic.Field(min_length=1)
]
