"""Telling real opens from those that a vendor made out of the closes."""

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.features.volatility import decayed_sum, typical_move

_MOST_DECIMALS = 5
_HALF_LIFE, _FEWEST_BARS, _STALE_BARS = 30.0, 15, 1000
# From the close before to the open, as a share of the move from close to close. A narrow gap can be real,
# unless the closes are stale too: each move then goes on, by this many standard errors.
_SMALLEST_GAP, _NARROW_GAP, _STALE_ERRORS = 0.08, 0.2, 2.5
_LARGEST_CORRELATION, _LEAST_COVARIANCE = 0.6, 1e-3
_CHANCE_REPEATS = 0.03  # of the opens
_MISPRINT_MOVES, _SMALLEST_MISPRINT = 8, 0.1
_SLACK = 0.005  # by which rounding and adjusting can push an open past its bar's high or low

Moments = tuple[float, float, float, float, float]  # of two series: the means, the variances, the covariance


def judge_opens(market: Market, first_window: slice) -> np.ndarray | None:
    """By bar, whether its open can be traded; None if most of those in `first_window` cannot."""
    opens, closes = market.open, market.close
    if opens is None:
        return None
    repeats = _copies(opens, _previous(closes))
    unusable = ~(opens > 0) | _outside_the_range(market, opens) | _derived(np.array(opens), np.array(closes))
    unusable |= _filled_forward(opens) | _misprinted(market, opens)
    early = slice(first_window.stop)
    judged = ((unusable | repeats)[early] | _copies(opens[early], closes[early]))[first_window]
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
        if (is_rounded := ~same & (opens == closes.round(decimals))).any():
            same |= is_rounded & (decayed_sum(1.0 * (opens != opens.round(decimals)), 3.0) < 0.1)
    return same


def _filled_forward(opens: Floats) -> np.ndarray:
    """Opens that repeat the open before, once that has happened too often for chance."""
    repeats = opens == _previous(opens)
    return repeats & (decayed_sum(repeats - _CHANCE_REPEATS, 100.0) > 1)


def _misprinted(market: Market, opens: Floats) -> np.ndarray:
    """Opens far from the closes on both sides, where no high and low vouch for them."""
    if market.high is not None and market.low is not None:
        return np.zeros(len(opens), bool)
    before = _previous(market.close)
    usual = np.maximum(_previous(typical_move(market, 60)), np.abs(market.close / before - 1))
    return np.abs(opens / before - 1) > np.maximum(_MISPRINT_MOVES * usual, _SMALLEST_MISPRINT)


def _outside_the_range(market: Market, opens: Floats) -> np.ndarray:
    if market.high is None or market.low is None:
        return np.zeros(len(opens), bool)
    is_outside = (opens > market.high * (1 + _SLACK)) | (opens < market.low * (1 - _SLACK))
    # Where the close is outside too, the fault is in the high and the low.
    return is_outside & (market.close <= market.high) & (market.close >= market.low)


@compiled
def _derived(opens: Floats, closes: Floats) -> np.ndarray:
    """By bar: whether the opens before it were worked out from the closes around them.

    Such opens barely leave the close before (an index whose members open late), lie on the way to their own
    close (interpolated), or lag the close before (Heikin-Ashi, or a column that has slipped by a row).
    """
    found, decay = np.zeros(len(opens), np.bool_), 0.5 ** (1 / _HALF_LIFE)
    weight = usual_move = gap_size = move_size = last_move = 0.0
    with_rest = with_lag = with_last = (0.0, 0.0, 0.0, 0.0, 0.0)
    for bar in range(1, len(opens) - 1):
        found[bar + 1] = found[bar]
        if not opens[bar] > 0:
            continue
        weight = decay * weight + 1
        share = 1 / weight
        gap, move = opens[bar] / closes[bar - 1] - 1, closes[bar] / closes[bar - 1] - 1
        # Each bar is scaled by the recent moves and clipped, so that one crash cannot decide the matter.
        usual_move += share * (abs(move) - usual_move)
        scale = 1 / (usual_move + 1e-12)
        gap, rest, move = _clipped(gap * scale), _clipped((move - gap) * scale), _clipped(move * scale)
        gap_size += share * (abs(gap) - gap_size)
        move_size += share * (abs(move) - move_size)
        with_rest, with_lag = (
            _updated(with_rest, gap, rest, share),
            _updated(with_lag, gap, -last_move, share),
        )
        seen = min(bar, _STALE_BARS)
        with_last, last_move = _updated(with_last, rest, last_move, 1 / seen), move
        is_stale = _go_together(with_last, _STALE_ERRORS / np.sqrt(seen))
        found[bar + 1] = weight >= _FEWEST_BARS and (
            gap_size < (_NARROW_GAP if is_stale else _SMALLEST_GAP) * move_size
            or _go_together(with_rest, _LARGEST_CORRELATION)
            or _go_together(with_lag, _LARGEST_CORRELATION)
        )
    return found


@compiled
def _clipped(value: float) -> float:
    return min(max(value, -3.0), 3.0)


@compiled
def _updated(moments: Moments, x: float, y: float, share: float) -> Moments:
    mean_x, mean_y, var_x, var_y, covariance = moments
    dx, dy, keep = x - mean_x, y - mean_y, 1 - share
    return (
        mean_x + share * dx,
        mean_y + share * dy,
        keep * (var_x + share * dx * dx),
        keep * (var_y + share * dy * dy),
        keep * (covariance + share * dx * dy),
    )


@compiled
def _go_together(moments: Moments, correlation: float) -> bool:
    _, _, var_x, var_y, covariance = moments
    return covariance > _LEAST_COVARIANCE and covariance**2 > correlation**2 * var_x * var_y


def _previous(values: Floats) -> Floats:
    return np.concatenate([[np.nan], values[:-1]])
