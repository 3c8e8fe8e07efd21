"""A symbol's posts, filed by bar."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from hintfolio.data.words import Words


@dataclass(frozen=True, eq=False)
class Board:
    """A symbol's posts, each in the bar whose close it came before."""

    text: Words  # a text for each post, oldest first
    is_general: NDArray[np.bool_]  # (post,): about the whole market, and not this symbol alone
    starts: Integers  # (bar,): the first of each bar's posts
    posts: Integers  # (bar,): how many it has
    first: int  # the bar of the symbol's first post
    opened: int  # the bar in which the posts begin, whatever symbol they are about
    scores: Mapping[str, Floats] = field(default_factory=dict)  # the user's own, by bar; NaN without one

    @property
    def vocabulary(self) -> NDArray[np.object_]:
        return self.text.vocabulary

    @cached_property
    def counts(self) -> csr_array:
        """How often each word was written, as (bar, word)."""
        return self.text.counts(self.starts, self.posts)

    @property
    def words(self) -> Integers:
        """How many words each bar has."""
        return self.text.edges[self.starts + self.posts] - self.text.edges[self.starts]

    @property
    def columns(self) -> dict[str, Floats]:
        """The scores as a market's columns: 0 on a bar without one, so that none is carried forward."""
        return {name: np.nan_to_num(values) for name, values in self.scores.items()}

    def until(self, stop: int) -> Board:
        """The board of the bars before `stop`."""
        return self.rearranged(np.arange(len(self.posts))[:stop])

    def rearranged(self, sources: Integers) -> Board:
        """The board on which each bar has the posts of its bar in `sources`, or none where that is -1."""
        is_filled = sources >= 0
        scores = {name: np.where(is_filled, values[sources], np.nan) for name, values in self.scores.items()}
        return replace(
            self, starts=self.starts[sources], posts=self.posts[sources] * is_filled, scores=scores
        )

    def with_phrases(self, phrases: Sequence[str]) -> Board:
        """The board on which each of `phrases` is one word."""
        return replace(self, text=self.text.joined(phrases))
