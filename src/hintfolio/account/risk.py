"""Each symbol's volatility and their correlations, as they were known at each bar."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hintfolio.account.cells import Cells
from hintfolio.account.halts import relisted
from hintfolio.arrays import YEAR, Floats, Integers, Times
from hintfolio.data.market import Market
from hintfolio.data.spacing import bars_in, days_per_bar
from hintfolio.features.volatility import decayed_sum
from hintfolio.walkforward.blas import one_thread

_FAST_DAYS, _SLOW_DAYS, _SLOW_SHARE = 24, 500, 0.3  # half-lives; the slow part outlasts a few quiet weeks
_FEWEST_MOVES = 10  # of the price, before its volatility is believed
_SHRINKAGE = 0.75  # of the correlations towards none, in sharing out the risk
_FACTORS = 24  # the correlations are kept as this many factors, so that no symbol x symbol matrix is needed
_LEAST_OWN_RISK = 0.02  # as a share of variance: no symbol is a perfect hedge for another
_WEEK, _A_MONDAY = np.timedelta64(7, "D"), np.datetime64("1970-01-05")


@dataclass(frozen=True, eq=False)
class Correlations:
    """`loadings @ loadings.T + diag(own)`, in force for some rows. Methods take (row, symbol) arrays."""

    rows: slice
    loadings: Floats  # (symbol, factor)
    own: Floats  # (symbol,)
    core: Floats  # (factor, factor): the small inverse in Woodbury's identity

    @classmethod
    def of(cls, rows: slice, loadings: Floats) -> Correlations:
        own = (1 - (loadings**2).sum(axis=1)).clip(_LEAST_OWN_RISK)
        inner = loadings.T @ (loadings / _diagonal(own)[:, None])
        return cls(rows, loadings, own, np.linalg.inv(np.eye(len(inner)) / (1 - _SHRINKAGE) + inner))

    def solve(self, positions: Floats) -> Floats:
        """The risks w for which (0.25 C + 0.75 I) w = positions: a crowded bet gets less."""
        diagonal = _diagonal(self.own)
        return (positions - (positions / diagonal) @ self.loadings @ self.core @ self.loadings.T) / diagonal

    def volatility(self, risks: Floats) -> Floats:
        """By row, the volatility of holdings whose own volatilities are `risks`, signed."""
        shared = risks @ self.loadings
        return np.sqrt(np.einsum("rf,rf->r", shared, shared) + risks**2 @ self.own)


@dataclass(frozen=True, eq=False)
class Risk:
    volatility: Floats  # (cell,), yearly; 0 until it is known
    correlations: tuple[Correlations, ...]

    @classmethod
    def of(cls, cells: Cells) -> Risk:
        markets = [quotes.market for quotes in cells.quotes]
        volatilities, moves = zip(*map(_volatility_and_moves, markets), strict=True)
        tested = (own[-len(q.time) :] for own, q in zip(volatilities, cells.quotes, strict=True))
        with one_thread():
            return cls(cells.gather(tested), tuple(_correlations(cells, markets, moves)))


def _diagonal(own: Floats) -> Floats:
    return _SHRINKAGE + (1 - _SHRINKAGE) * own


def _volatility_and_moves(market: Market) -> tuple[Floats, Floats]:
    """By bar: the yearly volatility to expect, and the bar's own move in deviations."""
    counts = ~relisted(market.time)
    counts[0] = False
    returns, years = market.log_returns * counts, np.diff(market.time, prepend=market.time[0]) / YEAR * counts

    def mean(values: Floats, days: int, fewest: int) -> Floats:
        half_life = float(bars_in(days, market.time, fewest=fewest))
        return decayed_sum(values, half_life) / (decayed_sum(1.0 * counts, half_life) + 1e-300)

    fast, slow = mean(returns**2, _FAST_DAYS, 6), mean(returns**2, _SLOW_DAYS, 36)
    deviation = np.sqrt((1 - _SLOW_SHARE) * fast + _SLOW_SHARE * slow) + 1e-300
    yearly = deviation / np.sqrt(mean(years, _SLOW_DAYS, 36) + 1e-300)
    is_known = np.cumsum(returns != 0) >= _FEWEST_MOVES
    return np.where(is_known, yearly, 0.0), (returns / deviation).clip(-4, 4)


def _correlations(cells: Cells, markets: list[Market], moves: tuple[Floats, ...]) -> Iterator[Correlations]:
    """Those of moves over a week, as markets close at different hours; within a day, over five bars."""
    entries = np.searchsorted(cells.times, [quotes.time[0] for quotes in cells.quotes])
    span, half_life = _span_and_half_life(markets[entries.argmin()].time)
    spans = [(market.time - _A_MONDAY) // span for market in markets]
    known = np.unique(np.concatenate([own[np.diff(own, prepend=own[0] - 1) > 0] for own in spans]))
    table = np.zeros((len(known), len(markets)), np.float32)
    first_used = np.full(len(known), len(cells.times))  # a symbol that enters later must change nothing
    for symbol, own in enumerate(spans):
        places = np.searchsorted(known, own)
        table[:, symbol] = np.bincount(places, moves[symbol], len(known))
        first_used[places] = np.minimum(first_used[places], entries[symbol])
    weights = np.sqrt(0.5 ** (np.arange(3 * half_life)[::-1] / half_life))
    probe = np.random.default_rng(0).normal(size=(len(weights), _FACTORS))
    for rows in _renewals(cells.times, entries):
        ended = np.searchsorted(known, (cells.times[rows.start] - _A_MONDAY) // span)
        past = np.flatnonzero(first_used[:ended] <= rows.start)[-len(weights) :]
        members = np.flatnonzero(cells.standing[rows.start] >= 0)
        recent = slice(len(weights) - len(past), None)
        found = _loadings(table[past][:, members] * weights[recent, None], probe[recent])
        loadings = np.zeros((len(markets), found.shape[1]))
        loadings[members] = found
        yield Correlations.of(rows, loadings)


def _span_and_half_life(time: Times) -> tuple[np.timedelta64, int]:
    """The time over which moves are summed, and the half-life in such spans."""
    days = days_per_bar(time)
    if days < 1:
        return 5 * np.diff(time[:10]).min(), 200
    return _WEEK, max(round(_SLOW_DAYS / max(days, 5)), 36)


def _renewals(times: Times, entries: Integers) -> list[slice]:
    """Each quarter; and sooner while the test is young, or once a tenth more symbols have entered."""
    rows = np.arange(len(times))
    entered = np.searchsorted(np.sort(entries), rows, side="right")
    quarter = times.astype("M8[M]").astype(int) // 3
    keys = np.array([quarter, np.log(rows + 5) // np.log(1.3), np.log(entered) // np.log(1.1)])
    edges = [0, *(np.flatnonzero(np.diff(keys).any(axis=0)) + 1).tolist(), len(times)]
    return list(map(slice, edges[:-1], edges[1:]))


def _loadings(moves: Floats, probe: Floats) -> Floats:
    """(symbol, factor): the leading factors of `moves`, (span, symbol), found by power iteration."""
    seen = np.count_nonzero(moves, axis=0)
    # A handful of moves correlate by chance.
    unit = moves * np.sqrt(seen / (seen + 2) / (np.einsum("ts,ts->s", moves, moves) + 1e-300))
    if min(unit.shape) <= _FACTORS:
        return unit.T if len(unit) <= _FACTORS else np.asarray(np.linalg.qr(unit, mode="r")).T
    basis = np.linalg.qr(unit @ (unit.T @ (unit @ (unit.T @ probe))))[0]
    return unit.T @ basis
