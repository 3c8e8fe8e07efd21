"""Signs that something which cannot be cut, such as a column or a list of positions, has seen the future.

It is judged by its correlation with returns that were still to come. Honest forecasts have some too, so each
limit is that of a very good forecast, and must be passed by more than chance.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats, Integers, Times
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar

_LEADS = 130  # bars: half a year of days
# A correlation of 0.2 with daily returns is a Sharpe ratio of 3. So many errors are beyond luck at any lead.
_LEAD_LIMIT, _LEAD_ERRORS = 0.2, 5.0
_HORIZONS = (4, 20, 60)  # bars
_PERIODS = {"year": 252, "quarter": 63, "month": 21, "week": 5, "day": 1}  # in trading days
_FEWEST_CHANGES = 6


@dataclass(frozen=True)
class _Limit:
    """The correlation that a forecast with this Sharpe ratio has, kept within bounds, and a margin."""

    sharpe: float
    lowest: float
    highest: float
    errors: float

    def over(self, days: float) -> float:
        ratio = self.sharpe * np.sqrt(days / 252)
        return float(np.clip(ratio / np.hypot(1, ratio), self.lowest, self.highest))


# A value that changes as a period begins is often that period's own, so it gets less benefit of the doubt.
_AT_PERIOD_START, _ANY_TIME = _Limit(1.0, 0.14, 0.25, 1.65), _Limit(2.0, 0.2, 0.4, 3.0)


@dataclass(frozen=True, eq=False)
class Future:
    """A market's returns, made ready once for all that is tested against them."""

    market: Market

    @cached_property
    def moves(self) -> Floats:
        return standardised(self.market.log_returns)

    @cached_property
    def surprises(self) -> Floats:
        """The moves less what each one's predecessor told of it, which anyone may know."""
        before = np.append(0, self.moves[:-1])
        return standardised(self.moves - (self.moves @ before / len(before)) * before)

    @cached_property
    def path(self) -> Floats:
        return self.moves.cumsum()

    @cached_property
    def bar_days(self) -> float:
        return days_per_bar(self.market.time)

    @cached_property
    def periods(self) -> dict[str, Integers]:
        """For each period that spans several bars, longest first: the number of each bar's period."""
        days, months = (self.market.time.astype(unit).astype(int) for unit in ("M8[D]", "M8[M]"))
        numbers = (months // 12, months // 3, months, (days + 3) // 7, days)  # day 0 was a Thursday
        named = zip(_PERIODS.items(), numbers, strict=True)
        return {name: number for (name, length), number in named if length > 2 * self.bar_days}


@dataclass(frozen=True, eq=False)
class _Sample:
    """The news in one symbol's values at some bars, and the returns that followed, both standardised."""

    symbol: str
    time: Times
    news: Floats
    returns: Floats
    days: float  # how long the returns are


def standardised(values: Floats) -> Floats:
    """`values` with a mean of 0, a deviation of 1 and their outliers clipped. What is missing becomes 0."""
    is_known = np.isfinite(values)
    known = values[is_known]
    if not len(known):
        return np.zeros(len(values))
    some = np.sort(known[:: len(known) // 500 + 1])
    low, high = some[[len(some) // 100, -1 - len(some) // 100]]
    known = known.clip(low, high) if low < high else np.sign(known - low)
    known = known - known.mean()
    scores = np.zeros(len(values))
    # What varies only by rounding error is constant.
    if (deviation := np.sqrt(known @ known / len(known))) > 1e-10 * abs(high) * (low < high):
        scores[is_known] = known / deviation
    return scores


def foresight(series: Sequence[tuple[Floats, Future]], *, may_be_misdated: bool = True) -> str | None:
    """How values, (bar,) for each of some markets, match what was to come, if too well to be believed.

    Unless `may_be_misdated`, the values are known to describe periods that had ended.
    """
    if match := misdating(series) if may_be_misdated else None:
        return match
    by_horizon: dict[tuple[int, int], list[_Sample]] = defaultdict(list)
    for values, future in series:
        if match := _at_one_lead(values, future, _widened(_LEAD_ERRORS, len(series))):
            return match
        for key, sample in _horizon_samples(values, future):
            by_horizon[key].append(sample)
    for (bars, _), samples in by_horizon.items():
        if found := _beyond(samples, _ANY_TIME):
            return f"a correlation of {found[0]:+.2f} with the return over the next {bars} bars{found[1]}"
    return None


def misdating(series: Sequence[tuple[Floats, Future]], longer_than: float = 0) -> str | None:
    """How values that change early in each week or month match its return, if too well to be believed.

    Periods of up to `longer_than` trading days are passed over.
    """
    by_period: dict[tuple[str, bool], list[_Sample]] = defaultdict(list)
    for values, future in series:
        changes = _changes(values)
        period, offset = _period_kept(changes, future)
        if period and _PERIODS[period] > longer_than:
            numbers = future.periods[period]
            changed = changes[np.diff(numbers[changes], prepend=-np.inf) > 0]
            # A value that stays as it was is news too, unless it nearly always does.
            due = np.flatnonzero(np.diff(numbers)) + 1 + offset
            due = due[(due >= changes[0]) & (due <= changes[-1])]
            for is_change, bars in (
                ((True, changed), (False, due)) if len(due) > len(changed) else [(True, changed)]
            ):
                ends = np.searchsorted(numbers, numbers[bars], side="right") - 1
                before = values[bars - 1 if is_change else np.maximum(bars - offset - 1, 0)]
                by_period[period, is_change].append(_sample(values[bars], before, bars, ends, future))
    for (period, _), samples in by_period.items():
        if found := _beyond(samples, _AT_PERIOD_START):
            return (
                f"a new value early in each {period}, with a correlation of {found[0]:+.2f} with the rest of "
                f"that {period}'s return{found[1]}, as when a {period}'s figure is dated before its end"
            )
    return None


def _at_one_lead(values: Floats, future: Future, errors: float) -> str | None:
    coming, steps = np.append(future.surprises[1:], np.zeros(_LEADS)), np.diff(values, prepend=np.nan)
    bars = int(np.isfinite(values).sum())
    # Tomorrow's price gives itself away by its change, or beside today's, and not by its level.
    for form in (values, np.where(steps == 0, np.nan, steps), values / future.market.close):
        scores, count = standardised(form), max(int(np.isfinite(form).sum()), 1)
        correlations = np.correlate(coming, scores) / count
        lead = int(np.abs(correlations).argmax())
        # Where the values are large just when the market is wild, chance goes further.
        misses = scores * (coming[lead : lead + len(form)] - correlations[lead] * scores)
        wildness = max(float(np.linalg.norm(misses)) / count**0.5, 1)
        # What speaks on few bars may be right more often.
        limit = max(_LEAD_LIMIT * min(np.sqrt(bars / count), 2), errors * wildness / np.sqrt(count))
        if abs(correlation := np.clip(correlations[lead], -1, 1)) > limit:
            what = f"the return {lead + 1} bars later" if lead else "the next bar's return"
            return f"a correlation of {correlation:+.2f} with {what} in {future.market.symbol}"
    return None


def _horizon_samples(values: Floats, future: Future) -> Iterator[tuple[tuple[int, int], _Sample]]:
    """By horizon and look-back: the first change in each stretch of that many bars, and what followed it."""
    changes = _changes(values)
    for horizon in _HORIZONS:
        inside = changes[(changes >= horizon) & (changes < len(values) - horizon)]
        bars = inside[np.diff(inside // horizon, prepend=-1) > 0]
        for back in (1, horizon) if len(bars) >= _FEWEST_CHANGES else ():
            yield (horizon, back), _sample(values[bars], values[bars - back], bars, bars + horizon, future)


def _changes(values: Floats) -> Integers:
    return np.flatnonzero(np.abs(np.diff(values)) > 0) + 1


def _period_kept(changes: Integers, future: Future) -> tuple[str, int]:
    """The longest period at whose start or middle nearly all the changes fall, and how many bars into it."""
    if 3 <= len(changes) <= len(future.market) / 2:
        for period, numbers in future.periods.items():
            length = _PERIODS[period] / future.bar_days
            offsets = changes - np.searchsorted(numbers, numbers[changes])
            if np.mean(offsets < (2 if length > 10 else 1)) >= 0.8:
                return period, int(np.quantile(offsets, 0.8, method="lower"))
            # Some agencies date a month or a quarter by its middle.
            if length > 10 and np.mean(np.abs(offsets - length / 2) < length / 8) >= 0.8:
                return period, int(length * 5 / 8)
    return "", 0


def _sample(now: Floats, before: Floats, bars: Integers, ends: Integers, future: Future) -> _Sample:
    # The news is what the value before does not predict: the change of a level, or all of a return.
    now, before = now - now.mean(), np.nan_to_num(before - np.nanmean(np.append(before, now[0])))
    news = now - np.clip(now @ before / (before @ before or 1.0), 0, 1) * before
    returns = future.path[ends] - future.path[bars]
    days = float(np.mean(ends - bars)) * future.bar_days
    time = future.market.time[bars]
    return _Sample(future.market.symbol, time, standardised(news), standardised(returns), days)


def _beyond(samples: Sequence[_Sample], limit: _Limit) -> tuple[float, str] | None:
    """The correlation and where it is, if it is beyond `limit` in all the symbols together or in one."""
    alone = _widened(limit.errors, 5 * len(samples))
    trials = [(samples, limit.errors), *(([sample], alone) for sample in samples if len(samples) > 1)]
    for chosen, errors in trials:
        correlation, error = _correlation(chosen)
        # With few changes, even the limit and its margin are within the reach of luck.
        size = np.arctanh(min(abs(correlation), 0.999))
        if size > max(np.arctanh(limit.over(chosen[0].days)) + errors * error, (errors + 0.85) * error):
            return correlation, f" in {chosen[0].symbol}" if len(chosen) == 1 else ""
    return None


def _widened(errors: float, chances: int) -> float:
    """The margin that luck passes as seldom in so many chances as it passes `errors` in one."""
    return -NormalDist().inv_cdf(NormalDist().cdf(-errors) / chances)


def _correlation(samples: Sequence[_Sample]) -> tuple[float, float]:
    """The correlation, and the standard error of its inverse tanh. Symbols on one date count as one."""
    news, returns = (np.concatenate([getattr(s, name) for s in samples]) for name in ("news", "returns"))
    if len(news) < _FEWEST_CHANGES:
        return 0.0, np.inf
    correlation = float(news @ returns / len(news))
    dates = pd.factorize(np.concatenate([sample.time for sample in samples]).view(np.int64))[0]
    by_date = np.bincount(dates, news * (returns - correlation * news))
    robust = np.linalg.norm(by_date) / len(news) / np.sqrt(1.001 - correlation**2)
    return correlation, float(max(robust, 1 / np.sqrt(max(len(news) - 3 * len(samples), 1))))
