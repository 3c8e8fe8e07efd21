"""When bars close, by an exchange's real calendar.

Where a stamp could mean two things, the earlier close is taken. A post then reaches the learner a bar
late, which costs a little; the other way round it would give the future away.
"""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.data.market import Stamps
from hintfolio.data.times import DAY, HOUR, are_dates
from hintfolio.errors import InputError, unknown

_LONGEST_SHUTDOWN = np.timedelta64(60, "D")
_NEVER_SHUT = ("24/5", "24/7")
_FIRST_BARS = 10  # enough to tell days from hours, and too few to reach into a test


@dataclass(frozen=True, eq=False)
class Sessions:
    """An exchange's sessions over some years. Instants are in UTC."""

    name: str
    zone: datetime.tzinfo
    bounds: Times  # the first and last day that were looked up
    dates: Times  # (session,)
    closes: Times  # (session,)
    # (stretch,): unbroken stretches of trading. A session with a lunch break has two.
    starts: Times
    ends: Times

    @classmethod
    def near(cls, calendar: str, first: np.datetime64, last: np.datetime64) -> Sessions:
        """The sessions from `first` to `last` and some on either side, as far as the calendar knows them."""
        years = np.array([first - _LONGEST_SHUTDOWN, last + _LONGEST_SHUTDOWN]).astype("M8[Y]").astype(int)
        return _sessions(calendar, *(1970 + years // 10 * 10).tolist())

    @classmethod
    def around(cls, calendar: str, first: np.datetime64, last: np.datetime64) -> Sessions:
        """As `near`, but a date that the calendar does not know is an error."""
        sessions = cls.near(calendar, first, last)
        (low, high), first, last = sessions.bounds, first.astype("M8[D]"), last.astype("M8[D]")
        if first < low:
            raise InputError(
                f"The calendar {sessions.name} starts on {low}, so it cannot place {first}. Leave out those "
                "dates, or choose a calendar with the same hours that covers them."
            )
        if last > high:
            raise InputError(
                f"The calendar {sessions.name} ends on {high}, so it cannot place {last}. Upgrade its "
                "package for the newer holidays: pip install --upgrade exchange_calendars"
            )
        return sessions

    def close_by(self, dates: Times) -> Times:
        """The close of each date's session or, on a day without one, of the session before."""
        found = np.searchsorted(self.dates, dates, side="right") - 1
        return np.where(found >= 0, self.closes[found], dates)


def bar_closes(time: Times, calendar: str, *, zoned: bool, stamps: Stamps = "start") -> Times:
    """The UTC instant at which each bar closes. No bar's depends on a later bar.

    `time` holds dates or, if `zoned`, each bar's start or end in UTC, as `stamps` says.
    """
    time = time.astype("M8[us]")
    if not len(time):
        return time
    if not zoned and not are_dates(time):
        raise InputError(
            "The bars have times of day but no zone, so posts cannot be placed among them. "
            "Give the prices' zone with `tz`, such as America/New_York."
        )
    sessions = Sessions.around(calendar, time[0], time[-1])
    if stamps == "end" and (zoned or calendar in _NEVER_SHUT):
        return time
    return np.maximum.accumulate(_zoned_closes(time, sessions)) if zoned else sessions.close_by(time)


def closes_are_nominal(time: Times, calendar: str) -> bool:
    """Whether the bars are daily or longer, on a calendar that never closes and so ends its days at midnight.

    Each vendor ends such a day at an hour of its own, which the dates do not show.
    """
    return calendar in _NEVER_SHUT and bool((np.diff(time[:_FIRST_BARS]) >= DAY - HOUR).all())


def _zoned_closes(starts: Times, sessions: Sessions) -> Times:
    lengths = _lengths(starts, sessions)
    ends = starts + lengths
    # A bar that would end while the exchange is shut ends when it shut, unless it is an after-hours bar.
    stretch = np.maximum(np.searchsorted(sessions.starts, ends) - 1, 0)
    shut = sessions.ends[stretch]
    closes = np.where((starts < shut) & (shut < ends), shut, ends)
    # Vendors stamp daily bars at midnight, at the exchange or in UTC, or at the open, or at the close.
    local = pd.DatetimeIndex(starts, tz="UTC").tz_convert(sessions.zone).tz_localize(None).to_numpy()
    dates = np.maximum(local, starts).astype("M8[D]").astype("M8[us]")
    return np.where(lengths >= DAY - HOUR, sessions.close_by(dates), closes)


def _lengths(starts: Times, sessions: Sessions) -> Any:
    """Each bar's length: the shortest step between bars so far, or 0 until one has been seen."""
    steps = np.diff(starts)
    in_one_session = np.diff(np.searchsorted(sessions.closes, starts, side="right")) == 0
    # A step across the night says nothing, unless it is in whole days, give or take a change of the clocks.
    in_whole_days = (steps >= DAY - HOUR) & ((steps + HOUR) % DAY <= 2 * HOUR)
    unseen = np.timedelta64("NaT", "us")
    shortest = np.fmin.accumulate(np.append(unseen, np.where(in_one_session | in_whole_days, steps, unseen)))
    return np.where(np.isnat(shortest), np.timedelta64(0, "us"), shortest)


@lru_cache(maxsize=32)
def _sessions(calendar: str, first_decade: int, last_decade: int) -> Sessions:
    """Whole decades, as building a calendar is slow however few its years."""
    import exchange_calendars

    names = {name.casefold(): name for name in exchange_calendars.get_calendar_names()}
    if calendar.casefold() not in names:
        raise unknown("calendar", calendar, names.values())
    name = names[calendar.casefold()]
    low, high = pd.Timestamp(first_decade, 1, 1), pd.Timestamp(last_decade + 9, 12, 31)
    try:
        exchange = exchange_calendars.get_calendar(name, start=low, end=high)
    except ValueError:
        # Some calendars know their holidays for a span of years only. pandas itself ends in 2262.
        usual = exchange_calendars.get_calendar(name)
        low, high = (
            usual.bound_min() or pd.Timestamp(1900, 1, 1),
            usual.bound_max() or pd.Timestamp(2200, 1, 1),
        )
        exchange = exchange_calendars.get_calendar(name, start=low, end=high)
    opens, lunches, returns, closes = (
        exchange.schedule[column].to_numpy("M8[us]")
        for column in ("open", "break_start", "break_end", "close")
    )
    starts, ends = (np.sort(np.append(a, b[~np.isnat(b)])) for a, b in ((opens, returns), (closes, lunches)))
    bounds = np.array([low.date(), high.date()], "M8[D]")
    return Sessions(name, exchange.tz, bounds, exchange.sessions.to_numpy("M8[us]"), closes, starts, ends)
