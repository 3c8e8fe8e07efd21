"""`Study` and `Result`: the public face of the engine."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hintfolio.audit.plausibility import doubts_about_returns
from hintfolio.audit.vetting import check_code, full_audit, marked, vetted, vetted_findings, vetted_plan
from hintfolio.engine.engine import plan_for, rejudged
from hintfolio.engine.findings import Findings
from hintfolio.engine.placement import Gaps
from hintfolio.engine.placement_frames import long_positions, long_weights
from hintfolio.engine.question import Question
from hintfolio.engine.record import as_returns, record_findings, tested_part
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Trust
from hintfolio.settings import settings, values_of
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
    learner: `Auto()` by default. A function of a market, giving positions, is one too.
    start, end: the bounds of the test period. Training uses the bars before `start` too.
    jobs: threads; by default one for each core.
    scheduler: the address of a Dask scheduler on which to run the jobs.
    tried: how many variants were tried elsewhere. It widens the verdicts.
    trials: a folder in which each study is recorded. The earlier ones on the same data count as tried.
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
        self,
        positions: Any = None,
        *,
        weights: Any = None,
        returns: Any = None,
        arm: str | None = None,
        gaps: Gaps | None = None,
    ) -> Result:
        """Judge what was made elsewhere. A position is taken as decided at its bar's close.

        positions: the frame of `read_positions`, or a time index and a column for each symbol.
        weights: in their place, shares of one account. A symbol that is left off a date is sold.
        returns: in their place, a series of net returns as fractions. It needs no prices.
        arm: which of several arms to judge.
        gaps: on a bar with no row, "hold" the position before, or go "flat".
        """
        forms = {"positions": long_positions, "weights": long_weights, "returns": as_returns}
        given = {"positions": positions, "weights": weights, "returns": returns}
        tidy = {name: forms[name](frame) for name, frame in given.items() if frame is not None}
        if len(tidy) != 1:
            raise InputError("Give one of `positions`, `weights` and `returns` to evaluate.")
        return self.answer(Question("evaluate", arm=arm, gaps=gaps, **tidy))

    def search(
        self, variants: Any, *hints: Hint, trust: Trust = "earned", gaps: Gaps | None = None
    ) -> Result:
        """Which of many variants is best, and is that more than the luck of trying so many?

        variants: learners, functions or positions by name; what `vary` gives; or positions with many arms.
        Saving the result saves the best variant as its study.
        """
        from hintfolio.engine.search import search
        from hintfolio.engine.variants import as_variants

        question = Question("run", hints, trust, gaps=gaps)
        found, plan = search(replace(self, learner=None), question, as_variants(variants), check_code)
        findings = rejudged(replace(vetted_findings(vetted(plan)), command="search", search=found))
        return self._result(marked(findings, (), self.accept), plan.setup, plan.question)

    def audit(self, *hints: Hint, trust: Trust = "earned") -> Audit:
        """Does any feature, hint or learner of `run(*hints)` let the future change the past?"""
        return self.audit_of(Question("run", hints, trust))

    def answer(self, question: Question) -> Result:
        if question.returns is not None:
            doubts = doubts_about_returns(tested_part(self, question.returns))
            return self._result(
                marked(record_findings(self, question.returns), doubts, self.accept), self, question
            )
        plan = vetted_plan(self, question)
        return self._result(vetted_findings(plan), plan.setup, question)

    def _result(self, findings: Findings, setup: Setup, question: Question) -> Result:
        result = Result(**values_of(findings), study=setup, question=question)
        return result if self.trials is None else result.counted_in(self.trials)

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

    def counted_in(self, folder: str | PathLike[str]) -> Self:
        """Record this trial in `folder`, and give the result as corrected for the others there."""
        from hintfolio.store.trials import counted_in

        return counted_in(Path(folder), self, self.study.accept)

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
