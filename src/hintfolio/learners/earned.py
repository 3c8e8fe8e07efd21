"""Earned weights: positions mixed by their own earlier out-of-sample results."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from hintfolio.account.sizing import positions
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.features.volatility import damp, recent_volatility
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Fit, Forecast, Learner, Subject, Task
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

_HALF_LIFE = 750.0  # bars; an edge that has died is forgotten in a few years
_TRUST_RATE = 0.18


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a position taken at each of a symbol's bars went on to meet, in deviations."""

    moves: Floats
    costs: Floats
    delay: int

    @classmethod
    def of(cls, subject: Subject, cost: float) -> Outcomes:
        volatility = recent_volatility(subject.market)
        # Damping keeps one crash from deciding years of weights; 1.25 restores a deviation of about 1.
        moves = 1.25 * damp(np.nan_to_num(subject.returns / volatility))
        return cls(moves, (cost / volatility).clip(max=1), subject.delay)

    def record(self, held: Floats, rate: float, half_life: float = _HALF_LIFE) -> Floats:
        """The log evidence, known at each bar, that the mean move is `rate` x `held`, net of costs.

        `held` is (member, bar), and runs to the last bar.
        """
        first = len(self.moves) - held.shape[1]
        held = np.ascontiguousarray(held, np.float64)
        return _record(held, self.moves[first:], self.costs[first:], self.delay, rate, half_life)

    def weights(self, members: Floats, rate: float, priors: Floats) -> Floats:
        """Each member's posterior weight. The `members`' positions and `priors` are (member, bar)."""
        logs = np.where(priors > 0, self.record(members, rate), -np.inf)
        weights = priors * np.exp(logs - logs.max(axis=0))
        return weights / weights.sum(axis=0)


@compiled
def _record(held: Floats, moves: Floats, costs: Floats, delay: int, rate: float, half_life: float) -> Floats:
    decay, logs = 0.5 ** (1 / half_life), np.zeros(held.shape)
    for member in range(len(held)):
        total = before = 0.0
        for bar in range(held.shape[1] - delay):
            position = held[member, bar]
            gain = position * moves[bar] - abs(position - before) * costs[bar]
            total = decay * total + (rate * gain - (rate * position) ** 2 / 2)
            logs[member, bar + delay], before = total, position
    return logs


def from_first_bar(task: Task, learner: Learner) -> Task:
    """The task over all of the learner's history, for what is earned before the test starts too."""
    subjects = (replace(subject, start=learner.first_bar(subject.market)) for subject in task.subjects)
    return replace(task, subjects=tuple(subjects))


@settings
class EarnedTrust(Learner):
    """`learner` with its hints and without them. A wrong belief loses its weight."""

    is_mix: ClassVar[bool] = True

    learner: Learner

    @property
    def schedule(self) -> WalkForward:
        return self.learner.schedule

    @property
    def reads_posts(self) -> bool:
        return self.learner.reads_posts

    @property
    def size(self) -> int:
        return self.learner.size + 4

    @property
    def parts(self) -> tuple[Learner, ...]:
        return (self.learner,)

    def origin(self, market: Market) -> int:
        return self.learner.origin(market)

    def first_bar(self, market: Market) -> int:
        return self.learner.first_bar(market)

    def refusal(self, hint: Hint) -> str | None:
        return self.learner.refusal(hint)

    def learn(self, task: Task) -> Fit:
        whole = from_first_bar(task, self.learner)
        plain = self.learner.learn(replace(whole, hints=(), watched=())).forecasts
        plain_scores = {symbol: forecast.score for symbol, forecast in plain.items()}
        del plain
        hinted = self.learner.learn(whole)
        forecasts = {}
        for subject in task.subjects:
            symbol, tested = subject.market.symbol, slice(subject.start - len(subject.market), None)
            scores = np.array([hinted.forecasts[symbol].score, plain_scores[symbol]])
            held = positions(scores, subject.market, replace(task.trading.unsized(), sizing="sign"))
            weights = Outcomes.of(subject, task.cost).weights(held, _TRUST_RATE, np.ones(held.shape))
            explanations = hinted.forecasts[symbol].explanations
            forecasts[symbol] = Forecast(
                held[:, tested], explanations, weights[:, tested], ("hinted", "plain")
            )
        return Fit(forecasts, hinted.violations)
