"""The book: one arm's positions, held in one account."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hintfolio.account.allocation import Allocated, allocate
from hintfolio.account.ledger import NEVER, Ledger, Orders, keep_ledger
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Book:
    """Everything is worked out when it is first read. Tuples are by symbol, and arrays by row."""

    timeline: Timeline
    positions: tuple[Floats, ...]
    trading: Trading
    weights: tuple[Floats, ...] | None = None  # shares of the account, to hold in place of an allocation
    weights_follow_risk: bool = False  # whether those came from an allocation or a target of ours
    flat_cost: float | None = None  # in place of the symbols' own
    settled: Allocated | None = None  # targets that are known already

    @cached_property
    def allocated(self) -> Allocated:
        if self.settled is not None:
            return self.settled
        wanted = self.weights or self.positions
        return allocate(self.timeline, wanted, self.trading, are_weights=self.weights is not None)

    @cached_property
    def targets(self) -> tuple[Floats, ...]:
        """The share of the account wanted at each close, whether or not the next bar may trade."""
        return self.timeline.cells.split(self.allocated.targets)

    @cached_property
    def holdings(self) -> tuple[Floats, ...]:
        """The targets. With `every`, each is the one that the period's first bar was traded to."""
        if self.trading.every is None:
            return self.targets
        timeline = self.timeline
        ordered = np.append(self.allocated.targets, 0.0)[timeline.tape.decided]
        pairs = zip(*map(timeline.cells.split, (ordered, self._is_trading)), strict=True)
        return tuple(np.append(0.0, own[trades])[np.cumsum(trades)] for own, trades in pairs)

    @property
    def capped(self) -> float:
        """The share of the bars on which `max_leverage` binds."""
        return self.allocated.capped

    @cached_property
    def totals(self) -> Ledger:
        """The ledger by row alone, which is all that returns and verdicts need."""
        return self._kept(itemised=False)

    @cached_property
    def ledger(self) -> Ledger:
        return self._kept(itemised=True)

    @property
    def costs(self) -> Floats:
        """One way, by symbol."""
        own = self.timeline.costs
        return own if self.flat_cost is None else np.full(len(own), float(self.flat_cost))

    @property
    def cost(self) -> float:
        """The one-way cost, averaged over what was traded."""
        costs = self.costs
        if np.ptp(costs) == 0 or not self.turnover.any():
            return float(np.median(costs))
        return float(np.average(costs, weights=self.turnover))

    @property
    def equity(self) -> Floats:
        return self.totals.equity

    @cached_property
    def returns(self) -> Floats:
        """The simple net return."""
        return np.where(self.per_equity > 0, self.equity * self.per_equity - 1, 0.0)

    @cached_property
    def per_equity(self) -> Floats:
        """What turns a row's money into a share of the equity before it; 0 once the account is ruined."""
        before = np.concatenate([[1.0], self.equity[:-1]])
        return 1 / np.where(before > 0, before, np.inf)

    @property
    def growth(self) -> float:
        """What 1 grew to."""
        return float(self.equity[-1])

    @property
    def ruined(self) -> bool:
        return self.growth <= 0

    @cached_property
    def turnover(self) -> Floats:
        """By symbol, all that was traded, in shares of the account."""
        cells, tape, ledger = self.timeline.cells, self.timeline.tape, self.ledger
        traded = cells.by_symbol(np.abs(ledger.traded) * self.per_equity[cells.row])
        last = tape.departure_cell[tape.is_delisted]
        sold = np.abs(ledger.value[last]) * self.per_equity[cells.gone[last]]
        np.add.at(traded, cells.symbol[last], sold)
        return traded

    def at_cost(self, cost: float) -> Book:
        return replace(self, flat_cost=cost, settled=self.allocated)

    def a_bar_later(self) -> Book:
        """The same holdings, each filled one bar later."""
        return replace(self, settled=Allocated(self.timeline.cells.before(self.allocated.targets)))

    def at_mean_position(self) -> Book:
        """Each symbol at this book's mean holding so far: the same exposure with no timing."""
        cells, trading = self.timeline.cells, self.trading
        unit = cells.allotment
        if trading.target_volatility or (
            self.weights_follow_risk if self.weights else trading.allocated == "risk"
        ):
            # Holding less of what has turned volatile is the account's doing, and no timing.
            volatility = self.timeline.risk.volatility
            unit = unit / np.where(volatility > 0, volatility, np.inf)
        means = _means_so_far(self.allocated.targets, unit, self.timeline.tape.symbol, len(self.positions))
        return replace(self, settled=Allocated(means))

    def part(self, places: Sequence[int]) -> Book:
        """The positions in the symbols at `places`, with an account to themselves."""
        timeline = Timeline.of([self.timeline.quotes[place] for place in places], self.timeline.index.tz)
        return Book(timeline, tuple(self.positions[place] for place in places), self.trading)

    def alone(self, place: int) -> Book:
        """One symbol's positions as shares of an account of its own."""
        return replace(self.part([place]), trading=self._unallocated)

    def _kept(self, *, itemised: bool) -> Ledger:
        timeline, rebalance = self.timeline, self.trading.rebalance
        band = NEVER if rebalance == "never" else float(rebalance)
        orders = Orders(self.allocated.targets, self._is_trading, band, self.costs)
        return keep_ledger(timeline.tape, orders, timeline.interest, timeline.drifts, itemised=itemised)

    @cached_property
    def _unallocated(self) -> Trading:
        return replace(self.trading.unsized(), allocation="equal")

    @property
    def _is_trading(self) -> np.ndarray:
        return self.timeline.trading_cells(self.trading.every)


@compiled
def _means_so_far(targets: Floats, unit: Floats, symbol: Integers, symbols: int) -> Floats:
    """The mean is taken in multiples of `unit`, so that it shrinks as more symbols list."""
    means, sums, counts = np.zeros(len(targets)), np.zeros(symbols), np.zeros(symbols)
    for cell in range(len(targets)):
        own = symbol[cell]
        if unit[cell] > 0:
            sums[own] += targets[cell] / unit[cell]
            counts[own] += 1
            means[cell] = sums[own] / counts[own] * unit[cell]
    return means
