"""Every symbol's bars as one stream, in the order in which they trade. One symbol's bar is a cell."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats, Integers, Times
from hintfolio.compiled import compiled


@dataclass(frozen=True, eq=False)
class Cells:
    """Arrays are (cell,) unless they say otherwise. Within a row, those that fill at the open come first."""

    quotes: Sequence[Quotes]
    times: Times  # (row,)
    order: Integers  # each cell's place among all symbols' bars, laid end to end
    row: Integers
    symbol: Integers
    starts: Integers  # (2 * row + 1,): where each row's fills at the open, and those at the close, begin
    previous: Integers  # the symbol's cell before, or -1 at its listing
    gone: Integers  # the row from which the symbol is no longer alive, or has its next bar

    @classmethod
    def of(cls, quotes: Sequence[Quotes], times: Times, rows: Sequence[Integers]) -> Cells:
        row = np.concatenate(rows)
        moment = 2 * row + ~np.concatenate([q.at_open for q in quotes])
        order = np.argsort(moment, kind="stable")
        starts = np.concatenate([[0], np.bincount(moment, minlength=2 * len(times)).cumsum()])
        symbol = np.repeat(np.arange(len(rows), dtype=np.int32), [len(own) for own in rows])
        place = np.empty(len(order), np.int32)
        place[order] = np.arange(len(order))
        is_listing = np.concatenate([q.relisted for q in quotes]) | (np.diff(symbol, prepend=-1) != 0)
        previous = np.where(is_listing, -1, np.roll(place, 1))
        gone = np.concatenate([_gone(q, own, times) for q, own in zip(quotes, rows, strict=True)])
        row = row.astype(np.int32)
        return cls(quotes, times, order, row[order], symbol[order], starts, previous[order], gone[order])

    def __len__(self) -> int:
        return len(self.order)

    def gather(self, by_symbol: Iterable[np.ndarray]) -> np.ndarray:
        """Each symbol's (bar,) series, by cell."""
        return np.concatenate(list(by_symbol)).take(self.order)

    def split(self, values: Floats) -> tuple[Floats, ...]:
        """`values` as each symbol's (bar,) series."""
        laid = np.empty_like(values)
        laid[self.order] = values
        return tuple(np.split(laid, np.cumsum([len(q.time) for q in self.quotes])[:-1]))

    def total(self, values: Floats) -> Floats:
        """The sum of `values` in each row."""
        return np.add.reduceat(values, self.starts[:-1:2])

    def by_symbol(self, values: Floats) -> Floats:
        """The sum of `values` for each symbol."""
        return np.bincount(self.symbol, values).astype(float, copy=False)

    def before(self, values: Floats) -> Floats:
        """`values` at each symbol's bar before, or 0 where it has none."""
        return np.append(values, 0.0)[self.previous]

    @cached_property
    def alive(self) -> Floats:
        """How many symbols are alive, by row."""
        size = len(self.times) + 1
        comings = np.bincount(self.row, minlength=size) - np.bincount(self.gone, minlength=size)
        return comings.cumsum()[:-1].astype(float)

    @cached_property
    def allotment(self) -> Floats:
        """An equal share of the account."""
        return (1 / self.alive)[self.row]

    @cached_property
    def standing(self) -> Integers:
        """(row, symbol): the symbol's latest cell, or -1 while it is not alive."""
        return _standing(self.row, self.gone, self.symbol, len(self.times), len(self.quotes))

    @cached_property
    def moves(self) -> Floats:
        """The return from the close before, with carry; 0 at a listing."""
        close = self.gather(q.close for q in self.quotes)
        moved = close / close[self.previous] - 1 + self.gather(q.carry for q in self.quotes)
        return np.where(self.previous < 0, 0.0, moved)


def _gone(quotes: Quotes, rows: Integers, times: Times) -> Integers:
    following = np.append(rows[1:], len(times)).astype(np.int32)
    skips = np.flatnonzero(following > rows + 1)
    following[skips] = np.minimum(following[skips], np.searchsorted(times, quotes.due[skips], side="right"))
    return following


@compiled
def _standing(row: Integers, gone: Integers, symbol: Integers, rows: int, symbols: int) -> Integers:
    latest = np.full((rows, symbols), -1, np.int32)
    for cell in range(len(row)):
        for later in range(row[cell], gone[cell]):
            latest[later, symbol[cell]] = cell
    return latest
