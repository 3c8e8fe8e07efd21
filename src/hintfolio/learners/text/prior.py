"""Word hints as a prior on the classifier's weights.

A virtual document has words but no constant feature, so a hint never tilts the days without its words. A
claim's squared error in log odds, added to the L2 penalty, is again a Gaussian prior. A word list of any
length is therefore taught exactly, and adds nothing to the size of a fit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from hintfolio.arrays import Floats
from hintfolio.data.words import as_terms
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint, simple_hints
from hintfolio.hints.examples import Examples
from hintfolio.hints.sample import Sample
from hintfolio.learners.text.gram import Documents
from hintfolio.walkforward.seeds import stream


@dataclass(frozen=True, eq=False)
class Prior:
    """What the hints say of the weights of their words, before any post is read."""

    words: pd.Index
    mean: Floats  # (word,)
    covariance: sparse.csr_array  # (word, word)

    @classmethod
    def of(cls, hints: Sequence[Hint], seed: int) -> Prior:
        claims, targets, weights, words = claims_of(hints, seed)
        weighted = claims.T * weights
        covariance = _inverse(sparse.csc_array(sparse.eye_array(len(words)) + weighted @ claims))
        return cls(words, covariance @ (weighted @ targets), covariance)

    def documents(self, words: sparse.csr_array, vocabulary: NDArray[np.object_]) -> Documents:
        """`words`, as (day, word of the vocabulary), seen through the prior."""
        places = self.words.get_indexer(vocabulary)
        found = np.flatnonzero(places >= 0)
        shape = (len(vocabulary), len(self.words))
        pick = sparse.csr_array((np.ones(len(found)), (found, places[found])), shape)
        hinted = words @ pick
        change = hinted @ (self.covariance - sparse.eye_array(len(self.words))) @ pick.T
        return Documents(words, sparse.csr_array(words + change), hinted @ self.mean)

    def weights(self, pulls: pd.Series) -> pd.Series:
        """Every word's weight, from the sum of the documents by their coefficients."""
        hinted = self.mean + self.covariance @ pulls.reindex(self.words, fill_value=0.0).to_numpy()
        return pd.concat([pulls[~pulls.index.isin(self.words)], pd.Series(hinted, self.words)])


def claims_of(hints: Sequence[Hint], seed: int) -> tuple[sparse.csr_array, Floats, Floats, pd.Index]:
    """The hints' claims as (claim, word), the log odds and the weight of each, and the words."""
    hints = simple_hints(hints)
    tables = [virtual_documents(hint, seed) for hint in hints]
    sides = [(table.a, table.first) for table in tables] + [(table.b, table.second) for table in tables]
    factors = np.concatenate([np.full(len(side), float(factor)) for factor, side in sides])
    vectors, words = _vectors(np.concatenate([side for _, side in sides]))
    scaled, half = sparse.diags_array(factors) @ vectors, len(factors) // 2
    targets = np.concatenate([np.broadcast_to(2 * np.arctanh(t.low), len(t)) for t in tables])
    weights = np.repeat([hint.weight for hint in hints], [len(table) for table in tables])
    return scaled[:half] + scaled[half:], targets, weights, words


def virtual_documents(hint: Hint, seed: int) -> Examples:
    """The hint's claims. It is shown no posts, so none of its words can come from the future."""
    rng = stream(seed, "", np.datetime64(0, "us"), f"words:{hint.name}")
    table = hint.draw(Sample(np.empty((0, 0)), ()), rng)
    if not table.is_equality or np.any(np.abs(table.low) >= 1):
        raise InputError(
            f'The hint "{hint.name}" claims a range or a certainty. A hint about words claims that a score '
            "equals a value between -1 and 1: give the same low and high."
        )
    return table


def violation(hint: Hint, seed: int, models: Sequence[pd.Series]) -> float:
    """The root mean square distance from the claims, over models given as each word's weight."""

    def scores(documents: NDArray[Any]) -> Floats:
        vectors, words = _vectors(documents)
        return np.tanh(
            [vectors @ weights.reindex(words, fill_value=0.0).to_numpy() / 2 for weights in models]
        )

    distances = [virtual_documents(piece, seed).distance(scores) for piece in hint.made_of()]
    return float(np.sqrt(np.mean(np.hstack(distances) ** 2)))


def _vectors(documents: NDArray[Any]) -> tuple[sparse.csr_array, pd.Index]:
    """As (document, term). A phrase is one term, and an empty text has none."""
    terms = np.array(as_terms(documents["text"].tolist()), object)
    rows = np.flatnonzero(terms != "")
    columns, words = pd.factorize(terms[rows])
    vectors = sparse.csr_array((documents["sign"][rows], (rows, columns)), (len(terms), len(words)))
    return vectors, pd.Index(words, dtype=object)


def _inverse(precision: sparse.csc_array) -> sparse.csr_array:
    """Sparse inversion is slow, and most words of a list are tied to no other."""
    from scipy.sparse.linalg import inv

    alone = np.diff(precision.indptr) == 1
    inverse = sparse.diags_array(alone / precision.diagonal(), format="csr")
    if alone.all():
        return inverse
    tied = sparse.eye_array(len(alone), format="csc")[:, ~alone]
    return inverse + tied @ inv(sparse.csc_array(tied.T @ precision @ tied)) @ tied.T
