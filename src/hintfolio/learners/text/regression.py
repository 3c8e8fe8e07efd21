"""One fit of `Tone`: first the word lists and the user's scores, then ridge regression on the terms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit, log_ndtr, logit

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.learners.base import PRIOR_TRUST, Trust
from hintfolio.learners.text.corpus import FEWEST_DOCUMENTS

U = np.uint64  # as an index, it spares Numba the test for counting from the end
Rows = tuple[Integers, Integers, Floats]  # some rows' starts and stops in a table's columns and values

_NOISE = 1.7  # the deviation of a bar with news, in usual moves
_LEAN, _LEAN_SPREAD = 0.2, 0.2  # the prior move for one listed word, and its deviation
_SCORE_SPREAD = 0.5  # the prior deviation of the move for one deviation of a user's score
_TIE_STRENGTH = 10.0  # of a claim that ties words together, against the penalty on each
_TOLERANCE = 0.05  # of the gradient's first size: a closer fit reads no better, and takes twice as long


@dataclass(frozen=True, eq=False)
class Table:
    """Some documents."""

    terms: Rows
    leans: Floats  # (document, list)
    scores: Floats  # (document, score); NaN where there is none


@dataclass(frozen=True, eq=False)
class Beliefs:
    ties: csr_array  # (claim, term): sums of weights that should be 0, each times the root of its weight
    trust: Trust


@dataclass(frozen=True, eq=False)
class Model:
    scales: Floats  # (term,): what each counts for in a document, before that is brought to unit length
    weights: Floats  # (term,)
    centres: Floats  # (list, then score)
    slopes: Floats  # (list, then score)
    trust: Floats  # (list,): the probability that its words lean as it says

    def __call__(self, table: Table) -> Floats:
        """The move to expect with each document, in usual moves."""
        lengths = _inverse_lengths(*table.terms, self.scales)
        words = lengths * _products(*table.terms, self.scales * self.weights)
        return words + np.nan_to_num(_inputs(table) - self.centres) @ self.slopes


def fit(table: Table, moves: Floats, beliefs: Beliefs, penalty: float) -> Model:
    """A document whose move is NaN teaches nothing."""
    teaches = ~np.isnan(moves)
    centres, slopes, trust, left = _fit_inputs(table, teaches, moves, beliefs.trust)
    scales = _scales(table.terms, teaches, left, beliefs.ties)
    lengths = _inverse_lengths(*table.terms, scales) * teaches
    used = np.flatnonzero(scales)
    scale, spread = scales[used], np.zeros(len(scales))
    # In units of each term's scale, so that tied words add the same to a document.
    ties = csr_array(beliefs.ties[:, used] * (scale / scale.mean() if len(used) else scale))

    def normal(weights: Floats) -> Floats:
        spread[used] = scale * weights
        pulls = scale * _gram_product(*table.terms, lengths * lengths, spread)[used] + penalty * weights
        return pulls + _TIE_STRENGTH * penalty * (ties.T @ (ties @ weights)) if ties.shape[0] else pulls

    target = scale * _column_sums(*table.terms, lengths * left, len(scales))[used]
    weights = np.zeros(len(scales))
    weights[used] = cg(LinearOperator((len(used),) * 2, normal, dtype=float), target, rtol=_TOLERANCE)[0]
    return Model(scales, weights, centres, slopes, trust)


def _inputs(table: Table) -> Floats:
    """A second gloomy word says less than the first."""
    return np.hstack([np.sign(table.leans) * np.sqrt(np.abs(table.leans)), table.scores])


def _fit_inputs(table: Table, teaches: Integers, moves: Floats, kind: Trust) -> tuple[Floats, ...]:
    """The inputs' centres and slopes, the trust in each list, and the moves that they leave unexplained."""
    inputs, lists = _inputs(table)[teaches], table.leans.shape[1]
    counts = (~np.isnan(inputs)).sum(axis=0).clip(min=1)
    centres = np.nansum(inputs, axis=0) / counts
    inputs = np.nan_to_num(inputs - centres)
    is_list, sizes = np.arange(len(centres)) < lists, np.sqrt((inputs**2).sum(axis=0) / counts)
    # What is left of a constant score is rounding error, which must get no slope.
    spreads = _SCORE_SPREAD / np.where(sizes > 1e-12 * np.abs(centres), sizes, np.inf)
    spreads, means = np.where(is_list, _LEAN_SPREAD, spreads), is_list * _LEAN
    centred = moves[teaches] - moves[teaches].sum() / max(len(inputs), 1)
    scaled = inputs * spreads / _NOISE
    covariance = np.linalg.inv(scaled.T @ scaled + np.eye(len(spreads)))
    slopes = means + spreads * (covariance @ (scaled.T @ (centred - inputs @ means) / _NOISE))
    trust = _trust(slopes[:lists], _LEAN_SPREAD * np.sqrt(covariance.diagonal()[:lists]))
    # At fixed trust the data may strengthen a list, and never weaken it.
    slopes[:lists] = slopes[:lists].clip(min=_LEAN) if kind == "fixed" else trust * slopes[:lists].clip(min=0)
    left = np.zeros(len(moves))
    left[teaches] = centred - inputs @ slopes
    return centres, slopes, trust, left


