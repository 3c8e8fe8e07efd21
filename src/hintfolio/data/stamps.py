"""Which moment a bar's stamp means, as far as the exchange's calendar can tell.

Intraday bars keep their stamps, which positions and logs refer to. Only their closes depend on the answer.
"""

import numpy as np
import pandas as pd

from hintfolio.arrays import YEAR, Integers, Times
from hintfolio.data.calendars import Sessions
from hintfolio.data.market import Stamps
from hintfolio.data.prices import rows_by_symbol
from hintfolio.data.times import DAY, HOUR, are_dates, instants
from hintfolio.errors import InputError

_DAILY_BARS, _INTRADAY_BARS = 250, 5000  # the newest, which are enough to judge by
_FEWEST_BARS = 10
# Dates that are a day out put a fifth of the bars on a weekend. Filler bars on holidays are about 4%.
_MISDATED = 0.15
# By days moved: the share of bars that may still miss a session. Later dates could give posts away.
_SHIFTS = {-1: 0.05, 1: 0.01}


def on_sessions(frame: pd.DataFrame, calendar: str | None, stamps: Stamps | None = None) -> pd.DataFrame:
    """A long frame with its daily rows dated by their session. It is `frame` itself if they all are."""
    times = instants(frame["time"])
    if not (calendar or stamps) or frame["time"].dt.tz is not None or not are_dates(times):
        return frame
    dates = times.copy()
    if stamps == "end" and "stamp" in frame:
        dates = np.fmin(dates, instants(frame["stamp"]).astype("M8[D]"))
    if calendar and _may_miss_sessions(dates, calendar) and (daily := _daily_rows(frame, times)):
        first = min(times[rows[-_DAILY_BARS:][0]] for rows in daily)
        sessions = Sessions.near(calendar, first, times.max())
        at_exchange = _dates_at_exchange(frame, dates, sessions)
        for rows in daily:
            best = _best_dates(dates[rows], at_exchange[rows], sessions)
            _refuse_mixed_dating(str(frame["symbol"].iloc[rows[0]]), dates[rows], best, sessions)
            dates[rows] = best
    return frame if (dates == times).all() else frame.assign(time=dates)


def stamps_of(
    time: Times, calendar: str | None, given: Stamps | None = None, *, if_both: Stamps = "start"
) -> Stamps:
    """Whether intraday bars, in UTC, are stamped at their start or at their end.

    Where days have a bar at both the open and the close, one is an auction, and the answer is `if_both`.
    """
    if given or not calendar or len(time) < _FEWEST_BARS or _step(time) >= DAY - HOUR:
        return given or "start"
    time, step = time[-_INTRADAY_BARS:], _step(time)
    sessions, second = Sessions.near(calendar, time[0], time[-1]), np.timedelta64(1, "s")
    if step > second and (_past_the(time + second, min(step, 60 * second)) < second).all():
        return "end"  # 09:59:59.999
    pauses = np.flatnonzero(np.diff(time) > step)
    firsts, lasts = time[np.append(0, pauses + 1)], time[np.append(pauses, -1)]
    starts, ends = np.setdiff1d(sessions.starts, sessions.ends), np.setdiff1d(sessions.ends, sessions.starts)
    for_start = np.isin(firsts, starts).sum() + np.isin(lasts + step, ends).sum()
    for_end = np.isin(firsts - step, starts).sum() + np.isin(lasts, ends).sum()
    if not _is_mostly_inside(time, step, sessions) or not (for_start or for_end):
        # Extended hours are not in the calendar, but they too begin and end on the hour.
        for_start = _on_the_hour(firsts[1:]) + _on_the_hour(lasts[:-1] + step)
        for_end = _on_the_hour(firsts[1:] - step) + _on_the_hour(lasts[:-1])
        return "end" if for_end > 3 * for_start + 2 else "start"
    if min(for_start, for_end) > 0.8 * max(for_start, for_end):
        return if_both
    return "end" if for_end > for_start else "start"


