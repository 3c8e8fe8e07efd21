"""The paired difference between two books, on which a verdict is passed.

It is taken on the decided positions, and not on the sleeves' own returns. A short that is held while the
price rises gains leverage without limit, and can lose only what is left: its mean return is no evidence.
"""

import numpy as np

from hintfolio.account.book import Book
from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats
from hintfolio.evidence.verdict import Difference


def between(book: Book, other: Book) -> Difference:
    """`book` minus `other`, where both take their own decisions."""
    return _difference(book, other, _changes(book, other))


def timing_of(book: Book) -> Difference:
    """`book` minus holding the asset at the book's mean position so far."""
    return _difference(book, book.at_mean_position(), _changes(book))


def _difference(book: Book, other: Book, changes: int) -> Difference:
    timeline = book.timeline
    parts = [
        _parts(ours, theirs, quotes, book.cost)
        for ours, theirs, quotes in zip(book.positions, other.positions, timeline.quotes, strict=True)
    ]
    earned, ridden, saved = (timeline.average(series) for series in zip(*parts, strict=True))
    return Difference(earned + saved, earned - ridden + saved, saved, changes, timeline.bars_per_year)


def _parts(ours: Floats, theirs: Floats, quotes: Quotes, cost: float) -> tuple[Floats, Floats, Floats]:
    """By bar: what the difference in position earned, the part of that due to drift, and the cost saved."""
    returns = quotes.fill_returns()
    longer = _later(ours - theirs, quotes.delay)
    drift = returns[quotes.delay :].mean() if len(returns) > quotes.delay else 0.0

    def paid(held: Floats) -> Floats:
        traded = _later(np.abs(np.diff(held, prepend=0.0)), quotes.lag)
        return cost * traded - quotes.borrow * _later(held.clip(max=0), quotes.delay)

    return longer * returns, longer * drift, paid(theirs) - paid(ours)


def _later(series: Floats, bars: int) -> Floats:
    return np.concatenate([np.zeros(bars), series])[: len(series)]


def _changes(*books: Book) -> int:
    changed = np.zeros(len(books[0].timeline.index), dtype=bool)
    for book in books:
        for rows, held in zip(book.timeline.rows, book.positions, strict=True):
            changed[rows[1:]] |= held[1:] != held[:-1]
    return int(changed.sum())
