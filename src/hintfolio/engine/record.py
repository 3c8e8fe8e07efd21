"""Judging a bare record: returns with no prices or positions behind them."""

from typing import Any

import numpy as np
import pandas as pd

from hintfolio.account.benchmark import Benchmark
from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.arrays import Floats, Times
from hintfolio.data.market import Market
from hintfolio.data.spacing import days_per_bar
from hintfolio.data.times import instants, moment
from hintfolio.engine.arm import Arm
from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import BASELINES, ArmSpec, Role
from hintfolio.engine.setup import Setup
from hintfolio.engine.verdicts import Comparison, verdicts_on
from hintfolio.errors import InputError, listed
from hintfolio.evidence.difference import alpha_of_returns
from hintfolio.evidence.verdict import Difference
from hintfolio.learners.base import Fit, Forecast
from hintfolio.learners.baselines import Hold
from hintfolio.readers.periods import usual_step
from hintfolio.readers.provenance import Provenance

_LARGEST_USUAL_RETURN = 0.3  # in one bar of ten; beyond it, they are more likely percents or values
_LEAST_LEFT = 1e-12  # of a total loss, as a price cannot be 0


def as_returns(given: Any) -> pd.Series:
    """One series of fractions, in order of time."""
    if isinstance(given, pd.DataFrame):
        table = given.set_index("time") if "time" in given else given
        if "return" in table and table.index.is_unique:
            table = table[["return"]]
        if table.shape[1] != 1:
            names = listed(list(map(str, table.columns)))
            raise InputError(
                f'There are several series: {names}. Pick one, as with `columns={{"return": NAME}}`.'
            )
        given = table.iloc[:, 0]
    if isinstance(given, pd.Series) and isinstance(given.index, pd.PeriodIndex):
        given = given.set_axis(given.index.to_timestamp(how="end").normalize())
    if not isinstance(given, pd.Series) or not isinstance(given.index, pd.DatetimeIndex):
        raise InputError("`returns` must be a series with a time index. Read a file with read_returns.")
    returns = given.dropna().sort_index(kind="stable")
    if returns.dtype.kind not in "fiu" or not np.isfinite(returns.to_numpy(float)).all():
        raise InputError("The returns must be finite numbers. Read a file with read_returns.")
    if returns.index.hasnans or not returns.index.is_unique:
        raise InputError("Each return needs a time of its own, and some have none or share one.")
    is_read = bool(Provenance.of(given).paths)  # the reader has settled their unit
    if returns.min() < -1 or (not is_read and returns.abs().quantile(0.9) > _LARGEST_USUAL_RETURN):
        raise InputError(
            "These returns look like percents or a fund's values, and fractions are needed. Divide percents "
            "by 100, or take the changes of the values; read_returns does either by its `unit`."
        )
    return returns


def record_findings(setup: Setup, given: pd.Series) -> Findings:
    """The returns against cash, or against a benchmark held at their beta so far."""
    returns = tested_part(setup, given)
    time = instants(returns.index.to_series())
    time = np.append(_one_step_before(time), time)  # when the money was put in
    trading, zone = _terms(setup.trading), returns.index.tz
    spec = ArmSpec("strategy", Role.RECORD, Hold())
    arms = {
        spec.name: _held(spec, str(given.name or "returns"), returns.to_numpy(float), time, trading, zone)
    }
    timeline = arms[spec.name].book.timeline
    excess, year = returns.to_numpy(float) - timeline.interest[1:], timeline.bars_per_year
    if benchmark := _benchmark(setup, time):
        market = benchmark.returns[1:]
        arms["hold"] = _held(BASELINES[0], benchmark.name, np.nan_to_num(market), time, trading, zone)
        against, difference = (
            benchmark.name,
            alpha_of_returns(excess, market - timeline.interest[1:], time[1:], year),
        )
    else:
        against, difference = "zero", Difference(excess, excess, np.zeros(len(excess)), None, year, time[1:])
    verdicts = verdicts_on(arms, setup.tried, {"alpha": Comparison(spec.name, against, difference)})
    read = tuple(filter(None, [Provenance.of(given).summary]))
    return Findings("evaluate", arms, verdicts, setup.tried, read, (), (), differences={"alpha": difference})


def tested_part(setup: Setup, returns: pd.Series) -> pd.Series:
    zone = returns.index.tz
    if setup.start is not None:
        returns = returns[returns.index >= moment(setup.start, zone, name="start", last=False)]
    if setup.end is not None:
        returns = returns[returns.index <= moment(setup.end, zone, name="end", last=True)]
    if len(returns) < 2:
        raise InputError(
            "Fewer than two returns lie in the test period. Give more, or move `start` and `end`."
        )
    return returns


def _one_step_before(time: Times) -> np.datetime64:
    months = round(days_per_bar(time) / 21)
    step = pd.DateOffset(months=months) if months else usual_step(time)
    return (pd.Timestamp(time[0]) - step).to_datetime64().astype("M8[us]")


def _terms(asked: Trading) -> Trading:
    free = Trading(cost="0bp", fill="close", sizing="sign", buffer=0, interest=asked.interest)
    if asked not in (free, Trading(interest=asked.interest)):
        raise InputError(
            "Returns are taken as they are, net of costs. Of the terms, only `interest` applies."
        )
    return free


def _benchmark(setup: Setup, time: Times) -> Benchmark | None:
    """The one that was named, or else an equal share of each symbol, where there are prices."""
    given, markets = setup.benchmark, () if setup.prices is None else setup.data.markets
    if isinstance(given, str) and not markets:
        raise InputError(f'The benchmark "{given}" is no file, and there are no prices with such a symbol.')
    if given is None and markets:
        moves = pd.concat([pd.Series(m.close, m.time).pct_change() for m in markets], axis=1, sort=True)
        given = (1 + moves.mean(axis=1).fillna(0)).cumprod().rename("hold")
    return None if given is None else Benchmark.of(given, markets, time)


def _held(spec: ArmSpec, name: str, returns: Floats, time: Times, trading: Trading, zone: Any) -> Arm:
    """An account that earns exactly `returns`: it holds a price that was compounded from them."""
    market = Market(name, time, np.append(1.0, (1 + returns).clip(_LEAST_LEFT).cumprod()))
    timeline = Timeline.of([Quotes.of(market, trading, slice(0))], zone)
    return Arm.of_fit(spec, Fit({name: Forecast(np.ones((1, len(time))))}), timeline, trading)
