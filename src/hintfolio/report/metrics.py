"""The columns of the tables, and what each one means."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hintfolio.report.wording import Columns, basis_points, number, p_alone, percent, signed


class Metric(NamedTuple):
    heading: str
    write: Callable[[float], str]
    meaning: str


_whole_percent = partial(percent, digits=0)

METRICS = {
    "yearly_return": Metric("return a year", signed, "compounded, after costs"),
    "volatility": Metric("volatility", percent, "the yearly standard deviation of returns"),
    "sharpe": Metric("Sharpe", number, "the mean return over cash, divided by the volatility"),
    "drawdown": Metric("max drawdown", _whole_percent, "the deepest fall from a peak"),
    "a_bar_later": Metric(
        "one bar late", signed, "the yearly return, had every trade been filled one bar later"
    ),
    "turnover": Metric(
        "turnover", partial(number, digits=1), "how many times the account is traded in a year"
    ),
    "break_even_cost": Metric(
        "break-even cost", basis_points, "the one-way cost that would leave no gain over cash; 1bp is 0.01%"
    ),
    "time_in_market": Metric("time in market", _whole_percent, "the share of bars with a position"),
    "trade_length": Metric(
        "bars per trade",
        lambda bars: number(bars, 1 if bars < 100 else 0),
        "the mean length of a trade, from entry to exit or reversal",
    ),
    "hit_rate": Metric("winning trades", _whole_percent, "the share of trades that made money"),
}
RETURN_AND_RISK = ("yearly_return", "volatility", "sharpe", "drawdown")
WITH_TRADING = (*RETURN_AND_RISK, "a_bar_later", "turnover", "break_even_cost")

HINT_COLUMNS: Columns = {
    "label": ("verdict", str),
    "effect": ("effect a year", signed),
    "low": ("95% from", signed),
    "high": ("95% to", signed),
    "p": ("p", p_alone),
    "noise": ("as noise", signed),
    "false": ("reversed", signed),
}
DISTANCE_COLUMNS: Columns = {
    "violated_unhinted": ("without the hint", partial(number, digits=3)),
    "violated_hinted": ("with the hint", partial(number, digits=3)),
}


def columns(*keys: str) -> Columns:
    return {key: (METRICS[key].heading, METRICS[key].write) for key in keys}


def meanings(*keys: str) -> list[str]:
    return [f"{METRICS[key].heading}: {METRICS[key].meaning}." for key in keys]
