"""Opens that cannot be the price at which their bar began. They matter because trades fill at them."""

from collections.abc import Iterator

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.jumps import UNIT, Jump, is_far_out, largest_moves, usual_move, volume_rush

_STRETCH, _SHORTEST_STRETCH = 40, 15  # bars
# About one real open in four lies above both the close before it and its own, and one in four below.
_ONE_SIDED, _LEAST_OFFSET = 0.9, 0.005


def strays(bars: dict[str, Floats]) -> Floats:
    """By bar: how far, in logs, the open lies above (+) or below (-) both of the closes around it."""
    close = bars["close"]
    before = np.append(close[0], close[:-1])
    opens = np.where(bars["open"] > 0, bars["open"], close)
    return np.log(opens / np.clip(opens, np.minimum(before, close), np.maximum(before, close)))


def off_scale(stray: Floats) -> slice | None:
    """The first stretch over which the opens keep to one side of the closes, as raw ones do of adjusted."""
    length = min(len(stray), _STRETCH)
    if length < _SHORTEST_STRETCH:
        return None
    totals = np.append(0, np.cumsum(np.sign(stray) * (np.abs(stray) > _LEAST_OFFSET)))
    starts = np.flatnonzero(np.abs(totals[length:] - totals[:-length]) >= _ONE_SIDED * length)
    return slice(int(starts[0]), int(starts[0]) + length) if len(starts) else None


def bad_opens(bars: dict[str, Floats], stray: Floats) -> Iterator[Jump]:
    """Single opens far from both closes, by the limits that a spike in the closes has."""
    sizes = np.abs(np.diff(np.log(bars["close"]), prepend=np.log(bars["close"][0])))
    for bar in largest_moves(np.abs(stray), sizes.mean()):
        size, usual = abs(stray[bar]), usual_move(sizes, bar)
        if size > UNIT:
            yield Jump("unit", bar, True)
        elif size > 8 * usual:
            is_borne_out = volume_rush(bars, bar) >= 4 and size < np.log(1.9)
            is_clear = _is_outside(bars, bar, size / 2) or (is_far_out(size, usual) and not is_borne_out)
            yield Jump("spike", bar, bool(is_clear or size > np.log(8)))


def _is_outside(bars: dict[str, Floats], bar: int, margin: float) -> bool:
    """Whether the bar's own low and high, which do hold its close, leave the open out by `margin`."""
    if "high" not in bars or "low" not in bars:
        return False
    opened, high, low, close = (bars[name][bar] for name in ("open", "high", "low", "close"))
    return bool(low <= close <= high and not low / np.exp(margin) <= opened <= high * np.exp(margin))
