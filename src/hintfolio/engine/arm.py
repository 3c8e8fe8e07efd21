"""One arm of a study: its scores, positions and money."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.account.book import Book
from hintfolio.account.metrics import Metrics
from hintfolio.account.sizing import positions
from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.engine.roles import ArmSpec
from hintfolio.errors import unknown
from hintfolio.learners.base import Explanation, Forecast


@dataclass(frozen=True, eq=False, repr=False)
class Arm:
    """Frames are test bar x symbol, with NaN where a symbol has no bar. Each is computed when first read."""

    spec: ArmSpec
    book: Book
    forecasts: tuple[Forecast, ...]  # by symbol, as are the markets
    markets: tuple[Market, ...]
    trading: Trading
    violations: Mapping[str, float]  # by hint: the root mean square distance from its claim, out of sample

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.book.timeline.frame(forecast.score for forecast in self.forecasts)

    @cached_property
    def positions(self) -> pd.DataFrame:
        """What was decided at each close."""
        return self.book.timeline.frame(self.book.positions)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The share of the committee on the score's side."""
        return self.book.timeline.frame(forecast.agreement for forecast in self.forecasts)

    @cached_property
    def equity(self) -> pd.DataFrame:
        """Each sleeve at each close, from 1. It has no gaps: without a bar, a sleeve keeps its value."""
        return self.book.timeline.frame(ledger.equity for ledger in self.book.ledgers).ffill().fillna(1.0)

    @cached_property
    def returns(self) -> pd.Series:
        """The whole book's simple net return."""
        return pd.Series(self.book.returns, self.book.timeline.index, name="return")

    @cached_property
    def metrics(self) -> Metrics:
        return Metrics.of(self.book)

    @cached_property
    def weights(self) -> pd.DataFrame | None:
        """For an earned mix, each member's weight by test bar, averaged over the symbols."""
        names = dict.fromkeys(name for forecast in self.forecasts for name in forecast.names)
        if not names:
            return None
        timeline = self.book.timeline
        means = {
            name: timeline.frame(_row(f.weights, f, name) for f in self.forecasts).ffill().mean(axis=1)
            for name in names
        }
        return pd.DataFrame(means)

    @cached_property
    def explanations(self) -> dict[str, tuple[Explanation, ...]]:
        """By symbol, what the learner's latest fit relies on."""
        return {m.symbol: f.explanations for m, f in zip(self.markets, self.forecasts, strict=True)}

    @cached_property
    def trades(self) -> pd.DataFrame:
        """Every fill. `units` and `cost` are for a sleeve that started at 1."""
        timeline, parts = self.book.timeline, []
        for quotes, rows, ledger, held in zip(
            timeline.quotes, timeline.rows, self.book.ledgers, self.book.positions, strict=True
        ):
            bars = np.flatnonzero(ledger.turnover)
            units = np.diff(ledger.units, prepend=0.0)[bars]
            fills = {
                "time": timeline.index[rows[bars]],
                "symbol": quotes.symbol,
                "position": held[bars - quotes.lag],
                "price": quotes.price[bars],
                "units": units,
                "cost": np.abs(units) * quotes.price[bars] * self.book.cost,
            }
            parts.append(pd.DataFrame(fills))
        return pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)

    def members(self, symbol: str) -> pd.DataFrame:
        """Each member's score for `symbol`: its test bars x member."""
        timeline, symbol = self.book.timeline, str(symbol)
        if symbol not in timeline.symbols:
            raise unknown("symbol", symbol, timeline.symbols)
        place = timeline.symbols.index(symbol)
        forecast = self.forecasts[place]
        index = timeline.index[timeline.rows[place]]
        return pd.DataFrame(forecast.members.T.astype(float), index, list(forecast.names) or None)

    def alone(self, member: int | str) -> Arm:
        """The arm that one member would have been, trading on its own. A mix's members go by name."""
        known = range(self.size) if self.weights is None else list(self.weights)
        if member not in known:
            raise unknown("member", str(member), map(str, known))
        forecasts = tuple(
            Forecast(_row(forecast.members, forecast, member)[None]) for forecast in self.forecasts
        )
        held = (
            positions(f.members, m, self.trading)[0] for f, m in zip(forecasts, self.markets, strict=True)
        )
        return replace(
            self, book=replace(self.book, positions=tuple(held)), forecasts=forecasts, violations={}
        )

    @property
    def size(self) -> int:
        """How many members every symbol has."""
        return min(len(forecast.members) for forecast in self.forecasts)

    def __repr__(self) -> str:
        return f"<Arm: {len(self.book.timeline.index):,} test bars x {len(self.markets):,} symbols>"


def _row(table: Floats | None, forecast: Forecast, member: int | str) -> Floats:
    """A member's row of `table`. Symbols differ in their named members, and one that is absent is 0."""
    if table is None or (isinstance(member, str) and member not in forecast.names):
        return np.zeros(forecast.members.shape[1])
    return table[forecast.names.index(member) if isinstance(member, str) else member]
