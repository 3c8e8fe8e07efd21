"""One arm of a study: its scores, positions and money."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.account.book import Book
from hintfolio.account.metrics import Metrics
from hintfolio.account.sizing import sized
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.account.trades import fills
from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.engine.placement import Held
from hintfolio.engine.roles import BASELINES, ArmSpec, Role
from hintfolio.errors import InputError, unknown
from hintfolio.learners.base import Explanation, Fit, Forecast
from hintfolio.learners.baselines import Hold


@dataclass(frozen=True, eq=False, repr=False)
class Arm:
    """Frames are test bar x symbol, with NaN where a symbol has no bar. Each is computed when first read."""

    spec: ArmSpec
    book: Book
    forecasts: tuple[Forecast, ...]  # by symbol, as are the markets
    markets: tuple[Market, ...]
    trading: Trading
    violations: Mapping[str, float]  # by hint: the root mean square distance from its claim, out of sample
    beliefs: pd.DataFrame | None = None  # `Fit.trust`

    @classmethod
    def of_fit(cls, spec: ArmSpec, fit: Fit, timeline: Timeline, trading: Trading) -> Arm:
        """The arm that trades a learner's scores."""
        trading = _terms_for(spec, trading)
        if trading.allocation == "neutral" and len(timeline.quotes) < 2:
            raise InputError('`allocation="neutral"` sets symbols against each other. Give two or more.')
        forecasts = tuple(fit.forecasts[symbol] for symbol in timeline.symbols)
        book = Book(timeline, tuple(sized(forecast.score, trading) for forecast in forecasts), trading)
        markets = tuple(quotes.market for quotes in timeline.quotes)
        return cls(spec, book, forecasts, markets, trading, fit.violations, fit.trust)

    @classmethod
    def of_given(cls, spec: ArmSpec, given: Sequence[Held], timeline: Timeline, trading: Trading) -> Arm:
        """The arm that trades positions or weights made elsewhere, by symbol."""
        if spec.role is Role.BASELINE:  # from a file of ours, and still the same rule
            spec = next(baseline for baseline in BASELINES if baseline.name == spec.name)
        weights = tuple(held.weights for held in given if held.weights is not None)
        sizing = replace(trading, sizing="scaled", threshold=0, buffer=0) if weights else trading
        positions = tuple(sized(held.positions, sizing) for held in given)
        book = Book(timeline, positions, trading, tuple(sized(own, sizing) for own in weights) or None)
        if weights and not given[0].is_portfolio:  # the holdings in a file of ours
            gross = timeline.cells.total(np.abs(book.allocated.targets))
            is_neutral = np.isclose(gross, 2).sum() > np.count_nonzero(gross) / 4
            book = replace(book, weights_follow_risk=not is_neutral)
        forecasts = tuple(Forecast(held.scores[None]) for held in given)
        return cls(spec, book, forecasts, tuple(quotes.market for quotes in timeline.quotes), trading, {})

    @property
    def is_portfolio(self) -> bool:
        """Whether it was given as weights, or is as short as it is long."""
        source = self.spec.source
        is_given_so = isinstance(source, Mapping) and any(held.is_portfolio for held in source.values())
        return is_given_so or self.trading.allocation == "neutral"

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.book.timeline.frame(forecast.score for forecast in self.forecasts)

    @cached_property
    def positions(self) -> pd.DataFrame:
        """What was decided at each close, as a share of the symbol's allotment."""
        return self.book.timeline.frame(self.book.positions)

    @cached_property
    def holdings(self) -> pd.DataFrame:
        """What was decided at each close, as a share of the account."""
        return self.book.timeline.frame(self.book.holdings)

    @cached_property
    def trust(self) -> pd.DataFrame | None:
        """Test bar x hint: the probability of each, given the returns that had ended."""
        if self.beliefs is None:
            return None
        timeline = self.book.timeline
        known = self.beliefs.reindex(pd.DatetimeIndex(timeline.times), method="ffill")
        return known.set_axis(timeline.index).rename_axis(columns="hint")

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The share of the committee on the score's side."""
        return self.book.timeline.frame(forecast.agreement for forecast in self.forecasts)

    @cached_property
    def equity(self) -> pd.DataFrame:
        """Each symbol's positions traded alone, from 1. Without a bar, it keeps its value."""
        alone = (self.book.alone(place).equity for place in range(len(self.markets)))
        return self.book.timeline.frame(alone).ffill().fillna(1.0)

    @cached_property
    def returns(self) -> pd.Series:
        """The account's simple net return."""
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
        """Every fill. `units` and `cost` are for an account that started at 1."""
        return fills(self.book)

    def notes(self) -> Iterator[str]:
        """Where the account did not hold what was asked, or may not count what was meant."""
        book, given = self.book, self.spec.source
        if isinstance(given, Mapping):
            pairs = zip(book.timeline.symbols, book.positions, strict=True)
            if count := sum(np.count_nonzero(own != given[s].positions[-len(own) :]) for s, own in pairs):
                yield f"The terms of trade, such as the sizing or the buffer, changed {count:,} positions."
        if book.capped:
            missed = ", so the volatility falls short of its target" if self.trading.target_volatility else ""
            yield (
                f"The cap on leverage, a `max_leverage` of {self.trading.max_leverage:g}, binds on "
                f"{max(book.capped, 0.01):.0%} of the bars{missed}."
            )
        if self.trading.carry is None and any("carry" in market.columns for market in self.markets):
            yield 'The column "carry" is not counted. If it is a yearly yield, pass `carry="carry"`.'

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
        held = tuple(sized(forecast.members[0], self.trading) for forecast in forecasts)
        book = Book(self.book.timeline, held, self.trading)
        return replace(self, book=book, forecasts=forecasts, violations={}, beliefs=None)

    def part(self, places: Sequence[int]) -> Arm:
        """The arm that the symbols at `places` would have been, with the account to themselves."""
        forecasts, markets = tuple(self.forecasts[p] for p in places), tuple(self.markets[p] for p in places)
        return replace(self, book=self.book.part(places), forecasts=forecasts, markets=markets)

    @property
    def size(self) -> int:
        """How many members every symbol has."""
        return min(len(forecast.members) for forecast in self.forecasts)

    def __repr__(self) -> str:
        return f"<Arm: {len(self.book.timeline.index):,} test bars x {len(self.markets):,} symbols>"


def _terms_for(spec: ArmSpec, trading: Trading) -> Trading:
    """A baseline has the same account, and always a full position."""
    if spec.role is not Role.BASELINE:
        return trading
    # Holding everything cannot be neutral.
    is_equal = isinstance(spec.source, Hold) and trading.allocation == "neutral"
    allocation = "equal" if is_equal else trading.allocation
    return replace(trading, sizing="sign", threshold=0, buffer=0, allocation=allocation)


def _row(table: Floats | None, forecast: Forecast, member: int | str) -> Floats:
    """A member's row of `table`. Symbols differ in their named members, and one that is absent is 0."""
    if table is None or (isinstance(member, str) and member not in forecast.names):
        return np.zeros(forecast.members.shape[1])
    return table[forecast.names.index(member) if isinstance(member, str) else member]
