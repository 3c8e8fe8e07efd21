"""Telling real opens from copies of a close, which many vendors put in their place."""

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Floats
from hintfolio.features.volatility import decayed_sum

_MOST_DECIMALS = 5


def are_real(opens: Floats, closes: Floats, window: slice) -> bool:
    """Whether most opens in `window` are prices of their own."""
    false = (~(opens > 0) | _copies(opens, closes) | _copies(opens, _previous(closes)))[window]
    return bool(len(false) and false.mean() < 0.5)


def are_stale(opens: Floats, closes: Floats) -> NDArray[np.bool_]:
    """By bar: whether the open repeats the close before it, at a time when too many do for it to be chance.

    A real open is unchanged now and then. It is a copy if most of the last few were, or a fifth of late.
    """
    repeats = _copies(opens, _previous(closes))
    return repeats & ((decayed_sum(repeats - 0.5, 3.0) > 0) | (decayed_sum(repeats - 0.2, 30.0) > 0))


def _previous(closes: Floats) -> Floats:
    return np.concatenate([[np.nan], closes[:-1]])


def _copies(opens: Floats, closes: Floats) -> NDArray[np.bool_]:
    # Adjusting for dividends leaves a copy equal to about six digits.
    same = np.abs(opens - closes) <= 1e-6 * closes
    for decimals in range(_MOST_DECIMALS + 1):
        # A copy may be rounded. One round open is chance, so the recent ones must be as round.
        are_round = decayed_sum(1.0 * (opens != opens.round(decimals)), 3.0) < 0.1
        same |= are_round & (opens == closes.round(decimals))
    return same
