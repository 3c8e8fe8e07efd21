"""The one form of every learner: `learn(task) -> Fit`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.hints.base import Hint
from hintfolio.settings import settings
from hintfolio.walkforward.runner import Runner
from hintfolio.walkforward.schedule import WalkForward, Window

Trust = Literal["earned", "fixed"]


@dataclass(frozen=True, eq=False)
class Subject:
    """One symbol to learn from."""

    market: Market
    returns: Floats  # (bar,): what a long position decided at the bar earns, from its fill to the next
    delay: int  # bars until that return has ended and is known; the last `delay` returns are NaN
    start: int  # the first bar whose score is wanted, never before the learner's `first_bar`

    @classmethod
    def of(cls, market: Market, quotes: Quotes, trading: Trading, start: int) -> Subject:
        return cls(market, quotes.training_returns(trading.long_only), quotes.delay, start)

    @property
    def log_returns(self) -> Floats:
        """`returns` as logs, where a total loss stays finite."""
        return np.log1p(self.returns.clip(-0.999, None))


@dataclass(frozen=True, eq=False)
class Task:
    """Everything that a learner may use."""

    subjects: tuple[Subject, ...]  # in the order of their symbols; each has a bar to score
    others: tuple[Subject, ...] = ()  # symbols with no bar to score, which may still teach a pooled model
    hints: tuple[Hint, ...] = ()
    watched: tuple[Hint, ...] = ()  # hints whose violation is measured, taught or not
    trust: Trust = "fixed"
    seed: int = 0
    trading: Trading = field(default_factory=Trading)
    runner: Runner = field(default_factory=Runner)

    @property
    def cost(self) -> float:
        """One way, as a fraction of the value traded."""
        return self.trading.cost_rate

    def for_member(self, learner: Learner) -> Task:
        """The task with only the hints that `learner` can take."""
        hints, watched = (
            tuple(hint for hint in given if learner.refusal(hint) is None)
            for given in (self.hints, self.watched)
        )
        return replace(self, hints=hints, watched=watched)


@dataclass(frozen=True)
class Explanation:
    """A small table in which a learner says what its latest fit relies on."""

    title: str
    columns: tuple[str, str]
    rows: tuple[tuple[str, float], ...]


@dataclass(frozen=True, eq=False)
class Forecast:
    """One symbol's out-of-sample scores, for the bars from its subject's `start` to the last."""

    members: Floats  # (member, bar), in [-1, 1]
    explanations: tuple[Explanation, ...] = ()
    weights: Floats | None = None  # (member, bar), summing to 1; None where members count alike
    names: tuple[str, ...] = ()  # the members' names, where they have weights

    @cached_property
    def score(self) -> Floats:
        """The mean over members. A tie is exactly 0, so that rounding error never takes a position."""
        if self.weights is None:
            mean = self.members.mean(axis=0, dtype=np.float64)
        else:
            mean = (self.weights * self.members).sum(axis=0)
        return np.where(np.abs(mean) < 1e-12, 0.0, mean.clip(-1, 1))

    @property
    def agreement(self) -> Floats:
        """The share of the members that is on the same side as the score."""
        agrees = np.sign(self.members) == np.sign(self.score)
        return agrees.mean(axis=0) if self.weights is None else (self.weights * agrees).sum(axis=0)


@dataclass(frozen=True, eq=False)
class Fit:
    """What a learner hands back."""

    forecasts: Mapping[str, Forecast]  # by symbol
    # By watched hint: the root mean square distance from its claim, over members and out-of-sample examples.
    violations: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of_rule(cls, rule: Callable[[Market], Floats], subjects: Iterable[Subject]) -> Fit:
        """The fit of a `rule` that learns nothing, and gives a score for every bar."""
        return cls({s.market.symbol: Forecast(rule(s.market)[None, s.start :]) for s in subjects})


@settings
class Learner(ABC):
    """Turns markets into out-of-sample scores, walking forward."""

    # A mix weighs its members by their results: its score is a position, and it earns its own trust.
    is_mix: ClassVar[bool] = False

    if TYPE_CHECKING:

        @property
        def schedule(self) -> WalkForward:
            """A field of most learners; a learner made of others gives its slowest member's."""

    @abstractmethod
    def learn(self, task: Task) -> Fit:
        """Score every subject's bars from its `start` on, each from what was known at its close."""

    def origin(self, market: Market) -> int:
        """The first bar that can train. Raises `InputError` if the market lacks what the learner needs."""
        return 0

    def first_bar(self, market: Market) -> int:
        """The first bar with a full window before it."""
        return self.origin(market) + self.schedule.train

    def windows(self, subject: Subject) -> list[Window]:
        """The fits that score `subject`. The first may begin before its `start`."""
        origin, bars = self.origin(subject.market), len(subject.market)
        return list(self.schedule.windows(origin=origin, bars=bars, delay=subject.delay, start=subject.start))

    def refusal(self, hint: Hint) -> str | None:
        """Why this learner cannot be taught `hint`, or None if it can."""
        return f"{type(self).__name__} takes no hints"

    @property
    def reads_posts(self) -> bool:
        """Whether posts, where there are any, change its scores."""
        return False

    @property
    def reads_words(self) -> bool:
        """Whether it matters which words the posts hold, and not just how many."""
        return any(part.reads_words for part in self.parts) if self.parts else self.reads_posts

    @property
    def size(self) -> int:
        """How many members' scores it holds for each bar."""
        return 1

    @property
    def parts(self) -> tuple[Learner, ...]:
        """The learners that it is made of."""
        return ()
