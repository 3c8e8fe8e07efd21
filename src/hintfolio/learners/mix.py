"""Learners mixed by their records: `Mix`, and a learner mixed with itself under fewer hints."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
import pydantic

from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Fit, Learner, Task
from hintfolio.learners.mixing import Member, Mixture
from hintfolio.learners.records import Records
from hintfolio.learners.strategy import as_learner
from hintfolio.learners.trust import chances_of, subsets_of, trust_in, trust_table
from hintfolio.naming import kind_name
from hintfolio.settings import NonNegative, Several, settings
from hintfolio.walkforward.schedule import WalkForward

_BOLDNESS = 1.8  # times the usual edge, or one symbol would take decades to expose a false hint
_MOST_SUBSETS = 4  # each is a whole training


@settings
class Committee(Learner):
    """A learner that is made of its `parts`, and starts when they all can."""

    @property
    def schedule(self) -> WalkForward:
        return max((part.schedule for part in self.parts), key=lambda schedule: schedule.window)

    @property
    def reads_posts(self) -> bool:
        return any(part.reads_posts for part in self.parts)

    def origin(self, market: Market) -> int:
        return max(self.parts, key=lambda part: part.first_bar(market)).origin(market)

    def first_bar(self, market: Market) -> int:
        return max(part.first_bar(market) for part in self.parts)

    def refusal(self, hint: Hint) -> str | None:
        reasons = [part.refusal(hint) for part in self.parts]
        return None if None in reasons else "; ".join(dict.fromkeys(map(str, reasons)))


@settings
class Mix(Committee):
    """The positions of `learners`, weighted by their results so far, net of costs.

    priors: their weights before any results; by default they count alike.
    pooled: all symbols' results decide one set of weights. Otherwise each symbol earns its own.
    """

    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    is_mix: ClassVar[bool] = True

    learners: Annotated[
        Several[Annotated[Learner, pydantic.BeforeValidator(as_learner)]], pydantic.Field(min_length=1)
    ]
    priors: Several[NonNegative] = ()
    pooled: bool = True

    def __post_init__(self) -> None:
        if self.priors and (len(self.priors) != len(self.learners) or not any(self.priors)):
            raise InputError(
                f"Mix has {len(self.learners)} learners and the priors {list(self.priors)}. "
                "Give one prior for each, and not all 0."
            )

    @property
    def parts(self) -> tuple[Learner, ...]:
        return tuple(self.learners)

    @property
    def size(self) -> int:
        return max(part.size for part in self.parts) + 2 * len(self.parts)

    def learn(self, task: Task) -> Fit:
        members, seen = [], Counter[str]()
        for learner, prior in zip(self.learners, self.priors or [1.0] * len(self.learners), strict=True):
            seen[kind := kind_name(type(learner))] += 1
            name = kind if seen[kind] == 1 else f"{kind}-{seen[kind]}"
            members.append(Member(name, with_trust(learner, task), prior, task.hints))
        return Mixture.of(self, members, task).earned(task, self.pooled)


@settings
class EarnedTrust(Committee):
    """`learner` under subsets of its hints, mixed by all symbols' results, so a wrong belief fades."""

    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    is_mix: ClassVar[bool] = True

    learner: Learner

    @property
    def parts(self) -> tuple[Learner, ...]:
        return (self.learner,)

    @property
    def size(self) -> int:
        return self.learner.size + 2 * _MOST_SUBSETS

    def learn(self, task: Task) -> Fit:
        subsets = subsets_of(len(task.hints), _MOST_SUBSETS)[::-1]
        members = []
        for subset, chance in zip(subsets, chances_of(subsets), strict=True):
            hints = tuple(hint for hint, is_held in zip(task.hints, subset, strict=True) if is_held)
            left_out = [hint.name for hint, is_held in zip(task.hints, subset, strict=True) if not is_held]
            name = "hinted" if not left_out else f"without {left_out[0]}" if hints else "plain"
            members.append(Member(name, self.learner, chance, hints))
        fixed = replace(task, hints=(), trust="fixed")
        mixture = Mixture.of(self, members, fixed)
        results = mixture.results(fixed)
        records = Records.of(results, _BOLDNESS)
        trust = trust_in(subsets, records.of_portfolios(np.eye(len(subsets))))
        table = trust_table((records.dates + 1).astype("datetime64[us]"), trust[1:], task.hints)
        return replace(mixture.fit(fixed, [(results, records)], steps=1), trust=table)


def with_trust(learner: Learner, task: Task) -> Learner:
    """`learner`, made to earn the trust in its hints if the task asks for that and it cannot itself."""
    must_earn = task.trust == "earned" and task.for_member(learner).hints
    return EarnedTrust(learner) if must_earn and not learner.earns_trust else learner
