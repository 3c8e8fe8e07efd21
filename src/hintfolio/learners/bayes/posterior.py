"""The posterior mean of the weights, and the evidence, under each subset of the hints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr

from hintfolio.arrays import Floats
from hintfolio.learners.bayes.claims import Claims
from hintfolio.learners.bayes.prior import Prior
from hintfolio.learners.bayes.propagation import Factor, stand_in
from hintfolio.learners.bayes.sums import Likelihood

SOFTNESS = 0.1  # of an inequality, as a share of the prior deviation of what it bounds
_LEAST_OBEDIENCE = 0.01  # where less of the rules' prior obeys the hints, the rules lose their share
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Posterior:
    """Evidence is the log of the data's probability, against that with no edge at all."""

    means: Floats  # (fit, subset, function)
    evidence: Floats  # (fit, subset)
    failing: Floats  # (fit, subset, hint): the evidence if that hint is not only left out, but fails
    stiffness: Floats  # (fit, hint, function, function): the precision that each hint adds

    @classmethod
    def joined(cls, parts: Sequence[Posterior]) -> Posterior:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def posterior(
    data: Likelihood, prior: Prior, hints: Sequence[Claims], subsets: NDArray[np.bool_]
) -> Posterior:
    """`subsets` is (subset, hint). Each hint's factor is fitted alone, and a subset's are multiplied."""
    # The first fit has no data. Its evidence is the prior's own mass, by which the others are divided.
    data = Likelihood(*(np.insert(part, 0, 0, axis=0) for part in (data.precision, data.shift)))
    size = data.shift.shape[1]
    precision = data.precision[:, None] + np.eye(size) / prior.deviations[..., None] ** 2
    shift = np.broadcast_to(data.shift[:, None], precision.shape[:-1])
    factors = [_factor(claims, precision, shift, prior.deviations) for claims in hints]
    leans = np.reshape([claims.lean for claims in hints], (-1, size))
    obedience = np.reshape(
        [h.obedience(prior.rules, prior.sizes) for h in hints], (-1, *prior.rule_chances.shape)
    )
    rules = _Rules(data, prior, leans)
    outcomes = []
    for subset in subsets:
        held = [factor for factor, is_held in zip(factors, subset, strict=True) if is_held]
        normals = _normals(Factor(precision, shift, np.zeros(shift.shape[:2])), held, leans, prior)
        outcomes.append(_mixed(normals, rules.given(obedience[subset].prod(axis=0))))
    means, evidence, failing = (np.stack(part, axis=1)[1:] for part in zip(*outcomes, strict=True))
    stiffness = np.reshape([f.precision[1:, -1] for f in factors], (len(hints), len(means), size, size))
    return Posterior(means, evidence, failing, stiffness.swapaxes(0, 1))


def _factor(claims: Claims, precision: Floats, shift: Floats, deviations: Floats) -> Factor:
    """The hint as a normal factor, for each fit and each of the prior's normals."""
    own = Factor(
        np.zeros(precision.shape) + claims.precision,
        np.zeros(shift.shape) + claims.shift,
        np.zeros(shift.shape[:2]),
    )
    if not len(claims.rows):
        return own
    # The claims touch few of the functions, and need only the marginal of those.
    (touched,) = np.nonzero(claims.rows.any(axis=0))
    covariance = np.linalg.inv(precision + claims.precision)[..., touched, :]
    softness = SOFTNESS * np.sqrt(deviations**2 @ claims.rows.T**2 / claims.weights)
    mean = np.matvec(covariance, shift + claims.shift)
    sites = stand_in(mean, covariance[..., touched], claims.rows[:, touched], claims.lows, softness)
    own.precision[..., touched[:, None], touched] += sites.precision
    own.shift[..., touched] += sites.shift
    return own._replace(constant=sites.constant)


@dataclass(frozen=True, eq=False)
class _Parts:
    """Parts of the prior, after the data. The first fit has no data."""

    masses: Floats  # (fit, part): the log of its prior times its likelihood
    means: Floats  # (fit, part, function)
    failing: Floats  # (fit, part, hint): the log of the share of its mass that leans against the hint


def _normals(data: Factor, hints: Sequence[Factor], leans: Floats, prior: Prior) -> _Parts:
    precision, shift, constant = (reduce(np.add, parts) for parts in zip(data, *hints, strict=True))
    sides = np.concatenate([shift[..., None], np.broadcast_to(leans.T, (*shift.shape, len(leans)))], axis=-1)
    solved = np.linalg.solve(precision, sides)
    means, variances = solved[..., 0], (solved[..., 1:] * leans.T).sum(axis=-2)
    log_determinant = 2 * np.log(np.linalg.diagonal(np.linalg.cholesky(precision))).sum(axis=-1)
    masses = constant + (np.vecdot(means, shift) - log_determinant) / 2
    failing = log_ndtr(-np.matvec(leans, means) / np.sqrt(variances + _TINY))
    return _Parts(
        masses - masses[0] + np.log(prior.normal_chances + _TINY),
        means,
        failing + np.log(2) * ~leans.any(axis=1),
    )


class _Rules:
    """The prior's single rules, whose likelihood no hint changes."""

    def __init__(self, data: Likelihood, prior: Prior, leans: Floats) -> None:
        squares, linear = (
            np.vecdot(prior.rules @ data.precision, prior.rules),
            np.matvec(prior.rules, data.shift),
        )
        self._logs = (linear[..., None] * prior.sizes - squares[..., None] * prior.sizes**2 / 2).reshape(
            len(linear), -1
        )
        self._fails = (
            ((prior.rules @ leans.T)[:, None] * prior.sizes[:, None] <= 0).reshape(self._logs.shape[1], -1).T
        )
        self._prior = prior

    def given(self, obedience: Floats) -> _Parts:
        """The rules as one part, where each one's prior has been multiplied by its `obedience`."""
        prior = self._prior
        chances = prior.rule_chances * obedience
        chances /= max(chances.sum() / prior.rule_chances.sum(), _LEAST_OBEDIENCE)
        mass, shares = _normalised(self._logs + np.log(chances.ravel() + _TINY))
        means = np.vecmat(np.matvec(shares.reshape(-1, *chances.shape), prior.sizes), prior.rules)
        failing = np.log(np.matvec(self._fails.astype(float), shares) + _TINY)
        return _Parts(mass[:, None], means[:, None], failing[:, None])


def _mixed(*parts: _Parts) -> tuple[Floats, Floats, Floats]:
    masses, means, failing = (
        np.concatenate([getattr(p, f.name) for p in parts], axis=1) for f in fields(_Parts)
    )
    evidence, shares = _normalised(masses)
    against = np.logaddexp.reduce(masses[..., None] + failing, axis=1)
    return np.vecmat(shares, means), evidence - evidence[0], against - against[0]


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    """The log of the sum of exp(`logs`) along the last axis, and each one's share of it."""
    largest = logs.max(axis=-1, keepdims=True)
    shares = np.exp(logs - largest)
    total = shares.sum(axis=-1, keepdims=True)
    return (largest + np.log(total))[..., 0], shares / total
