"""`Study` and `Result`: the public face of the engine."""

from __future__ import annotations

from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hintfolio.audit.vetting import full_audit, vetted_findings, vetted_plan
from hintfolio.engine.engine import plan_for
from hintfolio.engine.findings import Findings
from hintfolio.engine.placement import Gaps
from hintfolio.engine.placement_frames import long_positions, long_weights
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Trust
from hintfolio.settings import settings
from hintfolio.store.code import refuse_while_loading

if TYPE_CHECKING:
    from rich.console import RenderableType

    from hintfolio.report.audit import Audit


@settings
class Study(Setup):
    """Prices, and perhaps posts, with the learner and the terms of trade to test on them.

    prices: the long frame of `read_prices`, or closes with a time index and a column for each symbol.
    calendar: the exchange, such as "XNYS". Posts need it.
    stamps: whether an intraday bar's time is its "start" or its "end", where the calendar cannot tell.
    tables: frames of `read_table`, whose columns become inputs from the moment at which each row was known.
    instruments: a file or frame with `symbol`, and any of `cost`, `group`, `multiplier` and `name`.
    benchmark: for the verdict on alpha, in place of holding everything: a symbol, its prices or its returns.
    learner: by default `Net()` for `compare`, and `Auto()` for `run`.
    start, end: the bounds of the test period. Training uses the bars before `start` too.
    jobs: threads; by default one for each core.
    scheduler: the address of a Dask scheduler on which to run the jobs.
    tried: how many variants were tried before this one. It widens the verdicts.
    accept: findings of the data checks that you vouch for, such as "split"; "too-good" lifts "suspect".
    progress: called with a label, the jobs done and the jobs in all.
    """

    def __post_init__(self) -> None:
        refuse_while_loading()
        super().__post_init__()

    def run(self, *hints: Hint, trust: Trust = "earned") -> Result:
        """Is the strategy's timing real? With posts: is it better than the same learner on stale posts?

        At "earned" trust the hinted learner is mixed with the plain one by their results so far.
        At "fixed" trust it is trained with the hints, and that is all.
        """
        return self.answer(Question("run", hints, trust))

    def compare(self, *hints: Hint) -> Result:
        """Does each hint help? It is tested against no hint, beside its noise and false controls."""
        return self.answer(Question("compare", hints, "fixed"))

    def evaluate(
        self, positions: Any = None, *, weights: Any = None, arm: str | None = None, gaps: Gaps | None = None
    ) -> Result:
        """Is the timing of positions made elsewhere real? Each is taken as decided at its bar's close.

        positions: the frame of `read_positions`, or a time index and a column for each symbol.
        weights: in their place, shares of one account. A symbol that is left off a date is sold.
        arm: which of several arms to judge.
        gaps: on a bar with no row, "hold" the position before, or go "flat".
        """
        if (positions is None) == (weights is None):
            raise InputError("Give either `positions` or `weights` to evaluate.")
        if weights is not None:
            return self.answer(Question("evaluate", weights=long_weights(weights), arm=arm, gaps=gaps))
        return self.answer(Question("evaluate", positions=long_positions(positions), arm=arm, gaps=gaps))

    def audit(self, *hints: Hint, trust: Trust = "earned") -> Audit:
        """Does any feature, hint or learner of `run(*hints)` let the future change the past?"""
        return self.audit_of(Question("run", hints, trust))

    def answer(self, question: Question) -> Result:
        plan = vetted_plan(self, question)
        return Result(**_fields(vetted_findings(plan)), study=plan.setup, question=question)

    def audit_of(self, question: Question) -> Audit:
        from hintfolio.report.audit import Audit

        plan = plan_for(self, question)
        return Audit(*full_audit(plan), plan.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Findings):
    """The verdicts, and each arm by name: `result["symmetry"].positions`."""

    study: Setup
    question: Question

    def summary(self) -> dict[str, Any]:
        """What the command prints as JSON."""
        from hintfolio.report.summary import summary

        return summary(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the result's files and `study.toml`, all or none. Nothing else in `folder` is touched."""
        from hintfolio.store.saving import save

        save(Path(folder), self.study, self.question, self)
        return Path(folder)

    def __rich__(self) -> RenderableType:
        from hintfolio.report.terminal import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from hintfolio.report.study_page import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        from hintfolio.report.terminal import as_text

        return as_text(self.__rich__())


def _fields(findings: Findings) -> dict[str, Any]:
    return {field.name: getattr(findings, field.name) for field in fields(findings)}
