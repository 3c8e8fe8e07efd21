"""How long the period of a dated value is, and when it ends."""

import re

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.errors import InputError
from hintfolio.readers.plain_text import printable

DAY, TICK = np.timedelta64(1, "D"), np.timedelta64(1, "us")

_DAYS_A_MONTH = 30.44
_LAG = re.compile(r"(\d{1,4}) ?(min|minute|h|hour|d|day|bd|w|week|mo|month|q|quarter|y|year)s?")
_OFFSETS = {"mi": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months", "y": "years"}
_SPACINGS = {"weekly": (5, 9), "monthly": (27, 35), "quarterly": (85, 97), "yearly": (360, 372)}


def parse_lag(lag: object) -> pd.DateOffset:
    """A delay written with its unit, such as "45d", "2w", "3mo", "6h" or "2bd" (weekdays)."""
    text = str(lag).strip().lower()
    found = _LAG.fullmatch("0d" if text == "0" else text)
    if not found:
        raise InputError(
            f'`lag` cannot be "{printable(str(lag)):.40}". Write a whole number and its unit, as in 45d. '
            "The units are min, h, d, bd (weekdays), w, mo, q and y."
        )
    count, unit = int(found[1]), found[2]
    if unit == "bd":
        return pd.offsets.BDay(count)  # type: ignore[return-value]
    if unit[0] == "q":
        return pd.DateOffset(months=3 * count)
    return pd.DateOffset(**{_OFFSETS[unit[:2] if unit[0] == "m" else unit[0]]: count})


def usual_step(times: Times) -> np.timedelta64:
    """The median time from one of `times` to the next, or a day if there is only one."""
    steps = np.sort(np.diff(np.unique(times)))
    return steps[(len(steps) - 1) // 2] if len(steps) else DAY.astype("m8[us]")


def spacing_name(dates: Times) -> str:
    """What bars on these dates are called: daily, weekly, monthly, quarterly, yearly, or such as 3-day."""
    days = round(usual_step(dates) / DAY)
    named = (name for name, (least, most) in _SPACINGS.items() if least <= days <= most)
    return next(named, f"{days}-day" if days > 1 and len(dates) > 5 else "daily")


def period_ends(times: Times) -> Times:
    """The last moment of each time's period. Their spacing gives the period's length.

    A date that could open its period or close it is taken to open it, so that nothing is known too soon.
    """
    times = times.astype("M8[us]")
    distinct, step = np.unique(times), usual_step(times)
    if len(distinct) == 1 and distinct[0] == distinct[0].astype("M8[M]"):
        step = 31 * DAY
    ends = _ends_at(step, times)
    # A long history can be quarterly in its early years, and monthly since.
    gaps = np.diff(distinct)
    nearest = np.minimum(np.append(gaps, gaps[-1:]), np.append(gaps[:1], gaps))
    if len(coarse := distinct[: len(nearest)][nearest > max(2 * step, 5 * DAY)]) > 1:
        rows = np.isin(times, coarse)
        ends[rows] = np.maximum(ends[rows], period_ends(times[rows]))
    return ends


def _ends_at(step: np.timedelta64, times: Times) -> Times:
    dates = times.astype("M8[D]")
    if step < 20 * np.timedelta64(1, "h"):
        return times + step - TICK
    months = round(step / DAY / _DAYS_A_MONTH)
    month = dates.astype("M8[M]")
    is_early, is_late = dates - month < 7 * DAY, (month + 1) - dates <= 7 * DAY
    if step >= 27 * DAY and is_early.mean() > 0.9:
        following = month + months
    elif step >= 27 * DAY and is_late.mean() > 0.9:
        following = month + 1
    elif step >= 27 * DAY and np.ptp(dates - month) <= 4 * DAY:  # some agencies date a period by its middle
        following = month + months // 2 + 1
    elif 2 * DAY <= step < 27 * DAY and _is_regular(dates, step) and not _are_week_ends(dates):
        following = dates + round(step / DAY) * DAY
    else:
        following = dates + DAY
    return following.astype("M8[us]") - TICK


def _is_regular(dates: Times, step: np.timedelta64) -> bool:
    """Whether the dates mark periods, and not events that come when they will."""
    return bool(np.mean(abs(np.diff(np.unique(dates)) - step) <= DAY) > 0.8)


def _are_week_ends(dates: Times) -> bool:
    return bool(np.is_busday(dates, weekmask="Fri Sat").mean() > 0.8)
