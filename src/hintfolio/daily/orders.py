"""From shares of an account to money, whole units and orders."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hintfolio import readers
from hintfolio.account.terms import Trading
from hintfolio.data.dataset import Data
from hintfolio.data.market import Market
from hintfolio.data.prices import rows_by_symbol
from hintfolio.errors import InputError, listed
from hintfolio.readers.provenance import Provenance
from hintfolio.readers.symbols import match_symbols

Held: TypeAlias = Mapping[str, float] | pd.Series | str | PathLike[str]

_INDEX_BASES = (1, 100, 1000)
_GIVE_PRICES = "Give what one unit trades at in a column called price, in the prices or the instruments."


@dataclass(frozen=True)
class Account:
    """What the user has: its worth, and the units of each symbol if they were given."""

    capital: float
    held: Mapping[str, float] | None

    @classmethod
    def of(cls, capital: Any, held: Held | None) -> "Account | None":
        if capital is None and held is None:
            return None
        if capital is None:
            raise InputError("`held` needs `capital`, the worth of the whole account.")
        if not _is_number(capital) or capital <= 0:
            raise InputError(f"`capital` cannot be {capital!r:.40}. Give the account's worth, as in 250000.")
        units = readers.read_held(held) if isinstance(held, str | PathLike) else held
        if units is None:
            return cls(float(capital), None)
        if not isinstance(units, Mapping | pd.Series) or not all(_is_number(n) for _, n in units.items()):
            raise InputError("`held` must be a file, or map each symbol to its number of units.")
        return cls(float(capital), {str(symbol): float(count) for symbol, count in units.items()})


def orders_for(
    account: Account, signals: pd.DataFrame, is_new: pd.Series, trading: Trading, data: Data
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each symbol of `signals`, and notes. `data` has the finished bars.

    `is_new` says, by symbol, whether the holding is another than the one last traded to.
    """
    holdings, markets = signals["holding"].astype(float), {market.symbol: market for market in data.markets}
    price, notes = _traded_prices(
        [markets[symbol] for symbol in holdings.index], data.prices, data.provenance
    )
    multiplier = np.array([markets[symbol].instrument.multiplier for symbol in holdings.index], float)
    money, unit_value = holdings * account.capital, price * multiplier
    units = (money / unit_value).round().astype(int)
    orders = pd.DataFrame(
        {
            "money": money,
            "price": price,
            "multiplier": multiplier,
            "units": units,
            "left_out": money - units * unit_value,
        }
    )
    if account.held is not None:
        known = match_symbols(account.held, markets)
        held = pd.Series(account.held, dtype=float).groupby(known).sum().reindex(orders.index, fill_value=0.0)
        order = (units - held).round(9)
        if trading.rebalance == "never":
            has_moved = is_new | (np.sign(held) != np.sign(units))
        else:
            has_moved = (held * unit_value - money).abs() > trading.rebalance * money.abs()
        orders = orders.assign(
            held=held, order=order, due=(order != 0) & has_moved & signals["trades"].astype(bool)
        )
        if others := [s for s, count in account.held.items() if count and known.get(s) not in orders.index]:
            notes.append(
                f"There is no order for what you hold of {listed(others)}, which has no signal here."
            )
    return orders, notes


def _traded_prices(
    markets: list[Market], prices: pd.DataFrame, source: Provenance
) -> tuple[np.ndarray, list[str]]:
    """What one unit of each market last traded at, with no adjustment."""
    rows, traded, indices = rows_by_symbol(prices), [], []
    for market in markets:
        last = prices.iloc[rows[market.symbol][-1]]
        stated: tuple[Any, ...] = (
            last.get("price"),
            market.instrument.numbers.get("price"),
            last.get("raw_close"),
        )
        price = next((float(value) for value in stated if pd.notna(value)), None)
        if price is None and "price" in prices and prices["price"].iloc[rows[market.symbol]].notna().any():
            raise InputError(f"The last bar of {market.symbol} has no price. Fill it in.")
        if price is not None and not 0 < price < np.inf:
            raise InputError(f"The price of {market.symbol} cannot be {price:g}. {_GIVE_PRICES}")
        if price is None and "adjusted" in source.layout and "close" not in source.layout:
            raise InputError(
                f"The closes of {market.symbol} are adjusted, and nothing trades at those. {_GIVE_PRICES}"
            )
        if price is None and (market.close[0] in _INDEX_BASES or "returns" in source.options):
            indices.append(market)
        traded.append(market.close[-1] if price is None else price)
    names = listed([market.symbol for market in indices])
    # One price may begin at 100 by chance. Several that do so on different dates are an index.
    if indices and ("returns" in source.options or len({market.time[0] for market in indices}) > 1):
        raise InputError(f"The closes of {names} are an index, and not what a unit trades at. {_GIVE_PRICES}")
    doubt = (
        f"The units of {names} take the close as the price, though it begins as an index does. {_GIVE_PRICES}"
    )
    return np.array(traded, float), [doubt] if indices else []


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool) and math.isfinite(value)
