"""Bars at which an order cannot be filled, and symbols that have stopped trading. No test looks ahead."""

import numpy as np

from hintfolio.arrays import YEAR, Floats, Integers, Times
from hintfolio.data.market import Market
from hintfolio.features.volatility import decayed_sum

_HALF_LIFE = 30.0
_LONGEST_LOCK = 30  # bars; after more with a single price, the vendor has stopped giving ranges
# Without a high and a low, an open can equal its close by chance, so only a larger move shows a limit.
_SMALLEST_LIMIT, _SMALLEST_LIMIT_WITHOUT_RANGE = 0.01, 0.045
_CHANCE, _FEWEST_BARS = 1e-6, 20  # a run of equal closes that is less likely than this is a halt
_LONG_WEEKEND, _LONGEST_HOLIDAY = np.timedelta64(5, "D"), np.timedelta64(14, "D")


def blocked(market: Market) -> tuple[np.ndarray, np.ndarray]:
    """By bar: whether nobody could buy, and whether nobody could sell. In a halt, both."""
    move = np.expm1(market.log_returns)
    unchanged = np.abs(move) < 1e-9
    unchanged[:1] = False
    prices = [p for p in (market.open, market.high, market.low) if p is not None]
    has_range = np.zeros(len(market), bool)
    for price in prices:
        has_range |= (price > 0) & (np.abs(price - market.close) > 1e-9 * market.close)
    still = unchanged & ~has_range
    lost_its_range = _lost_its_range(has_range)
    halted = still & _untraded(market, still, lost_its_range)
    least = _SMALLEST_LIMIT if len(prices) > 1 else _SMALLEST_LIMIT_WITHOUT_RANGE
    # A price that stays at its limit is still locked.
    side = np.where(lost_its_range & (np.abs(move) >= least), np.sign(move), 0)[_latest(~still)]
    return halted | (lost_its_range & (side > 0)), halted | (lost_its_range & (side < 0))


def relisted(time: Times) -> np.ndarray:
    """By bar: whether it follows a gap of over a year, so that it is not the same investment."""
    steps = np.diff(time)
    shortest_before = np.concatenate([steps[:1], np.minimum.accumulate(steps)[:-1]])
    return np.concatenate([[False], (steps > YEAR) & (steps > 1.5 * shortest_before)])


def due(time: Times) -> Times:
    """By bar, the last moment at which the symbol still counts as alive without a further bar.

    On the day, a holiday cannot be told from a delisting. So a symbol is given a long weekend, or the
    longest holiday that it has come back from.
    """
    steps = np.diff(time)
    pauses = np.minimum(steps, np.minimum.accumulate(steps) + _LONGEST_HOLIDAY)
    return time + np.maximum.accumulate(np.concatenate([[_LONG_WEEKEND], pauses]))


def _lost_its_range(has_range: np.ndarray) -> np.ndarray:
    """Bars with a single price, in a symbol whose bars usually have several."""
    last = _latest(has_range)
    is_usual = decayed_sum(has_range - 0.5, _HALF_LIFE)[last] > 0
    return ~has_range & is_usual & (np.arange(len(last)) - last <= _LONGEST_LOCK)


def _untraded(market: Market, still: np.ndarray, lost_its_range: np.ndarray) -> np.ndarray:
    """Whether a bar at which the price stood still had no trade. The volume tells, where there is any."""
    traded = np.zeros(len(market), bool) if market.volume is None else market.volume > 0
    has_volume = np.logical_or.accumulate(traded)
    return np.where(has_volume, ~traded, _too_long_for_chance(still) | (lost_its_range & _has_both(market)))


def _has_both(market: Market) -> bool:
    return market.high is not None and market.low is not None


def _too_long_for_chance(still: np.ndarray) -> np.ndarray:
    last = _latest(~still)
    # A price that stood still of late, as a penny stock's does, will do so again.
    rate: Floats = np.max([_share(still, half_life) for half_life in (_HALF_LIFE, 250.0)], axis=0)[last]
    chance = np.sqrt(rate.clip(1e-5)) ** (np.arange(len(last)) - last)
    return (chance < _CHANCE) & (last >= _FEWEST_BARS)


def _share(flags: np.ndarray, half_life: float) -> Floats:
    return decayed_sum(1.0 * flags, half_life) / decayed_sum(np.ones(len(flags)), half_life)


def _latest(flags: np.ndarray) -> Integers:
    """By bar, the latest bar that is flagged, or else the first."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))
