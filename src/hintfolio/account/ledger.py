"""One symbol's sleeve: its cash and units, bar by bar."""

from typing import NamedTuple

import numpy as np

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled

_NOTHING = 1e-9  # of the equity a bar ago: what rounding leaves of a short whose price exactly doubled


class Ledger(NamedTuple):
    """Every array is (bar,). Money is in units of the sleeve's starting equity."""

    equity: Floats  # at the close
    turnover: Floats  # the value traded in the bar, as a share of the equity before it
    units: Floats  # held after the bar
    outcomes: Floats  # the net return of the round trip that ended in the bar, else NaN


def keep_ledger(positions: Floats, quotes: Quotes, cost: float) -> Ledger:
    """Trade `positions`, each decided at its bar's close, from an equity of 1."""
    # One layout and writable, or Numba would compile the loop again for each kind of array.
    arrays = np.array([positions, quotes.price, quotes.close, quotes.carry, quotes.borrow], dtype=np.float64)
    return Ledger(*_walk(arrays, float(cost), quotes.lag))


@compiled
def _walk(arrays: Floats, cost: float, lag: int) -> Floats:
    positions, price, close, carry, borrow = arrays[0], arrays[1], arrays[2], arrays[3], arrays[4]
    table = np.zeros((4, len(close)))
    equity, turnover, held, outcomes = table[0], table[1], table[2], table[3]
    for bar in range(len(close)):
        outcomes[bar] = np.nan
    cash, units, position, before, at_entry = 1.0, 0.0, 0.0, 1.0, 1.0
    for bar in range(len(close)):
        last_close = close[max(bar - 1, 0)]
        cash += last_close * (units * carry[bar] + min(units, 0.0) * borrow[bar])
        wanted = positions[bar - lag] if bar >= lag else 0.0
        ruined = False
        if wanted != position:
            value = units * price[bar]
            flat = cash + value - cost * abs(value)  # the equity left if the old units were closed
            ruined = flat <= _NOTHING * before
            if not ruined:
                if np.sign(wanted) != np.sign(position):
                    if position != 0:
                        outcomes[bar] = flat / at_entry - 1
                    at_entry = flat
                target = _target_value(wanted, cash + value, value, cost)
                cash -= target - value + cost * abs(target - value)
                turnover[bar] = abs(target - value) / before
                units, position = target / price[bar], wanted
        after = cash + units * close[bar]
        if ruined or after <= _NOTHING * before:
            outcomes[bar] = -1.0
            return table
        equity[bar], held[bar] = after, units
        before = after
    if position != 0 and np.isnan(outcomes[-1]):
        outcomes[-1] = before / at_entry - 1
    return table


@compiled
def _target_value(position: float, equity: float, value: float, cost: float) -> float:
    """Solve target = position * (equity - cost * |target - value|): the share is of what the cost leaves."""
    signed_cost = cost if position * equity >= value else -cost
    return position * (equity + signed_cost * value) / (1 + position * signed_cost)
