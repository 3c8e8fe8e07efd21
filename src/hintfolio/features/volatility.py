"""Exponential averages, and the recent volatility built on them."""

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.features.lengths import default_bars


@compiled
def decayed_sum(values: Floats, half_life: float) -> Floats:
    """At each bar, the sum of `values` up to it, each halved for every `half_life` bars of age."""
    decay = 0.5 ** (1.0 / half_life)
    sums = np.empty(len(values))
    total = 0.0
    for bar in range(len(values)):
        total = decay * total + values[bar]
        sums[bar] = total
    return sums


def typical_move(market: Market, half_life: float) -> Floats:
    """The exponentially weighted root mean square of the log returns up to each close."""
    seen = np.ones(len(market))
    seen[:1] = 1e-300  # the first bar has no return
    return np.sqrt(decayed_sum(market.log_returns**2, float(half_life)) / decayed_sum(seen, float(half_life)))


def recent_volatility(market: Market) -> Floats:
    """The deviation to expect of the next bar's return. It is infinite until the price has moved.

    The slow part keeps a few quiet weeks from passing for safety.
    """
    fast, slow = default_bars(12, market.time, fewest=6), default_bars(250, market.time, fewest=36)
    variance = 0.75 * typical_move(market, fast) ** 2 + 0.25 * typical_move(market, slow) ** 2
    return np.where(variance > 0, np.sqrt(variance), np.inf)


def damp(moves: Floats) -> Floats:
    """Moves in deviations, with outliers turned down, as they say little about the mean.

    It is the score function of Student's t with 4 degrees of freedom.
    """
    return 5 * moves / (4 + moves**2)
