"""Findings as terminal text. Every string goes through `plain`, so none acts as markup or control codes."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import Role
from hintfolio.readers.plain_text import printable
from hintfolio.report import blocks, holding_section, metrics, opening, wording
from hintfolio.report.assumptions import assumptions, widening
from hintfolio.report.blocks import Block, Bullets, Grid
from hintfolio.report.cast import Cast
from hintfolio.report.control_sections import hint_table
from hintfolio.report.opening import Opening
from hintfolio.report.search_section import search_leaders
from hintfolio.report.text_section import reading_blocks

_STYLES = {"helps": "bold green", "hurts": "bold red", "inconclusive": "bold yellow", "suspect": "bold red"}
_NOTES_SHOWN = 5
_NAME_WIDTH = 28  # where room is short, a longer name is broken between its words
_GAP = 2  # between columns
WIDTH = 100


def overview(findings: Findings) -> RenderableType:
    """The opening, then every arm's figures, then the terms and the notes on the data."""
    first = Opening.of(findings)
    lines: list[RenderableType] = [plain(first.question), ""]
    lines += [plain(first.headline, _STYLES.get(first.tone, "bold")), *render(first.money), ""]
    lines += render([*([hint_table(findings)] if opening.compares_several(findings) else []), *first.luck])
    cast = Cast(findings)
    lines += render([*reading_blocks(findings), *search_leaders(findings)])
    figures = metrics.RETURN_AND_RISK if cast.is_record else metrics.WITH_TRADING
    lines.append(table(cast.table(), metrics.columns(*figures)))
    if not cast.is_record:
        lines.append(plain(" ".join(_key(cast)), "dim"))
        lines.append(plain(holding_section.latest_sentence(cast)))
    terms = [sentence for sentence in assumptions(findings) if sentence not in widening(findings)]
    lines += [plain(" ".join(terms)), *(plain(line, "dim") for line in findings.read)]
    notes = opening.notes(findings)
    lines += [plain(f"Note: {note}", "yellow") for note in notes[:_NOTES_SHOWN]]
    if more := len(notes[_NOTES_SHOWN:]):
        lines.append(plain(f"The report and the JSON summary list {more} more.", "yellow"))
    return Group(*lines)


def _key(cast: Cast) -> Iterator[str]:
    """The table's words that a trader may not know."""
    if cast.having(Role.NOISE_CONTROL):
        yield '"As noise" has random answers in place of the hint, and "reversed" has its opposite.'
    yield '"One bar late" is the yearly return with every trade filled a bar later.'


def render(shown: Iterable[Block]) -> Iterator[RenderableType]:
    """The words and tables among a page's blocks. Pictures are left out."""
    for block in shown:
        if isinstance(block, blocks.Text):
            yield plain(f"{block.text} {block.aside}".strip(), "dim" if block.quiet else "")
        elif isinstance(block, Bullets):
            style = "bold red" if block.warning else ""
            yield from [plain(f"{block.title}:", style)] if block.title else []
            yield from (plain(f"- {item}", style) for item in block.items)
        elif isinstance(block, Grid):
            if block.caption:
                yield Group("", plain(block.caption))
            yield _FittedGrid(block)


def table(frame: pd.DataFrame, columns: wording.Columns) -> RenderableType:
    """`frame`, with its index as the first column."""
    return _FittedGrid(Grid.of(frame, columns))


@dataclass(frozen=True)
class _FittedGrid:
    """No word or figure is cut: columns that do not fit go to a second table below."""

    grid: Grid

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names, *cells = (
            list(map(printable, c)) for c in zip(self.grid.headings, *self.grid.rows, strict=True)
        )
        widths = [max(map(cell_len, [*_two_lines(heading), *rest])) + _GAP for heading, *rest in cells]
        longest_word = max((cell_len(word) for name in names for word in name.split()), default=0)
        room = max(options.max_width - sum(widths), _NAME_WIDTH)
        name_width = max(longest_word, min(max(map(cell_len, names)), room))
        name_width = max(min(name_width, options.max_width - max(widths, default=0)), 1)
        taken: list[int] = []
        for column, width in enumerate(widths, 1):
            if taken and name_width + width + sum(widths[c - 1] for c in taken) > options.max_width:
                yield from _ruled(self.grid.only(taken), name_width)
                taken = []
            taken.append(column)
        yield from _ruled(self.grid.only(taken), name_width)
        yield ""


def _ruled(grid: Grid, name_width: int) -> Iterator[RenderableType]:
    ruled = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, _GAP - 1))
    ruled.add_column(plain(grid.headings[0]), overflow="fold", width=name_width)
    for heading in grid.headings[1:]:
        ruled.add_column(Text("\n").join(map(plain, _two_lines(heading))), justify="right", no_wrap=True)
    for row in grid.rows:
        ruled.add_row(*map(plain, row))
    yield from ("", ruled)


def _two_lines(heading: str) -> list[str]:
    """`heading`, broken at the space that leaves it narrowest."""
    words = heading.split(" ")
    breaks = ([" ".join(words[:n]), " ".join(words[n:])] for n in range(1, len(words)))
    return min(breaks, key=lambda lines: max(map(cell_len, lines)), default=[heading])


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def as_text(renderable: RenderableType) -> str:
    """What a terminal would show, without colour."""
    page = io.StringIO()
    Console(file=page, width=WIDTH, color_system=None, force_jupyter=False).print(renderable)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
