"""Days are few and words many, so the classifier works on the inner products of days."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled

# Days with the same words make the Gram matrix singular, and coefficients could then grow unseen along its
# null space. A hair more than 1 keeps them in the solver's sight.
_DIAGONAL = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Documents:
    """One document a day."""

    words: csr_array  # (day, word)
    spread: csr_array  # `words` times the prior covariance of the weights: without hints, `words` itself
    offsets: Floats  # (day,): the log odds that the prior alone gives

    def gram(self, old: slice, new: slice) -> Floats:
        """Inner products as (old day, new day), with 1 added for the constant feature."""
        return _products(*_rows(self.words, old), *_rows(self.spread, new), self.words.shape[1])


class RollingInverse:
    """The inverse of I + curvature * Gram over a run of days, kept as the run moves forward."""

    def __init__(self, first: int, curvature: float) -> None:
        self.first, self.curvature = first, curvature
        self.matrix: Floats = np.empty((0, 0))

    @property
    def stop(self) -> int:
        return self.first + len(self.matrix)

    def drop_before(self, first: int) -> None:
        count, matrix = first - self.first, self.matrix
        if count >= len(matrix):
            self.matrix = np.empty((0, 0))
        elif count:
            leaving = _inverse_factor(matrix[:count, :count]) @ matrix[:count, count:]
            self.matrix = _updated(matrix[count:, count:], leaving, -1.0)
        self.first = first

    def factors(self, gram: Floats) -> Floats:
        """The next days' rows of the inverse Cholesky factor. `gram` is (day so far or next, next day).

        Adding the outer products of the first k rows gives the inverse with k more days.
        """
        known, added = len(self.matrix), gram.shape[1]
        cross = self.curvature * gram[:known].T
        solved = cross @ self.matrix
        own = _inverse_factor(_DIAGONAL * np.eye(added) + self.curvature * gram[known:] - solved @ cross.T)
        return np.hstack([-own @ solved, own])

    def extend(self, factors: Floats) -> None:
        self.matrix = _updated(self.matrix, factors, 1.0)


def _inverse_factor(matrix: Floats) -> Floats:
    return np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))


def _updated(matrix: Floats, rows: Floats, sign: float) -> Floats:
    """`matrix`, padded with zeros to the width of `rows`, plus `sign` times their outer products."""
    total = (sign * rows.T) @ rows
    total[: len(matrix), : len(matrix)] += matrix
    return total


def _rows(matrix: csr_array, days: slice) -> tuple[Integers, Integers, Floats]:
    return matrix.indptr[days.start : days.stop + 1], matrix.indices, matrix.data


@compiled
def _products(
    old_starts: Integers,
    old_words: Integers,
    old_values: Floats,
    new_starts: Integers,
    new_words: Integers,
    new_values: Floats,
    vocabulary: int,
) -> Floats:
    # The new days become a dense table of just their words, so that the inner loop is a vector operation.
    width, used = len(new_starts) - 1, 0
    slots = np.full(vocabulary, -1, np.int32)
    for entry in range(new_starts[0], new_starts[-1]):
        if slots[new_words[entry]] < 0:
            slots[new_words[entry]] = used
            used += 1
    table = np.zeros((used, width))
    for day in range(width):
        for entry in range(new_starts[day], new_starts[day + 1]):
            table[slots[new_words[entry]], day] = new_values[entry]
    products = np.ones((len(old_starts) - 1, width))
    for old in range(len(products)):
        for entry in range(old_starts[old], old_starts[old + 1]):
            slot, value = slots[old_words[entry]], old_values[entry]
            if slot >= 0:
                for day in range(width):
                    products[old, day] += value * table[slot, day]
    return products
