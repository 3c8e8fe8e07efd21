"""What a study hands back."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from hintfolio.errors import InputError, unknown
from hintfolio.evidence.verdict import Verdict
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Trust
from hintfolio.report.arm import Arm
from hintfolio.report.findings import Findings
from hintfolio.study.given import Gaps
from hintfolio.study.plan import Plan

if TYPE_CHECKING:
    from rich.console import RenderableType

    from hintfolio.study.study import Study

Command = Literal["run", "compare", "evaluate"]


@dataclass(frozen=True, eq=False)
class Question:
    """What was asked of a study."""

    command: Command
    hints: tuple[Hint, ...] = ()
    trust: Trust = "earned"
    positions: Any = field(default=None, repr=False)  # with `arm` and `gaps`, what `evaluate` was given
    arm: str | None = None
    gaps: Gaps | None = None

    def __post_init__(self) -> None:
        for name, choices in (("command", Command), ("trust", Trust), ("gaps", Gaps)):
            if (given := getattr(self, name)) not in get_args(choices) and (name, given) != ("gaps", None):
                raise unknown(name, str(given), get_args(choices))
        if self.command == "compare" and not self.hints:
            raise InputError("compare needs a hint to test, such as Symmetry() or --hint symmetry.")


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
        notes = plan.suspicions + study.data.warnings + plan.notes
        return cls(
            question.command,
            arms,
            verdicts,
            study.tried,
            study.data.read,
            notes,
            plan.suspicions,
            study,
            question,
        )

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        from hintfolio.report.summary import summary

        return summary(self)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the result's files and `study.toml`, all or none. Nothing else in `folder` is touched."""
        from hintfolio.report.files import result_files
        from hintfolio.report.folder import check_folder, write_folder
        from hintfolio.study.saving import NAME, study_files
        from hintfolio.study.writing import Writer

        folder = Path(folder)
        check_folder(folder, [NAME])
        writer = Writer(folder.resolve())
        write_folder(folder, result_files(self) | study_files(self, writer))
        if writer.missing:
            warnings.warn(
                f"The result is saved, but {NAME} cannot be run again without {', '.join(writer.missing)}. "
                "Only what has a name at the top level of a file can be saved.",
                stacklevel=2,
            )
        return folder

    def __rich__(self) -> RenderableType:
        from hintfolio.report.terminal import overview

        return overview(self)

    def _repr_html_(self) -> str:
        from hintfolio.report.study_page import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        from hintfolio.report.terminal import as_text

        return as_text(self.__rich__())
