"""From scores to positions."""

import numpy as np

from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled


def sized(scores: Floats, trading: Trading) -> Floats:
    """The share of its symbol's allotment that each score holds. `scores` is (bar,) or (member, bar)."""
    wanted = np.asarray(scores, dtype=np.float64)
    if trading.threshold:
        wanted = np.where(np.abs(wanted) < trading.threshold, 0.0, wanted)
    if trading.sizing != "scaled":
        wanted = np.sign(wanted)
    if trading.long_only:
        wanted = np.maximum(wanted, 0.0)
    if not trading.buffer:
        return wanted
    return _buffered(np.array(wanted, ndmin=2, order="C"), float(trading.buffer)).reshape(wanted.shape)


def buffer_for(trading: Trading) -> float:
    """A mix's default buffer. The best no-trade band grows as the cube root of the cost."""
    return round(min(0.1 * (trading.cost_rate / 2e-4) ** (1 / 3), 0.3), 4)


@compiled
def _buffered(wanted: Floats, buffer: float) -> Floats:
    held = np.empty(wanted.shape)
    for member in range(wanted.shape[0]):
        position = 0.0
        for bar in range(wanted.shape[1]):
            if abs(wanted[member, bar] - position) >= buffer:
                position = wanted[member, bar]
            held[member, bar] = position
    return held
