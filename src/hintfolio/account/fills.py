"""The prices at which a symbol's decisions are filled."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hintfolio.account.opens import are_real, are_stale
from hintfolio.account.terms import Fill, Trading
from hintfolio.arrays import YEAR, Floats, Times
from hintfolio.data.market import Market
from hintfolio.errors import InputError, unknown
from hintfolio.features.own import carried_forward

_ARRAYS = ("time", "close", "price", "at_open", "carry", "borrow")


@dataclass(frozen=True, eq=False)
class Quotes:
    """What the ledger needs of a market. Every array is (bar,)."""

    symbol: str
    fill: Fill
    time: Times
    close: Floats
    price: Floats  # what a trade made in the bar gets
    at_open: NDArray[np.bool_]  # whether that is its open
    carry: Floats  # what a long position yields from the close before to this one, as a share of its value
    borrow: Floats  # what a short position pays over the same time
    has_carry: bool

    @classmethod
    def of(cls, market: Market, trading: Trading, first_window: slice) -> Quotes:
        """The default fill is judged on `first_window` alone, so that later bars cannot change it."""
        fill, at_open = _fill(market, trading.fill, first_window)
        price = market.close if market.open is None else np.where(at_open, market.open, market.close)
        years = np.diff(market.time, prepend=market.time[:1]) / YEAR
        rate = _yearly_carry(market, trading)
        # The yield of an interval is the one known at its start.
        carry = np.zeros(len(market)) if rate is None else np.roll(rate, 1) * years
        borrow = trading.borrow_rate * years
        return cls(
            market.symbol, fill, market.time, market.close, price, at_open, carry, borrow, rate is not None
        )

    @property
    def lag(self) -> int:
        """Bars from a decision to its trade."""
        return int(self.fill != "close")

    @property
    def delay(self) -> int:
        """Bars from a decision until the return that it earns is known."""
        return self.lag + 1

    def since(self, start: int) -> Quotes:
        arrays = {name: getattr(self, name)[start:] for name in _ARRAYS}
        return replace(self, **arrays)

    def fill_returns(self) -> Floats:
        """What a long position earned from the fill before to each bar's, with carry; 0 at the first bar."""
        return np.concatenate([[0.0], self.price[1:] / self.price[:-1] - 1 + self.carry[1:]])

    def training_returns(self, long_only: bool) -> Floats:
        """For a decision at each bar, the return of a long position from its fill to the next."""
        earned = self.fill_returns()[1:]
        if not long_only:
            # Long earns r and short -r - fee, so the choice between them turns on r + fee / 2.
            earned += self.borrow[1:] / 2
        returns = np.full(len(self.price), np.nan)
        returns[: max(len(earned) - self.lag, 0)] = earned[self.lag :]
        return returns


def _fill(market: Market, asked: Fill | None, first_window: slice) -> tuple[Fill, NDArray[np.bool_]]:
    """The fill, and the bars that trade at their open."""
    opens, never = market.open, np.zeros(len(market), bool)
    if asked == "next-open":
        if opens is None:
            raise InputError(f"{market.symbol} has no opens to fill at. Use the fill next-close.")
        return asked, opens > 0
    if asked or opens is None or not are_real(opens, market.close, first_window):
        return asked or "next-close", never
    return "next-open", (opens > 0) & ~are_stale(opens, market.close)


def _yearly_carry(market: Market, trading: Trading) -> Floats | None:
    name = trading.carry or "carry"
    if name not in market.columns:
        if trading.carry or trading.carry_unit != "fraction":
            raise unknown("extra column", name, market.columns, where=market.symbol)
        return None
    rate = np.nan_to_num(carried_forward(market.columns[name]))
    if trading.carry_unit == "percent":
        return rate / 100
    if np.mean(np.abs(rate) > 0.5) > 0.05:
        raise InputError(
            f'{market.symbol}: the column "{name}" reaches {np.abs(rate).max():g}, which as a fraction is '
            f'{np.abs(rate).max():.0%} a year. If it is in percent, set `carry_unit="percent"`; '
            "if not, multiply it by 100 and do the same."
        )
    return rate
