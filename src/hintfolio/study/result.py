"""What a study hands back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hintfolio.evidence.verdict import Verdict
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Trust
from hintfolio.report.arm import Arm
from hintfolio.report.findings import Findings
from hintfolio.study.plan import Plan

if TYPE_CHECKING:
    from rich.console import RenderableType

    from hintfolio.study.study import Study


@dataclass(frozen=True)
class Question:
    """What was asked of a study."""

    command: Literal["run", "compare", "evaluate"]
    hints: tuple[Hint, ...] = ()
    trust: Trust = "fixed"


@dataclass(frozen=True, eq=False, repr=False)
class Result(Findings):
    """The verdicts, and each arm by name: `result["symmetry"].positions`."""

    study: Study
    question: Question

    @classmethod
    def of(
        cls,
        study: Study,
        question: Question,
        plan: Plan,
        arms: Mapping[str, Arm],
        verdicts: Mapping[str, Verdict],
    ) -> Result:
        warnings = study.data.warnings + plan.notes
        return cls(question.command, arms, verdicts, study.tried, study.data.read, warnings, study, question)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        from hintfolio.report.summary import summary

        return summary(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the result's files. Nothing else in `folder` is touched."""
        from hintfolio.report.files import result_files
        from hintfolio.report.folder import write_folder

        return write_folder(Path(folder), result_files(self))

    def __rich__(self) -> RenderableType:
        from hintfolio.report.terminal import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from hintfolio.report.study_page import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        from hintfolio.report.terminal import as_text

        return as_text(self.__rich__())
