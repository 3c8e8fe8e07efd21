"""A symbol's posts, filed by bar."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Board:
    """A symbol's posts, as counts by the bar whose close they came before."""

    counts: csr_array  # (bar, word)
    vocabulary: NDArray[np.object_]  # (word,)
    posts: Integers  # (bar,)
    first: int  # the bar of the first real post, from which warm-up counts

    def until(self, stop: int) -> Board:
        """The board of the bars before `stop`."""
        return replace(self, counts=self.counts[:stop], posts=self.posts[:stop])

    def delayed(self, bars: int) -> Board:
        """The same posts, each `bars` later. Those pushed past the last bar are dropped, never wrapped."""
        length = len(self.posts)
        kept = self.until(max(length - bars, 0))
        empty = length - len(kept.posts)
        rows = kept.counts
        counts = type(rows)((rows.data, rows.indices, np.pad(rows.indptr, (empty, 0))), self.counts.shape)
        return replace(self, counts=counts, posts=np.pad(kept.posts, (empty, 0)))

    def rearranged(self, sources: Integers) -> Board:
        """The board on which each bar has the posts of its bar in `sources`, or none where that is -1."""
        counts = type(self.counts)(self.counts[sources].multiply((sources >= 0)[:, None]))
        counts.eliminate_zeros()
        return replace(self, counts=counts, posts=self.posts[sources] * (sources >= 0))
