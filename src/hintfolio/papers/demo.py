"""The demonstration: studies that need no file, each reported as it falls."""

from dataclasses import dataclass
from typing import Any

from rich.console import Group, RenderableType
from rich.rule import Rule

from hintfolio import datasets
from hintfolio.account.terms import Trading
from hintfolio.hints.beliefs import Momentum, Reversal
from hintfolio.learners.bayes.learner import Bayes
from hintfolio.learners.blend import Blend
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
        closing = "Now your own file: hintfolio compare prices.csv --hint momentum --out out"
        return Group(*(line for lines in shown for line in lines), plain(closing))


def short_histories(seed: int = 0, **machines: Any) -> Study:
    """Many simulated markets in which trends go on, each of which is learned from its own last year."""
    market = datasets.simulate_market(2520, edge="trend", sharpe=0.45, symbols=24, volatility=0.15, seed=seed)
    learner = Bayes(schedule=WalkForward(250, 252), pooled=False)
    trading = Trading(fill="close", target_volatility=0.1)
    return Study(market, learner=learner, trading=trading, **machines)


def run_demo(**machines: Any) -> Demo:
    simulated = Part(
        "1. A simulated market",
        "24 simulated assets in which trends go on, each with one year of bars to learn from. By "
        "construction, the belief in momentum is true and the belief in reversal is false.",
        True,
        short_histories(**machines).compare(Momentum(), Reversal()),
    )
    real = Part(
        "2. Real exchange rates",
        "Four currencies against the euro. Source: the European Central Bank's reference rates.",
        False,
        Study(datasets.ecb_rates(), **machines).compare(Momentum()),
    )
    prices, posts = datasets.simulate_board(1000, symbols=4, words=0.3, rule=0.1)
    board = Part(
        "3. A simulated message board",
        "Four simulated stocks whose posts and volume give away part of the next move.",
        True,
        Study(prices, posts=posts, calendar="XNYS", learner=Blend(), **machines).run(),
    )
    return Demo({"simulated": simulated, "ecb": real, "text": board})
