"""Which bars have finished, and whether data has stopped. The machine's time zone plays no part."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Integers, Times
from hintfolio.daily.holidays import is_holiday
from hintfolio.data.calendars import Sessions, bar_closes
from hintfolio.data.market import Stamps
from hintfolio.data.times import DAY, HOUR, are_dates, moment
from hintfolio.errors import InputError
from hintfolio.readers.periods import TICK, period_ends, usual_step

LONGEST_GAP = 4 * DAY  # a weekend with a holiday
_EARLIEST_ZONE, _LATEST_ZONE = 14 * HOUR, 12 * HOUR  # ahead of UTC, and behind it
_ROUND_THE_CLOCK = (None, "24/5", "24/7")  # here each vendor starts its day at an hour of its own
_RECENT_BARS = 250


@dataclass(frozen=True, eq=False)
class Bars:
    """One symbol's bars, oldest first."""

    time: Times  # as `Market.time` has them
    zoned: bool
    calendar: str | None
    stamps: Stamps | None = None  # which end of a bar its stamp means, if that is known
    stamp: Times | None = None  # for dated bars, the instants at which the file stamped them
    stamp_is_zoned: bool = True

    def __getitem__(self, rows: slice) -> Bars:
        return replace(self, time=self.time[rows], stamp=None if self.stamp is None else self.stamp[rows])

    @cached_property
    def length(self) -> np.timedelta64:
        return usual_step(self.time)

    @property
    def are_dated(self) -> bool:
        return not self.zoned and are_dates(self.time)

    @property
    def have_own_hours(self) -> bool:
        """Whether these are days or longer, whose hours come from their stamps and not from an exchange."""
        is_stamped = self.length >= DAY - HOUR if self.zoned else self.stamp is not None
        return bool(is_stamped and self.calendar in _ROUND_THE_CLOCK)

    @property
    def follow_sessions(self) -> bool:
        return bool(self.calendar and (self.zoned or self.are_dated) and self.length < 2 * DAY)

    @cached_property
    def ends(self) -> Times:
        """When each bar ends, in UTC: its own length after its own start, or at its session's close."""
        if self.follow_sessions and not self.have_own_hours:
            return bar_closes(self.time, str(self.calendar), zoned=self.zoned, stamps=self.stamps or "start")
        if not self.are_dated:
            return self.time if self.stamps == "end" else self.time + self.length
        if self.stamp is None or not self.have_own_hours:
            return self._period_ends()
        stamp: Any = (
            np.where(np.isnat(self.stamp), self.time, self.stamp) + (not self.stamp_is_zoned) * _LATEST_ZONE
        )
        return stamp if self.stamps == "end" else self._period_ends() + (stamp - self.time)

    def _period_ends(self) -> Times:
        if self.length < 2 * DAY:
            return self.time + DAY
        ends = period_ends(self.time) + TICK
        are_last_days = np.median(ends - self.time) <= self.length / 2
        if self.stamps == "start":
            return self.time + self.length if are_last_days else ends
        if not are_last_days:
            return self.time + DAY if self.stamps == "end" else ends
        # An unfinished week or month is dated by its latest day so far. It lasts to its last weekday.
        days = (ends - DAY).astype("M8[D]")
        if self.length < 27 * DAY:
            days = np.where(np.is_busday(days), np.busday_offset(days, 0, "forward", weekmask="Fri"), days)
        elif np.is_busday(self.time.astype("M8[D]")).all():
            days = np.busday_offset(days, 0, "backward")
        return days.astype("M8[us]") + DAY


