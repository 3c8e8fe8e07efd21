"""The audit: does anything in a study let the future change the past?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Group, RenderableType

from hintfolio.errors import listed
from hintfolio.features.base import Feature
from hintfolio.features.own import Column, Function
from hintfolio.market import Floats, Market
from hintfolio.report.summary import FORMAT
from hintfolio.report.terminal import as_text, plain
from hintfolio.study.foresight import foresight
from hintfolio.study.kinds import is_built_in
from hintfolio.study.leaks import FULL, Check, Trial, features_of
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
    # Data from outside the market cannot be cut, whether it is a column or a function's own.
    if all(check.outcome == "passed" for check in checks if check.kind == "feature"):
        markets = [subject.market for subject in plan.subjects]
        checks += [check for feature in features_of(learner) for check in _outside_data(feature, markets)]
    return Audit(tuple(checks), tuple(market.symbol for market in trial.markets), plan.notes)


def _outside_data(feature: Feature, markets: Sequence[Market]) -> Iterator[Check]:
    if is_built_in(type(feature)) and not isinstance(feature, Column | Function):
        return
    matches: dict[str, str | None] = {}
    for market in markets:
        for name, values in feature.inputs(market).items():
            forms = (foresight(form, market) for form in _forms(values, market))
            matches[name] = matches.get(name) or next(filter(None, forms), None)
    for name, match in matches.items():
        if match:
            message = (
                f'"{name}" predicts too well to be believed: it has {match}. Check that each row\'s value '
                "was known at that bar's close."
            )
            yield Check("column", name, "suspect", message)
        elif isinstance(feature, Column):
            yield Check("column", name, "passed")


def _forms(values: Floats, market: Market) -> list[Floats]:
    """Tomorrow's price gives itself away by its change, or beside today's, and not by its level."""
    return [values, np.diff(values, prepend=np.nan), values / market.close]
