"""What a book actually holds as prices drift, and where its risk lies."""

import numpy as np
import pandas as pd

from hintfolio.account.book import Book
from hintfolio.arrays import Floats
from hintfolio.walkforward.blas import one_thread


def exposure(book: Book) -> pd.DataFrame:
    """The long and the short holdings at each close, as shares of the account. Shorts are negative."""
    cells, value = book.timeline.cells, book.ledger.value
    sides = {"long": value.clip(min=0), "short": value.clip(max=0)}
    shut = np.flatnonzero(cells.gone > cells.row + 1)  # these are still held on rows where they have no bar
    lengths = (cells.gone - cells.row - 1)[shut]
    source = np.repeat(shut, lengths)
    rows = cells.gone[source] - (np.repeat(lengths.cumsum(), lengths) - np.arange(len(source)))
    money = {
        side: cells.total(held) + np.bincount(rows, held[source], len(cells.times))
        for side, held in sides.items()
    }
    return pd.DataFrame(money, book.timeline.index).mul(_per_closing_equity(book), axis=0)


def risk_shares(book: Book) -> pd.DataFrame:
    """Each symbol's share of the forecast variance, between renewals of the correlations.

    A hedge has a negative share.
    """
    timeline = book.timeline
    risks, shares = np.append(book.allocated.targets * timeline.risk.volatility, 0.0), {}
    with one_thread():
        for known in timeline.risk.correlations:
            own = risks[timeline.cells.standing[known.rows]]
            variance = (own * (own @ known.loadings @ known.loadings.T + own * known.own)).sum(axis=0)
            if variance.sum() > 0:
                shares[known.rows.stop - 1] = variance / variance.sum()
    table = np.reshape(list(shares.values()), (len(shares), len(timeline.quotes)))
    return pd.DataFrame(table, timeline.index[list(shares)], pd.Index(timeline.symbols, name="symbol"))


def _per_closing_equity(book: Book) -> Floats:
    return 1 / np.where(book.equity > 0, book.equity, np.inf)
