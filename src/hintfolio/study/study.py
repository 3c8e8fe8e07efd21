"""The study: the one path from prices to a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, field, replace
from functools import cached_property
from typing import Annotated, Any, get_args

import pydantic

from hintfolio.errors import InputError, unknown
from hintfolio.evidence.difference import between, timing_of
from hintfolio.evidence.verdict import Verdict, judge
from hintfolio.hints.base import Hint
from hintfolio.learners.auto import Auto
from hintfolio.learners.base import Learner, Task, Trust
from hintfolio.learners.earned import EarnedTrust
from hintfolio.learners.net.learner import Net
from hintfolio.report.arm import Arm
from hintfolio.settings import Several, settings
from hintfolio.study.data import Data
from hintfolio.study.memory import check_memory
from hintfolio.study.plan import Plan
from hintfolio.study.result import Question, Result
from hintfolio.trading.sizing import buffer_for
from hintfolio.trading.terms import Trading
from hintfolio.walkforward.cluster import backend_for
from hintfolio.walkforward.runner import Progress, Runner

PLACEBO_DELAY = 100  # bars
_OWN_ARMS = ("none", "hold", "moving-average")


@settings
class Study:
    """Prices, and perhaps posts, with the learner and the terms of trade to test on them.

    prices: the long frame of `read_prices`, or closes with a time index and a column for each symbol.
    calendar: the exchange, such as "XNYS". Posts need it.
    learner: by default `Net()` for `compare`, and `Auto()` for `run`.
    start, end: the bounds of the test period. Training uses the bars before `start` too.
    jobs: threads; by default one for each core.
    scheduler: the address of a Dask scheduler on which to run the jobs.
    tried: how many variants were tried before this one. It widens the verdicts.
    accept: findings of the data checks that you vouch for, such as "split".
    progress: called with a label, the jobs done and the jobs in all.
    """

    prices: Any = field(repr=False)
    _: KW_ONLY
    posts: Any = field(default=None, repr=False)
    calendar: str | None = None
    learner: Learner | None = None
    trading: Trading = field(default_factory=Trading)
    start: Any = None
    end: Any = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    tried: Annotated[int, pydantic.Field(ge=0)] = 0
    accept: Several[str] = ()
    progress: Progress | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise InputError("jobs cannot be 0. Give a number of threads, or leave it out to use every core.")
        if self.posts is not None and self.calendar is None:
            raise InputError(
                "Posts need the exchange's calendar, to know which close each came before. "
                'Pass --calendar XNYS, or calendar="XNYS".'
            )

    @cached_property
    def data(self) -> Data:
        """The checked markets up to `end`, with their posts."""
        return Data.of(self.prices, self.posts, self.calendar, end=self.end, accept=self.accept)

    def run(self, *hints: Hint, trust: Trust = "earned") -> Result:
        """Is the strategy's timing real? With posts: is it better than the same learner on stale posts?

        At "earned" trust the hinted learner is mixed with the plain one by their results so far.
        At "fixed" trust it is trained with the hints, and that is all.
        """
        if trust not in get_args(Trust):
            raise unknown("trust", trust, get_args(Trust))
        learner = self.learner or Auto()
        if hints and trust == "earned" and not learner.is_mix:
            learner = EarnedTrust(learner)
        hints = _distinct(hints)
        plan = self.plan(learner, hints, arms=1 + (self.posts is not None))
        with self._task(plan, hints=hints, watched=hints, trust=trust) as task:
            arms = {"strategy": _arm("strategy", plan, learner, task), **plan.baselines()}
            if self.posts is not None and learner.reads_posts:
                arms["shifted-posts"] = _arm("shifted-posts", plan, learner, _with_stale_posts(task))
        verdicts = {"strategy": self.timing_verdict(arms["strategy"])}
        if "shifted-posts" in arms:
            verdicts["posts"] = self._verdicts(arms, {"posts": ("strategy", "shifted-posts")})["posts"]
        return Result.of(self, Question("run", hints, trust), plan, arms, verdicts)

    def compare(self, *hints: Hint) -> Result:
        """Does each hint help? It is tested against no hint, beside its noise and false controls."""
        if not hints:
            raise InputError("compare needs a hint to test, such as Symmetry() or --hint symmetry.")
        learner, hints = self.learner or Net(), _distinct(hints)
        taught: dict[str, tuple[Hint, Hint]] = {}
        for hint in hints:
            taught[hint.name], taught[f"{hint.name}:noise"] = (hint, hint), (hint.noise(), hint)
            if hint.has_false:
                taught[f"{hint.name}:false"] = (hint.false(), hint)
        plan = self.plan(learner, hints, arms=1 + len(taught))
        with self._task(plan, watched=hints) as task:
            arms = {"none": _arm("none", plan, learner, task)}
            for name, (lesson, belief) in taught.items():
                arms[name] = _arm(name, plan, learner, replace(task, hints=(lesson,), watched=(belief,)))
        names = [hint.name for hint in hints]
        effects = self._verdicts(arms, {name: (name, "none") for name in names})
        noise = self._verdicts(arms, {name: (name, f"{name}:noise") for name in names})
        false = self._verdicts(arms, {n: (f"{n}:false", "none") for n in names if f"{n}:false" in arms})
        verdicts = {n: replace(effects[n], control=noise[n], false_control=false.get(n)) for n in names}
        return Result.of(self, Question("compare", hints, "fixed"), plan, arms | plan.baselines(), verdicts)

    def plan(self, learner: Learner, hints: Sequence[Hint], *, arms: int) -> Plan:
        """The bars to test. Everything that can be refused is refused here, before any training."""
        for hint in hints:
            if reason := learner.refusal(hint):
                raise InputError(f'The hint "{hint.name}" cannot be taught: {reason}.')
        markets, notes = self.data.for_learner(learner)
        plan = Plan.of(
            markets,
            learner,
            _with_defaults(self.trading, learner),
            start=self.data.bar_time(self.start),
            zone=self.data.zone,
            source=self.data.source,
        )
        check_memory(plan.subjects, learner, arms)
        return replace(plan, notes=notes + plan.notes)

    def timing_verdict(self, arm: Arm) -> Verdict:
        """The arm against holding the asset at the arm's own mean position so far."""
        (verdict,) = judge([timing_of(arm.book)], self.tried)
        return replace(verdict, arm="strategy", against="mean-position")

    def _verdicts(self, arms: dict[str, Arm], pairs: dict[str, tuple[str, str]]) -> dict[str, Verdict]:
        """One family of tests, adjusted for its size."""
        if not pairs:
            return {}
        judged = judge(
            [between(arms[arm].book, arms[other].book) for arm, other in pairs.values()], self.tried
        )
        return {
            name: replace(verdict, arm=arm, against=other)
            for (name, (arm, other)), verdict in zip(pairs.items(), judged, strict=True)
        }

    @contextmanager
    def _task(self, plan: Plan, **hints: Any) -> Iterator[Task]:
        with backend_for(self.scheduler) as backend:
            yield Task(
                plan.subjects,
                plan.others,
                seed=self.seed,
                cost=self.trading.cost_rate,
                long_only=self.trading.long_only,
                runner=Runner(self.jobs or -1, backend, self.progress),
                **hints,
            )


