"""Arms taken apart: by time, symbol, cost and member. Arms are columns, and rates are fractions."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from hintfolio.account import exposure as exposures
from hintfolio.account import trades
from hintfolio.account.book import Book
from hintfolio.account.metrics import yearly_return
from hintfolio.account.timeline import Timeline
from hintfolio.engine.arm import Arm

_COST_STEPS = 9
_USUAL_COSTS = 10e-4  # the chart of costs reaches at least this far
# Each member is traded afresh, so a large committee on a large book is shown by a part of it.
_FEWEST_MEMBERS, _MOST_MEMBERS, _MEMBER_BARS = 8, 200, 10_000_000


def equity(arms: Mapping[str, Arm]) -> pd.DataFrame:
    return pd.DataFrame({name: arm.book.equity for name, arm in arms.items()}, _timeline(arms).index)


def drawdown(arms: Mapping[str, Arm]) -> pd.DataFrame:
    values = equity(arms)
    return values / values.cummax().clip(lower=1) - 1


def by_year(arms: Mapping[str, Arm]) -> pd.DataFrame:
    """The return within each calendar year, on the market's clock. NaN once there is nothing left."""
    values = equity(arms)
    ends = values.groupby(values.index.year.rename("year")).last()
    return ends / ends.shift(fill_value=1.0) - 1


def contributions(arms: Mapping[str, Arm]) -> pd.DataFrame:
    """Each symbol's part of the account's mean return in a year. With interest, they add up to it."""
    timeline = _timeline(arms)
    parts = {name: trades.contributions(arm.book) for name, arm in arms.items()}
    table = pd.DataFrame(parts, pd.Index(timeline.symbols, name="symbol"))
    return table * timeline.bars_per_year / len(timeline.index)


def exposure(arm: Arm) -> pd.DataFrame:
    """The long and the short holdings at each close, as shares of the account. Shorts are negative."""
    return exposures.exposure(arm.book)


def risk_shares(arm: Arm) -> pd.DataFrame:
    """Each group's share of the forecast variance, about once a quarter. Without groups, each symbol's."""
    shares, groups = exposures.risk_shares(arm.book), [market.instrument.group for market in arm.markets]
    if not any(groups):
        return shares
    return shares.T.groupby(pd.Index([group or "other" for group in groups], name="group")).sum().T


def by_cost(arms: Mapping[str, Arm], headline: Arm) -> pd.DataFrame:
    """The yearly return of the same positions by one-way cost, to beyond where `headline`'s gain is gone."""
    paid, gone = headline.book.cost, headline.metrics.break_even_cost
    highest = max(2 * paid, _USUAL_COSTS, 1.25 * gone if gone < 0.01 else 0)
    costs = np.union1d(np.linspace(0, highest, _COST_STEPS), [paid])
    returns = {name: [yearly_return(arm.book.at_cost(cost)) for cost in costs] for name, arm in arms.items()}
    return pd.DataFrame(returns, costs)


def by_member(arm: Arm) -> tuple[pd.DataFrame, pd.Series]:
    """The equity and the yearly return of each member trading alone. Members go by name or number."""
    curves, returns = {}, {}
    for name, book in _members_alone(arm):
        curves[name], returns[name] = book.equity, yearly_return(book)
    return pd.DataFrame(curves, arm.book.timeline.index), pd.Series(returns, dtype=float)


def _members_alone(arm: Arm) -> Iterator[tuple[str | int, Book]]:
    if arm.weights is None:
        affordable = max(_MEMBER_BARS // sum(map(len, arm.book.positions)), _FEWEST_MEMBERS)
        for member in range(min(arm.size, _MOST_MEMBERS, affordable)):
            yield member, arm.alone(member).book
    else:
        for name in arm.weights:
            yield name, arm.alone(name).book


def _timeline(arms: Mapping[str, Arm]) -> Timeline:
    return next(iter(arms.values())).book.timeline
