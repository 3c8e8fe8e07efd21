"""What was tested and what it made, in words."""

from collections.abc import Iterator

import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import Role
from hintfolio.errors import counted, listed
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.learners.baselines import Hold, MovingAverage
from hintfolio.learners.strategy import Strategy
from hintfolio.report import breakdowns, wording
from hintfolio.report.cast import Cast
from hintfolio.report.wording import capital, gain, joined

_HINTS_NAMED, _SYMBOLS_NAMED = 3, 4
_SHORTEST_YEARLY, _LATE_YEARS = 0.95, 5  # years
_UNLIKE_RISKS = 1.3  # the ratio of two volatilities


def tested(findings: Findings) -> str:
    cast, spec = Cast(findings), findings.headline.spec
    symbols = findings.timeline.symbols
    on = f"on {joined(symbols) if len(symbols) <= _SYMBOLS_NAMED else f'{len(symbols):,} symbols'}"
    where = f"{on}, from {wording.months(findings.timeline.index)}"
    strategy = _strategy(findings)
    if cast.is_record:
        return f"Tested: your record of returns, from {wording.months(findings.timeline.index[1:])}."
    if findings.search:
        return f"Tested: {counted(findings.search.size, 'variant')} of a strategy, {where}."
    if findings.command == "compare":
        hinted = [arm.spec for arm in cast.having(Role.HINTED).values()]
        beliefs = [_belief(arm.hints[0]) if arm.hints else f'the hint "{arm.name}"' for arm in hinted]
        if len(beliefs) == 1:
            return f"Tested: whether {beliefs[0]} improves {strategy}, {where}."
        if len(beliefs) <= _HINTS_NAMED:
            return f"Tested, one at a time: {joined(beliefs)}. Does each improve {strategy}, {where}?"
        return f"Tested: whether each of {len(beliefs)} hints improves {strategy}, {where}."
    beliefs = [_belief(hint) for hint in spec.hints]
    told = joined(beliefs) if len(beliefs) <= _HINTS_NAMED else f"{len(beliefs)} hints"
    return f"Tested: {strategy}, {where}." + (f" It was given {told}." if told else "")


def made(findings: Findings) -> str:
    """The return of what was judged, beside that of no hint and of buy and hold."""
    cast = Cast(findings)
    # A few weeks' return, compounded over a year, is a figure that nobody earned.
    is_yearly = findings.timeline.years >= _SHORTEST_YEARLY
    rates = {
        label: arm.metrics.yearly_return if is_yearly else arm.metrics.total_return
        for label, arm in cast.principals.items()
    }
    span = (" a year" if is_yearly else " in all") + ("" if cast.is_record else " after costs")

    def result(label: str, span: str = "") -> str:
        return "lost everything" if rates[label] <= -1 else gain(rates[label]) + span

    same_risk = " at the same risk target" if findings.trading.target_volatility else ""
    held = [f"{label}{same_risk} {result(label)}" for label in cast.labelled(filter(None, [cast.hold]))]
    if findings.command != "compare":
        subject = "With hindsight, the best variant" if findings.search else capital(cast.subject)
        return "; ".join([f"{subject} {result(cast.lead, span)}", *held]) + "."
    (plain,) = cast.having(Role.UNHINTED)
    hinted = sorted(cast.having(Role.HINTED), key=lambda label: (-rates[label], label))
    if len(hinted) > _HINTS_NAMED:
        best, worst = hinted[0], hinted[-1]
        told = f"at best it {result(best)} ({best}), and at worst it {result(worst)} ({worst})"
    else:
        told = "; ".join(f"with {label} it {result(label)}" for label in hinted)
    return " ".join(
        f"{capital(part)}." for part in [f"with no hint the strategy {result(plain, span)}", told, *held]
    )


def risk(findings: Findings) -> Iterator[str]:
    """Returns at very different risks cannot be compared as they stand."""
    cast = Cast(findings)
    if cast.hold is None or len(cast.judged) > 1 or findings.headline.book.ruined:
        return
    ours, held = findings.headline.metrics, cast.hold.metrics
    low, high = sorted([ours.volatility, held.volatility])
    if low > 0 and high > _UNLIKE_RISKS * low:
        yield (
            f"{capital(cast.subject)} took {'less' if ours.volatility == low else 'more'} risk than "
            f"{cast.label(cast.hold)}: a volatility of {wording.percent(ours.volatility)} against "
            f"{wording.percent(held.volatility)}, for a Sharpe ratio of {wording.number(ours.sharpe)} "
            f"against {wording.number(held.sharpe)}."
        )


def lately(findings: Findings) -> Iterator[str]:
    """A long record can hide that its edge has gone."""
    cast = Cast(findings)
    if findings.timeline.years < 2 * _LATE_YEARS or len(cast.judged) > 1 or findings.headline.book.ruined:
        return
    equity = breakdowns.equity(cast.principals)
    then = equity.asof(equity.index[-1] - pd.DateOffset(years=_LATE_YEARS))
    rates = (equity.iloc[-1] / then) ** (1 / _LATE_YEARS) - 1
    others = "".join(f"; {label} {gain(rate)}" for label, rate in rates.drop(cast.lead).dropna().items())
    yield f"In the last {_LATE_YEARS} years, {cast.subject} {gain(rates[cast.lead])} a year{others}."


def ruins(findings: Findings) -> Iterator[str]:
    if ruined := [label for label, arm in Cast(findings).principals.items() if arm.metrics.drawdown >= 1]:
        yield f"The whole account was lost, and trading stopped: {listed(ruined, 4)}."


def _strategy(findings: Findings) -> str:
    source = findings.headline.spec.source
    if not isinstance(source, Learner):
        return "your own positions" if findings.headline.book.weights is None else "your own weights"
    if isinstance(source, MovingAverage):
        return f"the {source.n}-bar moving-average rule"
    if isinstance(source, Hold):
        return "staying long"
    if isinstance(source, Strategy):
        return "your own rule"
    posts = " and posts" if Cast(findings).having(Role.PLACEBO) else ""
    neutral = " market-neutral" if findings.trading.allocated == "neutral" else ""
    return f"a{neutral} strategy learned from earlier prices{posts}"


def _belief(hint: Hint) -> str:
    claim = hint.in_words()
    return f'the belief that {claim} ("{hint.name}")' if claim else f'the hint "{hint.name}"'
