"""A book's fills, its round trips, and what each symbol added to it."""

import numpy as np
import pandas as pd

from hintfolio.account.book import Book
from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled


def fills(book: Book) -> pd.DataFrame:
    """Every fill. `units` and `cost` are for an account that started at 1."""
    timeline, ledger = book.timeline, book.ledger
    cells, tape = timeline.cells, timeline.tape
    traded = np.flatnonzero(ledger.traded)
    sold = _sold_at_delisting(book)
    made, value = np.concatenate([traded, sold]), np.concatenate([ledger.traded[traded], -ledger.value[sold]])
    price = np.concatenate(
        [
            cells.gather(q.price for q in timeline.quotes)[traded],
            cells.gather(q.close for q in timeline.quotes)[sold],
        ]
    )
    ordered = np.append(cells.gather(book.positions), 0.0)[tape.decided[traded]]
    columns = {
        "time": timeline.index[cells.row[made]],
        "symbol": pd.Index(timeline.symbols)[cells.symbol[made]],
        "position": np.concatenate([ordered, np.zeros(len(sold))]),
        "price": price,
        "units": value / price,
        "cost": np.abs(value) * book.costs[cells.symbol[made]],
    }
    order = np.lexsort((cells.symbol[made], cells.row[made]))
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


def gains(book: Book) -> Floats:
    """By cell, the money made since the symbol's bar before, after costs."""
    cells, ledger = book.timeline.cells, book.ledger
    brought = cells.before(ledger.value)
    paid = np.abs(ledger.traded) * book.costs[cells.symbol] - brought.clip(max=0) * book.timeline.tape.borrow
    sold = _sold_at_delisting(book)
    paid[sold] += np.abs(ledger.value[sold]) * book.costs[cells.symbol[sold]]
    return ledger.value - brought - ledger.traded - paid


def contributions(book: Book) -> Floats:
    """By symbol, its part of the sum of the account's returns."""
    cells = book.timeline.cells
    # The bar of a ruin is not kept whole, so it is left out.
    return cells.by_symbol(gains(book) * (book.per_equity * (book.equity > 0))[cells.row])


def round_trips(book: Book) -> Floats:
    """By cell, the money made on the round trip that ended there, else NaN. Open ones end with the test."""
    cells, ledger, tape = book.timeline.cells, book.ledger, book.timeline.tape
    return _round_trips(
        ledger.value, ledger.traded, tape.to_fill, tape.borrow, cells.previous, cells.symbol, book.costs
    )


def _sold_at_delisting(book: Book) -> Integers:
    tape = book.timeline.tape
    last = tape.departure_cell[tape.is_delisted & (book.per_equity[tape.departure_row] > 0)]
    return last[book.ledger.value[last] != 0]


@compiled
def _round_trips(
    value: Floats,
    traded: Floats,
    to_fill: Floats,
    borrow: Floats,
    previous: Integers,
    symbol: Integers,
    costs: Floats,
) -> Floats:
    outcomes = np.full(len(value), np.nan)
    cash, last = (
        np.zeros(len(costs)),
        np.full(len(costs), -1),
    )  # each open trip's cash flows, and its latest cell
    for cell in range(len(value)):
        own, cost = symbol[cell], costs[symbol[cell]]
        brought = value[previous[cell]] if previous[cell] >= 0 else 0.0
        if previous[cell] < 0 and last[own] >= 0:
            outcomes[last[own]], cash[own] = cash[own] + value[last[own]], 0.0
        cash[own] += min(brought, 0.0) * borrow[cell]
        bought = traded[cell]
        if brought != 0 and np.sign(value[cell]) != np.sign(brought):
            closed = brought * to_fill[cell]
            outcomes[cell], cash[own] = cash[own] + closed - cost * abs(closed), 0.0
            bought = bought + closed if value[cell] != 0 else 0.0
        cash[own] -= bought + cost * abs(bought)
        last[own] = cell if value[cell] != 0 else -1
    for own in range(len(costs)):
        if last[own] >= 0 and np.isnan(outcomes[last[own]]):
            outcomes[last[own]] = cash[own] + value[last[own]]
    return outcomes
