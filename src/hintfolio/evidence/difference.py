"""The paired difference between two books, on which a verdict is passed."""

import numpy as np

from hintfolio.evidence.verdict import Difference
from hintfolio.trading.book import Book


def between(book: Book, other: Book) -> Difference:
    """`book` minus `other`, where both take their own decisions."""
    return _difference(book, other, _changes(book, other))


def timing_of(book: Book) -> Difference:
    """`book` minus holding the asset at the book's mean position so far."""
    return _difference(book, book.at_mean_position(), _changes(book))


def _difference(book: Book, other: Book, changes: int) -> Difference:
    timeline = book.timeline
    pairs = list(zip(book.ledgers, other.ledgers, strict=True))
    net = timeline.average(ours.returns - theirs.returns for ours, theirs in pairs)
    # Merely being longer than the other book in a market that rose is not timing.
    drifts = (quotes.bar_returns().sum() / max(len(quotes.close) - 1, 1) for quotes in timeline.quotes)
    ridden = timeline.average(
        (ours.exposure - theirs.exposure) * drift for (ours, theirs), drift in zip(pairs, drifts, strict=True)
    )
    saved = timeline.average(theirs.turnover * other.cost - ours.turnover * book.cost for ours, theirs in pairs)
    return Difference(net, net - ridden, saved, changes, timeline.bars_per_year)


def _changes(*books: Book) -> int:
    changed = np.zeros(len(books[0].timeline.index), dtype=bool)
    for book in books:
        for rows, held in zip(book.timeline.rows, book.positions, strict=True):
            changed[rows[1:]] |= held[1:] != held[:-1]
    return int(changed.sum())
