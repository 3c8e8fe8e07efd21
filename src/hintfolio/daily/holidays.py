"""Days that a calendar counts as sessions, but for which vendors have no bar."""

from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.data.calendars import Sessions

_YEAR = pd.Timedelta(days=400)  # long enough to hold the last Easter


def is_holiday(day: np.datetime64, sessions: Sessions, time: Times) -> bool:
    """Whether a symbol whose bars are at `time` may lack one on `day`."""
    if str(sessions.zone) in ("America/Chicago", "America/New_York"):  # futures trade a few hours on holidays
        return day not in Sessions.around("XNYS", day, day).dates
    if sessions.name != "24/5":
        return False
    everyones, some = _currency_holidays()
    date, days = pd.Timestamp(day), time.astype("M8[D]")
    if any(len(rule.dates(date, date)) for rule in everyones):
        return True
    # Central banks keep their own holidays, so those count if the symbol had no bar on the last one.
    for rule in (rule for rule in some if len(rule.dates(date, date))):
        before = rule.dates(date - _YEAR, date).to_numpy("M8[D]")[:-1]
        if len(before) and days[0] < before[-1] and before[-1] not in days:
            return True
    return False


def _currency_holidays() -> tuple[list[Any], list[Any]]:
    from pandas.tseries import holiday

    def yearly(month: int, day: int, observance: Any = None) -> Any:
        return holiday.Holiday("", month=month, day=day, observance=observance)

    everyones = [
        holiday.GoodFriday,
        yearly(1, 1, holiday.sunday_to_monday),
        yearly(12, 25, holiday.sunday_to_monday),
    ]
    return everyones, [
        holiday.EasterMonday,
        yearly(5, 1),
        yearly(12, 26),
        *holiday.USFederalHolidayCalendar.rules,
    ]
