"""The one form of every learner: `learn(task) -> Fit`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
import pandas as pd

from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
from hintfolio.data.market import Market
from hintfolio.features.base import Feature
from hintfolio.hints.base import Hint, simple_hints
from hintfolio.hints.copying import altered
from hintfolio.hints.inputs import with_inputs_of
from hintfolio.lazy import cached_property
from hintfolio.settings import settings
from hintfolio.walkforward.runner import Runner
from hintfolio.walkforward.schedule import WalkForward, Window

Trust = Literal["earned", "fixed"]
Kept = TypeVar("Kept")

PRIOR_TRUST = 2 / 3  # the probability of a hint before any data
DEVIATIONS = np.linspace(-2.5, 2.5, 21)  # the values of an input at which a response is given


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
    # `Fit.trust` of another member of a mix. Each fit is then taught only what is trusted at its time.
    trusted: pd.DataFrame | None = None
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)  # shared by all arms

    @property
    def everyone(self) -> list[Subject]:
        """The subjects and the others, in the order of their symbols."""
        return sorted(self.subjects + self.others, key=lambda subject: subject.market.symbol)

    @property
    def cost(self) -> float:
        """One way, as a fraction of the value traded."""
        return self.trading.cost_rate

    def once(self, purpose: object, make: Callable[[], Kept], *, reads_posts: bool = False) -> Kept:
        """`make()`, or what it gave for an equal `purpose` in another arm with the same data."""
        data = [
            part
            for s in self.everyone
            for part in (s.returns, s.market.close, s.market.columns, s.market.board if reads_posts else None)
        ]
        # The entry holds the data too, so that no other array can take its id.
        entries = self.memo.setdefault(tuple(map(id, data)), (data, []))[1]
        for known, kept in entries:
            if known == purpose:
                return kept
        entries.append((purpose, made := make()))
        return made

    def at(self, time: np.datetime64) -> Task:
        """The task for a fit that is made at `time`, with the hints that are then more likely than not."""
        if self.trusted is None or self.trust == "fixed":
            return self
        trust = self.trusted.to_numpy()[self.trusted.index.searchsorted(time, "right") - 1]
        doubted = set(self.trusted.columns[trust < 0.5])
        return replace(self, hints=tuple(hint for hint in self.hints if hint.name not in doubted))

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest score: those of the hints, if they are taken at their word."""
        allowed = [hint.score_limits() for hint in simple_hints(self.hints) if self.trust == "fixed"]
        return max([-np.inf, *(low for low, _ in allowed)]), min([np.inf, *(high for _, high in allowed)])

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
class Responses:
    """The latest fit's score as one input moves over `DEVIATIONS`, with the others at their usual values."""

    names: tuple[str, ...]
    scores: Floats  # (input, point)
    unhinted: Floats | None = None  # the same without the hints, where the fit knows it

    @classmethod
    def of(cls, model: Callable[[Floats], Floats], names: tuple[str, ...]) -> Responses:
        """`model` maps scaled inputs, (row, input), to scores, (member, row)."""
        rows = (np.eye(len(names))[:, None] * DEVIATIONS[:, None]).reshape(-1, len(names))
        return cls(names, model(rows).mean(axis=0).reshape(len(names), -1))

    @classmethod
    def mean(cls, weighted: Sequence[tuple[float, Responses]]) -> Responses | None:
        """The weighted mean of those responses that have the inputs of the first."""
        alike = [(weight, own) for weight, own in weighted if own.names == weighted[0][1].names]
        if not (total := sum(weight for weight, _ in alike)):
            return None
        scores = np.sum([weight * own.scores for weight, own in alike], axis=0) / total
        plain = [(weight, own.unhinted) for weight, own in alike if weight and own.unhinted is not None]
        unhinted = np.average([p for _, p in plain], axis=0, weights=[w for w, _ in plain]) if plain else None
        return cls(alike[0][1].names, scores, unhinted)

    def slopes(self) -> Explanation:
        lower, upper = np.searchsorted(DEVIATIONS, [-0.5, 0.5])
        changes = (self.scores[:, upper] - self.scores[:, lower]).tolist()
        title = "How the score moves when an input rises by one deviation"
        return Explanation(title, ("input", "change"), tuple(zip(self.names, changes, strict=True)))


