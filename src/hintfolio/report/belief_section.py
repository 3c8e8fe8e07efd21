"""The beliefs: what was learned of each input with them and without, and how far the data trusts each."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from hintfolio.engine.arm import Arm
from hintfolio.engine.roles import Role
from hintfolio.learners.base import DEVIATIONS, PRIOR_TRUST, Responses
from hintfolio.report import charts, colours, sketches
from hintfolio.report.blocks import Block, Text
from hintfolio.report.cast import Cast

_MOST_INPUTS = 16
# By the least trust at which it applies.
_READINGS = {
    0.9: "supports",
    PRIOR_TRUST + 0.1: "leans towards",
    PRIOR_TRUST - 0.15: "says little about",
    0.15: "leans against",
    0.0: "rejects",
}


def beliefs(cast: Cast) -> Iterator[Block]:
    yield from curves(cast)
    trust = trust_in_hints(cast)
    if not trust.empty:
        pens = colours.pens(trust) | {label: pen for label, pen in cast.pens.items() if label in trust}
        caption = (
            f"Trust is the probability that a hint is true, given the returns so far. It starts at "
            f"{PRIOR_TRUST:.0%} when training begins. A true hint may still add nothing after costs: that is "
            "what the verdict tests."
        )
        chart = charts.lines("Trust in each hint", trust, pens=pens, caption=caption, height=240)
        yield charts.from_zero_to_one(chart)


def trust_sentences(cast: Cast) -> Iterator[Block]:
    """What the data now makes of each belief."""
    trust = trust_in_hints(cast)
    if trust.empty:
        return
    readings = [
        f"{next(words for least, words in _READINGS.items() if now >= least)} {hint} ({_share(now)})"
        for hint, now in trust.iloc[-1].items()
    ]
    yield Text(
        f"So far the data {'; it '.join(readings)}.",
        aside=f"That is the trust in {'each' if len(readings) > 1 else 'the'} hint: the probability that "
        f"it is true, which began at {PRIOR_TRUST:.0%}.",
    )


def trust_in_hints(cast: Cast) -> pd.DataFrame:
    """Test bar x hint."""
    measured = [arm.trust for arm in cast.judged.values() if arm.trust is not None]
    return pd.concat(measured, axis=1).dropna(axis=1, how="all") if measured else pd.DataFrame()


def curves(cast: Cast, place: int | None = None) -> Iterator[Block]:
    """For the symbol at `place`, or else averaged over the symbols."""
    arms = cast.having(Role.UNHINTED) | cast.judged
    scores = {label: _responses(arm, place) for label, arm in arms.items()}
    pens = {label: cast.pens[label] for label in arms}
    if not (unhinted := _responses(cast.findings.headline, place, unhinted=True)).empty and len(arms) == 1:
        told = "with the hints" if len(cast.findings.headline.spec.hints) > 1 else "with the hint"
        scores = {"no hint": unhinted, told: scores[cast.lead]}
        pens = {"no hint": colours.UNHINTED, told: pens[cast.lead]}
    scores = {label: frame for label, frame in scores.items() if not frame.empty}
    if not scores:
        return
    by_input = _strongest(scores)
    symbols = cast.findings.timeline.symbols
    whose = (
        f"for {symbols[place]}"
        if place is not None
        else "averaged over the symbols"
        if len(symbols) > 1
        else ""
    )
    caption = (
        f"The model's score at its latest fit, as one input goes from {-DEVIATIONS[0]:g} standard deviations "
        "below its usual value to as many above, and the others stay usual. Above the grey line it leans "
        "long, and below it short. A name such as trend16 is the price trend over about 16 bars."
    )
    title = "The score against each input" + (f", {whose}" if whose else "")
    yield sketches.curves(title, by_input, pens, caption if place is None else "")


def _responses(arm: Arm, place: int | None, *, unhinted: bool = False) -> pd.DataFrame:
    """Deviation x input."""
    forecasts = arm.forecasts if place is None else [arm.forecasts[place]]
    by_input: dict[str, list[np.ndarray]] = {}
    for responses in (forecast.responses for forecast in forecasts):
        for name, curve in _rows(responses, unhinted):
            by_input.setdefault(name, []).append(curve)
    return pd.DataFrame({name: np.mean(own, axis=0) for name, own in by_input.items()}, DEVIATIONS)


def _rows(responses: Responses | None, unhinted: bool) -> Iterator[tuple[str, np.ndarray]]:
    if responses and (scores := responses.unhinted if unhinted else responses.scores) is not None:
        yield from zip(responses.names, scores, strict=True)


def _strongest(scores: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """By input, in the model's own order, the curves of those that move the score most."""
    table = pd.concat(scores, axis=1, names=["line", "input"])
    reach = (table.max() - table.min()).groupby("input", sort=False).max()
    kept = reach.index[reach.rank(ascending=False, method="first") <= _MOST_INPUTS]
    return {name: table.xs(name, axis=1, level="input") for name in kept}


def _share(trust: float) -> str:
    """Never 0% or 100%, as no amount of data gives certainty."""
    return "over 99%" if trust > 0.99 else "under 1%" if trust < 0.01 else f"{trust:.0%}"
