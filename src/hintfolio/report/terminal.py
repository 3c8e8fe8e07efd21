"""Findings as terminal text. Every string goes through `plain`, so none acts as markup or control codes."""

import io

import pandas as pd
from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from hintfolio.engine.findings import Findings
from hintfolio.readers.plain_text import printable
from hintfolio.report import wording

_STYLES = {"helps": "bold green", "hurts": "bold red", "inconclusive": "bold yellow", "suspect": "bold red"}
_WARNINGS_SHOWN = 5
WIDTH = 100


def overview(findings: Findings) -> RenderableType:
    """The verdicts, then the table of arms, then what they assume."""
    several_hints = findings.command == "compare" and len(findings.verdicts) > 1
    lines: list[RenderableType] = []
    for name, verdict in findings.verdicts.items():
        lines.append(plain(wording.headline(name, verdict), _STYLES[verdict.label]))
        if verdict is findings.verdict and not several_hints:
            lines.append(plain(wording.money(findings)))
        if verdict.testable and not several_hints:
            lines.append(plain(wording.evidence(verdict)))
    lines[1:1] = [
        plain(f"Beware: {suspicion}", "bold red") for suspicion in findings.suspicions[:_WARNINGS_SHOWN]
    ]
    if several_hints:
        lines += [plain(wording.money(findings)), table(findings.scoreboard, wording.HINT_COLUMNS)]
    lines.append(table(findings.table, wording.ARM_COLUMNS))
    if (weights := findings.headline.weights) is not None:
        lines.append(plain(wording.latest_weights(weights)))
    lines.append(plain(" ".join(wording.assumptions(findings))))
    lines += [plain(line, "dim") for line in findings.read]
    notes = [note for note in findings.warnings if note not in findings.suspicions[:_WARNINGS_SHOWN]]
    lines += [plain(f"Note: {note}", "yellow") for note in notes[:_WARNINGS_SHOWN]]
    if more := notes[_WARNINGS_SHOWN:]:
        lines.append(
            plain(f"And {len(more)} more notes, which the report and the JSON summary list.", "yellow")
        )
    return Group(*lines)


def table(frame: pd.DataFrame, columns: wording.Columns) -> Table:
    """`frame`, with its index as the first column."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1), collapse_padding=True)
    grid.add_column(plain(str(frame.index.name or "")), overflow="fold", min_width=14)
    cells = {key: [write(value) for value in frame[key]] for key, (_, write) in columns.items()}
    for heading, _ in columns.values():
        # A figure is never cut or wrapped; only the names give way in a narrow terminal.
        lines = map(plain, heading.rsplit(" ", 1))
        grid.add_column(Text("\n").join(lines), justify="right", no_wrap=True)
    for name, *row in zip(frame.index, *cells.values(), strict=True):
        grid.add_row(plain(str(name)), *map(plain, row))
    return grid


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def as_text(renderable: RenderableType) -> str:
    """What a terminal would show, without colour."""
    page = io.StringIO()
    Console(file=page, width=WIDTH, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
