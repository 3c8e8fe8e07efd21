"""The study: the one path from prices to a verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import pydantic

from hintfolio.errors import InputError
from hintfolio.evidence.difference import between, timing_of
from hintfolio.evidence.verdict import Verdict, judge
from hintfolio.hints.base import Hint
from hintfolio.learners.auto import Auto
from hintfolio.learners.base import Learner, Task, Trust
from hintfolio.learners.earned import EarnedTrust
from hintfolio.learners.net.learner import Net
from hintfolio.market import Market
from hintfolio.report.arm import Arm
from hintfolio.settings import Several, settings
from hintfolio.study.code import refuse_while_loading
from hintfolio.study.data import Data
from hintfolio.study.given import Gaps, long_positions
from hintfolio.study.leaks import check_own_code
from hintfolio.study.memory import check_memory
from hintfolio.study.outside import outside_data
from hintfolio.study.plan import Plan
from hintfolio.study.result import Question, Result
from hintfolio.trading.sizing import buffer_for
from hintfolio.trading.terms import Trading
from hintfolio.walkforward.cluster import backend_for
from hintfolio.walkforward.runner import Progress, Runner

if TYPE_CHECKING:
    from hintfolio.study.audit import Audit

PLACEBO_DELAY = 100  # bars
_SYMBOLS_PROBED = 8  # for inputs that predict too well; the audit probes them all
_OWN_ARMS = ("none", "hold", "moving-average")
_NOMINAL_CLOSE = (
    "{} takes posts until midnight UTC, which may be after the next bar's open, so trades fill at the next "
    "close. If your days do end at midnight UTC, pass --fill next-open."
)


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
        refuse_while_loading()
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
        return Data.of(
            self.prices,
            self.posts,
            self.calendar,
            end=self.end,
            accept=self.accept,
            vocabulary=self.learner is None or self.learner.reads_words,
            jobs=self.jobs or -1,
        )

    def run(self, *hints: Hint, trust: Trust = "earned") -> Result:
        """Is the strategy's timing real? With posts: is it better than the same learner on stale posts?

        At "earned" trust the hinted learner is mixed with the plain one by their results so far.
        At "fixed" trust it is trained with the hints, and that is all.
        """
        question = Question("run", _distinct(hints), trust)
        learner, hints, trust = self.strategy(question)
        plan = self.plan(learner, hints, arms=1 + (self.posts is not None))
        with self.task(plan, hints=hints, watched=hints, trust=trust) as task:
            arms = {"strategy": _arm("strategy", plan, learner, task), **plan.baselines()}
            if self.posts is not None and learner.reads_posts:
                arms["shifted-posts"] = _arm("shifted-posts", plan, learner, _with_stale_posts(task))
        return Result.of(self, question, plan, arms, self.timing_verdicts(arms))

    def compare(self, *hints: Hint) -> Result:
        """Does each hint help? It is tested against no hint, beside its noise and false controls."""
        question = Question("compare", _distinct(hints), "fixed")
        learner, hints = self.learner_for(question), question.hints
        taught: dict[str, tuple[Hint, Hint]] = {}
        for hint in hints:
            taught[hint.name], taught[f"{hint.name}:noise"] = (hint, hint), (hint.noise(), hint)
            if hint.has_false:
                taught[f"{hint.name}:false"] = (hint.false(), hint)
        plan = self.plan(learner, hints, arms=1 + len(taught))
        with self.task(plan, watched=hints) as task:
            arms = {"none": _arm("none", plan, learner, task)}
            for name, (lesson, belief) in taught.items():
                arms[name] = _arm(name, plan, learner, replace(task, hints=(lesson,), watched=(belief,)))
        verdicts = self.hint_verdicts(arms, [hint.name for hint in hints])
        return Result.of(self, question, plan, arms | plan.baselines(), verdicts)

    def evaluate(self, positions: Any, *, arm: str | None = None, gaps: Gaps | None = None) -> Result:
        """Is the timing of positions made elsewhere real? Each is taken as decided at its bar's close.

        positions: the frame of `read_positions`, or a time index and a column for each symbol.
        arm: which of several arms to judge.
        gaps: on a bar with no row, "hold" the position before, or go "flat".
        """
        from hintfolio.study.evaluation import evaluate

        return evaluate(self, Question("evaluate", positions=long_positions(positions), arm=arm, gaps=gaps))

    def audit(self, *hints: Hint, trust: Trust = "earned") -> Audit:
        """Does any feature, hint or learner of `run(*hints)` let the future change the past?"""
        from hintfolio.study.audit import audit

        return audit(self, Question("run", _distinct(hints), trust))

    def answer(self, question: Question) -> Result:
        """`run`, `compare` or `evaluate`, whichever was asked."""
        if question.command == "evaluate":
            return self.evaluate(question.positions, arm=question.arm, gaps=question.gaps)
        if question.command == "compare":
            return self.compare(*question.hints)
        return self.run(*question.hints, trust=question.trust)

    def learner_for(self, question: Question) -> Learner:
        return self.learner or (Net() if question.command == "compare" else Auto())

    def strategy(self, question: Question) -> tuple[Learner, tuple[Hint, ...], Trust]:
        """How the arm that the first verdict is about is learned."""
        learner, hints = self.learner_for(question), _distinct(question.hints)
        if question.command == "compare":
            return learner, hints[:1], "fixed"
        if hints and question.trust == "earned" and not learner.is_mix:
            learner = EarnedTrust(learner)
        return learner, hints, question.trust

    def plan(self, learner: Learner, hints: Sequence[Hint], *, arms: int, checked: bool = True) -> Plan:
        """The bars to test. Everything that can be refused is refused here, before any training."""
        for hint in hints:
            if reason := learner.refusal(hint):
                raise InputError(f'The hint "{hint.name}" cannot be taught: {reason}.')
        markets, silent, notes = self.data.for_learner(learner)
        trading = _with_defaults(self.trading, learner)
        if trading.fill is None and self._posts_may_follow_the_open(learner, markets):
            trading = replace(trading, fill="next-close")
            notes += (_NOMINAL_CLOSE.format(self.calendar),)
        plan = Plan.of(
            markets,
            learner,
            trading,
            silent=silent,
            start=self.data.bar_time(self.start),
            zone=self.data.zone,
            source=self.data.source,
        )
        check_memory(plan.subjects, learner, arms)
        if checked:
            check_own_code(learner, hints, plan.subjects, plan.trading, self.seed)
            suspects = tuple(
                c.message for c in outside_data(learner, markets[:_SYMBOLS_PROBED]) if c.outcome == "suspect"
            )
            plan = replace(plan, suspicions=suspects)
        return replace(plan, notes=notes + plan.notes)

    def _posts_may_follow_the_open(self, learner: Learner, markets: Sequence[Market]) -> bool:
        """A vendor's day may end hours before the calendar's, and the next open follows it at once."""
        if self.posts is None or not learner.reads_posts:
            return False
        from hintfolio.features.calendars import closes_are_nominal

        has_opens = any(market.open is not None for market in markets)
        return has_opens and all(closes_are_nominal(market.time, str(self.calendar)) for market in markets)

    def timing_verdicts(self, arms: dict[str, Arm]) -> dict[str, Verdict]:
        """The strategy against holding the asset at its own mean position so far, and against stale posts."""
        (verdict,) = judge([timing_of(arms["strategy"].book)], self.tried)
        posts = {"posts": ("strategy", "shifted-posts")} if "shifted-posts" in arms else {}
        timing = replace(verdict, arm="strategy", against="mean-position")
        return {"strategy": timing} | self._verdicts(arms, posts)

    def hint_verdicts(self, arms: dict[str, Arm], names: Sequence[str]) -> dict[str, Verdict]:
        """Each hint against no hint, with its controls."""
        effects = self._verdicts(arms, {name: (name, "none") for name in names})
        noise = self._verdicts(arms, {name: (name, f"{name}:noise") for name in names})
        false = self._verdicts(arms, {n: (f"{n}:false", "none") for n in names if f"{n}:false" in arms})
        return {n: replace(effects[n], control=noise[n], false_control=false.get(n)) for n in names}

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
    def task(self, plan: Plan, **hints: Any) -> Iterator[Task]:
        """What a learner is given for `plan`, while the workers last."""
        with backend_for(self.scheduler) as cluster:
            yield Task(
                plan.subjects,
                plan.others,
                seed=self.seed,
                trading=self.trading,
                runner=Runner(self.jobs or -1, cluster, self.progress),
                **hints,
            )


def _arm(name: str, plan: Plan, learner: Learner, task: Task) -> Arm:
    return plan.arm(learner.learn(replace(task, runner=replace(task.runner, label=name))))


def _with_defaults(trading: Trading, learner: Learner) -> Trading:
    sizing = trading.sizing or ("scaled" if learner.is_mix else "sign")
    usual_buffer = buffer_for(trading) if learner.is_mix else 0.0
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
