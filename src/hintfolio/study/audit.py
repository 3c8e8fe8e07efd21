"""The audit: does anything in a study let the future change the past?"""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from hintfolio.errors import listed
from hintfolio.report.summary import FORMAT
from hintfolio.report.terminal import as_text, plain
from hintfolio.study.leaks import FULL, Check, Trial
from hintfolio.study.outside import outside_data
from hintfolio.study.result import Question

if TYPE_CHECKING:
    from hintfolio.study.study import Study

_STYLES = {"passed": "green", "unchecked": "yellow"}


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    checks: tuple[Check, ...]
    symbols: tuple[str, ...]  # those whose futures were cut and changed
    warnings: tuple[str, ...] = ()

    @property
    def faults(self) -> list[Check]:
        return [check for check in self.checks if check.outcome not in _STYLES]

    @property
    def passed(self) -> bool:
        return not self.faults

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        found = {
            "passed": self.passed,
            "checks": list(map(asdict, self.checks)),
            "symbols": list(self.symbols),
        }
        return {"format": FORMAT, "command": "audit", **found, "warnings": list(self.warnings)}

    def __rich__(self) -> RenderableType:
        names = listed([check.name for check in self.faults])
        headline = "No look-ahead was found." if self.passed else f"The audit failed: {names}."
        lines = [plain(headline, "bold green" if self.passed else "bold red")]
        lines += [plain(check.message) for check in self.checks if check.message]
        lines += [
            plain(f"  {c.outcome:<13}{c.kind} {c.name}", _STYLES.get(c.outcome, "red")) for c in self.checks
        ]
        lines.append(
            plain(f"The future of {listed(self.symbols)} was cut, raised and lowered at several dates.")
        )
        return Group(*lines, *(plain(f"Note: {warning}", "yellow") for warning in self.warnings))

    def __repr__(self) -> str:
        return as_text(self.__rich__())


def audit(study: Study, question: Question) -> Audit:
    learner, hints, trust = study.strategy(question)
    hints = question.hints if question.command == "compare" else hints
    plan = study.plan(learner, hints, arms=1, checked=False)
    with study.task(plan, trust=trust) as task:
        trial = Trial.of(plan.subjects, plan.trading, task, FULL)
        checks = list(trial.checks(learner, hints))
    if all(check.outcome == "passed" for check in checks if check.kind == "feature"):
        checks += outside_data(learner, [subject.market for subject in plan.subjects])
    return Audit(tuple(checks), tuple(market.symbol for market in trial.markets), plan.notes)
