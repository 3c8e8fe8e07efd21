"""The one path from a question to its findings: plan the arms, trade them, and judge them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from hintfolio.account.benchmark import Benchmark
from hintfolio.engine.arm import Arm
from hintfolio.engine.evaluation import plan_evaluation
from hintfolio.engine.findings import Findings
from hintfolio.engine.placebo import with_placebo_posts
from hintfolio.engine.plan import Plan
from hintfolio.engine.planning import plan_learning
from hintfolio.engine.question import Question
from hintfolio.engine.roles import ArmSpec, Role, compare_arms, run_arms
from hintfolio.engine.setup import Setup
from hintfolio.engine.verdicts import Comparison, comparisons_of, verdicts_on
from hintfolio.learners.base import Learner, Task
from hintfolio.learners.checking import checked
from hintfolio.learners.parts import parts_of
from hintfolio.learners.relative import with_relative_returns
from hintfolio.naming import package_of
from hintfolio.walkforward.cluster import backend_for
from hintfolio.walkforward.runner import Runner


def plan_for(setup: Setup, question: Question) -> Plan:
    if question.command == "evaluate":
        return plan_evaluation(setup, question)
    arms = compare_arms if question.command == "compare" else run_arms
    return plan_learning(setup, question, tuple(arms(setup, question)))


def trade(plan: Plan) -> dict[str, Arm]:
    """Each of the plan's arms, by name."""
    with task_for(plan) as task:
        return {spec.name: traded(plan, spec, task) for spec in plan.arms}


def findings_of(plan: Plan) -> Findings:
    setup, benchmark = plan.setup, benchmark_of(plan)  # before the training, as it may be refused
    arms = trade(plan)
    # The arms of a comparison are reported as one, even where they came from a file.
    command = "compare" if plan.headline.role is Role.HINTED else plan.question.command
    notes = (*plan.suspicions, *setup.data.warnings, *plan.notes, *arms[plan.headline.name].notes())
    pairs = comparisons_of(arms, benchmark)
    verdicts, differences = verdicts_on(arms, setup.tried, pairs), {n: p.difference for n, p in pairs.items()}
    return Findings(
        command, arms, verdicts, setup.tried, setup.data.read, notes, plan.suspicions, differences=differences
    )


def benchmark_of(plan: Plan) -> Benchmark | None:
    given = plan.setup.benchmark
    return None if given is None else Benchmark.of(given, plan.setup.data.markets, plan.timeline.times)


def rejudged(findings: Findings) -> Findings:
    """The verdicts again, corrected for a search's other variants and for the earlier trials."""
    search, verdicts = findings.search, findings.verdicts
    others = [*(search.losers if search else ()), *findings.earlier]
    pairs = {name: Comparison(v.arm, v.against, findings.differences[name]) for name, v in verdicts.items()}
    tried = findings.tried + findings.failed_earlier + (len(search.failures) if search else 0)
    return replace(findings, verdicts=verdicts_on(findings.arms, tried, pairs, others))


@contextmanager
def task_for(plan: Plan) -> Iterator[Task]:
    """What a learner is given for `plan`, while the workers last."""
    setup = plan.setup
    with backend_for(setup.scheduler, _libraries(plan) if setup.scheduler else ()) as cluster:
        runner = Runner(setup.jobs or -1, cluster, setup.progress)
        task = Task(plan.subjects, plan.others, seed=setup.seed, trading=setup.trading, runner=runner)
        yield with_relative_returns(task)


def _libraries(plan: Plan) -> tuple[str, ...]:
    """The packages, with a version to compare, that the arms' models come from."""
    parts = parts_of([arm.source for arm in plan.arms if isinstance(arm.source, Learner)])
    packages = {package_of(kind) for part in parts for kind in type(part).__mro__} - {"hintfolio"}
    return tuple(sorted(name for name in packages if hasattr(sys.modules.get(name), "__version__")))


def traded(plan: Plan, spec: ArmSpec, task: Task) -> Arm:
    if isinstance(spec.source, Learner):
        fit = checked(spec.source.learn(_task_of(spec, task)), spec.source, plan.subjects)
        return Arm.of_fit(spec, fit, plan.timeline, plan.trading)
    given = [spec.source[s.market.symbol].since(s.start) for s in plan.subjects]
    return Arm.of_given(spec, given, plan.timeline, spec.trading or plan.trading)


def _task_of(spec: ArmSpec, task: Task) -> Task:
    runner = replace(task.runner, label=spec.name)
    task = replace(task, hints=spec.hints, watched=spec.watched, trust=spec.trust, runner=runner)
    if spec.role is Role.PLACEBO:
        return with_placebo_posts(task)
    return task
