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
    value: Floats  # (cell,): held at the close
    traded: Floats  # (cell,): bought at the fill, or sold if negative


class _State(NamedTuple):
    """By symbol."""

    value: Floats
    target: Floats  # of its latest order
    reached: Floats  # the target that it was last traded to
    waiting: np.ndarray  # whether that order could not be filled yet
    suspended: np.ndarray


def keep_ledger(
    tape: Tape, targets: Floats, is_trading: np.ndarray, costs: Floats, interest: Floats, band: float
) -> Ledger:
    """Trade towards `targets`, the (cell,) shares of the account decided at each close, from an equity of 1.

    costs: (symbol,), one way. interest: (row,), earned on cash since the row before.
    band: the share of its target by which a holding may miss it, or `NEVER`.
    """
    rows, cells, symbols = len(interest), len(targets), len(costs)
    ledger = Ledger(np.zeros(rows), np.zeros(rows), np.zeros(cells), np.zeros(cells))
    state = _State(*np.zeros((3, symbols)), *np.zeros((2, symbols), bool))
    _walk(tape, targets, is_trading, costs, interest, band, state, ledger)
    return ledger


@compiled
def _walk(
    tape: Tape,
    targets: Floats,
    is_trading: np.ndarray,
    costs: Floats,
    interest: Floats,
    band: float,
    state: _State,
    ledger: Ledger,
) -> None:
    # One loop, as a call that passes arrays costs more than a small row's work.
    value, target, reached, waiting, suspended = state
    orders = np.empty(len(costs), np.int64)  # the cells that trade at this moment
    equity, gross, departure, any_suspended = 1.0, 0.0, 0, False
    for row in range(len(interest)):
        before, paid = equity, 0.0
        if interest[row] != 0:
            equity += interest[row] * (equity - value.sum())
        while departure < len(tape.departure_row) and tape.departure_row[departure] == row:
            symbol = tape.symbol[tape.departure_cell[departure]]
            if tape.is_delisted[departure]:
                paid += costs[symbol] * abs(value[symbol])
                value[symbol] = reached[symbol] = 0.0
                waiting[symbol] = False
            else:
                suspended[symbol] = any_suspended = True
            gross -= abs(target[symbol])
            target[symbol] = 0.0
            departure += 1
        for moment in range(2 * row, 2 * row + 2):
            first, stop = tape.starts[moment], tape.starts[moment + 1]
            if first == stop:
                continue
            for cell in range(first, stop):
                symbol, decided = tape.symbol[cell], tape.decided[cell]
                held = value[symbol]
                paid -= tape.borrow[cell] * min(held, 0.0)
                equity += held * (tape.to_fill[cell] - 1)
                value[symbol] = held * tape.to_fill[cell]
                suspended[symbol] = False
                if is_trading[cell]:
                    wanted = targets[decided] if decided >= 0 else 0.0
                    gross += abs(wanted) - abs(target[symbol])
                    target[symbol], waiting[symbol] = wanted, True
            base = equity - paid
            if base <= _NOTHING * before:
                return
            if any_suspended:
                tied_up = np.abs(value[suspended]).sum() / base
                any_suspended = tied_up > 0
                # A suspended holding cannot be sold, so its money is not the others' to spend.
                base *= min(max(max(gross, 1.0) - tied_up, 0.0) / max(gross, _DUST), 1.0)
            count, fee = 0, 0.0
            for cell in range(first, stop):
                symbol = tape.symbol[cell]
                wanted = target[symbol] * base
                gap = wanted - value[symbol]
                if band == NEVER:
                    is_off = target[symbol] != reached[symbol]
                else:
                    is_off = abs(gap) > band * abs(wanted) + _DUST * equity
                is_wanted = waiting[symbol] & is_off
                is_blocked = (tape.side_blocked[cell] & (1 + (gap < 0))) != 0
                waiting[symbol] = is_wanted & is_blocked
                fills = is_wanted & (not is_blocked)
                orders[count] = cell
                count += fills
                fee += fills * costs[symbol] * abs(gap)
            if fee > 0 and gross * base + fee > base and gross <= 1 + _NOTHING:
                base = _left_after_costs(base, gross, orders[:count], tape.symbol, target, value, costs)
            for order in range(count):
                cell = orders[order]
                symbol = tape.symbol[cell]
                ledger.traded[cell] = target[symbol] * base - value[symbol]
                paid += costs[symbol] * abs(ledger.traded[cell])
                value[symbol], reached[symbol] = target[symbol] * base, target[symbol]
            for cell in range(first, stop):
                symbol = tape.symbol[cell]
                equity += value[symbol] * (tape.to_close[cell] - 1)
                value[symbol] *= tape.to_close[cell]
                ledger.value[cell] = value[symbol]
            if base < 0 or equity - paid <= _NOTHING * before:
                return
        equity -= paid
        ledger.equity[row], ledger.paid[row] = equity, paid


@compiled
def _left_after_costs(
    equity: float,
    gross: float,
    orders: np.ndarray,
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
        for cell in orders:
            symbol = symbols[cell]
            signed_cost = costs[symbol] if target[symbol] * base >= value[symbol] else -costs[symbol]
            slope += signed_cost * target[symbol]
            offset += signed_cost * value[symbol]
        if slope < _NOTHING:
            break
        base = min(offset / slope, equity)
    return base
