"""A weighted mean of learners, with weights that are fixed beforehand."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.errors import InputError
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.mix import Committee
from hintfolio.learners.rules.learner import Rules
from hintfolio.learners.text.maxent import MaxEnt
from hintfolio.settings import NonNegative, Several, settings

_PAPER = (MaxEnt(), Rules())
_PAPER_WEIGHTS = (0.9, 0.1)
# As scores: probabilities from 0.3 to 0.7. Those nearest one half come first, and so win ties.
_THRESHOLDS = np.array(sorted(np.arange(-20, 21) / 50, key=abs))
_FEWEST_RESULTS = 25  # a learned threshold stays at one half until this many returns are known


@settings
class Blend(Committee):
    """The mean of the scores of `learners`, by `weights`.

    By default it is the paper's: 0.9 of `MaxEnt` and 0.1 of `Rules`. Other learners count alike unless given
    weights. `threshold` is the blended P(up) above which the score is positive. With "learned", it is at
    each bar the one that would have earned most on the earlier out-of-sample bars.
    """

    learners: Several[Learner] = _PAPER
    weights: Several[NonNegative] = ()
    threshold: Annotated[float, pydantic.Field(gt=0, lt=1)] | Literal["learned"] = 0.5

    def __post_init__(self) -> None:
        if not self.learners:
            raise InputError("Blend needs at least one learner.")
        if self.weights and (len(self.weights) != len(self.learners) or not any(self.weights)):
            raise InputError(
                f"Blend has {len(self.learners)} learners and the weights {list(self.weights)}. "
                "Give one weight for each, and not all 0."
            )

    @property
    def shares(self) -> Floats:
        """The weights, summing to 1."""
        is_paper = [type(part) for part in self.learners] == [type(part) for part in _PAPER]
        weights = np.array(self.weights or (_PAPER_WEIGHTS if is_paper else [1.0] * len(self.learners)))
        return weights / weights.sum()

    @property
    def parts(self) -> tuple[Learner, ...]:
        return tuple(self.learners)

    @property
    def size(self) -> int:
        return max(part.size for part in self.parts)

    def learn(self, task: Task) -> Fit:
        # A learned threshold needs every earlier score, wherever the test starts.
        whole = tuple(replace(subject, start=self.first_bar(subject.market)) for subject in task.subjects)
        scored = replace(task, subjects=whole) if self.threshold == "learned" else task
        fits = [part.learn(scored.for_member(part)) for part in self.parts]
        forecasts = {
            s.market.symbol: self._blended([fit.forecasts[s.market.symbol] for fit in fits], s)
            for s in task.subjects
        }
        violations = {
            hint.name: float(np.sqrt(np.mean(np.square(measured))))
            for hint in task.watched
            if (measured := [fit.violations[hint.name] for fit in fits if hint.name in fit.violations])
        }
        return Fit(forecasts, violations)

    def _blended(self, forecasts: list[Forecast], subject: Subject) -> Forecast:
        """The largest committee keeps its members, so that its spread shows. The rest enter by their mean."""
        largest = max(forecasts, key=lambda forecast: len(forecast.members))
        members = np.zeros(largest.members.shape)
        for share, forecast in zip(self.shares, forecasts, strict=True):
            members += share * (forecast.members if forecast is largest else forecast.score)
        explanations = tuple(table for forecast in forecasts for table in forecast.explanations)
        if self.threshold == "learned":
            score = replace(largest, members=members).score
            thresholds = _learned_thresholds(score, subject.log_returns[-len(score) :], subject.delay)
            latest = (("buy above P(up)", float(thresholds[-1] + 1) / 2),)
            explanations += (Explanation("Learned threshold", ("rule", "threshold"), latest),)
        else:
            thresholds = np.array(2 * self.threshold - 1)
        wanted = np.s_[:, subject.start - len(subject.market) :]
        members = ((members - thresholds) / (1 + np.abs(thresholds)))[wanted]
        weights = None if largest.weights is None else largest.weights[wanted]
        tone = next((f.tone[wanted[1]] for f in forecasts if f.tone is not None), None)
        return Forecast(members, explanations, weights, largest.names, tone=tone)


def _learned_thresholds(scores: Floats, log_returns: Floats, delay: int) -> Floats:
    """At each bar, the threshold with the best log return over the bars whose returns had ended."""
    held = scores[:, None] > _THRESHOLDS + 1e-9
    earned = np.cumsum(held * log_returns[:, None], axis=0)
    thresholds = np.zeros(len(scores))
    known = earned[_FEWEST_RESULTS - 1 : -delay]
    thresholds[len(scores) - len(known) :] = _THRESHOLDS[known.argmax(axis=1)]
    return thresholds
