"""The demonstration: studies that need no file, each reported as it falls."""

from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.rule import Rule

from hintfolio import datasets
from hintfolio.account.terms import Trading
from hintfolio.hints.catalogue import Symmetry
from hintfolio.learners.blend import Blend
from hintfolio.learners.net.learner import Net
from hintfolio.report.terminal import plain
from hintfolio.study import Result, Study
from hintfolio.walkforward.schedule import WalkForward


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
    market = datasets.simulate_market(2520, edge="both", sharpe=1.5, symbols=24, volatility=0.15)
    one_year = Net(committee=8, schedule=WalkForward(250))
    simulated = Part(
        "1. A simulated market",
        "24 simulated assets with a planted symmetric edge, and one year of bars to learn it from. "
        "The hint is true by construction.",
        True,
        Study(market, learner=one_year, trading=Trading(fill="close"), **machines).compare(Symmetry()),
    )
    real = Part(
        "2. Real exchange rates",
        "Four currencies against the euro. Source: the European Central Bank's reference rates.",
        False,
        Study(datasets.ecb_rates(), **machines).compare(Symmetry()),
    )
    prices, posts = datasets.simulate_board(500, symbols=4, words=0.4, rule=0.2)
    board = Part(
        "3. A simulated message board",
        "Four simulated stocks whose posts and volume give away part of the next move.",
        True,
        Study(prices, posts=posts, calendar="XNYS", learner=Blend(), **machines).run(),
    )
    return Demo({"simulated": simulated, "ecb": real, "text": board})
