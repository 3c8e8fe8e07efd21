"""From the evidence for each subset of the hints to the probability of each hint."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from hintfolio.arrays import Floats, Times
from hintfolio.hints.base import Hint
from hintfolio.learners.base import PRIOR_TRUST

_DAWN = np.datetime64("0001-01-01", "us")


def subsets_of(hints: int, most: int) -> NDArray[np.bool_]:
    """(subset, hint), from none to all. Past `most` subsets, only those that lack one hint lie between."""
    if 2**hints <= most:
        return (np.arange(2**hints)[:, None] >> np.arange(hints) & 1).astype(bool)
    return np.vstack([np.zeros(hints, bool), ~np.eye(hints, dtype=bool), np.ones(hints, bool)])


def chances_of(subsets: NDArray[np.bool_]) -> Floats:
    """Each subset's prior, such that every hint has `PRIOR_TRUST`."""
    chances = np.where(subsets, PRIOR_TRUST, 1 - PRIOR_TRUST).prod(axis=1)
    if len(subsets) < 2 ** subsets.shape[1]:
        chances[1:] *= PRIOR_TRUST / (chances @ subsets[:, 0])
        chances[0] = 1 - chances[1:].sum()
    return chances


def trust_table(time: Times, trust: Floats, hints: Sequence[Hint]) -> pd.DataFrame:
    """`Fit.trust`, from the `trust` as (time, hint) that holds from each `time` on."""
    rows = np.vstack([np.full(len(hints), PRIOR_TRUST), trust])
    return pd.DataFrame(rows, pd.DatetimeIndex(np.append(_DAWN, time)), [hint.name for hint in hints])


def weights_of(subsets: NDArray[np.bool_], trust: Floats) -> Floats:
    """(time, subset): the chance that just those hints are true, given each one's `trust` as (time, hint)."""
    chances = np.where(subsets, trust[:, None], 1 - trust[:, None]).clip(min=1e-12).prod(axis=2)
    return chances / chances.sum(axis=1, keepdims=True)


def trust_in(subsets: NDArray[np.bool_], evidence: Floats, failing: Floats | None = None) -> Floats:
    """(time, hint): each hint's probability, from the pairs of subsets that differ only in that hint.

    `failing` is (time, subset, hint): the evidence where a hint that is left out is also untrue.
    """
    priors, places = np.log(chances_of(subsets)), {subset.tobytes(): i for i, subset in enumerate(subsets)}
    odds = np.full((len(evidence), subsets.shape[1]), logit(PRIOR_TRUST))
    for hint, alone in enumerate(np.eye(subsets.shape[1], dtype=bool)):
        added = ((i, places.get((subset | alone).tobytes(), i)) for i, subset in enumerate(subsets))
        without, with_it = np.array([pair for pair in added if pair[0] != pair[1]]).T
        against = evidence if failing is None else failing[..., hint]
        odds[:, hint] += np.logaddexp.reduce(evidence[:, with_it] + priors[without], axis=1)
        odds[:, hint] -= np.logaddexp.reduce(against[:, without] + priors[without], axis=1)
    return expit(odds)
