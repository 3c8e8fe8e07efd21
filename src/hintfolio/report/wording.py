"""Findings in plain words, the same for the terminal and the page."""

import math
from collections.abc import Callable, Mapping

import pandas as pd

from hintfolio.data.times import when
from hintfolio.engine.arm import Arm
from hintfolio.engine.findings import Findings
from hintfolio.errors import counted, listed
from hintfolio.evidence.verdict import FEWEST_BARS, FEWEST_CHANGES, Verdict

_FILLS = {
    "close": "at the deciding close",
    "next-open": "at the next open",
    "next-close": "at the next close",
}


def percent(value: float, sign: str = "", digits: int = 1) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:{sign}z.{digits}%}" if abs(value) < 1000 else "huge"


def signed(value: float) -> str:
    return percent(value, "+")


def number(value: float, digits: int = 2) -> str:
    return "-" if math.isnan(value) else f"{value:z,.{digits}f}"


def basis_points(value: float) -> str:
    if math.isnan(value):
        return "-"
    return ">10%" if value > 0.1 else f"{value * 1e4:.{0 if value >= 1e-3 else 1}f}bp"


def period(index: pd.DatetimeIndex) -> str:
    return f"{when(index[0])} to {when(index[-1])}" + (f" ({index.tz})" if index.tz else "")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


Columns = dict[str, tuple[str, Callable[[float], str]]]  # by key: the heading, and how a value is written

ARM_COLUMNS: Columns = {
    "yearly_return": ("return", signed),
    "a_bar_later": ("a bar later", signed),
    "volatility": ("vol", percent),
    "sharpe": ("Sharpe", number),
    "drawdown": ("worst fall", lambda value: percent(value, digits=0)),
    "turnover": ("turn over", lambda value: number(value, 0)),
    "time_in_market": ("time in", lambda value: percent(value, digits=0)),
    "trade_length": ("trade bars", lambda value: number(value, 1 if value < 100 else 0)),
    "hit_rate": ("hit rate", lambda value: percent(value, digits=0)),
    "break_even_cost": ("gain gone at", basis_points),
}
HINT_COLUMNS: Columns = {
    "label": ("verdict", str),
    "effect": ("effect", signed),
    "low": ("from", signed),
    "high": ("to", signed),
    "p": ("p", lambda value: number(value, 3)),
    "noise": ("noise control", signed),
    "false": ("false control", signed),
    "violated_unhinted": ("violated untaught", number),
    "violated_hinted": ("violated taught", number),
}


def headline(name: str, verdict: Verdict) -> str:
    """The verdict, in one sentence."""
    subjects = {"mean-position": "the strategy's timing", "shifted-posts": "reading the posts"}
    subject = subjects.get(verdict.against, f"the {name} hint")
    if not verdict.testable:
        return (
            f"Inconclusive: there is too little to judge {subject} on. A verdict needs {FEWEST_BARS} test "
            f"bars and {FEWEST_CHANGES} changes of position, and more bars where many variants were tried."
        )
    if verdict.low == verdict.high == 0:
        return f"Inconclusive: {subject} made no difference to any position."
    change = f"{'added' if verdict.effect >= 0 else 'lost'} {percent(abs(verdict.effect))} a year after costs"
    if verdict.label == "inconclusive":
        return f"Inconclusive: {subject} {change}, and that could be luck."
    return f"{subject[0].upper()}{subject[1:]} {verdict.label}: it {change}, which is unlikely to be luck."


def evidence(verdict: Verdict) -> str:
    """What the effect is measured against, its interval, and its parts."""
    against = {
        "mean-position": "holding the asset at the strategy's mean position",
        "shifted-posts": "the same learner on posts 100 bars stale",
        "none": "the same learner with no hint",
    }[verdict.against]
    text = (
        f"Against {against}, the 95% interval is {signed(verdict.low)} to {signed(verdict.high)} "
        f"({p_value(verdict.p)}): {signed(verdict.timing)} from timing and "
        f"{signed(verdict.cost_saved)} from costs."
    )
    if verdict.label == "inconclusive" and verdict.detectable:
        text += f" This much data would find an effect of {percent(verdict.detectable)} four times in five."
    if verdict.control:
        text += (
            f" Against its noise control it is {signed(verdict.control.effect)} ({verdict.control.label})."
        )
        if verdict.label == "helps" and verdict.control.label != "helps":
            text += " So the gain may come from restraining the learner, and not from the belief being true."
    return text


def money(findings: Findings) -> str:
    """Whether the strategy made money at all, and whether it beat the moving average."""
    ours, average = findings.headline.metrics, findings["moving-average"].metrics
    subject = (
        "The strategy" if findings.verdict.arm == "strategy" else f"With {findings.verdict.arm}, the strategy"
    )
    made = (
        "made money" if ours.total_return > 0 else "lost money" if ours.total_return < 0 else "made nothing"
    )
    if not findings.timeline.years:
        return f"{subject} {made}. A single bar has no yearly rates."
    beat = "beat" if ours.total_return > average.total_return else "did not beat"
    return (
        f"{subject} {made} ({signed(ours.yearly_return)} a year) and {beat} the moving average "
        f"({signed(average.yearly_return)})."
    )


