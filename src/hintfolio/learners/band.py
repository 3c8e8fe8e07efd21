"""Trading towards a forecast only where that pays for the cost."""

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.learners.crowd import full_edge

_CHANGE_DECAY = 0.98  # of the running mean squares of the forecast and of its changes
_WIDTH = 0.55  # of the theory's band; forecasts are shrunk, so they understate what a trade gains


def smoothed(scores: Floats, market: Market, days: float) -> Floats:
    """The exponential average of `scores`, with a half-life of so many `days`, or within a day, bars."""
    half_life = days / max(days_per_bar(market.time), 1.0)
    return decayed_sum(np.array(scores, float), half_life) * (1 - 0.5 ** (1 / half_life))


def followed(forecasts: Floats, market: Market, cost: float) -> Floats:
    """Positions, from the `forecasts` of the market's last bars, in units of the score.

    The position moves only to the edge of a band around the forecast. For a forecast that is new at each bar
    the band is the cost, and for a slow one the cube root of 1.5 x the cost x its squared change. It is never
    so narrow that a trade would cost more than the forecast earns before it fades.
    """
    deviations = recent_volatility(market)[len(market) - len(forecasts) :]
    return _followed(np.array(forecasts, float), cost / deviations / full_edge(days_per_bar(market.time)))


@compiled
def _followed(forecasts: Floats, costs: Floats) -> Floats:
    held = np.empty(len(forecasts))
    position = squares = changes = seen = 0.0
    for bar, forecast in enumerate(forecasts):
        if bar:
            squares = _CHANGE_DECAY * squares + forecast**2
            changes = _CHANGE_DECAY * changes + (forecast - forecasts[bar - 1]) ** 2
            seen = _CHANGE_DECAY * seen + 1
        cost, fading = costs[bar], min(changes / (2 * squares + 1e-300), 1.0)
        band = max(_WIDTH * min(cost, (1.5 * cost * changes / max(seen, 1)) ** (1 / 3)), cost * fading)
        position = min(max(position, forecast - band), forecast + band)
        position = held[bar] = min(max(position, -1.0), 1.0)
    return held
