"""The tables and figures of the text paper's reproduction."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from hintfolio.data.times import iso, when
from hintfolio.evidence.verdict import Verdict
from hintfolio.report import charts, terminal, wording
from hintfolio.report.blocks import Bullets, Chart, Table, Text
from hintfolio.report.colours import Pen
from hintfolio.report.page import Page, Section
from hintfolio.report.summary import json_safe, to_json
from hintfolio.store.files import text_file
from hintfolio.store.folder import write_folder

BUSIEST, TRIALS = 12, 200

_TITLES = {
    "text": "Text: the maximum-entropy classifier",
    "rules": f"Rules: the mean of {TRIALS} trials",
    "blend": f"Blend: 0.9 of the text and 0.1 of the rules, the mean of {TRIALS} trials",
}


def _p(p: float) -> str:
    return "<0.001" if p < 0.001 else wording.number(p, 3)


_COLUMNS: wording.Columns = {
    "excess": ("excess return", wording.signed),
    "p": ("t-test p", _p),
    "committee": ("as a committee", wording.signed),
    "label": ("our verdict", str),
    "effect": ("timing effect", wording.signed),
    "verdict_p": ("our p", _p),
    "placebo": ("against placebo", str),
}
QUALIFICATIONS = (
    "As in the paper: long or cash, filled at the deciding close, with no costs.",
    "The excess return is the yearly log return over holding, so sitting out a falling stock is a gain. "
    "The t-test takes each stock as an independent trial, which stocks in one market are not.",
    "Our verdict tests the committee's timing against holding at its own mean position, and against the same "
    "learner on posts 100 days stale. No verdict is adjusted for the others in the tables.",
)


@dataclass(frozen=True)
class Outcome:
    """One method on one group of stocks."""

    by_stock: dict[str, float]  # the yearly excess return, as the mean over single trials
    p: float  # of the paper's two-tailed t-test over the stocks
    committee: float  # the excess return of all the trials voting together
    verdict: Verdict
    placebo: Verdict

    @property
    def excess(self) -> float:
        return float(np.mean(list(self.by_stock.values())))


@dataclass(frozen=True, repr=False)
class TextReproduction:
    posts: dict[str, int]  # by symbol, busiest first
    groups: dict[str, list[str]]
    first_test: pd.Timestamp
    last_test: pd.Timestamp
    outcomes: dict[str, dict[str, Outcome]]  # by method, then by each group that has a stock
    thresholds: pd.DataFrame  # Figure 1: the text's excess return, as threshold x group
    learned_threshold: dict[str, float]  # by group: the same with a threshold learned from earlier days
    committees: dict[str, pd.DataFrame]  # Figure 2, by method: the excess return and its error, by size

    def table(self, method: str) -> pd.DataFrame:
        """The table of "text", "rules" or "blend": a row for each group of stocks."""
        rows = {
            self._group_name(group): (
                *(o.excess, o.p, o.committee),
                *(o.verdict.label, o.verdict.effect, o.verdict.p, o.placebo.label),
            )
            for group, o in self.outcomes[method].items()
        }
        return pd.DataFrame.from_dict(rows, "index", columns=list(_COLUMNS)).rename_axis("stocks")

    @property
    def conclusion(self) -> str:
        blend = self.outcomes["blend"]["busiest"]
        finding = "holds" if blend.verdict.label == "helps" and blend.committee > 0 else "is not borne out"
        return (
            f"The paper's finding {finding} from {when(self.first_test)} to "
            f"{when(self.last_test)}: on the {self._group_name('busiest')} stocks the blended "
            f"committee made {wording.signed(blend.committee)} a year over holding (verdict: "
            f"{blend.verdict.label}). The paper has over 30%."
        )

    @property
    def notes(self) -> list[str]:
        none_busy = (
            [] if self.groups["over_10000_posts"] else ["No stock has over 10,000 posts in these days."]
        )
        return [*none_busy, *QUALIFICATIONS]

    def summary(self) -> dict[str, Any]:
        """Rates are yearly fractions."""
        tables = {
            method: {
                group: {"excess": outcome.excess, **asdict(outcome)} for group, outcome in groups.items()
            }
            for method, groups in self.outcomes.items()
        }
        return json_safe(
            {
                "conclusion": self.conclusion,
                "tables": tables,
                "trials": TRIALS,
                "groups": self.groups,
                "posts": self.posts,
                "start": iso(self.first_test),
                "end": iso(self.last_test),
                "hindsight_thresholds": self.thresholds.to_dict(),
                "learned_threshold": self.learned_threshold,
                "committees": {
                    method: sizes.to_dict(orient="index") for method, sizes in self.committees.items()
                },
                "notes": self.notes,
            }
        )

    def page(self) -> Page:
        """The three tables, then the paper's two figures."""
        tables = [Table.of(self.table(method), _COLUMNS, title) for method, title in _TITLES.items()]
        about_committees = Text(
            f"The {TRIALS} trials on the {self._group_name('busiest')} stocks, in separate committees. "
            "The band is one standard error over those committees. They share their prices, so it says "
            "nothing of how another year would turn out."
        )
        return Page(
            "Message-board text and genetic rules (Thomas & Sycara, 2000), reproduced",
            self.conclusion,
            [Bullets("What this does and does not show", self.notes, warning=True)],
            [
                Section("The paper's tables", *tables),
                Section("The threshold", self._figure_1()),
                Section("Committees", about_committees, *map(self._figure_2, self.committees)),
            ],
        )

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write summary.json and report.html. Nothing else in `folder` is touched."""
        files = {"summary.json": to_json(self.summary()) + "\n", "report.html": self.page().html()}
        return write_folder(Path(folder), {name: text_file(text) for name, text in files.items()})

    def __rich__(self) -> RenderableType:
        lines: list[RenderableType] = [terminal.plain(self.conclusion, "bold"), ""]
        for method, title in _TITLES.items():
            lines += [terminal.plain(title), terminal.table(self.table(method), _COLUMNS)]
        return Group(*lines, terminal.plain(" ".join(self.notes)))

    def __repr__(self) -> str:
        return terminal.as_text(self.__rich__())

    def _group_name(self, group: str) -> str:
        names = {"all": "all {}", "busiest": "{} busiest", "over_10000_posts": "{} over 10,000 posts"}
        return names[group].format(len(self.groups[group]))

    def _figure_1(self) -> Chart:
        learned = ", ".join(
            f"{wording.signed(excess)} ({self._group_name(group)})"
            for group, excess in self.learned_threshold.items()
        )
        chart = charts.lines(
            "Figure 1, in hindsight: the text's excess return by threshold",
            self.thresholds.rename(columns=self._group_name),
            x_title="P(up) above which to hold",
            caption="Hindsight: the best threshold could not have been known beforehand, so no peak here is "
            f"a result. A threshold learned each day from earlier days only gives {learned}.",
        )
        return charts.mark(chart, 0.5, "as traded")

    def _figure_2(self, method: str) -> Chart:
        excess, error = self.committees[method]["excess"], self.committees[method]["error"]
        band = Pen("#cfe3f1")
        chart = charts.lines(
            f"Figure 2, {method}: excess return by the size of the committee",
            pd.DataFrame({"low": excess - error, "high": excess + error, method: excess}),
            pens={"low": band, "high": band, method: Pen("#0072b2", width=1.9)},
            x_title="runs in a committee",
            height=280,
        )
        return charts.with_band(chart, "standard error")
