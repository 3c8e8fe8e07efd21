"""The checks that every command makes around the engine, and the full audit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hintfolio.audit.columns import column_checks, is_from_outside
from hintfolio.audit.leaks import FULL, Check, Probe, check_own_code, is_own
from hintfolio.audit.plausibility import doubts_about_prices, doubts_about_skill, evenly, same_bar_warning
from hintfolio.data.checks import TOO_GOOD, accepted_of
from hintfolio.engine.engine import findings_of, plan_for, task_for
from hintfolio.engine.findings import Findings
from hintfolio.engine.plan import Plan
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.errors import listed
from hintfolio.evidence.verdict import Verdict
from hintfolio.features.base import Feature
from hintfolio.features.own import Column
from hintfolio.learners.parts import features_of

# A study tests its inputs on a sample of the symbols, and the audit on all.
_BARS_PROBED, _FEWEST_SYMBOLS_PROBED = 300_000, 8
_IF_RIGHT = f' If you have checked that all is right, pass `accept="{TOO_GOOD}"`.'


def vetted_plan(setup: Setup, question: Question) -> Plan:
    return vetted(plan_for(setup, question))


def check_code(plan: Plan) -> None:
    """Raise unless the user's own code passes a quick test for look-ahead."""
    if plan.learner is not None:
        check_own_code(plan.learner, plan.question.hints, plan.subjects, plan.trading, plan.setup.seed)


def vetted(plan: Plan) -> Plan:
    """The plan once its code has been checked, with the doubts about its inputs."""
    if plan.learner is None:
        return plan
    check_code(plan)
    features = list(filter(is_from_outside, features_of(plan.learner)))
    markets = [subject.market for subject in plan.subjects]
    share = _BARS_PROBED / (sum(map(len, markets)) * max(len(features), 1))
    probed = evenly(markets, max(share * len(markets), _FEWEST_SYMBOLS_PROBED))
    checks = column_checks(features, probed, plan.setup.data.published)
    suspicions = tuple(check.message for check in checks if check.outcome == "suspect")
    return replace(plan, suspicions=suspicions, notes=(*_idle_tables(plan, features), *plan.notes))


def vetted_findings(plan: Plan) -> Findings:
    findings = findings_of(plan)
    names = dict.fromkeys(verdict.arm for verdict in findings.verdicts.values() if verdict.label == "helps")
    helping = [findings.arms[name] for name in names]
    # Flawed prices matter only where they flattered an arm. They come first, as the cause of the rest.
    of_prices = next(filter(None, map(doubts_about_prices, helping)), [])
    doubts = next(filter(None, map(doubts_about_skill, helping or [findings.headline])), [])
    findings = replace(findings, suspicions=(*of_prices, *findings.suspicions))
    if plan.learner is None:
        findings = replace(findings, warnings=(*same_bar_warning(findings.headline), *findings.warnings))
    return marked(findings, doubts, plan.setup.accept)


def marked(findings: Findings, doubts: Sequence[str], accept: Sequence[str]) -> Findings:
    """With `doubts` added to its own suspicions, any of which turns each "helps" into "suspect"."""
    suspicions = tuple(dict.fromkeys([*findings.suspicions, *doubts]))
    warnings = tuple(dict.fromkeys([*suspicions, *findings.warnings]))
    if not suspicions or TOO_GOOD in accepted_of(accept):
        return replace(findings, warnings=warnings, suspicions=())
    verdicts = {name: _suspected(v, suspicions[0] + _IF_RIGHT) for name, v in findings.verdicts.items()}
    return replace(findings, verdicts=verdicts, warnings=warnings, suspicions=suspicions)


def full_audit(plan: Plan) -> tuple[tuple[Check, ...], tuple[str, ...]]:
    """A check of every part of the plan's learner, and the symbols whose futures were changed."""
    assert plan.learner is not None
    hints, markets = plan.question.hints, [subject.market for subject in plan.subjects]
    with task_for(plan) as task:
        probe = Probe.of(plan.subjects, plan.trading, replace(task, trust=plan.headline.trust), FULL)
        checks = list(probe.checks(plan.learner, hints))
    if all(check.outcome == "passed" for check in checks if check.kind == "feature"):
        checks += column_checks(features_of(plan.learner), markets, plan.setup.data.published)
    return tuple(checks), tuple(market.symbol for market in probe.markets)


def _idle_tables(plan: Plan, features: Sequence[Feature]) -> Iterator[str]:
    """Without this note, a verdict could be taken for one on tables that played no part in it."""
    offered = plan.setup.data.table_columns
    named = {feature.name for feature in features if isinstance(feature, Column)} | set(plan.trading.columns)
    if offered and named.isdisjoint(offered) and not is_own([plan.learner, *plan.question.hints]):
        yield f"No input uses the side tables. Name a column of theirs in `features`: {listed(offered)}."


def _suspected(verdict: Verdict, reason: str) -> Verdict:
    control, false = (v and _suspected(v, reason) for v in (verdict.control, verdict.false_control))
    verdict = replace(verdict, control=control, false_control=false)
    return replace(verdict, label="suspect", reason=reason) if verdict.label == "helps" else verdict
