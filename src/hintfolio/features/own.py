"""The user's own inputs: a column of the price file, or a function of the market."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError, blamed_on, unknown
from hintfolio.features.base import Feature
from hintfolio.settings import Several, settings


@settings
class Column(Feature):
    """An extra column of the prices. Its value in a bar's row must have been known at that bar's close."""

    name: str

    def inputs(self, market: Market) -> dict[str, Floats]:
        known = {**market.columns, **({} if market.volume is None else {"volume": market.volume})}
        if self.name not in known:
            raise unknown("extra column", self.name, known, where=market.symbol)
        return {self.name: carried_forward(known[self.name])}


@settings
class Function(Feature):
    """Inputs computed by `function(market)`: a series, a frame, a dict of series or an array, by bar."""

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
        if isinstance(table.index, pd.DatetimeIndex) and table.index.isin(market.time).all():
            table = table.reindex(market.time)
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
