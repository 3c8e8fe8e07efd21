"""The demonstration: studies that need no file, each reported as it falls."""

from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.rule import Rule

from hintfolio import datasets
from hintfolio.hints.catalogue import Symmetry
from hintfolio.report.terminal import plain
from hintfolio.study.result import Result
from hintfolio.study.study import Study
from hintfolio.trading.terms import Trading


@dataclass(frozen=True)
class Part:
    title: str
    description: str
    simulated: bool
    result: Result


@dataclass(frozen=True)
class Demo:
    parts: dict[str, Part]

    def summary(self) -> dict[str, Any]:
        return {
            name: {"description": part.description, "simulated": part.simulated} | part.result.summary()
            for name, part in self.parts.items()
        }

    def __rich__(self) -> RenderableType:
        shown = [
            (Rule(part.title, align="left"), plain(part.description, "italic"), "", part.result, "")
            for part in self.parts.values()
        ]
        closing = "Now your own file: hintfolio compare prices.csv --hint symmetry --out out"
        return Group(*(line for lines in shown for line in lines), plain(closing))


def run_demo(**machines: Any) -> Demo:
    at_close = Trading(fill="close")
    market = datasets.simulate_market(3000, edge="trend", sharpe=1.2, symbols=8)
    simulated = Part(
        "1. A simulated market",
        "Eight simulated assets with a planted symmetric edge, so the hint is true by construction.",
        True,
        Study(market, trading=at_close, **machines).compare(Symmetry()),
    )
    real = Part(
        "2. Real exchange rates",
        "Four currencies against the euro. Source: the European Central Bank's reference rates.",
        False,
        Study(datasets.ecb_rates(), **machines).compare(Symmetry()),
    )
    return Demo({"simulated": simulated, "ecb": real})
