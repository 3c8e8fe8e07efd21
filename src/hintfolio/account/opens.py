"""Telling real opens from those that a vendor made out of the closes."""

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.volatility import decayed_sum

_MOST_DECIMALS = 5
_HALF_LIFE, _FEWEST_BARS = 30.0, 15
# A traded open is at least this far from the close before, as a share of the move from close to close.
_SMALLEST_GAP = 0.15
_LARGEST_CORRELATION = 0.6
_SLACK = 0.005  # by which rounding and adjusting can push an open past its bar's high or low


def judge_opens(market: Market, first_window: slice) -> np.ndarray | None:
    """By bar, whether its open can be traded; None if most of those in `first_window` cannot."""
    opens, closes = market.open, market.close
    if opens is None:
        return None
    repeats = _copies(opens, _previous(closes))
    unusable = ~(opens > 0) | _outside_the_range(market, opens) | _derived(opens, closes)
    judged = (unusable | repeats | _copies(opens, closes))[first_window]
    if not len(judged) or judged.mean() >= 0.5:
        return None
    # A real open is unchanged now and then. It is a copy if most of the last few were, or a fifth of late.
    is_habit = (decayed_sum(repeats - 0.5, 3.0) > 0) | (decayed_sum(repeats - 0.2, _HALF_LIFE) > 0)
    return ~(unusable | (repeats & is_habit))


def _copies(opens: Floats, closes: Floats) -> np.ndarray:
    # Adjusting for dividends leaves a copy equal to about six digits.
    same = np.abs(opens - closes) <= 1e-6 * closes
    for decimals in range(_MOST_DECIMALS + 1):
        # A copy may be rounded. One round open is chance, so the recent ones must be as round.
        are_round = decayed_sum(1.0 * (opens != opens.round(decimals)), 3.0) < 0.1
        same |= are_round & (opens == closes.round(decimals))
    return same


def _outside_the_range(market: Market, opens: Floats) -> np.ndarray:
    if market.high is None or market.low is None:
        return np.zeros(len(opens), bool)
    is_outside = (opens > market.high * (1 + _SLACK)) | (opens < market.low * (1 - _SLACK))
    # Where the close is outside too, the fault is in the high and the low.
    return is_outside & (market.close <= market.high) & (market.close >= market.low)


def _derived(opens: Floats, closes: Floats) -> np.ndarray:
    """By bar: whether the opens before it were worked out from the closes around them.

    Such opens barely leave the close before (an index whose members open late), lie on the way to their own
    close (interpolated), or lag the close before (Heikin-Ashi, or a column that has slipped by a row).
    """
    move = np.log(closes / _previous(closes))
    gap = np.log(np.where(opens > 0, opens, np.nan) / _previous(closes))
    known = np.isfinite(gap)
    # Each bar is scaled by the recent moves and clipped, so that one crash cannot decide the matter.
    size = decayed_sum(np.nan_to_num(np.abs(move)), _HALF_LIFE) / _weight(np.isfinite(move)) + 1e-12
    gap, rest, move, last_move = (
        np.where(known, np.nan_to_num(part / size).clip(-3, 3), 0.0)
        for part in (gap, move - gap, move, _previous(move))
    )
    weight = _weight(known)

    def mean(values: Floats) -> Floats:
        return decayed_sum(values, _HALF_LIFE) / weight

    def covariance(x: Floats, y: Floats) -> Floats:
        return mean(x * y) - mean(x) * mean(y)

    def go_together(x: Floats, y: Floats) -> np.ndarray:
        spread = np.sqrt(np.abs(covariance(x, x) * covariance(y, y)))
        return covariance(x, y) > _LARGEST_CORRELATION * spread + 1e-3

    is_near = mean(np.abs(gap)) < _SMALLEST_GAP * mean(np.abs(move))
    found = (is_near | go_together(gap, rest) | go_together(gap, -last_move)) & (weight >= _FEWEST_BARS)
    return np.concatenate([[False], found[:-1]])


def _weight(known: np.ndarray) -> Floats:
    return decayed_sum(1.0 * known, _HALF_LIFE) + 1e-12


def _previous(values: Floats) -> Floats:
    return np.concatenate([[np.nan], values[:-1]])
