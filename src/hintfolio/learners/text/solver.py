"""L2 logistic regression for a run of windows, many at a time.

A fit's word weights are a sum of its days' documents, so the unknowns are one coefficient a day. They are
found by conjugate gradients. The preconditioner is the Hessian at the logistic loss's greatest curvature,
which does not depend on the fit: neighbouring windows share it, and a round is one matrix product for all.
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


def walk(documents: Documents, ups: Floats, windows: Integers, c: float) -> tuple[Floats, Floats]:
    """The log odds of a rise on every test day, and the last fit's coefficient for each day.

    `ups` is (day,): 1 where the price then rose, else 0. `windows` is (fit, 4): the start and stop of
    its training days, then of its test days.
    """
    inverse = RollingInverse(0, c / 4)
    # What the latest fit, or else the prior, makes of each day. The inverse turns it into a first guess.
    responses = c * (ups - 0.5 - 0.5 * np.tanh(documents.offsets / 2))
    log_odds = []
    edges = np.flatnonzero(np.diff((windows[:, 1] - windows[0, 1]) // _BATCH)) + 1
    for batch in np.split(windows, edges):
        (first, shared, first_test, _), (_, stop, _, test_stop) = batch[0].tolist(), batch[-1].tolist()
        inverse.drop_before(first)
        while inverse.stop < stop - _BATCH:
            added = slice(inverse.stop, min(inverse.stop + 4 * _BATCH, shared))
            inverse.extend(inverse.factors(documents.gram(slice(first, added.stop), added)))
        known, days = inverse.stop, slice(first, stop)
        gram = documents.gram(days, slice(known, test_stop))
        factors = inverse.factors(gram[:, : stop - known])
        spans = batch[:, :2] - first
        coefficients, fitted = _fit(
            inverse, factors, spans, ups[days], documents.offsets[days], responses[days]
        )
        responses[days] = coefficients[-1] + inverse.curvature * fitted[-1]
        inverse.extend(factors)
        by_test_day = np.repeat(coefficients, batch[:, 3] - batch[:, 2], axis=0)
        log_odds.append(np.einsum("td,dt->t", by_test_day, gram[:, first_test - known :]))
    latest = np.zeros(len(ups))
    latest[days] = coefficients[-1]
    return np.concatenate(log_odds) + documents.offsets[windows[0, 2] :], latest


def _fit(
    inverse: RollingInverse, factors: Floats, spans: Integers, ups: Floats, offsets: Floats, responses: Floats
) -> tuple[Floats, Floats]:
    """Coefficients, and the log odds that they add, as (fit, day). `spans` is (fit, 2): its training days."""
    known, c = len(inverse.matrix), 4 * inverse.curvature
    # A fit uses the factors of its own days only, so that nothing later touches it.
    own = np.arange(known, len(ups)) < spans[:, 1:]

    def solve(gradients: Floats) -> Floats:
        solved = (gradients @ factors.T * own) @ factors
        solved[:, :known] += gradients[:, :known] @ inverse.matrix
        return solved

    state = np.zeros((6, len(spans), len(ups)))
    coefficients, fitted = state[:2]
    coefficients[:] = solve(responses[None])
    fitted[:] = (responses - coefficients) / inverse.curvature
    slopes, unfinished = np.zeros(len(spans)), np.ones(len(spans), bool)
    for _ in range(_ROUNDS):
        scores = np.tanh((fitted + offsets) / 2)
        _gradients(state, scores, ups, spans, c)
        _step(state, scores, solve(state[2]), spans, slopes, unfinished, c)
        if not unfinished.any():
            return coefficients, fitted
    raise InputError(f"MaxEnt did not converge with c={c:g}. Lower c.")


@compiled
def _gradients(state: Floats, scores: Floats, ups: Floats, spans: Integers, c: float) -> None:
    """Downhill, as coefficients. A day that has left the window keeps only its penalty."""
    for fit in range(len(spans)):
        coefficients, gradient, score = state[0, fit], state[2, fit], scores[fit]
        for day in range(spans[fit, 1]):
            pull = c * (ups[day] - 0.5 - 0.5 * score[day]) if day >= spans[fit, 0] else 0.0
            gradient[day] = pull - coefficients[day]


@compiled
def _step(
    state: Floats,
    scores: Floats,
    solved: Floats,
    spans: Integers,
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
        slope = overlap = 0.0
        for day in range(stop):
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
        # The slope is the squared length of a plain step. That leaves at most the share of the error by which
        # the preconditioner overstates the curvature: the surest score squared, or more if a day has left.
        left = max(surest**2, 0.8 if first else 0.0)
        slopes[fit], unfinished[fit] = slope, slope * left**2 > (_TOLERANCE * max(1 - left, 0.02)) ** 2
        curvature = penalty + c / 4 * bend
        # Newton's step along the line. Moving no log odds by more than 1 guarantees that the loss falls.
        length = gain / max(curvature, abs(gain) * reach) if curvature > 0 else 0.0
        for day in range(stop):
            coefficients[day] += length * direction[day]
            fitted[day] += length * effect[day]