def _arm(name: str, plan: Plan, learner: Learner, task: Task) -> Arm:
    return plan.arm(learner.learn(replace(task, runner=replace(task.runner, label=name))))


def _with_defaults(trading: Trading, learner: Learner) -> Trading:
    sizing = trading.sizing or ("scaled" if learner.is_mix else "sign")
    usual_buffer = buffer_for(trading.cost_rate) if learner.is_mix else 0.0
    return replace(trading, sizing=sizing, buffer=usual_buffer if trading.buffer is None else trading.buffer)


def _with_stale_posts(task: Task) -> Task:
    subjects = tuple(
        replace(s, market=replace(s.market, board=s.market.board and s.market.board.delayed(PLACEBO_DELAY)))
        for s in task.subjects
    )
    return replace(task, subjects=subjects, watched=())


def _distinct(hints: Sequence[Hint]) -> tuple[Hint, ...]:
    """The hints, where a name that is taken gains a number."""
    taken, distinct = set(_OWN_ARMS), []
    for hint in hints:
        if not isinstance(hint, Hint):
            raise InputError(f"{hint!r:.60} is not a hint. Pass hints one by one, as in compare(Symmetry()).")
        name, number = hint.name, 1
        while {name, f"{name}:noise", f"{name}:false"} & taken:
            number += 1
            name = f"{hint.name}-{number}"
        taken |= {name, f"{name}:noise", f"{name}:false"}
        distinct.append(hint if name == hint.name else hint.labelled(name))
    return tuple(distinct)
