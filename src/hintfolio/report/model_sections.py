"""The models that a strategy is made of: their weights, and how each did alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hintfolio.engine.arm import Arm
from hintfolio.report import breakdowns, charts, colours
from hintfolio.report.blocks import Block, Grid, Text
from hintfolio.report.cast import Cast
from hintfolio.report.return_sections import equity_chart
from hintfolio.report.wording import signed

_MODELS = {
    "bayes": "Bayesian regression",
    "net": "neural networks",
    "tone": "tone of the posts",
    "words": "word classifier",
    "rules": "volume rules",
    "panel": "simple price rules",
    "moving-average": "moving-average model",
    "hold": "always-long model",
    "hinted": "model with the hints",
    "plain": "model without the hints",
}
_BY_MODEL = "What 1 grew to, by model trading alone"
_NOT_EVIDENCE = "They all saw the same prices, so their agreement says nothing about luck."


def models(cast: Cast) -> Iterator[Block]:
    arm = cast.findings.headline
    if arm.size > 1:
        yield from _committee(cast, arm) if arm.weights is None else _mix(cast, arm, arm.weights)


def latest_weights(weights: pd.DataFrame) -> str:
    latest = weights.iloc[-1].rename(_MODELS).sort_values(ascending=False, kind="stable")
    return f"The mix at the last bar: {', '.join(f'{name} {share:.0%}' for name, share in latest.items())}."


def _mix(cast: Cast, arm: Arm, weights: pd.DataFrame) -> Iterator[Block]:
    curves, returns = breakdowns.by_member(arm)
    pens = colours.part_pens(weights.rename(columns=_MODELS))
    yield Text(
        f"Several models make up {cast.subject}, each weighed by its own earlier results. "
        f"{latest_weights(weights)} {_NOT_EVIDENCE}"
    )
    averaged = ", averaged over the symbols" if len(arm.markets) > 1 else ""
    yield charts.shares(f"Each model's weight{averaged}", weights.rename(columns=_MODELS), pens=pens)
    together = curves.rename(columns=_MODELS).assign(**{"all together": arm.book.equity})
    yield equity_chart(together, pens | {"all together": cast.pens[cast.lead]}, _BY_MODEL)
    alone = returns.rename(_MODELS).rename_axis("model").to_frame("return a year, alone")
    yield Grid.of(alone, signed, pens=pens)


def _committee(cast: Cast, arm: Arm) -> Iterator[Block]:
    curves, returns = breakdowns.by_member(arm)
    shown = "they" if len(returns) >= arm.size else f"the first {len(returns)}"
    yield Text(
        f"The average of {arm.size:,} models makes up {cast.subject}. Trading alone, {shown} return from "
        f"{signed(returns.min())} to {signed(returns.max())} a year, with a median of "
        f"{signed(returns.median())}. Together they return {signed(arm.metrics.yearly_return)}. "
        f"{_NOT_EVIDENCE}"
    )
    ranks = np.quantile(curves.to_numpy(), [0, 1, 0.5], axis=1).T
    band = pd.DataFrame(ranks, curves.index, ["worst", "best", "median model"])
    band["all together"] = arm.book.equity
    looks = dict(zip(band, [colours.BAND, colours.BAND, colours.MEDIAN, cast.pens[cast.lead]], strict=True))
    yield charts.with_band(equity_chart(band, looks, _BY_MODEL), "worst to best model")
