"""`Auto`: an earned mix of every learner that the data allows."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.activity import first_volume
from hintfolio.features.own import Features
from hintfolio.features.prices import Trend
from hintfolio.features.volatility import recent_volatility, typical_move
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Explanation, Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.baselines import MovingAverage
from hintfolio.learners.earned import Outcomes
from hintfolio.learners.net.learner import Hidden, Net
from hintfolio.learners.panel import Panel
from hintfolio.learners.rules.learner import Rules
from hintfolio.learners.text.maxent import MaxEnt
from hintfolio.settings import Count, settings
from hintfolio.walkforward.schedule import WalkForward

_RATE = 0.05  # faster weights chase noise, and leave cash too early
_CASH_PRIOR = 0.3
_HINTED_SHARE = 0.7  # of a learner's prior, where it is given hints
_USUAL_SIZE = 0.8  # of a full position at ordinary volatility, which leaves room to grow in calm times


@dataclass(frozen=True)
class _Member:
    name: str
    learner: Learner
    prior: float
    holds_sign: bool = False  # its score is a probability or a vote, not a position
    hints: tuple[Hint, ...] = ()


@dataclass(frozen=True, eq=False)
class _History:
    positions: Floats  # from the member's first bar to the last
    explanations: tuple[Explanation, ...]


@settings
class Auto(Learner):
    """Networks with and without the hints, a panel of simple rules, the moving average and cash, and the
    text and rule learners where there are posts or volume. Each is weighted by its own record so far.

    The settings are those of its networks. Positions shrink when volatility is high.
    """

    is_mix: ClassVar[bool] = True

    hidden: Hidden = 4
    epochs: Count = 100
    committee: Count = 8
    features: Features = field(default_factory=lambda: (Trend(cut=False, by_volatility=True),))
    schedule: WalkForward = WalkForward(500, 126, expanding=True, growth=0.15)
    pooled: bool = False

    @property
    def parts(self) -> tuple[Net, MaxEnt]:
        """The learners that take hints."""
        sizes = self.hidden, self.epochs, self.committee, self.features, self.schedule
        return Net(*sizes, pooled=self.pooled, damped=True, decay=0.007), MaxEnt()

    @property
    def reads_posts(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return self.committee + 16

    def origin(self, market: Market) -> int:
        return self.parts[market.board is not None].origin(market)

    def first_bar(self, market: Market) -> int:
        """With posts the test starts when the text learner can, and the networks join when they are ready."""
        return self.parts[market.board is not None].first_bar(market)

    def refusal(self, hint: Hint) -> str | None:
        return None

    def learn(self, task: Task) -> Fit:
        members, histories = self._members(task), []
        violations: dict[str, float] = {}
        for member in members:
            own = _task_for(member, task)
            fit = member.learner.learn(own) if own.subjects else Fit({})
            histories.append(
                {symbol: _history(member, forecast) for symbol, forecast in fit.forecasts.items()}
            )
            violations = dict(fit.violations) | violations
        forecasts = {
            s.market.symbol: _mixed(s, task, members, [own.pop(s.market.symbol, None) for own in histories])
            for s in task.subjects
        }
        return Fit(forecasts, violations)

    def _members(self, task: Task) -> list[_Member]:
        net, text = self.parts
        members = [
            *_with_and_without_hints(_Member("net", net, 2.0), task),
            _Member("panel", Panel(self.schedule.train), 7.0),
            _Member("moving-average", MovingAverage(), 0.3),
            _Member("rules", Rules(committee=8), 0.3, holds_sign=True),
        ]
        if any(subject.market.board for subject in task.subjects):
            members += _with_and_without_hints(_Member("text", text, 2.0, holds_sign=True), task)
        elif untaught := [hint.name for hint in task.hints + task.watched if net.refusal(hint)]:
            raise InputError(f'The hint "{untaught[0]}" is about words. Pass `posts` and `calendar`.')
        return members


def _with_and_without_hints(member: _Member, task: Task) -> list[_Member]:
    hints = task.for_member(member.learner).hints
    if not hints or task.trust == "fixed":
        return [replace(member, hints=hints)]
    return [
        replace(member, name=f"hinted {member.name}", prior=member.prior * _HINTED_SHARE, hints=hints),
        replace(member, name=f"plain {member.name}", prior=member.prior * (1 - _HINTED_SHARE)),
    ]


def _task_for(member: _Member, task: Task) -> Task:
    """Every bar that the member can score, as its record starts before the test does."""
    learner, others = member.learner, list(task.others)
    ready: list[Subject] = []
    for subject in task.subjects:
        market = subject.market
        lacks_data = learner.reads_posts and market.board is None and first_volume(market) is None
        first = len(market) if lacks_data else learner.first_bar(market)
        (ready if first < len(market) else others).append(replace(subject, start=first))
    return replace(task.for_member(learner), subjects=tuple(ready), others=tuple(others), hints=member.hints)


def _history(member: _Member, forecast: Forecast) -> _History:
    return _History(np.sign(forecast.score) if member.holds_sign else forecast.score, forecast.explanations)


def _mixed(
    subject: Subject, task: Task, members: list[_Member], histories: list[_History | None]
) -> Forecast:
    market = subject.market
    present = [(member, history) for member, history in zip(members, histories, strict=True) if history]
    held, priors = np.zeros((2, len(present) + 1, len(market)))
    priors[-1] = _CASH_PRIOR
    explanations: dict[str, Explanation] = {}
    for row, (member, history) in enumerate(present):
        held[row, -len(history.positions) :] = history.positions
        priors[row, -len(history.positions) :] = member.prior
        explanations = {table.title: table for table in history.explanations} | explanations
    if task.trading.long_only:
        held = held.clip(min=0)
    weights = Outcomes.of(subject, task.cost).weights(held, _RATE, priors)
    size = _USUAL_SIZE * typical_move(market, 500) / recent_volatility(market)
    tested = np.s_[:, subject.start :]
    names = (*(member.name for member, _ in present), "cash")
    return Forecast((held * size).clip(-1, 1)[tested], tuple(explanations.values()), weights[tested], names)
