"""What the reproductions share: a paper's claim, its figures beside ours, and whether they agree."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from rich.console import Group, RenderableType

from hintfolio.report import terminal
from hintfolio.report.blocks import Block, Bullets, Grid, Section, Text
from hintfolio.report.page import Page
from hintfolio.report.summary import to_json
from hintfolio.store.files import text_file
from hintfolio.store.folder import write_folder


class Reproduction(ABC):
    paper: ClassVar[str]
    claim: ClassVar[str]  # a clause that follows "The paper claims that"

    @property
    @abstractmethod
    def reproduced(self) -> bool: ...

    @property
    @abstractmethod
    def finding(self) -> str:
        """What we measured, as the rest of a sentence."""

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What the result does and does not show."""

    @abstractmethod
    def side_by_side(self) -> list[tuple[str, str, str]]:
        """Rows of what was measured, the paper's figure, and ours."""

    @abstractmethod
    def tables(self) -> list[Block]: ...

    @abstractmethod
    def sections(self) -> list[Section]: ...

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """Rates are yearly fractions."""

    @property
    def outcome(self) -> str:
        return "Reproduced" if self.reproduced else "Did not reproduce"

    @property
    def conclusion(self) -> str:
        return f"{self.outcome}: {self.finding}"

    def page(self) -> Page:
        lead = (self._comparison(), Bullets("What this does and does not show", self.notes, warning=True))
        tone = "helps" if self.reproduced else "hurts"
        return Page(
            f"{self.outcome}: {self.paper}", self.conclusion, lead, self.sections(), tone, self._question
        )

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write summary.json and report.html. Nothing else in `folder` is touched."""
        files = {"summary.json": to_json(self.summary()) + "\n", "report.html": self.page().html()}
        return write_folder(Path(folder), {name: text_file(text) for name, text in files.items()})

    def __rich__(self) -> RenderableType:
        rest = terminal.render([self._comparison(), *self.tables(), Text(" ".join(self.notes))])
        return Group(terminal.plain(self._question), "", terminal.plain(self.conclusion, "bold"), *rest)

    def __repr__(self) -> str:
        return terminal.as_text(self.__rich__())

    @property
    def _question(self) -> str:
        return f"The paper claims that {self.claim}."

    def _comparison(self) -> Grid:
        return Grid(["", "the paper", "here"], self.side_by_side())
