"""How long a market's bars are, so that a default can be a length of time."""

from functools import lru_cache

import numpy as np

from hintfolio.arrays import Times
from hintfolio.data.times import DAY, HOUR

_FIRST_STEPS, _FIRST_DAYS = 9, 5  # few enough to lie inside any warm-up, so later bars change nothing
# The calendar days and the trading days of a day, a week, a fortnight, a month, a quarter and a year.
_CALENDAR_DAYS, _TRADING_DAYS = (1, 3, 7, 14, 28, 31, 89, 92, 365), (1, 3, 5, 10, 21, 21, 63, 63, 252)


def days_per_bar(time: Times) -> float:
    """The trading days in one bar: 1 for daily bars, 5 for weekly, 21 for monthly, and less within a day."""
    if days := _whole_days(time[: _FIRST_STEPS + 1].astype("M8[us]").tobytes()):
        return days
    days = (time[: np.searchsorted(time, time[0] + _FIRST_DAYS * DAY)] - time[0]) // DAY
    return 1 / int(np.bincount(days).max())


@lru_cache
def _whole_days(first_times: bytes) -> float:
    """0 for bars shorter than a day. It is asked often, and most symbols share their first dates."""
    steps = np.sort(np.diff(np.frombuffer(first_times, "M8[us]")))
    step = steps[len(steps) // 4] if len(steps) else DAY  # weekends and holidays only lengthen a step
    return float(np.interp(round(step / DAY), _CALENDAR_DAYS, _TRADING_DAYS)) if step >= DAY - HOUR else 0.0


def bars_in(days: float, time: Times, *, fewest: int = 1) -> int:
    """How many bars span `days` trading days, of which a year has 252."""
    return max(round(days / days_per_bar(time)), fewest)
