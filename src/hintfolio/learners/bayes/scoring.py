"""From each fit's weights to one symbol's positions, net of its own cost."""

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.learners.bayes.basis import basis

_CHANGE_DECAY = 0.98  # of the running mean square of the forecast's changes
_BAND = 1.0


def positions(inputs: Floats, weights: Floats, scored: Integers, costs: Floats) -> Floats:
    """For the last `len(costs)` bars of `inputs`. Fit f, with `weights[f]`, scores the bars from `scored[f]`.

    `costs` are those of a trade, in units of the score.
    """
    first = inputs.shape[1] - len(costs)
    fits = np.searchsorted(scored, np.arange(first, inputs.shape[1]), side="right") - 1
    return _followed(
        np.ascontiguousarray(basis(inputs[:, first:]).T), np.ascontiguousarray(weights), fits, costs, _BAND
    )


@compiled
def _followed(functions: Floats, weights: Floats, fits: Integers, costs: Floats, k: float) -> Floats:
    """Follow the forecast only to the edge of a band around it, within which a trade would not pay.

    The best band is the cost for a forecast that is new at each bar, and for a slow one the cube root of
    1.5 x cost x its squared change (Martin and Schoeneborn, 2011).
    """
    held = np.empty(len(fits))
    position = before = squares = seen = 0.0
    for bar in range(len(fits)):
        forecast = 0.0
        for function in range(functions.shape[1]):
            forecast += functions[bar, function] * weights[fits[bar], function]
        if bar:
            squares = _CHANGE_DECAY * squares + (forecast - before) ** 2
            seen = _CHANGE_DECAY * seen + 1
        band = k * min(costs[bar], (1.5 * costs[bar] * squares / max(seen, 1)) ** (1 / 3))
        position = min(max(position, forecast - band, -1.0), forecast + band, 1.0)
        held[bar], before = max(position, -1.0), forecast
    return held
