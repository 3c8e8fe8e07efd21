"""The figures by which a book is judged."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hintfolio.account.book import Book

_HIGHEST_COST = 0.5


@dataclass(frozen=True)
class Metrics:
    """Rates are yearly fractions, net of costs. A figure that does not exist is NaN."""

    yearly_return: float  # compounded
    total_return: float
    volatility: float
    sharpe: float  # over cash that earns nothing
    drawdown: float  # the deepest fall from a peak, as a positive share
    turnover: float  # times a sleeve is traded in a year, one way
    time_in_market: float
    trades: int  # round trips, from entry to exit or reversal
    trade_length: float  # bars
    hit_rate: float  # the share of round trips that made money
    break_even_cost: float  # one way; NaN if there is no gain even at no cost

    @classmethod
    def of(cls, book: Book) -> Metrics:
        timeline = book.timeline
        peaks = np.maximum.accumulate(np.maximum(book.equity, 1))
        outcomes = np.concatenate([ledger.outcomes for ledger in book.ledgers])
        ended = outcomes[~np.isnan(outcomes)]
        bars_held = sum(np.count_nonzero(ledger.units) for ledger in book.ledgers)
        turnover = timeline.average(ledger.turnover for ledger in book.ledgers)
        return cls(
            yearly_return=yearly_return(book),
            total_return=book.growth - 1,
            volatility=volatility(book),
            sharpe=sharpe(book),
            drawdown=float(np.max(1 - book.equity / peaks)),
            turnover=float(turnover.sum() / timeline.years) if timeline.years else np.nan,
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
    risk = volatility(book)
    return float(book.returns.mean() * book.timeline.bars_per_year / risk) if risk > 0 else np.nan


def break_even_cost(book: Book) -> float:
    """The one-way cost at which the same positions would end where they began."""
    from scipy.optimize import brentq

    def gain(cost: float) -> float:
        return float(np.log(max(book.at_cost(cost).growth, 1e-300)))

    if gain(0) <= 0:
        return np.nan
    return np.inf if gain(_HIGHEST_COST) > 0 else float(brentq(gain, 0, _HIGHEST_COST, xtol=1e-10))