@dataclass(frozen=True)
class Clock:
    """The present, and the day that a signal is asked for. Times are as `Market.time` has them."""

    now: np.datetime64  # in UTC
    asof: np.datetime64 | None  # the last moment that it names

    @classmethod
    def of(cls, now: datetime | None, asof: object, calendar: str | None, zone: tzinfo | None) -> Clock:
        present = pd.Timestamp.now("UTC") if now is None else pd.Timestamp(now)
        if present.tzinfo is None:
            raise InputError("now needs a zone, as in datetime.now(UTC).")
        named = None if asof is None else _instant(moment(asof, zone, name="asof", last=True))
        if calendar and named is not None and named - DAY > _instant(present) + _EARLIEST_ZONE:
            raise InputError(f"{asof} has not come yet. Give an earlier `asof`, or none.")
        return cls(_instant(present), named)

    @property
    def latest(self) -> np.datetime64:
        """The moment by which staleness is judged."""
        return self.now if self.asof is None else self.asof

    def finished(self, bars: Bars) -> int:
        """How many of the bars had finished."""
        count = int(np.searchsorted(bars.time, self.now + DAY if self.asof is None else self.asof, "right"))
        first = max(count - _RECENT_BARS, 0)
        return (
            first + int(np.logical_and.accumulate(self._have_finished(bars[first:count])).sum())
            if count
            else 0
        )

    def missing(self, finished: Bars) -> str | None:
        """Why a symbol with these finished bars is stale, or None if it is fresh."""
        bars = finished[-_RECENT_BARS:]
        if bars.follow_sessions:
            day = self._missing_session(bars, finished.time)
            return None if day is None else f"the trading day {day} is missing"
        since = self.latest - bars.ends[-1]
        return (
            f"there has been no bar for {since // DAY} days"
            if since > max(LONGEST_GAP, 2 * bars.length)
            else None
        )

    def _have_finished(self, bars: Bars) -> np.ndarray:
        time, ended, day = bars.time, bars.ends <= self.now, self.latest.astype("M8[D]")
        if not bars.zoned and not bars.are_dated:
            # Without a zone the last bar may be hours younger than it looks. Any other has a successor.
            return (bars.ends + _LATEST_ZONE <= self.now) | (time < time[-1])
        if bars.are_dated and self.asof is not None and self.asof + TICK != day + DAY:
            raise InputError("The bars are daily, so `asof` takes a date, with no time of day.")
        if bars.zoned or bars.have_own_hours:
            return ended
        if bars.follow_sessions:  # a bar on a day without a session has no close to go by
            sessions = Sessions.around(str(bars.calendar), time[0], time[-1])
            return ended & ((time < self.now.astype("M8[D]")) | np.isin(time, sessions.dates))
        # With no calendar only the user knows that today's bar has closed, and says so by naming its day.
        is_vouched_for = self.asof is not None and bars.length < 2 * DAY
        return ended | (is_vouched_for & ((time == day) | (time < time[-1])))

    def _missing_session(self, bars: Bars, time: Times) -> np.datetime64 | None:
        """The last session that should have a bar and has none."""
        close, now, latest = bars.ends[-1], self.now, min(self.now, self.latest)
        if bars.have_own_hours:  # move the clock, so that the vendor's days end when the calendar's do
            day = (close - 12 * HOUR if bars.zoned else bars.time[-1]).astype("M8[D]")
            close, now, latest = (at + (day + DAY - close) for at in (close, now, latest))
        sessions = Sessions.around(str(bars.calendar), latest, latest)
        openings = sessions.starts[np.searchsorted(sessions.starts, sessions.closes[:-1])]
        dates, closes = sessions.dates[1:], sessions.closes[1:]
        is_due = closes <= latest if bars.zoned else (closes <= now) & (dates <= self.latest)
        missed = dates[is_due & (openings >= close)][::-1]
        return next((day.astype("M8[D]") for day in missed if not is_holiday(day, sessions, time)), None)


def silence(posts: Integers) -> int:
    """The bars since the last of `posts`, a count by bar, if that is over twice the longest recent pause."""
    heard = np.flatnonzero(posts)
    since = len(posts) - 1 - heard[-1]
    pauses = np.diff(heard[max(int(np.searchsorted(heard, heard[-1] - _RECENT_BARS)) - 1, 0) :]) - 1
    return int(since) if since > 2 * pauses.max(initial=0) else 0


def _instant(time: pd.Timestamp) -> np.datetime64:
    return time.to_datetime64().astype("M8[us]")