@dataclass(frozen=True, eq=False)
class Forecast:
    """One symbol's out-of-sample scores, for the bars from its subject's `start` to the last."""

    members: Floats  # (member, bar), in [-1, 1]
    explanations: tuple[Explanation, ...] = ()
    weights: Floats | None = None  # (member, bar), summing to 1; None where members count alike
    names: tuple[str, ...] = ()  # the members' names, where they have weights
    responses: Responses | None = None
    tone: Floats | None = None  # (bar,): what a learner that reads words made of them, unmixed with prices

    @classmethod
    def explained(cls, members: Floats, responses: Responses | None) -> Forecast:
        return cls(members, (responses.slopes(),) if responses else (), responses=responses)

    @cached_property
    def score(self) -> Floats:
        """The mean over members. A tie is exactly 0, so that rounding error never takes a position."""
        if self.weights is None and len(self.members) == 1:
            mean = self.members[0].astype(np.float64)
        elif self.weights is None:
            mean = self.members.mean(axis=0, dtype=np.float64)
        else:
            mean = (self.weights * self.members).sum(axis=0, dtype=np.float64)
        return _tidied(mean)

    @property
    def agreement(self) -> Floats:
        """The share of the members that is on the same side as the score."""
        agrees = np.sign(self.members) == np.sign(self.score)
        return agrees.mean(axis=0) if self.weights is None else (self.weights * agrees).sum(axis=0)


@compiled
def _tidied(scores: Floats) -> Floats:
    """In place: within -1 to 1, and without what is only rounding error. NaN stays."""
    for bar in range(len(scores)):
        score = scores[bar]
        scores[bar] = 0.0 if abs(score) < 1e-12 else 1.0 if score > 1 else -1.0 if score < -1 else score
    return scores


@dataclass(frozen=True, eq=False)
class Fit:
    """What a learner hands back."""

    forecasts: Mapping[str, Forecast]  # by symbol
    # By watched hint: the root mean square distance from its claim, over members and out-of-sample examples.
    violations: Mapping[str, float] = field(default_factory=dict)
    # Time x hint: each one's probability, from that time on. The first row is before every test bar.
    trust: pd.DataFrame | None = None

    @classmethod
    def of_rule(cls, rule: Callable[[Market], Floats], subjects: Iterable[Subject]) -> Fit:
        """The fit of a `rule` that learns nothing, and gives a score for every bar."""
        return cls({s.market.symbol: Forecast(rule(s.market)[None, s.start :]) for s in subjects})


@settings
class Learner(ABC):
    """Turns markets into out-of-sample scores, walking forward."""

    # Whether its score is the position that it wants. Of any other score, only the sign is held by default.
    gives_positions: ClassVar[bool] = False
    is_mix: ClassVar[bool] = False
    # Whether it weighs its hints by the evidence itself. Any other learner is mixed with its unhinted self.
    earns_trust: ClassVar[bool] = False

    if TYPE_CHECKING:

        @property
        def schedule(self) -> WalkForward:
            """A field of most learners; a learner made of others gives its slowest member's."""

    @abstractmethod
    def learn(self, task: Task) -> Fit:
        """Score every subject's bars from its `start` on, each from what was known at its close."""

    def settled(self, market: Market, hints: Sequence[Hint] = ()) -> Self:
        """The learner for bars spaced as this market's are, with the inputs that `hints` speak of."""
        own, changes = {field.name: getattr(self, field.name) for field in fields(self)}, dict[str, Any]()
        if isinstance(own.get("schedule"), WalkForward):
            changes["schedule"] = own["schedule"].settled(market.time)
        if isinstance(own.get("features"), tuple) and all(isinstance(f, Feature) for f in own["features"]):
            changes["features"] = with_inputs_of(hints, own["features"], market)
        if isinstance(own.get("learners"), tuple) and self.parts:
            changes["learners"] = tuple(part.settled(market, hints) for part in own["learners"])
        return altered(self, **changes) if changes else self

    def origin(self, market: Market) -> int:
        """The first bar that can train. Raises `InputError` if the market lacks what the learner needs."""
        return 0

    def first_bar(self, market: Market) -> int:
        """The first bar with a full window before it."""
        return self.origin(market) + self.schedule.window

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