def assumptions(findings: Findings) -> list[str]:
    """The period, the fill, the cost and the carry, a sentence each."""
    timeline, trading, fills = findings.timeline, findings.trading, findings.fills
    symbols = timeline.symbols[0] if len(timeline.symbols) == 1 else f"{len(timeline.symbols):,} symbols"
    filled = " and ".join(
        _FILLS[fill] + (f" ({count} of the symbols)" if len(fills) > 1 else "")
        for fill, count in fills.items()
    )
    bars, later = len(timeline.index), findings.a_bar_later[findings.verdict.arm]
    sentences = [
        f"Tested on {symbols}, {counted(bars, 'bar')} from {period(timeline.index)}.",
        f"Filled {filled}, at {trading.cost} one way{', long only' if trading.long_only else ''}"
        + (f"; a bar later, the same positions return {signed(later)} a year." if bars > 1 else "."),
        f"Carry is counted: {signed(findings.mean_carry)} a year on a long position."
        if findings.has_carry
        else "Returns are spot only, without carry.",
    ]
    if (share := findings.missed_opens) >= 0.005:
        sentences.append(
            f"On {share:.0%} of the bars the open is missing or a copy, so they fill at the close."
        )
    if trading.borrow_rate:
        sentences.append(f"Shorts pay {trading.borrow} a year.")
    if findings.command == "compare" and len(findings.verdicts) > 1:
        sentences.append(f"Intervals are widened for testing {len(findings.verdicts)} hints at once.")
    if findings.tried:
        sentences.append(
            f"Intervals are widened for the variants tried before this one ({findings.tried:,})."
        )
    return sentences


def title(findings: Findings) -> str:
    """What was studied, on what, and when."""
    subjects = {"compare": "Hints compared", "evaluate": "Positions evaluated"}
    subject = subjects.get(findings.command, "A strategy")
    return f"{subject} on {listed(findings.timeline.symbols, 4)}, {period(findings.timeline.index)}"


def the_arm(name: str) -> str:
    return "the strategy" if name == "strategy" else f"the {name} arm"


def pair(verdict: Verdict) -> str:
    """The two sides of a verdict."""
    sides = {"none": "no hint", "mean-position": "its mean position", "shifted-posts": "stale posts"}
    return f"{verdict.arm} against {sides.get(verdict.against, verdict.against)}"


def tally(verdicts: Mapping[str, Verdict]) -> str:
    """The verdicts on several hints, in one sentence."""
    parts = []
    for label, plural in (("helps", "help"), ("hurts", "hurt")):
        if names := [name for name, verdict in verdicts.items() if verdict.label == label]:
            subject = " and ".join(names) if len(names) < 3 else len(names)
            parts.append(f"{subject} {label if len(names) == 1 else plural}")
    unclear = sum(verdict.label == "inconclusive" for verdict in verdicts.values())
    if not parts:
        return f"Inconclusive: none of the {unclear} hints has an effect that can be told from luck."
    if unclear:
        parts.append("the other is inconclusive" if unclear == 1 else f"the other {unclear} are inconclusive")
    return f"Of {len(verdicts)} hints, {'; '.join(parts)}."


def spread(name: str, arm: Arm, returns: pd.Series) -> str:
    """How the members did alone. `returns` are yearly, and may be those of the first members only."""
    members = (
        f"the {len(returns)}" if len(returns) >= arm.size else f"the first {len(returns)} of the {arm.size:,}"
    )
    return (
        f"Trading alone, {members} members of {the_arm(name)} return from {signed(returns.min())} to "
        f"{signed(returns.max())} a year, with a median of {signed(returns.median())}. Together they return "
        f"{signed(arm.metrics.yearly_return)}. Members are not independent trials: they saw the same prices, "
        "so their agreement says nothing about luck. Only the verdict's interval does."
    )


def break_even(name: str, arm: Arm) -> str:
    cost = arm.metrics.break_even_cost
    if math.isnan(cost):
        return f"Even at no cost, {the_arm(name)} makes no money."
    return f"The one-way cost at which {the_arm(name)} breaks even is {basis_points(cost)}."


def latest_weights(weights: pd.DataFrame) -> str:
    latest = ", ".join(f"{name} {weight:.0%}" for name, weight in weights.iloc[-1].items())
    return f"Earned weights at the last bar: {latest}."


def glossary(findings: Findings) -> list[str]:
    """The arms that every study has, and the columns of `ARM_COLUMNS` that need a word."""
    arms = {
        "none": "the learner with no hint",
        "shifted-posts": "the placebo: the same learner, on stale posts",
        "hold": "always long, on the same bars, fills and costs",
        "moving-average": "a plain trend rule, on the same bars, fills and costs",
    }
    columns = {
        "yearly_return": "compounded, after costs; each symbol trades an equal sleeve of the money",
        "a_bar_later": "the return of the same positions, each filled one bar later",
        "volatility": "the yearly standard deviation of returns",
        "sharpe": "the mean return over its volatility, with cash earning nothing",
        "drawdown": "the deepest fall from a peak",
        "turnover": "how many times a sleeve is traded in a year, one way",
        "time_in_market": "the share of bars with a position",
        "trade_length": "the mean length of a trade, from entry to exit or reversal",
        "hit_rate": "the share of trades that made money",
        "break_even_cost": "the one-way cost at which no gain is left; 1bp is 0.01%",
    }
    return [f"{name}: {meaning}." for name, meaning in arms.items() if name in findings.arms] + [
        f"{ARM_COLUMNS[key][0]}: {meaning}." for key, meaning in columns.items()
    ]
