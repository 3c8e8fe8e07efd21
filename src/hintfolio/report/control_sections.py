"""The differences that the verdicts test, beside their controls."""

from collections.abc import Iterator, Mapping

import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import Role
from hintfolio.evidence.difference import between
from hintfolio.evidence.verdict import Difference
from hintfolio.report import charts, metrics, wording
from hintfolio.report.blocks import Block, Bullets, Fold, Grid, Intervals, Text
from hintfolio.report.cast import Cast


def controls(cast: Cast) -> Iterator[Block]:
    return _of_hints(cast) if cast.findings.command == "compare" else _of_strategy(cast)


def hint_table(findings: Findings) -> Grid:
    caption = "Each hint against no hint, and the same for random answers in its place and for its reverse"
    return Grid.of(findings.scoreboard, metrics.HINT_COLUMNS, caption, Cast(findings).pens)


def _of_strategy(cast: Cast) -> Iterator[Block]:
    findings = cast.findings
    names = {name: wording.short_name(name, verdict) for name, verdict in findings.verdicts.items()}
    if findings.verdict.against == "zero":
        return
    yield Text(
        "In a rising market, anything that is mostly long makes money. So each verdict sets the strategy "
        "against something that has the same tailwind, and no skill. A lead won in a few jumps is weaker "
        "evidence than a steady one."
    )
    yield Bullets(
        "",
        [
            f"{names[name]}: the lead over {wording.sides(name, v)[1]}."
            for name, v in findings.verdicts.items()
        ],
    )
    frame = _added_up(findings.differences, findings).rename(columns=names)
    yield charts.lines("The strategy's lead, added up", frame, height=260)


def _of_hints(cast: Cast) -> Iterator[Block]:
    findings = cast.findings
    yield Text(
        'Any restraint can improve a model by chance, so each hint has controls. "As noise" teaches random '
        'answers in its place, and "reversed" teaches its opposite. A true belief should beat both no hint '
        "and noise, and do harm when reversed."
    )
    for label, arm in cast.having(Role.HINTED).items():
        verdict, plain = findings.verdicts[arm.spec.name], findings[str(arm.spec.benchmark)]
        tests = {
            f"{cast.labels[test.arm]}, against {cast.labels[test.against]}": test
            for test in (verdict, verdict.control, verdict.false_control)
            if test and test.testable
        }
        if tests:
            yield Intervals(tests, f"{label}: effects on the yearly return, with 95% intervals")
        taught = {label: arm} | cast.controls_of(arm.spec.name)
        leads = {name: between(other.book, plain.book) for name, other in taught.items()}
        frame = _added_up(leads, findings)
        title = f"{label}: lead over no hint after costs, added up"
        yield charts.lines(title, frame, pens=cast.pens, height=240)
    scoreboard = findings.scoreboard
    yield hint_table(findings)
    if scoreboard["violated_hinted"].notna().any():
        about = Text(
            "The typical distance between the model's scores and what the hint claims, on bars that it had "
            "not trained on. Scores run from -1 to 1, and at a distance of 0 the model obeys the hint."
        )
        yield Fold("Did the model obey the hint?", [about, Grid.of(scoreboard, metrics.DISTANCE_COLUMNS)])


def _added_up(differences: Mapping[str, Difference], findings: Findings) -> pd.DataFrame:
    """A record of returns has no difference for its first row, when the money went in."""
    index = findings.timeline.index
    return pd.DataFrame(
        {name: pd.Series(d.net.cumsum(), index[-len(d.net) :]) for name, d in differences.items()}
    )
