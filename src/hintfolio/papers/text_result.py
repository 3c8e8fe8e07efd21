"""The tables and figures of the text paper's reproduction."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.data.times import iso, when
from hintfolio.evidence.verdict import Verdict
from hintfolio.papers.reproduction import Reproduction
from hintfolio.report import charts, colours, wording
from hintfolio.report.blocks import Block, Chart, Grid, Section, Text
from hintfolio.report.summary import json_safe

BUSIEST, TRIALS = 12, 200

_TITLES = {
    "text": "Text: the maximum-entropy classifier",
    "rules": f"Rules: the mean of {TRIALS} trials",
    "blend": f"Blend: 0.9 of the text and 0.1 of the rules, the mean of {TRIALS} trials",
}


_COLUMNS: wording.Columns = {
    "excess": ("excess return", wording.signed),
    "p": ("t-test p", wording.p_alone),
    "committee": ("all runs voting", wording.signed),
    "label": ("our verdict", str),
    "effect": ("timing effect", wording.signed),
    "verdict_p": ("our p", wording.p_alone),
    "placebo": ("against stale posts", str),
}
QUALIFICATIONS = (
    "As in the paper: long or cash, filled at the deciding close, with no costs.",
    "The figures are excess returns: the yearly log return over holding, so sitting out a falling stock is "
    "a gain. The t-test takes each stock as an independent trial, which stocks in one market are not.",
    "Our verdict tests the committee's timing against holding at its own mean position, and against the same "
    "model on stale posts. No verdict is adjusted for the others in the tables.",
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
class TextReproduction(Reproduction):
    paper = "Message-board text and genetic rules (Thomas & Sycara, 2000)"
    claim = (
        "a classifier of message-board posts, blended with a vote of evolved volume rules, makes over 30% a "
        "year more than holding the most discussed stocks"
    )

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
    def reproduced(self) -> bool:
        """Whether the blend's vote beats holding the busiest stocks, with timing that is not luck."""
        blend = self.outcomes["blend"]["busiest"]
        return blend.verdict.label == "helps" and blend.committee > 0

    @property
    def finding(self) -> str:
        blend = self.outcomes["blend"]["busiest"]
        lead = f"{wording.percent(abs(blend.committee))} a year {'more' if blend.committee > 0 else 'less'}"
        return (
            f"from {when(self.first_test)} to {when(self.last_test)}, on the {self._group_name('busiest')} "
            f"stocks, the blend made {lead} than holding. Our verdict on its timing: {blend.verdict.label}."
        )

    def side_by_side(self) -> list[tuple[str, str, str]]:
        def ours(method: str, group: str) -> str:
            return wording.signed(self.outcomes[method][group].excess)

        best, vote = self.thresholds.max(), self.outcomes["blend"]["busiest"].committee
        return [
            ("Blend, all runs voting, busiest stocks", "over +30%", wording.signed(vote)),
            ("Blend, all stocks", "positive", ours("blend", "all")),
            ("Text, busiest stocks", "small gain", ours("text", "busiest")),
            ("Text, all stocks", "negative", ours("text", "all")),
            ("Rules, busiest stocks", "some gain", ours("rules", "busiest")),
            ("Rules, all stocks", "negative", ours("rules", "all")),
            (
                "Text at the best threshold in hindsight, busiest",
                "+20% to +30%",
                wording.signed(best["busiest"]),
            ),
            ("The same, all stocks", "over +5%", wording.signed(best["all"])),
        ]

    @property
    def notes(self) -> list[str]:
        none_busy = (
            [] if self.groups["over_10000_posts"] else ["No stock has over 10,000 posts in these days."]
        )
        return [*none_busy, *QUALIFICATIONS]

    def summary(self) -> dict[str, Any]:
        tables = {
            method: {
                group: {"excess": outcome.excess, **asdict(outcome)} for group, outcome in groups.items()
            }
            for method, groups in self.outcomes.items()
        }
        return json_safe(
            {
                "reproduced": self.reproduced,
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

    def tables(self) -> list[Block]:
        return [Grid.of(self.table(method), _COLUMNS, title) for method, title in _TITLES.items()]

    def sections(self) -> list[Section]:
        about_committees = Text(
            f"A committee is a number of runs that vote. These are the {TRIALS} runs on the "
            f"{self._group_name('busiest')} stocks, in separate committees. The band is one standard error "
            "over those committees. They share their prices, so it says nothing of how another year would "
            "turn out."
        )
        return [
            Section("The paper's tables, redone", *self.tables()),
            Section("The threshold", self._figure_1()),
            Section("Committees", about_committees, *map(self._figure_2, self.committees)),
        ]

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
            caption="In the paper: peaks of +20% to +30% on the busiest stocks, and over +5% on all. "
            "The best threshold could not have been known beforehand, so no peak is a result. "
            f"A threshold learned each day from earlier days only gives {learned}.",
        )
        return charts.mark(chart, 0.5, "as traded")

    def _figure_2(self, method: str) -> Chart:
        excess, error = self.committees[method]["excess"], self.committees[method]["error"]
        papers = "over +30% from 10 runs on" if method == "blend" else "it rises with the committee"
        chart = charts.lines(
            f"Figure 2, {method}: excess return by the size of the committee",
            pd.DataFrame({"low": excess - error, "high": excess + error, method: excess}),
            pens={"low": colours.BAND, "high": colours.BAND} | colours.pens([method]),
            caption=f"In the paper: {papers}. Here: {wording.signed(excess.iloc[0])} for one run, and "
            f"{wording.signed(excess.iloc[-1])} for {excess.index[-1]}.",
            x_title="runs in a committee",
            height=280,
        )
        return charts.with_band(chart, "standard error")
