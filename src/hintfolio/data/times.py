"""Times as markets hold them, as users give them and as they are written."""

import re
from datetime import date, datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Times
from hintfolio.errors import InputError

DAY, HOUR = np.timedelta64(1, "D"), np.timedelta64(1, "h")

_ISO_DATE = re.compile(r"\d{4}(-\d\d?){0,2}")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*")


def instants(time: pd.Series) -> Any:
    """Times as `Market.time` has them: in microseconds, and in UTC if they have a zone."""
    return (time if time.dt.tz is None else time.dt.tz_convert(None)).to_numpy("datetime64[us]")


def are_dates(time: Times) -> bool:
    """Whether no time has a time of day."""
    return bool((time == time.astype("M8[D]")).all())


def moment(given: object, zone: tzinfo | None, *, name: str, last: bool) -> pd.Timestamp:
    """`given` as a time in the prices' zone. A day, month or year means its first moment, or its `last`."""
    if isinstance(given, np.datetime64):
        given = pd.Timestamp(given)
    if isinstance(given, datetime) and (given.tzinfo or given.time() != datetime.min.time()):
        text = given.isoformat()
    else:
        text = given.strftime("%Y-%m-%d") if isinstance(given, date) else str(given)
    try:
        if _ISO_DATE.fullmatch(text):
            time = pd.Period(text).end_time.floor("us") if last else pd.Timestamp(text)
        elif _ISO_TIME.fullmatch(text):
            time = pd.Timestamp(text)
        else:
            raise ValueError(text)
    except ValueError:
        raise InputError(f'{name} cannot be "{text}". Write the date as 2020-01-31.') from None
    if time.tzinfo is None or zone is None:
        return time.tz_localize(None).tz_localize(zone, ambiguous=not last, nonexistent="shift_forward")
    return time.tz_convert(zone)


def when(time: pd.Timestamp | np.datetime64) -> str:
    """A time as messages write it: the date, and the time of day if it has one."""
    time = pd.Timestamp(time)
    return f"{time:%Y-%m-%d}" if time == time.normalize() else f"{time:%Y-%m-%d %H:%M}"


def iso(time: pd.Timestamp) -> str:
    """A daily bar's date, or an intraday bar's full time."""
    return f"{time:%Y-%m-%d}" if time.tz is None and time == time.normalize() else time.isoformat()
