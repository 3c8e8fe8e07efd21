"""The report of a study, and its short form for a notebook. A part is shown only where it applies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hintfolio.data.times import when
from hintfolio.engine.arm import Arm
from hintfolio.engine.findings import Findings
from hintfolio.errors import listed
from hintfolio.evidence.difference import between, timing_of
from hintfolio.evidence.verdict import Verdict
from hintfolio.report import breakdowns, charts, colours, wording
from hintfolio.report.blocks import Block, Bullets, Chart, Fold, Intervals, Table, Text
from hintfolio.report.colours import Pen
from hintfolio.report.explanations import explanation_blocks
from hintfolio.report.page import Page, Section

_WARNINGS_SHOWN = 3
_CROWDED = 7  # lines in one chart
_LOG_FROM = 4.0  # the ratio of the highest equity to the lowest


def report_html(findings: Findings) -> str:
    parts = {
        "Equity and drawdown": _equity,
        "Against the controls": _controls,
        "Spread across members": _members,
        "By year": _years,
        "By symbol": _symbols,
        "Return against cost": _costs,
        "Earned weights": _weights,
    }
    # A single bar has no course to draw and no rate to take apart.
    shown = parts if findings.timeline.years else {}
    sections = [
        *(Section(title, *blocks(findings)) for title, blocks in shown.items()),
        Section("What was learned", *explanation_blocks(_judged(findings) | _unhinted(findings))),
        Section("Data", Bullets("", findings.read) if findings.read else None),
    ]
    return replace(_verdict_page(findings), sections=sections).html()


def notebook_html(findings: Findings) -> str:
    page = _verdict_page(findings)
    if not findings.timeline.years:
        return page.fragment()
    equity = breakdowns.equity(_uncrowded(findings))
    title, log = _equity_scale(equity)
    sketch = charts.sketch(title, equity, _pens(findings), log=log)
    return replace(page, lead=[*page.lead, sketch, _arms_table(findings)]).fragment()


def _verdict_page(findings: Findings) -> Page:
    (name, first), *others = findings.verdicts.items()
    several_hints = bool(findings.command == "compare" and others)
    lead: list[Block] = [Text(wording.money(findings))]
    if testable := {name: v for name, v in findings.verdicts.items() if v.testable}:
        lead.append(Intervals(testable if several_hints else {wording.pair(v): v for v in testable.values()}))
    lead += _warnings(findings)  # before the details, as one of them may void the verdict
    if several_hints:
        lead.append(Text("Each hint is tested against the same learner with no hint."))
    else:
        lead += [Text(wording.evidence(first))] if first.testable else []
        lead += [Text(_in_full(*other)) for other in others]
    lead.append(Bullets("What this assumes", wording.assumptions(findings)))
    if several_hints:
        return Page(wording.title(findings), wording.tally(findings.verdicts), lead)
    return Page(wording.title(findings), wording.headline(name, first), lead, tone=first.label)


def _in_full(name: str, verdict: Verdict) -> str:
    return wording.headline(name, verdict) + (f" {wording.evidence(verdict)}" if verdict.testable else "")


def _warnings(findings: Findings) -> Iterator[Block]:
    ruins = [
        f"{name} lost everything on {listed(symbols, 4)}. A sleeve stops trading at zero."
        for name, arm in _uncrowded(findings).items()
        if (symbols := breakdowns.wiped_out(arm.book))
    ]
    warnings = [*ruins[:1], *findings.warnings, *ruins[1:]]  # so that neither kind can hide the other
    if warnings:
        yield Bullets("Warnings", warnings[:_WARNINGS_SHOWN], warning=True)
    if more := warnings[_WARNINGS_SHOWN:]:
        yield Fold(f"More warnings ({len(more):,})", [Bullets("", more, warning=True)])


def _equity(findings: Findings) -> Iterator[Block]:
    arms, pens = _uncrowded(findings), _pens(findings)
    caption = "The controls are drawn with their hints, below." if len(arms) < len(findings.arms) else ""
    yield _equity_chart(breakdowns.equity(arms), pens, caption)
    yield charts.lines("Fall from the peak so far", breakdowns.drawdown(arms), pens=pens, height=220)
    yield _arms_table(findings)
    yield Fold("What the arms and columns mean", [Bullets("", wording.glossary(findings))])


def _controls(findings: Findings) -> Iterator[Block]:
    return _hint_controls(findings) if findings.command == "compare" else _timing_controls(findings)


def _timing_controls(findings: Findings) -> Iterator[Block]:
    yield Text(
        "The verdict is on timing, so the strategy is set against holding the asset at the strategy's own "
        "mean position so far. A lead won in a few jumps is weaker evidence than a steady one."
    )
    book, pens = findings.headline.book, _pens(findings)
    leads, looks = {"over its mean position": timing_of(book)}, {"over its mean position": pens["strategy"]}
    if "shifted-posts" in pens:
        yield Text("The placebo is the same learner on stale posts, which can hold no news.")
        leads["over stale posts"] = between(book, findings["shifted-posts"].book)
        looks["over stale posts"] = pens["shifted-posts"]
    frame = breakdowns.leads(leads, findings.timeline)
    yield charts.lines("The strategy's lead in net return, summed", frame, pens=looks, height=260)


def _hint_controls(findings: Findings) -> Iterator[Block]:
    yield Text(
        "The noise control teaches random answers on the hint's own examples, and the false control teaches "
        "its opposite. A true belief should beat no hint and its noise control, and its opposite should hurt."
    )
    pens = _pens(findings)
    for name, verdict in findings.verdicts.items():
        tests = (verdict, verdict.control, verdict.false_control)
        if testable := {wording.pair(test): test for test in tests if test and test.testable}:
            yield Intervals(testable, f"{name}: yearly effects, with 95% intervals")
        taught = [arm for arm in (name, f"{name}:noise", f"{name}:false") if arm in findings.arms]
        leads = {arm: between(findings[arm].book, findings["none"].book) for arm in taught}
        frame = breakdowns.leads(leads, findings.timeline)
        yield charts.lines(f"{name}: lead in net return over no hint, summed", frame, pens=pens, height=240)
    yield Table.of(findings.scoreboard, wording.HINT_COLUMNS, "Yearly effects against no hint", pens)
    yield Text(
        '"Violated" is how far the scores are from what the hint claims, on bars that were not trained on: '
        "without the hint, and with it. At 0 they obey it.",
        quiet=True,
    )


def _members(findings: Findings) -> Iterator[Block]:
    name, arm = findings.verdict.arm, findings.headline
    if arm.size < 2:
        return
    curves, returns = breakdowns.by_member(arm)
    yield Text(wording.spread(name, arm, returns))
    whole = pd.Series(arm.book.equity, curves.index, name=f"{name}, all together")
    if arm.weights is not None:
        pens = {key: pen._replace(width=1.1) for key, pen in _member_pens(arm).items()}
        yield _equity_chart(curves.join(whole), pens | {str(whole.name): _pens(findings)[name]})
        yield Table.of(
            returns.rename_axis("member").to_frame("yearly return alone"), wording.signed, pens=pens
        )
        return
    ranks = np.quantile(curves.to_numpy(), [0, 1, 0.5], axis=1).T
    band = pd.DataFrame(ranks, curves.index, ["lowest", "highest", "median member"]).join(whole)
    looks = dict(zip(band, [colours.BAND, colours.BAND, colours.MEDIAN, _pens(findings)[name]], strict=True))
    yield charts.with_band(_equity_chart(band, looks), "lowest to highest member")


def _years(findings: Findings) -> Iterator[Block]:
    index, pens = findings.timeline.index, _pens(findings)
    years = breakdowns.by_year(findings.arms)
    if len(years) < 2:
        return
    yield Text(
        f"Net return within each calendar year. The first runs from {when(index[0])} and the last to "
        f"{when(index[-1])}; neither is scaled up to a whole year."
    )
    pair = [findings.verdict.arm, "none" if findings.command == "compare" else "hold"]
    yield charts.columns("Return by year", years[pair], pens=pens)
    yield Fold("Every arm, year by year", [Table.of(years, wording.signed, pens=pens)])


def _symbols(findings: Findings) -> Iterator[Block]:
    if len(findings.timeline.symbols) < 2:
        return
    name = findings.verdict.arm
    table = breakdowns.by_symbol(_uncrowded(findings)).sort_values(name, ascending=False, kind="stable")
    yield Text(
        f"Yearly net return over each symbol's own test bars, best first. Of the {len(table):,} symbols, "
        f"{wording.the_arm(name)} made money on {(table[name] > 0).sum():,}. Some will look good by luck: "
        "keeping only those is a new strategy, which this study has not tested."
    )
    columns: wording.Columns = {arm: (arm, wording.signed) for arm in table}
    table["test bars"] = pd.Series(map(len, findings.timeline.rows), findings.timeline.symbols)
    yield Table.of(table, columns | {"test bars": ("test bars", "{:,}".format)}, pens=_pens(findings))


def _costs(findings: Findings) -> Iterator[Block]:
    name, arm = findings.verdict.arm, findings.headline
    returns = breakdowns.by_cost(_uncrowded(findings), arm)
    returns.index = (returns.index * 1e4).round(3)
    yield Text(wording.break_even(name, arm))
    chart = charts.lines(
        "Yearly return of the same positions", returns, pens=_pens(findings), x_title="one-way cost, bp"
    )
    yield charts.mark(chart, arm.book.cost * 1e4, f"tested at {findings.trading.cost}")


def _weights(findings: Findings) -> Iterator[Block]:
    for name, arm in _judged(findings).items():
        if arm.weights is None:
            continue
        averaged = ", averaged over the symbols" if len(arm.markets) > 1 else ""
        yield Text(
            f"Each member is weighed by its own earlier results. {wording.latest_weights(arm.weights)}"
        )
        yield charts.shares(
            f"Weights in {wording.the_arm(name)}{averaged}", arm.weights, pens=_member_pens(arm)
        )


def _equity_chart(equity: pd.DataFrame, pens: dict[str, Pen], caption: str = "") -> Chart:
    title, log = _equity_scale(equity)
    return charts.lines(title, equity, pens=pens, percent=False, log=log, caption=caption)


def _equity_scale(equity: pd.DataFrame) -> tuple[str, bool]:
    """The title, and whether the scale is logarithmic. A fall to zero has no place on one."""
    lowest, highest = equity.min(axis=None), equity.max(axis=None)
    log = bool(lowest > 0 and highest > _LOG_FROM * lowest)
    return "What 1 grew to, after costs" + (" (log scale)" if log else ""), log


def _arms_table(findings: Findings) -> Table:
    return Table.of(findings.table, wording.ARM_COLUMNS, "Every arm; rates are yearly", _pens(findings))


def _judged(findings: Findings) -> dict[str, Arm]:
    """The arms that the verdicts are about."""
    return {verdict.arm: findings[verdict.arm] for verdict in findings.verdicts.values()}


def _unhinted(findings: Findings) -> dict[str, Arm]:
    return {"none": findings["none"]} if findings.command == "compare" else {}


def _uncrowded(findings: Findings) -> dict[str, Arm]:
    """The judged arms, then the others: without the hints' controls, if there are too many to tell apart."""
    arms = _judged(findings) | dict(findings.arms)
    controls = {f"{hint}:{kind}" for hint in findings.verdicts for kind in ("noise", "false")}
    return {name: arm for name, arm in arms.items() if len(arms) <= _CROWDED or name not in controls}


def _pens(findings: Findings) -> dict[str, Pen]:
    return colours.pens(findings.arms)


def _member_pens(arm: Arm) -> dict[str, Pen]:
    return colours.member_pens(dict.fromkeys(name for forecast in arm.forecasts for name in forecast.names))
