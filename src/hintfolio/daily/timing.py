"""Whether the study itself would trade now, given how seldom it rebalances."""

import numpy as np
import pandas as pd

from hintfolio.account.tape import period_numbers
from hintfolio.account.terms import Trading
from hintfolio.data.calendars import Sessions
from hintfolio.data.times import DAY, HOUR, instants
from hintfolio.readers.periods import usual_step

_RECENT_BARS = 2000


def is_trading_bar(time: pd.DatetimeIndex, trading: Trading, fill: str, calendar: str | None) -> bool:
    """Whether a decision at a symbol's last bar is traded. With `every`, its fill must open a period."""
    if trading.every is None:
        return True
    bars = time[-_RECENT_BARS:]
    bars = bars if fill == "close" else bars.append(pd.DatetimeIndex([_next_bar(bars, calendar)]))
    periods = period_numbers(bars, trading.every)
    return len(periods) < 2 or bool(periods[-1] != periods[-2])


def _next_bar(bars: pd.DatetimeIndex, calendar: str | None) -> pd.Timestamp:
    """A time on the day of the next bar."""
    last, step = bars[-1], usual_step(instants(bars.to_series()))
    hours = bars - bars.normalize()
    is_within_a_day = step < DAY - HOUR and hours[-1] < hours[-round(5 * (DAY / step)) :].max()
    if is_within_a_day or step >= 2 * DAY:
        return last + pd.Timedelta(step)
    day = np.datetime64(last.date())
    if calendar:
        dates = Sessions.around(calendar, day, day).dates
        return last + pd.Timedelta(dates[np.searchsorted(dates, day, side="right")] - day)
    later = (last + pd.DateOffset(days=days) for days in range(1, 8))
    return next(time for time in later if time.day_of_week in bars.day_of_week)
