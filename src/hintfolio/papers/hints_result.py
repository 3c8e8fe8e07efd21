"""The tables and figures of the hints paper's reproduction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.papers.reproduction import Reproduction
from hintfolio.report import charts, colours, wording
from hintfolio.report.blocks import Block, Chart, Grid, Section, Text
from hintfolio.report.summary import json_safe

TEST_DAYS, WINDOWS, SEEDS = 253, 20, 8
FILTERS = {"always": 0.0, "half": 0.5}  # in the market always, or above the training median of |y|

_LINES = {
    "none": ("no hint", colours.UNHINTED),
    "symmetry": ("symmetry", colours.LONG._replace(width=1.9)),
    "symmetry:noise": ("symmetry as noise", colours.NOISE),
    "symmetry:false": ("symmetry reversed", colours.OPPOSITE),
    "moving-average": ("20-day moving average", colours.RULE),
}
ARMS = tuple(_LINES)
_LABELS = {arm: label for arm, (label, _) in _LINES.items()}
_PENS = dict(_LINES.values())
# By the line that is set against symmetry: the title, and what the paper's own figure shows.
_FIGURES = {
    "none": ("Figure 1: with and without the hint", "about +10% with the hint, and about +5% without"),
    "symmetry:noise": ("Figure 4: the hint against random answers", "noise ends near no hint"),
    "symmetry:false": ("Figure 5: the hint against its reverse", "the reversed hint ends below no hint"),
}
_TERMS = "Trades fill at the deciding close, at 2bp one way."
QUALIFICATION = (
    "The input filter was chosen on the paper's own years, the runs overlap and so are not independent, and "
    "the rates carry no interest. For a verdict that allows for luck, use the compare command."
)


@dataclass(frozen=True)
class Runs:
    """One arm's runs under one output filter."""

    returns: Floats  # (currency, run, test day), net
    time_in_market: float
    trade_length: float
    hit_rate: float

    @property
    def apr(self) -> Floats:
        """By currency: the mean daily net return x 253."""
        return self.returns.mean(axis=(1, 2)) * TEST_DAYS

    @property
    def cumulative(self) -> Floats:
        """By test day, from day 0: the sum of the net returns so far, averaged over every run."""
        return np.concatenate([[0.0], self.returns.mean(axis=(0, 1)).cumsum()])

    @property
    def sigma(self) -> float:
        """The standard error of the mean yearly rate, if the runs were independent. They are not."""
        totals = self.returns.sum(axis=2)
        return float(totals.std(ddof=1) / np.sqrt(totals.size))


@dataclass(frozen=True, repr=False)
class HintsReproduction(Reproduction):
    paper = "Financial Applications of Learning from Hints (Abu-Mostafa, 1995)"
    claim = (
        "telling small networks that a currency pair looks the same from either side doubles their return "
        "from trading the dollar, while a random hint does nothing and a false one does harm"
    )

    currencies: tuple[str, ...]
    start: str
    end: str
    runs: dict[str, dict[str, Runs]]  # by filter, then arm

    def table(self, output_filter: str) -> pd.DataFrame:
        """Yearly rates: a row for each currency and for their mean, and a column for each arm."""
        rates = pd.DataFrame(
            {arm: runs.apr for arm, runs in self.runs[output_filter].items()}, self.currencies
        )
        return pd.concat([rates, rates.mean().to_frame("mean").T]).rename_axis("currency")

    @property
    def reproduced(self) -> bool:
        """Whether the paper's order holds."""
        none, symmetry, noise, false, _ = self.table("always").iloc[-1]
        return bool(symmetry > max(none, noise, 0) and none > false)

    @property
    def finding(self) -> str:
        none, symmetry, _, false, _ = map(wording.gain, self.table("always").iloc[-1])
        return (
            f"from {self.start} to {self.end} the networks {symmetry} a year with the symmetry hint, {none} "
            f"with no hint, and {false} with the hint reversed."
        )

    @property
    def notes(self) -> list[str]:
        test = (
            "The test is the paper's order: the hint makes money and beats both no hint and noise, and its "
            "reverse does worse than no hint."
        )
        return [test, _TERMS, QUALIFICATION]

    def side_by_side(self) -> list[tuple[str, str, str]]:
        rates, half = self.table("always"), self.runs["half"]["symmetry"]
        none, symmetry, noise, false, average = map(wording.signed, rates.iloc[-1])
        helped = (rates["symmetry"] > rates["none"]).iloc[:-1]
        return [
            ("Return a year, no hint", "about +5%", none),
            ("With the symmetry hint", "about +10%", symmetry),
            ("With random answers as the hint", "near no hint", noise),
            ("With the hint reversed", "below no hint", false),
            ("A 20-day moving average", "not given", average),
            ("Currencies that the hint helps", "4 of 4", f"{helped.sum()} of {len(helped)}"),
            ("Days per trade, stronger signals only", "about 4", wording.number(half.trade_length, 1)),
            ("Winning trades, stronger signals only", "near 50%", wording.percent(half.hit_rate, digits=0)),
        ]

    def summary(self) -> dict[str, Any]:
        filters = {
            name: {
                "apr": self.table(name).iloc[-1].to_dict(),
                "by_currency": self.table(name).iloc[:-1].to_dict(orient="index"),
                **{
                    figure: {arm: getattr(runs, figure) for arm, runs in arms.items()}
                    for figure in ("time_in_market", "trade_length", "hit_rate")
                },
            }
            for name, arms in self.runs.items()
        }
        return json_safe(
            {
                "reproduced": self.reproduced,
                "conclusion": self.conclusion,
                "apr": filters["always"]["apr"],
                "runs_per_currency": WINDOWS * SEEDS,
                "currencies": self.currencies,
                "start": self.start,
                "end": self.end,
                "filters": filters,
                "qualification": QUALIFICATION,
            }
        )

    def tables(self) -> list[Block]:
        columns: wording.Columns = {arm: (label, wording.signed) for arm, label in _LABELS.items()}
        return [Grid.of(self.table(name), columns, self._caption(name), _PENS) for name in FILTERS]

    def sections(self) -> list[Section]:
        about = Text(
            "Each line is the return so far, after costs, added up by test day and averaged over "
            f"{WINDOWS * SEEDS} runs a currency, always in the market. The bar is 3 standard errors of the "
            "hinted line's last day. As in the paper, it treats the runs as independent. They share their "
            "prices, so it understates what luck can do."
        )
        return [
            Section("The paper's figures, redrawn", about, *map(self._figure, _FIGURES)),
            Section("Yearly returns by currency", *self.tables()),
        ]

    def _caption(self, output_filter: str) -> str:
        hinted = self.runs[output_filter]["symmetry"]
        rule = "Always in the market" if output_filter == "always" else "On the stronger signals only"
        return (
            f"{rule}. With symmetry: invested {hinted.time_in_market:.0%} of the time, for "
            f"{hinted.trade_length:.1f} days a trade; {hinted.hit_rate:.0%} of trades win."
        )

    def _figure(self, other: str) -> Chart:
        runs, (title, papers) = self.runs["always"], _FIGURES[other]
        frame = pd.DataFrame({_LABELS[arm]: runs[arm].cumulative for arm in ("symmetry", other)})
        ours = ", ".join(f"{label} {wording.signed(end)}" for label, end in frame.iloc[-1].items())
        caption = f"In the paper: {papers}. Here: {ours}."
        chart = charts.lines(title, frame, pens=_PENS, x_title="test day", caption=caption)
        top = float(frame.max(axis=None))
        return charts.mark(chart, 8, "3σ, if runs were independent", (top - 3 * runs["symmetry"].sigma, top))
