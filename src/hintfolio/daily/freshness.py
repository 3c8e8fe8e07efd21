"""Which bars have finished, and whether data has stopped. The machine's time zone plays no part."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np
import pandas as pd

from hintfolio.arrays import Integers, Times
from hintfolio.data.calendars import Sessions, bar_closes
from hintfolio.data.times import moment
from hintfolio.errors import InputError

_DAY, _HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")
_LONGEST_GAP = 4 * _DAY  # a weekend with a holiday
_EARLIEST_ZONE, _LATEST_ZONE = 14 * _HOUR, 12 * _HOUR  # ahead of UTC, and behind it
_RECENT_BARS = 250


@dataclass(frozen=True)
class Clock:
    """The present, and the day that a signal is asked for. Times are as `Market.time` has them."""

    now: np.datetime64  # in UTC
    asof: np.datetime64 | None  # the last moment that it names
    calendar: str | None
    zoned: bool

    @classmethod
    def of(cls, now: datetime | None, asof: object, calendar: str | None, zone: tzinfo | None) -> Clock:
        present = pd.Timestamp.now("UTC") if now is None else pd.Timestamp(now)
        if present.tzinfo is None:
            raise InputError("now needs a zone, as in datetime.now(UTC).")
        named = None if asof is None else _instant(moment(asof, zone, name="asof", last=True))
        clock = cls(_instant(present), named, calendar, zone is not None)
        if calendar and named is not None and named - _DAY > clock.now + _EARLIEST_ZONE:
            raise InputError(f"{asof} has not come yet. Give an earlier `asof`, or none.")
        return clock

    def finished(self, time: Times) -> int:
        """How many of a symbol's bars had finished."""
        time = time[
            : np.searchsorted(time, self.now + _DAY if self.asof is None else self.asof, side="right")
        ]
        recent = time[-_RECENT_BARS:]
        return len(time) - len(recent) + int(self._has_finished(recent).sum()) if len(time) else 0

    def missing(self, time: Times) -> str | None:
        """Why a symbol whose finished bars are `time` is stale, or None if it is fresh."""
        recent = time[-_RECENT_BARS:]
        length = _length(recent)
        if self._goes_by_calendar(recent):
            day, opening = self._last_session()
            if bar_closes(recent, str(self.calendar), zoned=self.zoned)[-1] <= opening:
                return f"the trading day {day} is missing"
        else:
            since = (self.now if self.asof is None else self.asof) - self._ends(recent)[-1]
            if since > max(_LONGEST_GAP, 2 * length):
                return f"there has been no bar for {since // _DAY} days"
        return None

    def _goes_by_calendar(self, time: Times) -> bool:
        return bool(self.calendar and (self.zoned or _are_dates(time)) and _length(time) < 2 * _DAY)

    def _has_finished(self, time: Times) -> np.ndarray:
        today, is_daily = self.now.astype("M8[D]"), not self.zoned and _are_dates(time)
        if is_daily and self.asof is not None and self.asof + np.timedelta64(1, "us") != self._day + _DAY:
            raise InputError("The bars are daily, so `asof` takes a date, with no time of day.")
        if self._goes_by_calendar(time):
            closed = bar_closes(time, str(self.calendar), zoned=self.zoned) <= self.now
            if is_daily:  # a bar on a day without a session has no close to go by
                closed &= (time < today) | np.isin(
                    time, Sessions.around(str(self.calendar), *time[[0, -1]]).dates
                )
            return np.logical_and.accumulate(closed)
        ends = self._ends(time)
        if is_daily:
            has_ended = ends <= self.now
            if self.asof is not None:
                has_ended |= (time == self._day) | (time < time[-1])
            return has_ended
        # Without a zone the last bar may be hours younger than it looks. Any other has a successor.
        return ends <= self.now if self.zoned else (ends + _LATEST_ZONE <= self.now) | (time < time[-1])

    def _ends(self, time: Times) -> Times:
        """When each bar ends, without a calendar. A date is its bar's last day, unless it opens a period."""
        is_last_day = not self.zoned and _are_dates(time) and not _are_period_starts(time)
        return time + (_DAY if is_last_day else _length(time))

    @property
    def _day(self) -> np.datetime64:
        return (self.now if self.asof is None else self.asof).astype("M8[D]")

    def _last_session(self) -> tuple[np.datetime64, np.datetime64]:
        """The date and the opening of the last session that should have a bar."""
        latest = self.now if self.asof is None else min(self.now, self.asof)
        sessions = Sessions.around(str(self.calendar), latest, latest)
        due = sessions.closes <= (latest if self.zoned else self.now)
        if self.asof is not None and not self.zoned:
            due &= sessions.dates <= self.asof
        last = int(due.sum()) - 1
        opening = sessions.starts[
            np.searchsorted(sessions.starts, sessions.closes[last - 1]) if last > 0 else 0
        ]
        return sessions.dates[last].astype("M8[D]"), opening


def silence(posts: Integers) -> int:
    """The bars since the last of `posts`, a count by bar, if that is over twice the longest recent pause."""
    heard = np.flatnonzero(posts)
    since = len(posts) - 1 - heard[-1]
    pauses = np.diff(heard[max(int(np.searchsorted(heard, heard[-1] - _RECENT_BARS)) - 1, 0) :]) - 1
    return int(since) if since > 2 * pauses.max(initial=0) else 0


def _instant(time: pd.Timestamp) -> np.datetime64:
    return time.to_datetime64().astype("M8[us]")


def _length(time: Times) -> np.timedelta64:
    steps = np.sort(np.diff(time))
    return steps[(len(steps) - 1) // 2] if len(steps) else _DAY


def _are_dates(time: Times) -> bool:
    return bool((time == time.astype("M8[D]")).all())


def _are_period_starts(time: Times) -> bool:
    """Whether bars of a week or more are dated by their first day, as Yahoo's are."""
    days, length = pd.DatetimeIndex(time), _length(time)
    if length < 7 * _DAY:
        return False
    return bool(np.mean(days.day <= 4 if length > 27 * _DAY else days.day_of_week.isin([0, 6])) > 0.5)
