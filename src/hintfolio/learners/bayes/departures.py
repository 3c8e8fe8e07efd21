"""How far a group or a symbol departs from the pooled weights, where its own data says that it does.

Only the constant and the straight parts may depart: by nothing, a little or a lot. How common each of those
is, all the groups or symbols decide together.
"""

from functools import partial

import numpy as np
from scipy.special import softmax

from hintfolio.arrays import Floats
from hintfolio.learners.bayes.pool import Members, Pool
from hintfolio.learners.bayes.prior import input_shares
from hintfolio.walkforward.runner import Runner

_SIZES = (0.1, 0.35)  # a little and a lot, as root mean squares of the score
_DRIFT = 0.6  # the constant's deviation, as a share of that
# The shares that depart by nothing, a little and a lot, in four kinds of market; and those kinds' priors.
_KINDS = np.array([(0.98, 0.01, 0.01), (0.1, 0.89, 0.01), (0.7, 0.05, 0.25), (0.05, 0.05, 0.9)])
_KIND_CHANCES = np.array([0.45, 0.35, 0.1, 0.1])


def symbol_weights(pool: Pool, weights: Floats, stiffness: Floats, runner: Runner) -> Floats:
    """(symbol, fit, function): the `weights` of the pool's last fits, plus each symbol's departures."""
    if len(pool.bars) == 1:
        return weights[None]
    fits, shares = range(-len(weights), 0), input_shares(pool.names)
    jobs = (
        partial(
            _departed,
            [(level.members, level.rows[fit]) for level in pool.levels],
            weights[fit],
            shares,
            stiffness[fit],
        )
        for fit in fits
    )
    return np.stack(list(runner.run(jobs, len(fits))), axis=1)


def _departed(
    levels: list[tuple[Members, Floats]], pooled: Floats, shares: Floats, stiffness: Floats
) -> Floats:
    """(symbol, function), in one fit. The groups depart from the pool, and the symbols from those."""
    weights = np.tile(pooled, (len(levels[-1][0]), 1))
    for members, rows in levels:
        firsts, counts = [own[0] for own in members], [len(own) for own in members]
        added = departures(rows[..., :-1].astype(float), rows[..., -1], weights[firsts], shares, stiffness)
        places = [place for own in members for place in own]
        weights[places, : added.shape[1]] += np.repeat(added, counts, axis=0)
    return weights


def departures(
    precision: Floats, shift: Floats, weights: Floats, shares: Floats, stiffness: Floats
) -> Floats:
    """(unit, part): the posterior mean of what each unit adds to its `weights`, in one fit.

    `precision` and `shift` are the rows of each unit's likelihood for the parts that may depart. `shares` are
    the inputs' shares of the prior, and `stiffness` is the precision that the hints add.
    """
    parts, has_data = shift.shape[1], precision[:, 0, 0] > 0
    if has_data.sum() < 2:
        return np.zeros(shift.shape)
    unexplained = shift - np.matvec(precision, weights)
    # One likely departure is to have more or less of the common edge.
    common = np.append(0, weights[has_data, 1:parts].mean(axis=0))
    shape = np.diag(np.append(_DRIFT**2, shares)) + np.outer(common, common) / (common @ common + 0.01)
    before = np.linalg.inv(shape) / np.square(_SIZES)[:, None, None] + stiffness[:parts, :parts]
    after = before + precision[:, None, :, :parts]
    means = np.linalg.solve(after, unexplained[:, None, :, None])[..., 0]  # (unit, size, part)
    narrowing = np.linalg.slogdet(after).logabsdet - np.linalg.slogdet(before).logabsdet
    evidence = np.insert((np.matvec(means, unexplained) - narrowing) / 2, 0, 0, axis=1)
    joint = softmax(evidence, axis=1)[:, None] * _KINDS  # (unit, kind, size)
    by_kind = joint.sum(axis=2)
    kinds = softmax(np.log(_KIND_CHANCES) + np.log(by_kind[has_data]).sum(axis=0))
    return np.vecmat(np.vecmat(kinds, joint / by_kind[..., None])[:, 1:], means)
