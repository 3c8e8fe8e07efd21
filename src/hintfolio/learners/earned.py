"""Earned weights: positions mixed by their own earlier out-of-sample results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Fit, Forecast, Learner, Subject, Task
from hintfolio.market import Floats, Market
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

_HALF_LIFE = 750.0  # bars; an edge that has died is forgotten in a few years
_LARGEST_MOVE = 4.0  # deviations; one crash must not decide years of weights
_TRUST_RATE = 0.18


def earned_weights(
    positions: Floats, subject: Subject, cost: float, rate: float, priors: Sequence[float] | Floats
) -> Floats:
    """Weights, (member, bar), for `positions` of the same shape that run to the subject's last bar.

    Each member is the hypothesis that the next return's mean is `rate` x position deviations, and its
    weight is that hypothesis's posterior on the returns that have ended, net of costs.
    """
    bars = positions.shape[1]
    volatility = recent_volatility(subject.market)[-bars:]
    moves = np.nan_to_num(subject.returns[-bars:] / volatility).clip(-_LARGEST_MOVE, _LARGEST_MOVE)
    paid = np.abs(np.diff(positions, axis=1, prepend=0.0)) * (cost / volatility).clip(max=_LARGEST_MOVE)
    evidence = rate * (positions * moves - paid) - (rate * positions) ** 2 / 2
    known = np.pad(evidence, ((0, 0), (subject.delay, 0)))[:, :bars]
    logs = np.array([decayed_sum(np.ascontiguousarray(row), _HALF_LIFE) for row in known])
    weights = np.reshape(priors, (len(positions), -1)) * np.exp(logs - logs.max(axis=0))
    return weights / weights.sum(axis=0)


def from_first_bar(task: Task, learner: Learner) -> Task:
    """The task over all of the learner's history, as weights are earned before the test starts too."""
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
        plain_sides = {symbol: np.sign(forecast.score) for symbol, forecast in plain.items()}
        del plain
        hinted = self.learner.learn(whole)
        forecasts = {}
        for subject in task.subjects:
            symbol, tested = subject.market.symbol, slice(subject.start - len(subject.market), None)
            sides = np.array([np.sign(hinted.forecasts[symbol].score), plain_sides[symbol]])
            held = sides.clip(min=0) if task.long_only else sides
            weights = earned_weights(held, subject, task.cost, _TRUST_RATE, [0.5, 0.5])
            explanations = hinted.forecasts[symbol].explanations
            forecasts[symbol] = Forecast(
                held[:, tested], explanations, weights[:, tested], ("hinted", "plain")
            )
        return Fit(forecasts, hinted.violations)
