"""The looks of lines, from Okabe and Ito's and Paul Tol's colour-blind palettes."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import NamedTuple


class Pen(NamedTuple):
    colour: str
    dash: str = "solid"  # or "dash", or "dot"
    width: float = 1.3


_STRONG = ("#0072b2", "#009e73", "#882255", "#56b4e9", "#999933", "#332288")
_MUTED = ("#44aa99", "#ddcc77", "#882255", "#88ccee", "#117733", "#cc6677", "#332288", "#999933", "#aa4499")

UNHINTED, HOLD, RULE = Pen("#33383f"), Pen("#949ba4", width=1.6), Pen("#cc79a7")
NOISE, OPPOSITE = Pen("#e69f00"), Pen("#b84a00", "dot")
LONG, SHORT, NEITHER = Pen("#0072b2"), Pen("#d55e00"), Pen("#c9ced4")
BAND, MEDIAN = Pen("#cfe3f1"), Pen("#57606a", width=1)


def pens(names: Iterable[str]) -> dict[str, Pen]:
    """Colours in turn, and then dashes."""
    looks = cycle(Pen(colour, dash, 1.9) for dash, colour in product(("solid", "dash", "dot"), _STRONG))
    return dict(zip(names, looks, strict=False))


def part_pens(names: Iterable[str]) -> dict[str, Pen]:
    """For the parts of a whole, such as a mix's models or an account's groups."""
    return dict(zip(names, cycle(map(Pen, _MUTED)), strict=False))
