"""The checks that every command makes around the engine, and the full audit."""

from dataclasses import replace

from hintfolio.audit.columns import column_checks
from hintfolio.audit.leaks import FULL, Check, Probe, check_own_code
from hintfolio.audit.plausibility import suspicions
from hintfolio.engine.engine import findings_of, plan_for, task_for
from hintfolio.engine.findings import Findings
from hintfolio.engine.plan import Plan
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup

_SYMBOLS_PROBED = 8  # for inputs that predict too well; the audit probes them all


def vetted_plan(setup: Setup, question: Question) -> Plan:
    """The plan, once the user's own code has passed a quick test for look-ahead."""
    plan = plan_for(setup, question)
    if plan.learner is None:
        return plan
    check_own_code(plan.learner, question.hints, plan.subjects, plan.trading, setup.seed)
    checks = column_checks(plan.learner, [subject.market for subject in plan.subjects[:_SYMBOLS_PROBED]])
    return replace(plan, suspicions=tuple(check.message for check in checks if check.outcome == "suspect"))


def vetted_findings(plan: Plan) -> Findings:
    findings = findings_of(plan)
    found = tuple(suspicions(findings.headline)) if plan.learner is None else ()
    return replace(findings, warnings=found + findings.warnings, suspicions=found + findings.suspicions)


def full_audit(plan: Plan) -> tuple[tuple[Check, ...], tuple[str, ...]]:
    """A check of every part of the plan's learner, and the symbols whose futures were changed."""
    assert plan.learner is not None
    with task_for(plan) as task:
        probe = Probe.of(plan.subjects, plan.trading, replace(task, trust=plan.headline.trust), FULL)
        checks = list(probe.checks(plan.learner, plan.question.hints))
    if all(check.outcome == "passed" for check in checks if check.kind == "feature"):
        checks += column_checks(plan.learner, [subject.market for subject in plan.subjects])
    return tuple(checks), tuple(market.symbol for market in probe.markets)
