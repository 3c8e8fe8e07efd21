"""The figures by which a book is judged."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from hintfolio.account.book import Book
from hintfolio.account.trades import round_trips

_HIGHEST_COST = 0.5


@dataclass(frozen=True)
class Metrics:
    """Rates are yearly fractions, net of costs. A figure that does not exist is NaN."""

    yearly_return: float  # compounded
    total_return: float
    volatility: float
    sharpe: float  # over cash
    drawdown: float  # the deepest fall from a peak, as a positive share
    turnover: float  # times the account is traded in a year, one way
    time_in_market: float
    trades: int  # round trips, from entry to exit or reversal
    trade_length: float  # bars
    hit_rate: float  # the share of round trips that made money
    break_even_cost: float  # one way; NaN if there is no gain even at no cost

    @classmethod
    def of(cls, book: Book) -> Metrics:
        years, outcomes = book.timeline.years, round_trips(book)
        ended = outcomes[~np.isnan(outcomes)]
        bars_held = np.count_nonzero(book.ledger.value)
        return cls(
            yearly_return=yearly_return(book),
            total_return=book.growth - 1,
            volatility=volatility(book),
            sharpe=sharpe(book),
            drawdown=drawdown(book),
            turnover=float(book.turnover.sum() / years) if years else np.nan,
            time_in_market=float(bars_held / len(outcomes)),
            trades=len(ended),
            trade_length=float(bars_held / len(ended)) if len(ended) else np.nan,
            hit_rate=float(np.mean(ended > 0)) if len(ended) else np.nan,
            break_even_cost=break_even_cost(book),
        )


def yearly_return(book: Book) -> float:
    years = book.timeline.years
    # A few lucky minutes, compounded over a year, overflow.
    with np.errstate(over="ignore"):
        return float(np.float64(book.growth) ** (1 / years) - 1) if years else np.nan


def volatility(book: Book) -> float:
    if len(book.returns) < 2:
        return np.nan
    return float(book.returns.std(ddof=1) * np.sqrt(book.timeline.bars_per_year))


def sharpe(book: Book) -> float:
    excess = book.returns - book.timeline.interest * (book.per_equity > 0)
    risk = excess.std(ddof=1) if len(excess) > 1 else 0.0
    return float(excess.mean() / risk * np.sqrt(book.timeline.bars_per_year)) if risk > 1e-14 else np.nan


def drawdown(book: Book) -> float:
    return float(np.max(1 - book.equity / np.maximum.accumulate(np.maximum(book.equity, 1))))


def break_even_cost(book: Book) -> float:
    """The one-way cost, the same for every symbol, at which the book would end no better off than cash."""
    from scipy.optimize import brentq

    cash = np.log1p(book.timeline.interest).sum()

    @cache
    def gain(cost: float) -> float:
        return float(np.log(max(book.at_cost(cost).growth, 1e-300)) - cash)

    if gain(0.0) <= 1e-12:
        return np.nan
    # The log gain falls almost in a line, by the turnover, so the root is near this guess.
    low, high = 0.0, min(1.1 * gain(0.0) / max(book.turnover.sum(), 1e-9), _HIGHEST_COST)
    while gain(high) > 0:
        if high == _HIGHEST_COST:
            return np.inf
        low, high = high, min(2 * high, _HIGHEST_COST)
    return float(brentq(gain, low, high, xtol=1e-12, rtol=1e-6))
