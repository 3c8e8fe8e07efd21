"""The report of a study, and its short form for a notebook. A part is shown only where it applies."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from hintfolio.engine.findings import Findings
from hintfolio.errors import counted, listed
from hintfolio.report import (
    belief_section,
    breakdowns,
    control_sections,
    holding_section,
    metrics,
    model_sections,
    opening,
    search_section,
    sketches,
    symbol_section,
    text_section,
)
from hintfolio.report import return_sections as returns
from hintfolio.report.assumptions import assumptions, fills_and_costs
from hintfolio.report.blocks import Block, Bullets, Fold, Grid, Section, Text
from hintfolio.report.cast import Cast
from hintfolio.report.opening import Opening
from hintfolio.report.page import Page

_NOTES_SHOWN = 8
_PARTS: dict[str, Callable[[Cast], Iterable[Block]]] = {
    text_section.TITLE: lambda cast: text_section.reading_blocks(cast.findings),
    "The search": lambda cast: search_section.search_blocks(cast.findings),
    "Equity and drawdown": returns.equity,
    "What was learned": belief_section.beliefs,
    "Holdings": holding_section.holdings,
    "A closer look": symbol_section.one_symbol,
    "Against the controls": control_sections.controls,
    "By year": returns.by_year,
    "By symbol": returns.by_symbol,
    "Costs": returns.by_cost,
    "The models inside": model_sections.models,
}
_NEED_POSITIONS = (holding_section.holdings, symbol_section.one_symbol, returns.by_cost)


def report_html(findings: Findings) -> str:
    cast = Cast(findings)
    # A single bar has no course to draw and no rate to take apart.
    parts = _PARTS if findings.timeline.years else {}
    parts = {title: part for title, part in parts.items() if not (cast.is_record and part in _NEED_POSITIONS)}
    sections = [
        *(Section(title, *blocks(cast)) for title, blocks in parts.items()),
        Section("Terms and data", Bullets("What this assumes", assumptions(findings)), *_data(findings)),
    ]
    page = _first_screen(cast)
    count = len(opening.notes(findings))
    notes = f" The last section has {counted(count, 'note')} on the data." if count else ""
    terms = Text(fills_and_costs(findings) + notes, quiet=True)
    return replace(page, lead=[*page.lead, terms], sections=sections).html()


def notebook_html(findings: Findings) -> str:
    cast = Cast(findings)
    page = _first_screen(cast)
    more: list[Block] = []
    if findings.timeline.years:
        equity = breakdowns.equity(cast.drawn)
        title, log = returns.equity_scale(equity, returns.GROWTH)
        more += [sketches.sketch(title, equity, cast.pens, log=log), returns.all_figures(cast)]
    more += [Text(" ".join(assumptions(findings)), quiet=True), *_notes(findings)]
    return replace(page, lead=[*page.lead, *more]).fragment()


def _first_screen(cast: Cast) -> Page:
    findings, first = cast.findings, Opening.of(cast.findings)
    figures = Grid.of(cast.table(cast.principals), metrics.columns(*metrics.RETURN_AND_RISK), pens=cast.pens)
    lead = [*first.money, *([figures] if findings.timeline.years else []), *first.luck]
    title = listed(findings.timeline.symbols, 4)
    return Page(title, first.headline, lead, tone=first.tone, question=first.question)


def _data(findings: Findings) -> list[Block]:
    return [*_notes(findings), *([Bullets("What was read", findings.read)] if findings.read else [])]


def _notes(findings: Findings) -> list[Block]:
    notes = opening.notes(findings)
    blocks: list[Block] = [Bullets("Notes on the data", notes[:_NOTES_SHOWN], warning=True)] if notes else []
    if more := notes[_NOTES_SHOWN:]:
        blocks.append(Fold(f"More notes ({len(more):,})", [Bullets("", more, warning=True)]))
    return blocks
