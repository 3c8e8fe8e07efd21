"""The blocks that a page is made of. Each is drawn by the macro of its name in templates/blocks.html."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from hintfolio.evidence.verdict import Verdict
from hintfolio.report import wording
from hintfolio.report.colours import Pen


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False
    aside: str = ""  # detail that follows, in a lighter tone


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]
    warning: bool = False


@dataclass(frozen=True)
class Grid:
    """Rows of figures. A row's first cell is its name, and stays in view when a narrow screen scrolls."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    pens: Mapping[str, Pen] = field(default_factory=dict)  # a row or column of such a name gets its colour

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        columns: wording.Columns | Callable[[float], str],
        caption: str = "",
        pens: Mapping[str, Pen] | None = None,
    ) -> Grid:
        """`frame`, with its index as the first column. One function writes every column alike."""
        if callable(columns):
            columns = {key: (str(key), columns) for key in frame}
        cells = [[write(value) for value in frame[key]] for key, (_, write) in columns.items()]
        headings = [str(frame.index.name or ""), *(heading for heading, _ in columns.values())]
        return cls(headings, list(zip(map(str, frame.index), *cells, strict=True)), caption, pens or {})

    def only(self, columns: Sequence[int]) -> Grid:
        """The names, and the `columns` at these places, counted from 1."""
        headings, *rows = ([row[0], *(row[c] for c in columns)] for row in (self.headings, *self.rows))
        return replace(self, headings=headings, rows=rows)


@dataclass(frozen=True)
class Bars:
    """Named figures, each with a bar from zero."""

    title: str
    headings: tuple[str, str]
    rows: Sequence[tuple[str, float]]
    writer: Callable[[float], str] | None = None
    reach: Sequence[float] = ()  # other values that the scale must hold, to match another table's

    @property
    def ruler(self) -> Ruler:
        return Ruler.over([*self.reach, *(value for _, value in self.rows)])

    @cached_property
    def digits(self) -> int:
        """Decimals that give the largest figure three digits. The rest take as many, so that they line up."""
        largest = max(-self.ruler.low, self.ruler.high)
        return min(max(2 - math.floor(math.log10(largest)), 0), 12)

    def write(self, value: float) -> str:
        return self.writer(value) if self.writer else wording.number(value, self.digits)


@dataclass(frozen=True)
class Intervals:
    """Verdicts by name, each drawn as its effect and interval beside zero."""

    verdicts: Mapping[str, Verdict]
    caption: str = "Effect on the yearly return, with its 95% interval"
    write: Callable[[float], str] = wording.signed

    @property
    def ruler(self) -> Ruler:
        return Ruler.over([end for v in self.verdicts.values() for end in (v.low, v.high)], margin=0.08)


@dataclass(frozen=True)
class Chart:
    """Made in charts.py. The title and legend are HTML, so they wrap and never cover data."""

    title: str
    figure: dict[str, Any]  # for plotly; a trace with no x takes the figure's
    legend: Mapping[str, Pen]  # a trace's `meta` is the number of its entry
    caption: str = ""


@dataclass(frozen=True)
class Sketch:
    """Lines that need no script. Places are in per cent, from the left and from the top."""

    title: str
    legend: Mapping[str, Pen]
    points: Mapping[str, str]  # by line, as SVG lists them
    levels: Mapping[str, float]  # the grid: by label, its place
    ends: tuple[str, str]


@dataclass(frozen=True)
class Curves:
    """Small pictures side by side, each running from a low input to a high one."""

    title: str
    legend: Mapping[str, Pen]
    pictures: Mapping[str, Mapping[str, str]]  # by name, then by line: the points, as in a Sketch
    caption: str


@dataclass(frozen=True)
class Fold:
    """Blocks that are hidden until the reader asks. A chart cannot size itself in one."""

    title: str
    blocks: Sequence[Block]
    is_open: bool = False


@dataclass(frozen=True)
class Picker:
    """A list of symbols. The one that the reader picks fills the charts, and brings up its own blocks."""

    symbols: Sequence[str]
    first: int  # the place of the symbol that is shown at the start
    charts: Sequence[Chart]
    series: Mapping[str, Any]  # for templates/picker.js
    details: Sequence[tuple[Sequence[int], Sequence[Block]]]  # the places of some symbols, and their blocks


Block = Text | Bullets | Grid | Bars | Intervals | Chart | Sketch | Curves | Fold | Picker


class Section:
    """A title and its blocks. With no block, it is left out of the page."""

    def __init__(self, title: str, *blocks: Block | None) -> None:
        self.title = title
        self.blocks = [block for block in blocks if block is not None]


@dataclass(frozen=True)
class Ruler:
    """Places values, and zero, along a width of 100."""

    low: float
    high: float

    @classmethod
    def over(cls, values: Sequence[float], margin: float = 0.0) -> Ruler:
        finite = [0.0, *filter(math.isfinite, values)]
        low, high = min(finite), max(finite)
        room = (high - low) * margin if high > low else 1.0
        return cls(low - room, high + room)

    def at(self, value: float) -> float:
        return round(100 * ((value if math.isfinite(value) else 0.0) - self.low) / (self.high - self.low), 2)

    def span(self, one: float, other: float) -> str:
        """The style of a box from one value to the other."""
        left, right = sorted([self.at(one), self.at(other)])
        return f"left:{left}%;width:{right - left:.2f}%"
