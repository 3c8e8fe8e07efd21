"""The bar to which each dated position belongs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.data.times import DAY, HOUR, are_dates, instants
from hintfolio.errors import InputError

_LONG_WEEKEND, _AFTER_HOURS = 4 * DAY, 16 * HOUR
_FEWEST_LABELS, _SATURDAY = 3, 5
_SAME_PRICE = 0.001  # a trade this near to a bar's open, slippage included, was made at it


class Placed(NamedTuple):
    """By row: its bar, which is past the last where it comes too late, and what had to be assumed."""

    bars: Integers
    assumed: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Dates:
    """The times of some positions, as (row,) arrays."""

    instant: Times
    local: Times
    has_zone: bool
    end_months: bool  # whether all are a month's last day, and so name the month
    end_weeks: bool  # whether all are a Saturday, or all a Sunday

    @classmethod
    def of(cls, time: pd.Series) -> Dates:
        local = time.dt.tz_localize(None)
        days = pd.DatetimeIndex(local.unique())
        are_labels = len(days) >= _FEWEST_LABELS and days.is_normalized
        weekdays = days.day_of_week.unique()
        end_weeks = len(weekdays) == 1 and weekdays[0] >= _SATURDAY
        ends = (are_labels and bool(days.is_month_end.all()), are_labels and bool(end_weeks))
        return cls(instants(time), instants(local), time.dt.tz is not None, *ends)

    def take(self, rows: Integers) -> Dates:
        return Dates(self.instant[rows], self.local[rows], self.has_zone, self.end_months, self.end_weeks)

    @property
    def day(self) -> Times:
        return _midnight(self.local)


def decisions(dates: Dates, market: Market, zone: tzinfo | None, fills_at_close: bool) -> Placed:
    """Each row's bar: never one that closed before the row's date, unless that date only names its period."""
    assumed, is_timed = {}, dates.local != dates.day
    if _is_daily(market, zone):
        assumed["timed"], times = is_timed, dates.day
        # Something can be learned over a weekend, so a daily close before it is not on offer.
        names_week = dates.end_weeks and (not fills_at_close or days_per_bar(market.time) > 1)
        if dates.end_months or names_week:
            before = market.time[(np.searchsorted(market.time, times, side="right") - 1).clip(0)]
            assumed["ended"] = (before < times) & (times - before <= _LONG_WEEKEND)
            times = np.where(assumed["ended"], before, times)
    elif not dates.has_zone and not is_timed.any():
        assumed["dated"], times = ~is_timed, _last_of_day(dates.day, market, zone)
    else:
        times = _instants(dates, zone)
    bars = np.searchsorted(market.time, times)
    assumed["late"] = bars == len(market)
    assumed["moved"] = ~assumed["late"] & (market.time[bars.clip(max=len(market) - 1)] != times)
    return Placed(bars, assumed)


def before_fills(dates: Dates, prices: Floats, quotes: Quotes, zone: tzinfo | None) -> Placed:
    """For trades at `dates` and `prices` (NaN if unknown): the decision that gets the next fill."""
    market, is_timed = quotes.market, dates.local != dates.day
    if _is_daily(market, zone):
        bars = np.searchsorted(market.time, dates.day)
        is_own = market.time[bars.clip(max=len(market) - 1)] == dates.day
        # A longer bar may be dated by its last day, so its open may have passed.
        is_inside = (is_own & is_timed) | (days_per_bar(market.time) > 1)
        is_after = is_own & (dates.local - dates.day > _AFTER_HOURS)
    else:
        is_dated = not dates.has_zone and not is_timed.any()
        times = _last_of_day(dates.day, market, zone) if is_dated else _instants(dates, zone)
        length = np.diff(market.time).min() if len(market) > 1 else DAY
        starts = market.time - length * (market.stamps == "end")
        bars = np.searchsorted(starts + length, times, side="right")
        start = starts[bars.clip(max=len(market) - 1)]
        is_own, is_inside, is_after = start <= times, start < times, np.zeros(len(times), bool)
    known = bars.clip(max=len(market) - 1)
    # A stop or a limit is dated by its bar, and only its price shows that it came after the open.
    is_at_open = np.abs(prices / quotes.price[known] - 1) <= _SAME_PRICE
    is_inside = np.where(is_own & np.isfinite(prices) & ~is_inside, ~is_at_open, is_inside)
    fills = bars + (is_after | (is_inside & quotes.at_open[known]))
    is_late = fills >= len(market)
    return Placed(
        np.where(is_late, len(market), (fills - quotes.lag).clip(0)),
        {"late": is_late, "missed": ~is_late & (fills > bars)},
    )


def _is_daily(market: Market, zone: tzinfo | None) -> bool:
    return zone is None and are_dates(market.time)


def _last_of_day(days: Times, market: Market, zone: tzinfo | None) -> Times:
    """The time of each day's last bar; where it has none, the next midnight."""
    bars = pd.Series(market.time)
    local = bars if zone is None else bars.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    own_days = _midnight(instants(local))
    last = np.searchsorted(own_days, days, side="right") - 1
    return np.where(own_days[last] == days, market.time[last], days + DAY)


def _instants(dates: Dates, zone: tzinfo | None) -> Times:
    if dates.has_zone != (zone is not None):
        lacking, setting = ("positions", "the positions' `tz`") if zone else ("prices", "`tz`")
        raise InputError(f"The times of the {lacking} have no zone, and the others do. Pass {setting}.")
    return dates.instant


def _midnight(times: Times) -> Times:
    return times.astype("M8[D]").astype("M8[us]")
