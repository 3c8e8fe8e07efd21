"""Which arms trade which bars of which symbols, and at what prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.engine.question import Question
from hintfolio.engine.roles import ArmSpec, Role
from hintfolio.engine.setup import Setup
from hintfolio.learners.base import Learner, Subject


@dataclass(frozen=True, eq=False)
class Plan:
    """A question's arms, and all that they share. Nothing has been trained yet."""

    setup: Setup
    question: Question
    arms: tuple[ArmSpec, ...]
    subjects: tuple[Subject, ...]
    others: tuple[Subject, ...]  # symbols with no bar to test
    timeline: Timeline
    trading: Trading  # with its defaults filled in
    notes: tuple[str, ...]
    suspicions: tuple[str, ...] = ()  # of look-ahead; they go before all other notes

    @property
    def headline(self) -> ArmSpec:
        """The arm that the first verdict is about, and whose signal is given."""
        return leading(self.arms)

    @property
    def learner(self) -> Learner | None:
        source = self.headline.source
        return source if isinstance(source, Learner) else None


def leading(arms: Sequence[ArmSpec]) -> ArmSpec:
    return next(arm for arm in arms if arm.role in (Role.STRATEGY, Role.HINTED))
