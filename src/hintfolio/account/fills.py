"""The prices at which a symbol's decisions are filled, and what holding it yields."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.account import halts
from hintfolio.account.opens import judge_opens
from hintfolio.account.terms import Fill, Trading
from hintfolio.arrays import YEAR, Floats, Times
from hintfolio.data.market import Market
from hintfolio.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Quotes:
    """What the account needs of a market's last bars. Every array is (bar,)."""

    market: Market  # whole, as risk is measured on the earlier bars too
    fill: Fill
    cost: float  # one way
    has_carry: bool
    time: Times
    close: Floats
    price: Floats  # what a trade made in the bar gets
    at_open: np.ndarray  # whether that is its open
    no_buy: np.ndarray  # whether the bar is halted, or locked at its upper limit
    no_sell: np.ndarray
    relisted: np.ndarray  # whether it follows a gap of years, across which nothing is earned
    due: Times  # until when the symbol counts as alive without a further bar
    carry: Floats  # what a long position yields from the close before to this one, as a share of its value
    borrow: Floats  # what a short position pays over the same time
    rate: Floats  # the yearly interest on cash known at the close; NaN before it is known

    @classmethod
    def of(cls, market: Market, trading: Trading, first_window: slice) -> Quotes:
        """The default fill is judged on `first_window` alone, so that later bars cannot change it."""
        fill, at_open = _fill(market, trading.fill, first_window)
        no_buy, no_sell = halts.blocked(market)
        relisted = halts.relisted(market.time)
        years = _years_held(market.time, relisted)
        carry = _carry(market, trading)
        rate = _yearly(market, trading.interest_column, "interest_unit", trading.interest_unit)
        return cls(
            market=market,
            fill=fill,
            cost=trading.cost_of(market),
            has_carry=carry is not None,
            time=market.time,
            close=market.close,
            price=market.close if market.open is None else np.where(at_open, market.open, market.close),
            at_open=at_open,
            no_buy=no_buy,
            no_sell=no_sell,
            relisted=relisted,
            due=halts.due(market.time),
            carry=_always(0.0, market) if carry is None else accrued(carry, years),
            borrow=trading.borrow_rate * years if trading.borrow_rate else _always(0.0, market),
            rate=_always(trading.interest_rate, market) if rate is None else rate,
        )

    @property
    def symbol(self) -> str:
        return self.market.symbol

    @property
    def lag(self) -> int:
        """Bars from a decision to its trade."""
        return int(self.fill != "close")

    @property
    def delay(self) -> int:
        """Bars from a decision until the return that it earns is known."""
        return self.lag + 1

    @property
    def halted(self) -> np.ndarray:
        return self.no_buy & self.no_sell

    def since(self, start: int) -> Quotes:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            name: value[start:] for name, value in named.items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def fill_returns(self) -> Floats:
        """What a long position earned from the fill before to each bar's, with carry; 0 at the first bar."""
        earned = self.price[1:] / self.price[:-1] - 1 + self.carry[1:]
        return np.concatenate([[0.0], np.where(self.relisted[1:], 0.0, earned)])

    def training_returns(self, long_only: bool) -> Floats:
        """For a decision at each bar, what a long position earns over cash from its fill to the next."""
        earned = self.fill_returns() - accrued(self.rate, _years_held(self.time, self.relisted))
        if not long_only:
            # Long earns r and short -r - fee, so the choice between them turns on r + fee / 2.
            earned += self.borrow / 2
        # An order that had to wait earned nothing.
        earned = np.where((self.no_buy | self.no_sell)[:-1], 0.0, earned[1:])
        returns = np.full(len(self.price), np.nan)
        returns[: max(len(earned) - self.lag, 0)] = earned[self.lag :]
        return returns


def accrued(yearly_rate: Floats, years: Floats) -> Floats:
    """What each interval yields, at the rate known at its start. The first has no length."""
    return np.nan_to_num(np.roll(yearly_rate, 1)) * years


def _years_held(time: Times, relisted: np.ndarray) -> Floats:
    return np.where(relisted, 0.0, np.diff(time, prepend=time[:1]) / YEAR)


def _always(value: float, market: Market) -> Floats:
    return np.broadcast_to(value, len(market))


def _fill(market: Market, asked: Fill | None, first_window: slice) -> tuple[Fill, np.ndarray]:
    """The fill, and the bars that trade at their open."""
    if asked == "next-open":
        if market.open is None:
            raise InputError(f'{market.symbol} has no opens to fill at. Pass `fill="next-close"`.')
        return asked, market.open > 0
    real = None if asked else judge_opens(market, first_window)
    return (asked or "next-close", np.zeros(len(market), bool)) if real is None else ("next-open", real)


def _carry(market: Market, trading: Trading) -> Floats | None:
    if trading.carry is None and trading.carry_unit != "fraction":
        if "carry" not in market.columns:
            raise unknown("extra column", "carry", market.columns, where=market.symbol)
        raise InputError('`carry_unit` is set, but no column is named. Pass `carry="carry"`.')
    return _yearly(market, trading.carry, "carry_unit", trading.carry_unit)


def _yearly(market: Market, column: str | None, setting: str, unit: str) -> Floats | None:
    """A column of yearly rates as fractions, each standing until the next. `setting` names its `unit`."""
    if column is None:
        return None
    if column not in market.columns:
        raise unknown("extra column", column, market.columns, where=market.symbol)
    rate = pd.Series(market.columns[column]).ffill().to_numpy()
    if unit == "percent":
        return rate / 100
    if np.mean(np.abs(rate) > 0.5) > 0.05:
        most = np.nanmax(np.abs(rate))
        raise InputError(
            f'{market.symbol}: the column "{column}" reaches {most:g}, which as a fraction is {most:.0%} a '
            f'year. If it is in percent, set `{setting}="percent"`; if not, multiply it by 100 first.'
        )
    return rate
