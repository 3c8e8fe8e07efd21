"""The paired differences on which verdicts are passed. Each is taken on the accounts' own returns."""

import numpy as np

from hintfolio.account.book import Book
from hintfolio.arrays import Floats, Times
from hintfolio.evidence.verdict import Difference

_FEWEST_FOR_BETA = 12  # bars; alpha counts from then on


def between(book: Book, other: Book) -> Difference:
    """`book` minus `other`, where both take their own decisions."""
    return _difference(book, other, _changes(book, other))


def timing_of(book: Book) -> Difference:
    """`book` minus holding each symbol at the book's mean position so far."""
    return _difference(book, book.at_mean_position(), _changes(book))


def alpha_of(book: Book, benchmark: Floats) -> Difference:
    """`book` minus `benchmark`, its returns by row, held at the book's beta so far. Both are over cash."""
    timeline, cells = book.timeline, book.timeline.cells
    market = np.where(book.per_equity > 0, benchmark - timeline.interest, np.nan)  # until a ruin
    # Only the benchmark's drift is taken out. A symbol's own is what picking symbols is meant to earn.
    beside = np.nan_to_num(market - _mean(market))[cells.row] * (cells.previous >= 0)
    betas = cells.by_symbol(cells.moves * beside) / (cells.by_symbol(beside**2) + 1e-300)
    exposure = cells.total(cells.before(book.ledger.value) * betas[cells.symbol]) * book.per_equity
    net, undrifted, counts = _beyond(book.returns - timeline.interest, market, exposure)
    saved = -_paid(book) * counts
    return Difference(net, undrifted, saved, None, timeline.bars_per_year, timeline.times, book.ruined)


def alpha_of_returns(returns: Floats, benchmark: Floats, time: Times, bars_per_year: float) -> Difference:
    """The same for a bare series, whose exposure is known only as its beta over the whole test."""
    centred = np.nan_to_num(benchmark - _mean(benchmark))
    beta = (returns * centred).sum() / ((centred**2).sum() + 1e-300)
    net, undrifted, _ = _beyond(returns, benchmark, beta)
    return Difference(net, undrifted, np.zeros(len(net)), None, bars_per_year, time)


def beta_so_far(returns: Floats, benchmark: Floats) -> Floats:
    """By row, the slope of `returns` on `benchmark` over the rows before it; NaN while those are too few."""
    known = np.isfinite(benchmark)
    x, y = np.where(known, benchmark, 0.0), returns * known
    n, sum_x, sum_y, sum_xx, sum_xy = np.pad(np.cumsum([known, x, y, x * x, x * y], axis=1), ((0, 0), (1, 0)))
    spread = n * sum_xx - sum_x**2
    # A benchmark that does not vary, such as cash, is simply held.
    beta = np.divide(n * sum_xy - sum_x * sum_y, spread, np.ones(len(n)), where=spread > 1e-9 * n * sum_xx)
    return np.where(n >= _FEWEST_FOR_BETA, beta, np.nan)[:-1]


def _beyond(returns: Floats, market: Floats, exposure: Floats | float) -> tuple[Floats, Floats, np.ndarray]:
    """Alpha by row, the same had `market` not drifted, and the rows that count."""
    beta = beta_so_far(returns, market)
    net = returns - (beta * market).clip(-1)  # neither side can lose more than everything
    return np.nan_to_num(net), np.nan_to_num(net - (exposure - beta) * _mean(market)), np.isfinite(net)


def _mean(returns: Floats) -> float:
    return float(np.nansum(returns) / max(np.isfinite(returns).sum(), 1))


def _difference(book: Book, other: Book, changes: int) -> Difference:
    timeline, net = book.timeline, book.returns - other.returns
    ridden = book.totals.drifted * book.per_equity - other.totals.drifted * other.per_equity
    saved = _paid(other) - _paid(book)
    return Difference(net, net - ridden, saved, changes, timeline.bars_per_year, timeline.times, book.ruined)


def _paid(book: Book) -> Floats:
    return book.totals.paid * book.per_equity


def _changes(*books: Book) -> int:
    changed = np.zeros(len(books[0].timeline.index), dtype=bool)
    for book in books:
        for rows, held in zip(book.timeline.rows, book.positions, strict=True):
            changed[rows[1:][held[1:] != held[:-1]]] = True
    return int(changed.sum())
