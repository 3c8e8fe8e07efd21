"""A search: many variants on the same bars, the best of them, and the best so far as time went on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from hintfolio.account import metrics
from hintfolio.arrays import Floats
from hintfolio.engine.arm import Arm
from hintfolio.engine.best_so_far import Picker
from hintfolio.engine.engine import benchmark_of, plan_for, task_for, traded
from hintfolio.engine.leaderboard import BEST_SO_FAR, Entry, Search
from hintfolio.engine.memory import free_memory
from hintfolio.engine.placement import Held, Placing
from hintfolio.engine.plan import Plan
from hintfolio.engine.planning import check_hints, with_defaults
from hintfolio.engine.question import Question
from hintfolio.engine.roles import BASELINES, ArmSpec, Role, run_arms
from hintfolio.engine.setup import Setup
from hintfolio.engine.variants import Variant
from hintfolio.errors import InputError, counted, listed
from hintfolio.evidence.difference import alpha_of, timing_of
from hintfolio.evidence.verdict import t_of
from hintfolio.learners.base import Fit, Forecast, Learner, Task
from hintfolio.walkforward.runner import Runner

Check = Callable[[Plan], object]  # raises if a plan's code looks ahead

_BYTES_A_DATE, _BYTES_A_VARIANT = 56, 50_000  # its three series and the test's copies; its 2,000 flips
_TAKEN_NAMES = (*(arm.name for arm in BASELINES), BEST_SO_FAR, "alpha", "posts", "shifted-posts")


def search(
    setup: Setup, question: Question, variants: Mapping[str, Variant], check: Check
) -> tuple[Search, Plan]:
    """Every variant's result, and the plan of the best one's own study, with the best so far beside it."""
    failures = {name: variant.failure for name, variant in variants.items() if variant.source is None}
    shared = _shared_plan(setup, question, variants, failures)
    _check_memory(len(variants), len(shared.timeline.index))
    entries, picker = {}, Picker.of(shared.timeline)
    for name, outcome in _outcomes(shared, {n: v for n, v in variants.items() if n not in failures}, check):
        if isinstance(outcome, InputError):
            failures[name] = str(outcome)
        else:
            entries[name], arm = outcome
            picker.consider(entries[name], arm)
    if not entries:
        raise _all_failed(failures)
    found = Search(dict(sorted(entries.items(), key=lambda item: -item[1].t)), failures)
    plan = _own_plan(shared, variants[found.best])
    best = replace(plan.headline, name="strategy" if found.best in _TAKEN_NAMES else found.best)
    others = [replace(arm, control_of=arm.control_of and best.name) for arm in plan.arms[1:]]
    # Each pick was sized on its own terms, and the winner's would be hindsight.
    as_picked = replace(setup.trading, long_only=False, target_volatility=None, max_leverage=None)
    so_far = ArmSpec(BEST_SO_FAR, Role.OTHER, picker.held(plan), trading=as_picked)
    notes = [f"{counted(len(failures), 'variant')} failed, and still count: {listed(failures)}."] * bool(
        failures
    )
    notes += [f"{name} failed: {error}" for name, error in list(failures.items())[:3]]
    return found, replace(plan, arms=(best, so_far, *others), notes=(*notes, *shared.notes, *plan.notes))


def _shared_plan(
    setup: Setup, question: Question, variants: Mapping[str, Variant], failures: dict[str, str]
) -> Plan:
    """The bars that all variants are tested on: from where the slowest of them can start."""
    frames = [variant.source for variant in variants.values() if isinstance(variant.source, pd.DataFrame)]
    if frames and setup.start is None:
        setup = setup.varied(start=max(frame["time"].min().tz_localize(None) for frame in frames))
    longest, first_bars = max(setup.data.markets, key=len), {}
    for name, variant in variants.items():
        if isinstance(variant.source, Learner):
            try:
                first_bars[name] = _learner(setup, question, variant).first_bar(longest)
            except InputError as error:
                failures[name] = str(error)
    for name in sorted(first_bars, key=lambda name: -first_bars[name]):
        try:
            plan = plan_for(setup.varied(learner=variants[name].source), question)
            lost = (first_bars[name] - min(first_bars.values())) / len(longest)
            slow = f"The test is short, as all variants wait for the slowest, {name}, to be ready."
            return replace(plan, setup=setup, notes=(slow,) if lost > 1 / 3 else ())
        except InputError as error:
            failures[name] = str(error)
    if not frames:
        raise _all_failed(failures)
    cells = pd.concat([frame[["time", "symbol"]] for frame in frames]).drop_duplicates().assign(position=0.0)
    is_whole = all(len(frame) > len(cells) / 2 for frame in frames)  # or else some list only their changes
    plan = plan_for(setup, Question("evaluate", positions=cells, gaps=None if is_whole else "hold"))
    return replace(plan, question=question, notes=())


def _outcomes(
    shared: Plan, variants: Mapping[str, Variant], check: Check
) -> Iterator[tuple[str, tuple[Entry, Arm] | InputError]]:
    with task_for(shared) as task:
        benchmark = benchmark_of(shared)
        hold = traded(shared, BASELINES[0], task).book.returns if benchmark is None else benchmark.returns
        # Variants share this machine's threads. On a cluster, each one's fits do.
        runner = replace(task.runner, jobs=1, progress=None)
        across = Runner(1 if runner.cluster else task.runner.jobs, None, task.runner.progress, "variants")
        jobs = (
            partial(_outcome, shared, variant, replace(task, runner=runner, memo={}), hold, check)
            for variant in variants.values()
        )
        yield from zip(variants, across.run(jobs, len(variants), ahead=2), strict=True)


def _outcome(
    shared: Plan, variant: Variant, task: Task, hold: Floats, check: Check
) -> tuple[Entry, Arm] | InputError:
    try:
        arm = _traded(shared, variant, task, check)
        book = arm.book
        difference = alpha_of(book, hold) if arm.is_portfolio else timing_of(book)
    except InputError as error:
        return error
    figures = {
        "yearly_return": metrics.yearly_return(book),
        "volatility": metrics.volatility(book),
        "sharpe": metrics.sharpe(book),
        "drawdown": metrics.drawdown(book),
    }
    return Entry(variant.settings, figures, difference, t_of(difference)), arm


def _traded(shared: Plan, variant: Variant, task: Task, check: Check) -> Arm:
    setup, question = _own_setup(shared.setup, variant), shared.question
    if isinstance(variant.source, pd.DataFrame):
        trading = replace(
            setup.trading, sizing=setup.trading.sizing or "scaled", buffer=setup.trading.buffer or 0
        )
        spec = ArmSpec("", Role.STRATEGY, _placed(shared, variant.source))
        return traded(replace(shared, trading=trading), spec, task)
    spec = next(run_arms(setup, question))
    learner = spec.source
    assert isinstance(learner, Learner)
    check_hints(learner, question.hints)
    trading = replace(with_defaults(setup.trading, learner), fill=shared.trading.fill)
    plan = replace(shared, setup=setup, arms=(spec,), trading=trading)
    check(plan)
    return traded(plan, replace(spec, source=_FlatUntilReady(learner)), replace(task, trading=setup.trading))


@dataclass(frozen=True)
class _FlatUntilReady(Learner):
    """A variant that is quicker than the slowest on one symbol may still be slower on another."""

    learner: Learner

    def learn(self, task: Task) -> Fit:
        starts = [max(s.start, self.learner.first_bar(s.market)) for s in task.subjects]
        if all(start == s.start for start, s in zip(starts, task.subjects, strict=True)):
            return self.learner.learn(task)
        later = [replace(s, start=start) for s, start in zip(task.subjects, starts, strict=True)]
        ready = tuple(s for s in later if s.start < len(s.market))
        if not ready:
            raise InputError("it has no position on any bar of the test.")
        fit, forecasts = self.learner.learn(replace(task, subjects=ready)), {}
        for s in task.subjects:
            score = fit.forecasts[s.market.symbol].score if s.market.symbol in fit.forecasts else np.zeros(0)
            forecasts[s.market.symbol] = Forecast(
                np.pad(score, (len(s.market) - s.start - len(score), 0))[None]
            )
        return Fit(forecasts)


def _placed(plan: Plan, frame: pd.DataFrame) -> dict[str, Held]:
    """Given positions on every bar of the plan, and cash where they have none."""
    data = plan.setup.data
    held = Placing(data.markets, data.zone, plan.question.gaps, plan.setup.trading).place(frame)
    any_held, placed = next(iter(held.values())), {}
    for market in (subject.market for subject in plan.subjects):
        own = held.get(market.symbol, any_held.since(any_held.stop))
        positions, scores, weights = (
            None if values is None else np.pad(values, (own.first, len(market)))[: len(market)]
            for values in (own.positions, own.scores, own.weights)
        )
        assert positions is not None
        assert scores is not None
        placed[market.symbol] = replace(own, first=0, positions=positions, scores=scores, weights=weights)
    return placed


def _own_plan(shared: Plan, variant: Variant) -> Plan:
    """The variant as a study of its own over the same dates, which can be saved and asked for its signal."""
    setup = _own_setup(shared.setup, variant).varied(start=shared.timeline.index[0])
    if isinstance(variant.source, Learner):
        return plan_for(setup, shared.question)
    return plan_for(setup, Question("evaluate", positions=variant.source, gaps=shared.question.gaps))


def _own_setup(setup: Setup, variant: Variant) -> Setup:
    learner = variant.source if isinstance(variant.source, Learner) else None
    return setup.varied(learner=learner, trading=replace(setup.trading, **variant.trading))


def _learner(setup: Setup, question: Question, variant: Variant) -> Learner:
    learner = next(run_arms(_own_setup(setup, variant), question)).source
    assert isinstance(learner, Learner)
    return learner


def _check_memory(variants: int, dates: int) -> None:
    needed, free = variants * (dates * _BYTES_A_DATE + _BYTES_A_VARIANT), free_memory()
    if needed > free:
        raise InputError(
            f"This search needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free: "
            f"{variants:,} variants x {dates:,} bars. Take larger steps, or start the test later."
        )


def _all_failed(failures: Mapping[str, str]) -> InputError:
    name, error = next(iter(failures.items()))
    return InputError(f"No variant could be tested. {name}: {error}")