def hours_away(time: Times, calendar: str) -> float:
    """By how many hours intraday bars, in UTC, come after the sessions that they would fit; or 0."""
    if len(time) < _FEWEST_BARS or _step(time) >= DAY - HOUR:
        return 0.0
    time, step = time[-_INTRADAY_BARS:], _step(time)
    sessions = Sessions.near(calendar, time[0], time[-1])
    if _share_inside(time, step, sessions) > 0.95:
        return 0.0
    offsets = sorted(np.arange(-48, 49) / 2, key=abs)
    shares = [_share_inside(time - np.timedelta64(int(60 * hours), "m"), step, sessions) for hours in offsets]
    # Summer time begins on different dates in different zones, so the fit need not be perfect.
    return float(offsets[np.argmax(shares)]) if max(shares) > max(0.9, shares[0] + 0.04) else 0.0


def _step(time: Times) -> np.timedelta64:
    """The usual time from one bar to the next."""
    steps = np.sort(np.diff(time[-_DAILY_BARS:]))
    return steps[len(steps) // 4]


def _may_miss_sessions(dates: Times, calendar: str) -> bool:
    """A quick look, which clears most data: the last year by its sessions, and the rest by its weekdays."""
    days = pd.DatetimeIndex(pd.unique(dates))
    last = dates.max()
    sessions = pd.DatetimeIndex(Sessions.near(calendar, last - YEAR, last).dates)
    is_recent = days > last - YEAR
    return not (days[is_recent].isin(sessions).all() and days.day_of_week.isin(sessions.day_of_week).all())


def _daily_rows(frame: pd.DataFrame, dates: Times) -> list[Integers]:
    """The rows of each symbol that has daily bars."""
    groups = rows_by_symbol(frame).values()
    return [rows for rows in groups if len(rows) >= _FEWEST_BARS and _step(dates[rows]) == DAY]


def _dates_at_exchange(frame: pd.DataFrame, dates: Times, sessions: Sessions) -> Times:
    """The date on the exchange's own clock of each row that has a `stamp` with a zone; else `dates`."""
    if "stamp" not in frame or not isinstance(frame["stamp"].dtype, pd.DatetimeTZDtype):
        return dates
    local = instants(frame["stamp"].dt.tz_convert(sessions.zone).dt.tz_localize(None).dt.normalize())
    return np.where(np.abs(local - dates) <= DAY, local, dates)


def _best_dates(dates: Times, at_exchange: Times, sessions: Sessions) -> Times:
    low, high = sessions.bounds
    judged = np.flatnonzero((low < dates) & (dates < high))[-_DAILY_BARS:]
    if len(judged) < _FEWEST_BARS:
        return dates

    def missed(candidate: Times) -> float:
        days = candidate[judged]
        return float(np.mean(sessions.dates.take(np.searchsorted(sessions.dates, days), mode="clip") != days))

    if missed(at_exchange) < min(missed(dates), _MISDATED) and (np.diff(at_exchange) > 0 * DAY).all():
        return at_exchange
    moved = (dates + days * DAY for days, most in _SHIFTS.items() if missed(dates + days * DAY) <= most)
    return next(moved, dates) if missed(dates) > _MISDATED else dates


def _refuse_mixed_dating(symbol: str, given: Times, moved: Times, sessions: Sessions) -> None:
    """The newest bars decide the shift. Older ones that were dated rightly must not be moved with them."""
    weekdays = pd.DatetimeIndex(sessions.dates).day_of_week.unique()
    was_open, is_open = (pd.DatetimeIndex(days).day_of_week.isin(weekdays) for days in (given, moved))
    if len(spoiled := given[was_open & ~is_open]) >= _FEWEST_BARS // 2:
        raise InputError(
            f"The newest bars of {symbol} are dated a day from their sessions, and those up to "
            f"{spoiled[-1].astype('M8[D]')} are not. Date them all alike."
        )


def _past_the(time: Times, unit: np.timedelta64) -> np.ndarray:
    """How long after the last whole `unit` each time is."""
    return (time - np.datetime64(0, "us")) % unit


def _on_the_hour(time: Times) -> int:
    return int((_past_the(time, HOUR) == 0 * HOUR).sum())


def _is_mostly_inside(time: Times, step: np.timedelta64, sessions: Sessions) -> bool:
    return _share_inside(time, step, sessions) > 0.9


def _share_inside(time: Times, step: np.timedelta64, sessions: Sessions) -> float:
    """The share of the bars that overlap a session, whichever end of them is stamped."""
    stretch = np.searchsorted(sessions.starts, time + step) - 1
    is_known = (sessions.bounds[0] < time) & (time < sessions.bounds[1])
    return float((~is_known | ((stretch >= 0) & (time - step < sessions.ends[stretch]))).mean())
