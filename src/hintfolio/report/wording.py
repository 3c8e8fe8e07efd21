"""Figures and verdicts in plain words, the same for the terminal, the page and the JSON."""

import math
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from hintfolio.data.times import when
from hintfolio.evidence.verdict import FEWEST_BARS, FEWEST_CHANGES, Verdict

Columns = dict[str, tuple[str, Callable[[float], str]]]  # by key: the heading, and how a value is written

_VERBS = (("suspect", "is suspect", "are suspect"), ("helps", "helps", "help"), ("hurts", "hurts", "hurt"))
_SHORT_NAMES = {"mean-position": "timing", "shifted-posts": "reading the posts"}
_SIDES = {
    "mean-position": ("the strategy's timing", "holding its average position"),
    "shifted-posts": ("reading the posts", "reading stale posts that fit the same price moves"),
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


def months(index: pd.DatetimeIndex) -> str:
    """The period as one would say it. A short one keeps its days."""
    if (index[-1] - index[0]).days < 365:
        return period(index)
    return " to ".join(f"{time.month_name()} {time.year}" for time in index[[0, -1]])


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def p_alone(p: float) -> str:
    """For a table, whose heading says that it is a p."""
    return "<0.001" if p < 0.001 else number(p, 3)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def gain(rate: float) -> str:
    """A return as a verb and its size: "lost 2.8%"."""
    return f"{'lost' if rate <= -0.0005 else 'made'} {percent(abs(rate))}"


def headline(name: str, verdict: Verdict) -> str:
    """The verdict, in a sentence that can stand alone."""
    subject, _ = sides(name, verdict)
    if verdict.label == "suspect":
        return f"{short_answer(name, verdict)} {verdict.reason}".strip()
    if not verdict.testable:
        return (
            f"{short_answer(name, verdict)} A verdict needs {FEWEST_BARS} test bars and {FEWEST_CHANGES} "
            "changes of position, and more bars where many variants were tried."
        )
    if verdict.low == verdict.high == 0:
        nothing = "is zero" if name == "alpha" else "made no difference to any position"
        return f"Inconclusive: {subject} {nothing}."
    result = _result(name, verdict)
    if verdict.label == "inconclusive":
        return f"Inconclusive on {subject}: {result}, and that could be luck."
    return f"{_finding(subject, name, verdict)}: {result}, which is unlikely to be luck."


def short_answer(name: str, verdict: Verdict) -> str:
    """The verdict with no figure, for a headline that has figures of its own."""
    subject, _ = sides(name, verdict)
    if name == "alpha" and verdict.against != "zero":
        subject = f"the strategy's return beyond {_market(verdict)} (alpha)"
    if verdict.label == "suspect":
        return f"Suspect: do not rely on the result for {subject}."
    if not verdict.testable:
        return f"Inconclusive: there is too little to judge {subject} on."
    if verdict.label == "inconclusive":
        effect = (
            subject if name == "alpha" or verdict.against == "mean-position" else f"the effect of {subject}"
        )
        return f"Inconclusive: {effect} cannot be told from luck."
    return f"{_finding(subject, name, verdict)}, and that is unlikely to be luck."


def interval(verdict: Verdict) -> str:
    return f"The 95% interval is {signed(verdict.low)} to {signed(verdict.high)} ({p_value(verdict.p)})."


def evidence(verdict: Verdict) -> str:
    """The effect's interval, its parts, and what the noise control says of it."""
    text = interval(verdict)
    if abs(verdict.cost_saved) >= 0.0005:
        text += (
            f" Before costs the effect is {signed(verdict.timing)}, and "
            f"{percent(abs(verdict.cost_saved))} is {'saved' if verdict.cost_saved > 0 else 'spent'} "
            "on costs."
        )
    if verdict.label == "inconclusive" and verdict.detectable:
        text += (
            f" A real effect under {percent(verdict.detectable)} a year is easily missed in this much data."
        )
    if verdict.control:
        text += (
            f" Against random answers in place of the hint, the effect is {signed(verdict.control.effect)} "
            f"({verdict.control.label})."
        )
        if verdict.label == "helps" and verdict.control.label != "helps":
            text += " So the gain may come from restraining the model, and not from the belief being true."
    return text


def tally(verdicts: Mapping[str, Verdict]) -> str:
    """The verdicts on several hints, in one sentence."""
    parts = []
    for label, one, many in _VERBS:
        if names := sorted(name for name, verdict in verdicts.items() if verdict.label == label):
            parts.append(
                f"{joined(names) if len(names) < 3 else len(names)} {one if len(names) == 1 else many}"
            )
    unclear = sum(verdict.label == "inconclusive" for verdict in verdicts.values())
    if not parts:
        nobody = "neither hint" if unclear == 2 else f"none of the {unclear} hints"
        return f"Inconclusive: {nobody} has an effect that can be told from luck."
    if unclear:
        parts.append("the other is inconclusive" if unclear == 1 else f"the other {unclear} are inconclusive")
    return f"Of {len(verdicts)} hints, {'; '.join(parts)}."


def _result(name: str, verdict: Verdict) -> str:
    """The effect, with what it is measured against."""
    benchmark = sides(name, verdict)[1]
    if name == "alpha":
        apart = "" if verdict.against == "zero" else f"apart from {benchmark}, "
        return f"{apart}it {gain(verdict.effect)} a year"
    side = "better" if verdict.effect >= 0 else "worse"
    return f"the result was {percent(abs(verdict.effect))} a year {side} than {benchmark}"


def _finding(subject: str, name: str, verdict: Verdict) -> str:
    sign = "is positive" if verdict.label == "helps" else "is negative"
    return capital(f"{subject} {sign if name == 'alpha' else verdict.label}")


def _market(verdict: Verdict) -> str:
    return "the market" if verdict.against == "hold" else verdict.against


def short_name(name: str, verdict: Verdict) -> str:
    """What a verdict is about, as a label."""
    if name == "alpha":
        return "average return" if verdict.against == "zero" else "alpha"
    return _SHORT_NAMES.get(verdict.against, name)


def sides(name: str, verdict: Verdict) -> tuple[str, str]:
    """What a verdict is about, and what that is compared with."""
    if name == "alpha":
        if verdict.against == "zero":
            return "the average return", "earning nothing"
        return "the strategy's alpha", f"what it owes to moving with {_market(verdict)} (its beta)"
    return _SIDES.get(verdict.against, (f"the {name} hint", "without it"))
