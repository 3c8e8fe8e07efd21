"""One look for each arm in every chart, from Okabe and Ito's and Paul Tol's colour-blind palettes."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import NamedTuple


class Pen(NamedTuple):
    colour: str
    dash: str = "solid"  # or "dash", or "dot"
    width: float = 1.3


_COLOURS = ("#0072b2", "#009e73", "#882255", "#56b4e9", "#999933", "#332288")
_MEMBERS = ("#44aa99", "#ddcc77", "#882255", "#88ccee", "#117733", "#cc6677", "#332288", "#999933")
_BY_ROLE = {
    "none": Pen("#33383f"),
    "hold": Pen("#949ba4", width=1.6),
    "moving-average": Pen("#cc79a7"),
    "cash": Pen("#c9ced4"),
    "shifted-posts": Pen("#e69f00"),
}
_BY_CONTROL = {"noise": Pen("#e69f00"), "false": Pen("#b84a00", "dot")}
BAND, MEDIAN = Pen("#cfe3f1"), Pen("#57606a", width=1)


def pens(names: Iterable[str]) -> dict[str, Pen]:
    """Baselines and controls always look the same. The rest take colours in turn, and then dashes."""
    free = cycle(Pen(colour, dash, 1.9) for dash, colour in product(("solid", "dash", "dot"), _COLOURS))
    return {name: _fixed(name) or next(free) for name in names}


def member_pens(names: Iterable[str]) -> dict[str, Pen]:
    """Members of a mix, apart from any arm's look unless they are that arm's rule."""
    free = cycle(Pen(colour) for colour in _MEMBERS)
    return {name: _BY_ROLE.get(name) or next(free) for name in names}


def _fixed(name: str) -> Pen | None:
    hint, _, control = name.rpartition(":")
    return _BY_CONTROL.get(control) if hint else _BY_ROLE.get(name)
