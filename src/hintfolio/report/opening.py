"""What comes first, in the terminal and on the page: what was tested, what it made, and if that is luck."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from hintfolio.engine.findings import Findings
from hintfolio.evidence.verdict import Verdict
from hintfolio.report import narrative, wording
from hintfolio.report.assumptions import widening
from hintfolio.report.belief_section import trust_sentences
from hintfolio.report.blocks import Block, Bullets, Intervals, Text
from hintfolio.report.cast import Cast
from hintfolio.report.search_section import search_sentence
from hintfolio.report.text_section import reading_sentence
from hintfolio.report.wording import capital

_DOUBTS_SHOWN = 3
_SUSPECT = "Suspect: do not rely on this result."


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
        answer, tone, money = wording.short_answer(name, first), str(first.label), narrative.made(findings)
        if compares_several(findings):
            answer, tone = wording.tally(verdicts), ""
        if any(verdict.label == "suspect" for verdict in verdicts.values()):
            headline, tone, sentences = _SUSPECT, "suspect", [_on_paper(money)]
        elif findings.suspicions:
            headline, sentences = answer, [_on_paper(money)]
        elif findings.command == "compare":
            headline, sentences = answer, [money, *_context(findings)]
        elif first.against == "shifted-posts":
            headline, sentences = f"{answer} {money}", list(_context(findings))
        else:
            answer = answer.replace("The strategy's", "Its").replace("the strategy's", "its")
            headline, sentences = f"{money} {answer}", list(_context(findings))
        blocks = [*_doubts(findings), *map(Text, filter(None, [*sentences, *narrative.ruins(findings)]))]
        return cls(narrative.tested(findings), headline, tone, blocks, list(_luck(findings)))


def in_order(findings: Findings) -> dict[str, Verdict]:
    """The verdicts, with that on the posts first."""
    is_later = {name: v.against != "shifted-posts" for name, v in findings.verdicts.items()}
    return {name: findings.verdicts[name] for name in sorted(is_later, key=is_later.__getitem__)}


def compares_several(findings: Findings) -> bool:
    return findings.command == "compare" and len(findings.verdicts) > 1


def _on_paper(money: str) -> str:
    return f"On paper only: {money[0].lower()}{money[1:]}"


def _context(findings: Findings) -> Iterator[str]:
    """What a reader needs to weigh the headline's figures."""
    if reading := findings.reading:
        is_wasted = reading.label == "left-to-trade" and findings.headline.metrics.total_return <= 0
        yield reading_sentence(findings) + (" This strategy made no money from it." if is_wasted else "")
    yield search_sentence(findings)
    yield " ".join([*narrative.risk(findings), *narrative.lately(findings)])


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
