"""The evidence of all symbols on the hints, even where each symbol has a model of its own."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hintfolio.arrays import Floats, Times
from hintfolio.learners.base import Task
from hintfolio.learners.bayes.pool import Pool
from hintfolio.learners.bayes.posterior import Posterior
from hintfolio.learners.crowd import Crowd, dates_of
from hintfolio.learners.trust import trust_in, trust_table, weights_of


def weighed(
    task: Task,
    pools: Sequence[Pool],
    posteriors: Sequence[Posterior],
    subsets: NDArray[np.bool_],
    crowd: Callable[[], Crowd],
) -> tuple[list[Floats], pd.DataFrame | None]:
    """For each pool, the weight of each subset of the hints as (fit, subset); and `Fit.trust`."""
    all_hints = [np.tile(subsets.all(axis=1), (len(pool.refits), 1)).astype(float) for pool in pools]
    if not task.hints:
        return all_hints, None
    # (fit, subset, 1 + hint): the evidence, and then that where each hint fails.
    own = [
        pool.with_the_forgotten(np.dstack([fitted.evidence, fitted.failing]))
        for pool, fitted in zip(pools, posteriors, strict=True)
    ]
    if pools[0].name:
        time, total, own = _shared([pool.refits for pool in pools], own, crowd())
    else:
        time, total = pools[0].refits, own[0]

    def trust_from(evidence: Floats) -> Floats:
        return trust_in(subsets, evidence[..., 0], evidence[..., 1:])

    earned = all_hints if task.trust == "fixed" else [weights_of(subsets, trust_from(e)) for e in own]
    return earned, trust_table(time, trust_from(total), task.hints)


def _shared(
    refits: Sequence[Times], own: Sequence[Floats], crowd: Crowd
) -> tuple[Times, Floats, list[Floats]]:
    """The days from which the total evidence changes, that total, and what each symbol's fits know of it.

    A fit knows its own evidence, and that of the other symbols' fits on earlier dates.
    """
    dates = np.unique(dates_of(np.concatenate(refits)))
    total, symbols = np.zeros((1 + len(dates), *own[0].shape[1:])), np.zeros(1 + len(dates))
    for time, evidence in zip(refits, own, strict=True):
        rows = 1 + np.searchsorted(dates, dates_of(time))
        np.add.at(total, rows, np.diff(evidence, axis=0, prepend=0))
        symbols[rows[0]] += 1
    total, symbols, known = total.cumsum(axis=0), symbols.cumsum(), list[Floats]()
    for time, evidence in zip(refits, own, strict=True):
        rows, earlier = (
            np.searchsorted(dates, dates_of(time)),
            np.searchsorted(dates_of(time), dates_of(time)),
        )
        others = total[rows] - np.insert(evidence, 0, 0, axis=0)[earlier]
        known.append((others + evidence) * crowd.worth(time, symbols[rows] + (earlier == 0))[:, None, None])
    days = (dates + 1).astype("datetime64[us]")
    return days, total[1:] * crowd.worth(days, symbols[1:])[:, None, None], known
