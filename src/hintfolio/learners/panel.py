"""`Panel`: many fixed trend and reversal rules, each weighted by its own record."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Annotated

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.prices import moves_of
from hintfolio.features.volatility import decayed_sum
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.earned import Outcomes
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

_HALF_LIVES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_SLOW = 4.0  # the half-life from which an average counts as a trend
_LEAN = 0.75  # the prior chance that a trend goes on, if it matters at all
_RATE, _MEMORY = 0.05, 1500.0  # a rule's edge in deviations a bar; the half-life of its record
_RULES_SHOWN = 5


@dataclass(frozen=True)
class _Shape:
    wording: str
    response: Callable[[Floats], Floats]  # from a signal of unit variance to a position
    prior: float


_STRAIGHT = _Shape("", lambda signal: np.tanh(signal / 2), 0.38)
_SHAPES = (
    _STRAIGHT,
    _Shape(", less when it is large", lambda signal: np.sin(1.2 * signal), 0.14),
    _Shape(", and the opposite when it is large", lambda signal: np.sin(2 * signal), 0.1),
    _Shape(", only after rises", lambda signal: np.tanh(signal / 2).clip(min=0), 0.025),
    _Shape(", only after falls", lambda signal: np.tanh(signal / 2).clip(max=0), 0.025),
)
_CONTRASTS_PRIOR, _HOLD_PRIOR, _CASH_PRIOR = 0.33, 0.03, 0.01


@settings
class Panel(Learner):
    """Nothing is fitted. Each rule follows or fades an average of past returns, or the gap between two.

    The score is the mean of the rules' positions, weighted by how well each has done after costs.
    The first `train` bars only build their records.
    """

    train: Annotated[int, pydantic.Field(ge=5)] = 500

    @property
    def schedule(self) -> WalkForward:
        return WalkForward(self.train, 1, expanding=True)

    def origin(self, market: Market) -> int:
        return 20

    def learn(self, task: Task) -> Fit:
        # A job carries no posts, which it would not read.
        bare = (replace(s, market=replace(s.market, board=None)) for s in task.subjects)
        forecasts = task.runner.run((partial(_forecast, s, task.cost) for s in bare), len(task.subjects))
        return Fit({s.market.symbol: forecast for s, forecast in zip(task.subjects, forecasts, strict=True)})


def _forecast(subject: Subject, cost: float) -> Forecast:
    outcomes = Outcomes.of(subject, cost)
    total = np.full(len(subject.market), _CASH_PRIOR)
    position = np.zeros(len(total))
    latest: dict[str, float] = {}
    for wordings, held, chance, leans in _families(moves_of(subject.market, by_volatility=True)):
        for verb, sides, shares in (("follow", held, leans), ("fade", -held, 1 - leans)):
            # A damped move is bounded, so a record is too, and this cannot overflow.
            weights = np.exp(outcomes.record(sides, _RATE, _MEMORY))
            weights *= (chance * shares / len(held))[:, None]
            total += weights.sum(axis=0)
            latest.update(
                zip((f"{verb} {wording}" for wording in wordings), weights[:, -1].tolist(), strict=True)
            )
            weights *= sides
            position += weights.sum(axis=0)
    strongest = sorted(latest, key=latest.__getitem__, reverse=True)[:_RULES_SHOWN]
    rows = tuple((rule, float(latest[rule] / total[-1])) for rule in strongest)
    explanation = Explanation("The panel's most trusted rules", ("rule", "weight"), rows)
    return Forecast(np.tanh(1.4 * position / total)[None, subject.start :], (explanation,))


def _families(moves: Floats) -> Iterator[tuple[list[str], Floats, float, Floats]]:
    """Rules, a few at a time: their wordings, their positions as (rule, bar) with a mean square of 1, the
    family's prior, and each rule's chance of being right to follow and not to fade.
    """
    lives = np.array(_HALF_LIVES)
    decays = 0.5 ** (1 / lives)
    averages = np.array([decayed_sum(moves, life) for life in _HALF_LIVES]) * np.sqrt(1 - decays**2)[:, None]
    for shape in _SHAPES:
        wordings = [f"the {life:g}-bar average{shape.wording}" for life in lives]
        yield wordings, _positions(shape, averages), shape.prior, np.where(lives >= _SLOW, _LEAN, 0.5)
    fast, slow = np.nonzero(4 * lives[:, None] <= lives)
    a, b = decays[fast], decays[slow]
    correlation = np.sqrt((1 - a**2) * (1 - b**2)) / (1 - a * b)
    for share in (0.6, 1.0):
        gaps = (averages[slow] - share * averages[fast]) / np.sqrt(1 + share**2 - 2 * share * correlation)[
            :, None
        ]
        wordings = [
            f"the {longer:g}-bar average minus {share:g} x the {shorter:g}-bar one"
            for shorter, longer in zip(lives[fast], lives[slow], strict=True)
        ]
        yield wordings, _positions(_STRAIGHT, gaps), _CONTRASTS_PRIOR / 2, np.full(len(gaps), _LEAN)
    yield ["the asset itself"], np.ones((1, len(moves))), _HOLD_PRIOR, np.array([_LEAN])


def _positions(shape: _Shape, signal: Floats) -> Floats:
    return shape.response(signal) / _usual_size(shape)


@cache
def _usual_size(shape: _Shape) -> float:
    """The root mean square of the response to a standard normal signal."""
    signal = np.linspace(-6, 6, 241)
    return float(np.sqrt(np.average(shape.response(signal) ** 2, weights=np.exp(-(signal**2) / 2))))
