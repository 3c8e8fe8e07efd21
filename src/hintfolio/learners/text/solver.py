"""L2 logistic regression for a run of windows, many at a time.

A fit's word weights are a sum of its days' documents, so the unknowns are one coefficient a day. They are
found by conjugate gradients. The preconditioner is the Hessian at the logistic loss's greatest curvature,
which does not depend on the fit: neighbouring windows share it, and a round is one matrix product for all.

Days without a word all have the same document, the constant, so they share one coefficient. It is column 0.
"""

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.errors import InputError
from hintfolio.learners.text.gram import Documents, RollingInverse

_BATCH = 48  # days added between updates of the inverse
_TOLERANCE = 5e-7  # bounds the distance to the best weights; a score's own error is far smaller
_ROUNDS = 2000


def walk(
    documents: Documents, days: Integers, sides: Floats, windows: Integers, c: float
) -> tuple[Floats, Floats, Floats]:
    """By test bar, the log odds of a rise and those of the fit's usual document; and the last coefficients.

    `days` are the bars that have a document. `sides` is (bar,): 1 where the price then rose, -1 where it
    fell, and 0 where it stayed. `windows` is (fit, 4): the start and stop of its training bars, then of its
    test bars.
    """
    is_quiet = np.ones(len(sides))
    is_quiet[days] = 0
    totals = np.pad(np.cumsum([is_quiet, is_quiet * sides], axis=1), ((0, 0), (1, 0))).T
    quiet = totals[windows[:, 1]] - totals[windows[:, 0]]
    inverse, spans, sides = RollingInverse(0, c / 4), np.searchsorted(days, windows), sides[days]
    # What the latest fit, or else the prior, makes of each day. The inverse turns it into a first guess.
    responses = c / 2 * (sides - np.tanh(documents.offsets / 2))
    log_odds, usual = np.zeros((2, windows[-1, 3]))
    edges = np.flatnonzero(np.diff((spans[:, 1] - spans[0, 1]) // _BATCH)) + 1
    for fits in map(slice, [0, *edges], [*edges, len(spans)]):
        batch, bars = spans[fits], windows[fits]
        (first, shared, first_test, _), (_, stop, _, test_stop) = batch[0].tolist(), batch[-1].tolist()
        inverse.drop_before(first)
        while inverse.stop < stop - _BATCH:
            added = slice(inverse.stop, min(inverse.stop + 4 * _BATCH, shared))
            inverse.extend(inverse.factors(documents.gram(slice(first, added.stop), added)))
        known, own, tested = inverse.stop, slice(first, stop), slice(first_test, test_stop)
        gram = documents.gram(own, slice(known, test_stop))
        factors = inverse.factors(gram[:, : stop - known])
        by_day = (np.append(0.0, values[own]) for values in (sides, documents.offsets, responses))
        coefficients, fitted = _fit(inverse, factors, batch[:, :2] - first + 1, quiet[fits], *by_day)
        responses[own] = coefficients[-1, 1:] + inverse.curvature * fitted[-1, 1:]
        inverse.extend(factors)
        means = _means(fitted[:, 1:], documents.offsets[own], batch[:, :2] - first)
        for by_bar, by_fit in ((log_odds, fitted[:, 0]), (usual, means)):
            by_bar[bars[0, 2] : bars[-1, 3]] = np.repeat(by_fit, bars[:, 3] - bars[:, 2])
        by_test_day = np.repeat(coefficients, batch[:, 3] - batch[:, 2], axis=0)
        products = np.einsum("td,dt->t", by_test_day[:, 1:], gram[:, first_test - known :])
        log_odds[days[tested]] = products + by_test_day[:, 0] + documents.offsets[tested]
    latest = np.zeros(len(days))
    latest[own] = coefficients[-1, 1:]
    return log_odds[windows[0, 2] :], usual[windows[0, 2] :], latest


def _fit(
    inverse: RollingInverse,
    factors: Floats,
    spans: Integers,
    quiet: Floats,
    sides: Floats,
    offsets: Floats,
    responses: Floats,
) -> tuple[Floats, Floats]:
    """Coefficients, and the log odds that they add, as (fit, column).

    `spans` is (fit, 2): its training columns. `quiet` is (fit, 2): its wordless days, and their sides' sum.
    """
    known, c = 1 + len(inverse.matrix), 4 * inverse.curvature
    factors = np.hstack([np.zeros((len(factors), 1)), factors])
    # A fit uses the factors of its own days only, so that nothing later touches it.
    own = np.arange(known, len(sides)) < spans[:, 1:]

    def solve(gradients: Floats) -> Floats:
        solved = (gradients @ factors.T * own) @ factors
        solved[:, 1:known] += gradients[:, 1:known] @ inverse.matrix
        return solved

    state = np.zeros((7, len(spans), len(sides)))
    state[6] = solve(np.ones((1, len(sides))))
    _guess(state, solve(responses[None]), responses, spans, quiet, c)
    slopes, unfinished = np.zeros(len(spans)), np.ones(len(spans), bool)
    for _ in range(_ROUNDS):
        scores = np.tanh((state[1] + offsets) / 2)
        _gradients(state, scores, sides, spans, quiet, c)
        _step(state, scores, solve(state[2]), spans, quiet, slopes, unfinished, c)
        if not unfinished.any():
            return state[0], state[1]
    raise InputError(f"MaxEnt did not converge with c={c:g}. Lower c.")


@compiled
def _means(fitted: Floats, offsets: Floats, spans: Integers) -> Floats:
    """Each fit's mean log odds over its documents."""
    means = np.empty(len(spans))
    for fit, (first, stop) in enumerate(spans):
        means[fit] = (fitted[fit, first:stop].sum() + offsets[first:stop].sum()) / max(stop - first, 1)
    return means


@compiled
def _with_quiet_days(solved: Floats, ones: Floats, gradient: float, days: float, c: float) -> float:
    """Extend a solution to column 0 by block elimination, and return its effect on that column's log odds.

    `ones` is the solution for a gradient of ones, and `gradient` is column 0's.
    """
    total, overlap = solved.sum(), 1 - c / 4 * ones.sum()
    shared = (gradient - c / 4 * days * total) / (1 + c / 4 * days * overlap)
    for day in range(len(solved)):
        solved[day] -= c / 4 * shared * ones[day]
    solved[0] = shared
    return total + shared * overlap


@compiled
def _guess(
    state: Floats, solved: Floats, responses: Floats, spans: Integers, quiet: Floats, c: float
) -> None:
    for fit in range(len(spans)):
        stop, fitted = spans[fit, 1], state[1, fit]
        guess = solved[fit, :stop]
        fitted[0] = _with_quiet_days(guess, state[6, fit, :stop], c / 2 * quiet[fit, 1], quiet[fit, 0], c)
        state[0, fit, 0] = guess[0]
        for day in range(1, stop):
            state[0, fit, day], fitted[day] = guess[day], (responses[day] - guess[day]) * (4 / c)


@compiled
def _gradients(
    state: Floats, scores: Floats, sides: Floats, spans: Integers, quiet: Floats, c: float
) -> None:
    """Downhill, as coefficients. A day that has left the window keeps only its penalty."""
    for fit in range(len(spans)):
        coefficients, gradient, score = state[0, fit], state[2, fit], scores[fit]
        gradient[0] = c / 2 * (quiet[fit, 1] - quiet[fit, 0] * score[0]) - coefficients[0]
        for day in range(1, spans[fit, 1]):
            pull = c / 2 * (sides[day] - score[day]) if day >= spans[fit, 0] else 0.0
            gradient[day] = pull - coefficients[day]


@compiled
def _step(
    state: Floats,
    scores: Floats,
    solved: Floats,
    spans: Integers,
    quiet: Floats,
    slopes: Floats,
    unfinished: NDArray[np.bool_],
    c: float,
) -> None:
    """Move each unfinished fit along its next conjugate direction (Polak-Ribiere)."""
    for fit in range(len(spans)):
        if not unfinished[fit]:
            continue
        coefficients, fitted, gradient = state[0, fit], state[1, fit], state[2, fit]
        # The direction, its effect on the log odds, and the effect of the last preconditioned gradient.
        direction, effect, previous = state[3, fit], state[4, fit], state[5, fit]
        descent, score, first, stop = solved[fit], scores[fit], spans[fit, 0], spans[fit, 1]
        overlap = gradient[0] * previous[0]
        previous[0] = _with_quiet_days(descent[:stop], state[6, fit, :stop], gradient[0], quiet[fit, 0], c)
        slope = gradient[0] * previous[0]
        for day in range(1, stop):
            overlap += gradient[day] * previous[day]
            # (I + c/4 Gram) descent = gradient, which gives Gram descent without another product.
            previous[day] = (gradient[day] - descent[day]) * (4 / c)
            slope += gradient[day] * previous[day]
        momentum = max((slope - overlap) / slopes[fit], 0.0) if slopes[fit] > 0 else 0.0
        gain = penalty = bend = reach = surest = 0.0
        for day in range(stop):
            direction[day] = descent[day] + momentum * direction[day]
            effect[day] = change = previous[day] + momentum * effect[day]
            gain += gradient[day] * change
            penalty += direction[day] * change
            if day >= first:
                bend += (1 - score[day] * score[day]) * change * change
                reach, surest = max(reach, abs(change)), max(surest, abs(score[day]))
        if quiet[fit, 0]:
            bend += quiet[fit, 0] * (1 - score[0] ** 2) * effect[0] ** 2
            reach, surest = max(reach, abs(effect[0])), max(surest, abs(score[0]))
        # The slope is the squared length of a plain step. That leaves at most the share of the error by which
        # the preconditioner overstates the curvature: the surest score squared, or more if a day has left.
        left = max(surest**2, 0.8 if first > 1 else 0.0)
        slopes[fit], unfinished[fit] = slope, slope * left**2 > (_TOLERANCE * max(1 - left, 0.02)) ** 2
        curvature = penalty + c / 4 * bend
        # Newton's step along the line. Moving no log odds by more than 1 guarantees that the loss falls.
        length = gain / max(curvature, abs(gain) * reach) if curvature > 0 else 0.0
        for day in range(stop):
            coefficients[day] += length * direction[day]
            fitted[day] += length * effect[day]
