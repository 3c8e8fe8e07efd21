"""Weights that members earn by their own out-of-sample results.

A weighted sum p of the members' positions stands for the forecast that the next move averages `edge` x p
deviations. The record of some weights is the log likelihood of that forecast, less costs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, softmax

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.spacing import bars_in, days_per_bar
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.learners.base import Subject
from hintfolio.learners.crowd import Crowd, dates_of, full_edge, moves_of

_MEMORY_DAYS = 750  # the half-life of a record, so that an edge that has died is forgotten
_REVIEW_DAYS = 5  # between two changes of the weights
_CONCENTRATION = 1.5  # of the prior on the weights; below the number of members, it favours a few of them
_MOST_PORTFOLIOS = 1000
_AMPLE_SYMBOLS = 40


@dataclass(frozen=True, eq=False)
class Results:
    """What the members held of one symbol."""

    subject: Subject
    held: Floats  # (member, bar), 0 before a member's first bar
    firsts: Integers  # (member,): that bar, or the number of bars if it has none
    cost: float


@dataclass(frozen=True, eq=False)
class Records:
    """The record of weights w is w.gains - w.risks.w / 2: before any of `dates`, and after each."""

    dates: Times
    gains: Floats  # (1 + date, member)
    risks: Floats  # (1 + date, member, member)
    begun: NDArray[np.bool_]  # (1 + date, member): whether it has had a bar
    symbols: Floats  # (1 + date,): the most that have had a result on one date

    @classmethod
    def of(cls, symbols: Sequence[Results], boldness: float = 1.0) -> Records:
        """The symbols' results together. `boldness` multiplies the edge that a position stands for."""
        firsts = [int(own.firsts.min()) for own in symbols]
        times = [
            dates_of(own.subject.market.time[first:]) for own, first in zip(symbols, firsts, strict=True)
        ]
        dates, members = np.unique(np.concatenate(times)), len(symbols[0].held)
        sums, counts = np.zeros((len(dates), members, 1 + members)), np.zeros(len(dates))
        begins = np.full(members, len(dates))
        for own, first, time in zip(symbols, firsts, times, strict=True):
            rows = np.searchsorted(dates, time)
            begins = np.minimum(begins, np.append(rows, len(dates))[own.firsts - first])
            ends, starts = np.unique(rows[own.subject.delay :], return_index=True)
            if len(ends):
                sums[ends] += np.add.reduceat(_terms(own, first, boldness), starts)
                counts[ends] += 1
        if len(symbols) > 1:
            crowd = Crowd.of((own.subject, first) for own, first in zip(symbols, firsts, strict=True))
            sums *= crowd.worth(dates, counts)[:, None, None]
        oldest = min((own.subject.market.time for own in symbols), key=lambda time: time[0])
        memory = float(min(bars_in(_MEMORY_DAYS, oldest), _MEMORY_DAYS))
        columns = np.ascontiguousarray(sums.reshape(len(dates), -1).T)
        faded = np.transpose([decayed_sum(column, memory) for column in columns]).reshape(sums.shape)
        every = min(bars_in(_REVIEW_DAYS, oldest), _REVIEW_DAYS)
        # A member counts from its first date, and so from the row before it.
        reviewed = np.union1d(np.arange(0, len(dates) + 1, every), begins)
        known = np.insert(faded, 0, 0, axis=0)[reviewed]
        breadth = np.maximum.accumulate(np.append(0, counts))[reviewed]
        return cls(
            dates[reviewed[1:] - 1], known[..., 0], known[..., 1:], reviewed[:, None] >= begins, breadth
        )

    def of_portfolios(self, portfolios: Floats) -> Floats:
        """(1 + date, portfolio): the records of `portfolios`, which is (portfolio, member)."""
        return np.matvec(portfolios, self.gains) - np.vecdot(portfolios @ self.risks, portfolios) / 2

    def weights(self, priors: Floats, growing: NDArray[np.bool_], steps: int) -> Floats:
        """(1 + date, member): the posterior mean of the weights, which are multiples of 1 / `steps`.

        The prior of a `growing` member is multiplied by the number of symbols.
        """
        while steps > 1 and comb(len(priors) + steps - 1, steps) > _MOST_PORTFOLIOS:
            steps -= 1
        choices = combinations_with_replacement(np.flatnonzero(priors), steps)
        counts = np.array([np.bincount(choice, minlength=len(priors)) for choice in choices])
        breadths, rows = np.unique(self.symbols.clip(1, _AMPLE_SYMBOLS), return_inverse=True)
        # The Dirichlet-multinomial: its mean is the priors, even with some of the members left out.
        alphas = (_CONCENTRATION * priors * breadths[:, None, None] ** growing).clip(min=1e-300)
        chances = (gammaln(counts + alphas) - gammaln(counts + 1) - gammaln(alphas)).sum(axis=2)
        too_soon = ~self.begun @ counts.T > 0
        logs = np.where(too_soon, -1e9, self.of_portfolios(counts / steps) + chances[rows])
        return np.vecmat(softmax(logs, axis=1), counts / steps)

    def rows_at(self, time: Times) -> Integers:
        """The row that is known at each `time`: of an earlier date, as markets close at different hours."""
        return np.searchsorted(self.dates, dates_of(time))


def _terms(results: Results, first: int, boldness: float) -> Floats:
    """(decision, member, 1 + member): its gain and then its risks, for those from `first` that have ended."""
    subject = results.subject
    ended = slice(first, len(subject.market) - subject.delay)
    forecasts = results.held[:, ended].T * (boldness * full_edge(days_per_bar(subject.market.time)))
    moves = moves_of(subject)[ended, None]
    costs = (results.cost / recent_volatility(subject.market)[ended, None]).clip(max=1)
    gains = forecasts * moves - np.abs(np.diff(forecasts, axis=0, prepend=0)) * costs
    return np.dstack([gains, forecasts[:, :, None] * forecasts[:, None]])
