"""The account's money, bar by bar: one pool of cash, and the value held in each symbol."""

from typing import NamedTuple

import numpy as np

from hintfolio.account.tape import Tape
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled

_NOTHING = 1e-9  # of the equity a bar ago: what rounding leaves of a short whose price exactly doubled
_DUST = 1e-12  # of the equity: a trade this small is rounding error
NEVER = -1.0  # as a band: trade only when the target changes


class Ledger(NamedTuple):
    """Money is in units of the starting equity. An account that reaches zero stays there."""

    equity: Floats  # (row,), at the close
    paid: Floats  # (row,): costs and borrow fees
    drifted: Floats  # (row,): what the holdings would have made, had each symbol returned its mean
    value: Floats  # (cell,): held at the close; empty unless itemised
    traded: Floats  # (cell,): bought at the fill, or sold if negative


class Orders(NamedTuple):
    """What one book asks of the ledger."""

    targets: Floats  # (cell,): the shares of the account decided at each close
    is_trading: np.ndarray  # (cell,): whether orders are placed there
    band: float  # the share of its target by which a holding may miss it, or NEVER
    costs: Floats  # (symbol,), one way


def keep_ledger(tape: Tape, orders: Orders, interest: Floats, drifts: Floats, *, itemised: bool) -> Ledger:
    """Trade from an equity of 1. `interest` is (row,), earned on cash, and `drifts` (symbol,)."""
    ledger = Ledger(*np.zeros((3, len(interest))), *np.zeros((2, len(orders.targets) * itemised)))
    _walk(tape, orders, interest, drifts, ledger)
    return ledger


@compiled
def _walk(tape: Tape, orders: Orders, interest: Floats, drifts: Floats, ledger: Ledger) -> None:
    # One function, as a call that passes arrays costs more than a small row's work.
    starts, symbols, decided, to_fill, to_close, borrow, side_blocked, leaves_at, leaver, is_delisted = tape
    targets, is_trading, band, costs = orders
    itemised, size = len(ledger.value) > 0, len(costs)
    # By symbol: its value, its latest order's target, and the target that it was last traded to.
    value, target, reached = np.zeros(size), np.zeros(size), np.zeros(size)
    waiting, suspended = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    filling = np.empty(size, np.uint32)  # the cells that trade at this moment
    equity, gross, left, any_suspended = 1.0, 0.0, 0, False
    for row in range(len(interest)):
        before, paid, drifted = equity, 0.0, 0.0
        if interest[row] != 0:
            equity += interest[row] * (equity - value.sum())
        while left < len(leaves_at) and leaves_at[left] == row:
            symbol = symbols[leaver[left]]
            if is_delisted[left]:
                paid += costs[symbol] * abs(value[symbol])
                value[symbol] = reached[symbol] = 0.0
                waiting[symbol] = False
            else:
                suspended[symbol] = any_suspended = True
            gross -= abs(target[symbol])
            target[symbol] = 0.0
            left += 1
        for moment in range(2 * row, 2 * row + 2):  # the open, and the close
            # Unsigned places spare each look-up a test for wrapping round.
            first, stop = np.uint64(starts[moment]), np.uint64(starts[moment + 1])
            if first == stop:
                continue

            # Mark to the fill, and take the new orders.
            for cell in range(first, stop):
                symbol = symbols[cell]
                held = value[symbol]
                paid -= borrow[cell] * min(held, 0.0)
                drifted += held * drifts[symbol]
                equity += held * (to_fill[cell] - 1)
                value[symbol] = held * to_fill[cell]
                if is_trading[cell]:
                    wanted = targets[decided[cell]] if decided[cell] >= 0 else 0.0
                    gross += abs(wanted) - abs(target[symbol])
                    target[symbol], waiting[symbol] = wanted, True
            base = equity - paid  # the sum of which targets are shares
            if base <= _NOTHING * before:
                return
            if any_suspended:
                suspended[symbols[first:stop]] = False
                any_suspended = bool(suspended.any())
                base *= _share_free(np.abs(value[suspended]).sum() / base, gross)

            # Choose the orders that are worth filling, and can be.
            count, fee = np.uint64(0), 0.0
            for cell in range(first, stop):
                symbol = symbols[cell]
                wanted = target[symbol] * base
                gap = wanted - value[symbol]
                if band == NEVER:
                    is_off = target[symbol] != reached[symbol]
                else:
                    is_off = abs(gap) > band * abs(wanted) + _DUST * base
                if not (is_off and waiting[symbol]):
                    waiting[symbol] = False
                elif not side_blocked[cell] & (2 if gap < 0 else 1):
                    waiting[symbol], filling[count] = False, cell
                    count += np.uint64(1)
                    fee += costs[symbol] * abs(gap)
            if fee > 0 and gross * base + fee > base and gross <= 1 + _NOTHING:
                base = _left_after_costs(base, gross, filling, count, symbols, target, value, costs)

            # Fill them, and mark to the close.
            for order in range(count):
                symbol = symbols[filling[order]]
                bought = target[symbol] * base - value[symbol]
                paid += costs[symbol] * abs(bought)
                value[symbol], reached[symbol] = target[symbol] * base, target[symbol]
                if itemised:
                    ledger.traded[filling[order]] = bought
            if itemised or moment == 2 * row:
                for cell in range(first, stop):
                    symbol = symbols[cell]
                    equity += value[symbol] * (to_close[cell] - 1)
                    value[symbol] *= to_close[cell]
                    if itemised:
                        ledger.value[cell] = value[symbol]
            if base < 0 or equity - paid <= _NOTHING * before:
                return
        equity -= paid
        ledger.equity[row], ledger.paid[row], ledger.drifted[row] = equity, paid, drifted


@compiled
def _share_free(tied_up: float, gross: float) -> float:
    """How much of their targets the others can have. A suspended holding's money is not theirs to spend."""
    return min(max(max(gross, 1.0) - tied_up, 0.0) / max(gross, _DUST), 1.0) if tied_up else 1.0


@compiled
def _left_after_costs(
    equity: float,
    gross: float,
    filling: np.ndarray,
    count: np.uint64,
    symbols: np.ndarray,
    target: Floats,
    value: Floats,
    costs: Floats,
) -> float:
    """The sum of which the targets are shares, where the account has no spare cash to pay the costs.

    It solves gross * base + costs(base) = equity. That is linear until a trade changes side.
    """
    base = equity
    for _ in range(2):
        slope, offset = gross, equity
        for order in range(count):
            symbol = symbols[filling[order]]
            signed_cost = costs[symbol] if target[symbol] * base >= value[symbol] else -costs[symbol]
            slope += signed_cost * target[symbol]
            offset += signed_cost * value[symbol]
        if slope < _NOTHING:
            break
        base = min(offset / slope, equity)
    return base
