"""Bars at which an order cannot be filled, and symbols that have stopped trading. No test looks ahead."""

import numpy as np

from hintfolio.arrays import YEAR, Floats, Times
from hintfolio.compiled import compiled
from hintfolio.data.market import Market

_FAST, _SLOW = 1 / 44, 1 / 360  # the weight of a new bar in a running mean
_SAME = 1e-9
_LONGEST_LOCK = 30  # bars; after more with a single price, the vendor has stopped giving ranges
# Without a high and a low, an open can equal its close by chance, so only a larger move shows a limit.
_SMALLEST_LIMIT, _SMALLEST_LIMIT_WITHOUT_RANGE = 0.01, 0.045
_CHANCE, _FEWEST_BARS = 1e-6, 20  # a run of equal closes that is less likely than this is a halt
_LONG_WEEKEND, _LONGEST_HOLIDAY = np.timedelta64(5, "D"), np.timedelta64(14, "D")


def blocked(market: Market) -> tuple[np.ndarray, np.ndarray]:
    """By bar: whether nobody could buy, and whether nobody could sell. In a halt, both."""
    has_range = np.zeros(len(market), bool)
    for price in (market.open, market.high, market.low):
        if price is not None:
            has_range |= (price > 0) & (np.abs(price - market.close) > _SAME * market.close)
    traded = np.zeros(len(market), bool) if market.volume is None else market.volume > 0
    move = np.concatenate([[np.nan], market.close[1:] / market.close[:-1] - 1])
    no_buy, no_sell = _blocked(move, has_range, traded, market.high is not None and market.low is not None)
    # A whole bar that was filled forward offers an open from the past.
    is_copy = has_range & (move == 0)
    for price in (market.open, market.high, market.low):
        if price is not None:
            is_copy[1:] &= price[1:] == price[:-1]
    return no_buy | is_copy, no_sell | is_copy


def relisted(time: Times) -> np.ndarray:
    """By bar: whether it follows a gap of over a year, so that it is not the same investment."""
    steps = np.diff(time)
    shortest = np.minimum.accumulate(steps)  # yearly bars are no gaps
    shortest[:1] = shortest[:2][-1:]
    return np.concatenate([[False], (steps > YEAR) & (steps / shortest > 1.5)])


def due(time: Times) -> Times:
    """By bar, the last moment at which the symbol still counts as alive without a further bar.

    On the day, a holiday cannot be told from a delisting. So a symbol is given a long weekend, or the
    longest holiday that it has come back from.
    """
    steps = np.diff(time)
    pauses = np.minimum(steps, np.minimum.accumulate(steps) + _LONGEST_HOLIDAY)
    return time + np.maximum.accumulate(np.concatenate([[_LONG_WEEKEND], pauses]))


@compiled
def _blocked(
    move: Floats, has_range: np.ndarray, traded: np.ndarray, has_highs: bool
) -> tuple[np.ndarray, np.ndarray]:
    no_buy, no_sell = np.zeros(len(move), np.bool_), np.zeros(len(move), np.bool_)
    smallest_limit = _SMALLEST_LIMIT if has_highs else _SMALLEST_LIMIT_WITHOUT_RANGE
    has_volume, usually_ranges, ranging, without_range = False, False, 0.0, 0
    still_lately, still_usually, stillness, still_for, side = 0.0, 0.0, 0.0, 0, 0.0
    for bar in range(len(move)):
        ranging += _FAST * (has_range[bar] - 0.5 - ranging)
        without_range = 0 if has_range[bar] else without_range + 1
        usually_ranges = ranging > 0 if has_range[bar] else usually_ranges
        lost_its_range = usually_ranges and 0 < without_range <= _LONGEST_LOCK
        has_volume |= traded[bar]
        is_still = abs(move[bar]) < _SAME and not has_range[bar]
        still_lately += max(_FAST, 1 / (bar + 1)) * (is_still - still_lately)
        still_usually += max(_SLOW, 1 / (bar + 1)) * (is_still - still_usually)
        is_halted = False
        if not is_still:
            # A price that has stood still of late, as a penny stock's does, will do so again.
            still_for, stillness = 0, max(still_lately, still_usually, 1e-5) if bar >= _FEWEST_BARS else 1.0
            side = move[bar] if abs(move[bar]) >= smallest_limit else 0.0
        elif has_volume:
            is_halted = not traded[bar]
        else:
            still_for += 1  # only half of them count, as such bars come in runs
            is_halted = (lost_its_range and has_highs) or stillness ** (still_for / 2) < _CHANCE
        # A price that stays at its limit is still locked.
        no_buy[bar] = is_halted or (lost_its_range and side > 0)
        no_sell[bar] = is_halted or (lost_its_range and side < 0)
        side *= lost_its_range
    return no_buy, no_sell
