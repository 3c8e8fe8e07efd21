"""What comes first, in the terminal and on the page: what was tested, what it made, and if that is luck."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import Role
from hintfolio.errors import listed
from hintfolio.evidence.verdict import Verdict
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.learners.baselines import Hold, MovingAverage
from hintfolio.learners.strategy import Strategy
from hintfolio.report import breakdowns, wording
from hintfolio.report.assumptions import widening
from hintfolio.report.belief_section import trust_sentences
from hintfolio.report.blocks import Block, Bullets, Intervals, Text
from hintfolio.report.cast import Cast
from hintfolio.report.wording import capital, gain, joined

_DOUBTS_SHOWN = 3
_HINTS_NAMED = 3
_LATE_YEARS = 5


@dataclass(frozen=True)
class Opening:
    question: str
    headline: str
    tone: str  # a verdict's label
    money: list[Block]  # doubts about the data, then what the headline has not said of the money
    luck: list[Block]

    @classmethod
    def of(cls, findings: Findings) -> Opening:
        verdicts = in_order(findings)
        name, first = next(iter(verdicts.items()))
        headline, tone, money = wording.short_answer(name, first), str(first.label), made(findings)
        is_suspect = any(verdict.label == "suspect" for verdict in verdicts.values())
        if is_suspect:
            headline, tone = "Suspect: do not rely on this result.", "suspect"
        elif compares_several(findings):
            headline, tone = wording.tally(verdicts), ""
        if is_suspect or findings.suspicions:
            money = f"On paper only: {money[0].lower()}{money[1:]}"
        elif findings.command != "compare" and name != "posts":
            headline = re.sub("[Tt]he strategy's", lambda its: "Its" if its.start() == 0 else "its", headline)
            headline, money = f"{money} {headline}", ""
        blocks = [
            *_doubts(findings),
            *map(Text, filter(None, [money, *_lately(findings), *_ruins(findings)])),
        ]
        return cls(tested(findings), headline, tone, blocks, list(_luck(findings)))


def in_order(findings: Findings) -> dict[str, Verdict]:
    """The verdicts, with that on the posts first."""
    is_later = {name: v.against != "shifted-posts" for name, v in findings.verdicts.items()}
    return {name: findings.verdicts[name] for name in sorted(is_later, key=is_later.__getitem__)}


def compares_several(findings: Findings) -> bool:
    return findings.command == "compare" and len(findings.verdicts) > 1


def tested(findings: Findings) -> str:
    cast, spec = Cast(findings), findings.headline.spec
    symbols = findings.timeline.symbols
    on = f"on {joined(symbols) if len(symbols) < 5 else f'{len(symbols):,} symbols'}"
    where = f"{on}, from {wording.months(findings.timeline.index)}"
    strategy = _strategy(findings)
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
    """The yearly return of what was judged, beside that of no hint and of buy and hold."""
    cast = Cast(findings)
    if not findings.timeline.years:
        return "A single bar has no yearly return."
    rates = {label: arm.metrics.yearly_return for label, arm in cast.principals.items()}
    same_risk = " at the same risk target" if findings.trading.target_volatility else ""
    held = f"; buy and hold{same_risk} {gain(cast.hold.metrics.yearly_return)}" if cast.hold else ""
    if findings.command != "compare":
        return f"The strategy {gain(findings.headline.metrics.yearly_return)} a year after costs{held}."
    (plain,) = cast.having(Role.UNHINTED)
    hinted = sorted(cast.having(Role.HINTED), key=lambda label: (-rates[label], label))
    if len(hinted) > _HINTS_NAMED:
        best, worst = hinted[0], hinted[-1]
        told = f"At best it {gain(rates[best])} ({best}), and at worst it {gain(rates[worst])} ({worst})."
    else:
        told = capital("; ".join(f"with {label} it {gain(rates[label])}" for label in hinted)) + "."
    held = f" {capital(held[2:])}." if held else ""
    return f"With no hint the strategy {gain(rates[plain])} a year after costs. {told}{held}"


def _strategy(findings: Findings) -> str:
    source = findings.headline.spec.source
    if not isinstance(source, Learner):
        return "your own positions"
    if isinstance(source, MovingAverage):
        return f"the {source.n}-bar moving-average rule"
    if isinstance(source, Hold):
        return "staying long"
    if isinstance(source, Strategy):
        return "your own rule"
    posts = " and posts" if Cast(findings).having(Role.PLACEBO) else ""
    return f"a strategy learned from earlier prices{posts}"


def _belief(hint: Hint) -> str:
    claim = hint.in_words()
    return f'the belief that {claim} ("{hint.name}")' if claim else f'the hint "{hint.name}"'


def _doubts(findings: Findings) -> Iterator[Block]:
    """What may void the result stands above it. Other notes on the data go below."""
    if shown := doubts(findings):
        yield Bullets("Why the data is in doubt", shown, warning=True)


def doubts(findings: Findings) -> list[str]:
    reasons = [capital(verdict.reason) for verdict in findings.verdicts.values() if verdict.reason]
    unsaid = [doubt for doubt in findings.suspicions if not any(doubt in reason for reason in reasons)]
    return list(dict.fromkeys([*reasons, *unsaid]))[:_DOUBTS_SHOWN]


def notes(findings: Findings) -> list[str]:
    """The warnings that the opening has not given."""
    said = " ".join(doubts(findings))
    return [note for note in findings.warnings if note not in said]


def _lately(findings: Findings) -> Iterator[str]:
    """A long record can hide that its edge has gone."""
    cast = Cast(findings)
    if (
        findings.timeline.years < 2 * _LATE_YEARS
        or compares_several(findings)
        or findings.headline.book.ruined
    ):
        return
    equity = breakdowns.equity(cast.principals)
    then = equity.asof(equity.index[-1] - pd.DateOffset(years=_LATE_YEARS))
    rates = (equity.iloc[-1] / then) ** (1 / _LATE_YEARS) - 1
    others = "".join(f"; {label} {gain(rate)}" for label, rate in rates.drop(cast.lead).dropna().items())
    yield f"In the last {_LATE_YEARS} years, {cast.subject} {gain(rates[cast.lead])} a year{others}."


def _ruins(findings: Findings) -> Iterator[str]:
    if ruined := [label for label, arm in Cast(findings).principals.items() if arm.metrics.drawdown >= 1]:
        yield f"The whole account was lost, and trading stopped: {listed(ruined, 4)}."


def _luck(findings: Findings) -> Iterator[Block]:
    verdicts, several = in_order(findings), compares_several(findings)
    if testable := {wording.short_name(name, v): v for name, v in verdicts.items() if v.testable}:
        effect = "Each hint's effect on the yearly return" if several else "The effect on the yearly return"
        yield Intervals(testable, f"Could it be luck? {effect}, with its 95% interval")
    for name, verdict in verdicts.items():
        # Several hints are told by their intervals, and a suspect verdict by the headline.
        if verdict.label == "suspect" or (several and verdict.testable):
            continue
        is_first = name == next(iter(verdicts))
        if is_first or verdict.testable:
            detail = wording.evidence(verdict) if is_first else wording.interval(verdict)
            yield Text(wording.headline(name, verdict), aside=detail if verdict.testable else "")
    if widened := widening(findings):
        yield Text(" ".join(widened), quiet=True)
    if not findings.suspicions:
        yield from trust_sentences(Cast(findings))