def _trust(slopes: Floats, errors: Floats) -> Floats:
    """The probability that a list's slope is positive and not 0, by the Savage-Dickey ratio."""

    def log_evidence(mean: Floats | float, spread: Floats | float) -> Floats:
        return log_ndtr(mean / spread) + np.log(spread) + (mean / spread) ** 2 / 2

    return expit(logit(PRIOR_TRUST) + log_evidence(slopes, errors) - log_evidence(_LEAN, _LEAN_SPREAD))


def _scales(terms: Rows, teaches: Integers, moves: Floats, ties: csr_array) -> Floats:
    """A term counts for more the rarer it is, and the surer its own link with the moves.

    The second is a soft form of the screening in Ke, Kelly & Xiu (2019).
    """
    documents, squares, sums = _column_statistics(*terms, teaches, moves, ties.shape[1]).T
    is_used = documents >= FEWEST_DOCUMENTS
    is_used[ties.indices] = True
    used, count = np.flatnonzero(is_used), teaches.sum()
    variance = max(moves @ moves / max(count, 1), 1e-12)
    t_squared = sums[used] ** 2 / ((squares[used] + 3) * variance)
    scales = np.zeros(len(documents))
    scales[used] = (1 + np.log((1 + count) / (1 + documents[used]))) * np.cbrt(1 + t_squared)
    return scales


@compiled
def _column_statistics(
    spans: Integers, columns: Integers, values: Floats, teaches: Integers, moves: Floats, width: int
) -> Floats:
    """By column, over the rows that teach: its entries, their squares, and their products with the moves."""
    totals = np.zeros((width, 3))
    for row in np.flatnonzero(teaches):
        for entry in range(U(spans[row, 0]), U(spans[row, 1])):
            column, value = np.uint32(columns[entry]), values[entry]
            totals[column, 0] += 1
            totals[column, 1] += value * value
            totals[column, 2] += value * moves[row]
    return totals


@compiled
def _inverse_lengths(spans: Integers, columns: Integers, values: Floats, scales: Floats) -> Floats:
    inverses = np.zeros(len(spans))
    for row in range(len(inverses)):
        square = 0.0
        for entry in range(U(spans[row, 0]), U(spans[row, 1])):
            square += (values[entry] * scales[np.uint32(columns[entry])]) ** 2
        inverses[row] = square**-0.5 if square else 0.0
    return inverses


@compiled
def _products(spans: Integers, columns: Integers, values: Floats, weights: Floats) -> Floats:
    products = np.empty(len(spans))
    for row in range(len(products)):
        products[row] = _dot(columns, values, spans[row, 0], spans[row, 1], weights)
    return products


@compiled
def _column_sums(spans: Integers, columns: Integers, values: Floats, factors: Floats, width: int) -> Floats:
    sums = np.zeros(width)
    for row in range(len(factors)):
        _add(columns, values, spans[row, 0], spans[row, 1], factors[row], sums)
    return sums


@compiled
def _gram_product(
    spans: Integers, columns: Integers, values: Floats, factors: Floats, weights: Floats
) -> Floats:
    """X' diag(factors) X weights, in one pass over X."""
    sums = np.zeros(len(weights))
    for row in range(len(factors)):
        start, stop = spans[row, 0], spans[row, 1]
        _add(columns, values, start, stop, factors[row] * _dot(columns, values, start, stop, weights), sums)
    return sums


@compiled
def _dot(columns: Integers, values: Floats, start: int, stop: int, weights: Floats) -> float:
    total = 0.0
    for entry in range(U(start), U(stop)):
        total += values[entry] * weights[np.uint32(columns[entry])]
    return total


@compiled
def _add(columns: Integers, values: Floats, start: int, stop: int, factor: float, sums: Floats) -> None:
    for entry in range(U(start), U(stop)):
        sums[np.uint32(columns[entry])] += factor * values[entry]
