"""The experiment of "Financial Applications of Learning from Hints" (Abu-Mostafa, NIPS 7, 1995)."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Group, RenderableType

from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.engine.arm import Arm
from hintfolio.errors import InputError
from hintfolio.features.prices import Trend
from hintfolio.hints.catalogue import Symmetry
from hintfolio.learners.net.learner import Net
from hintfolio.report import charts, colours, terminal, wording
from hintfolio.report.blocks import Bullets, Chart, Table, Text
from hintfolio.report.page import Page, Section
from hintfolio.report.summary import json_safe, to_json
from hintfolio.store.files import text_file
from hintfolio.store.folder import write_folder
from hintfolio.study import Study
from hintfolio.walkforward.runner import Progress
from hintfolio.walkforward.schedule import WalkForward

TEST_DAYS, WINDOWS, SEEDS = 253, 20, 8
ARMS = ("none", "symmetry", "symmetry:noise", "symmetry:false", "moving-average")
FILTERS = {"always": 0.0, "half": 0.5}  # in the market always, or above the training median of |y|

# Frozen, and so spelled out: a change to the defaults must not move the reproduction.
_NET = Net(
    hidden=4,
    epochs=150,
    committee=SEEDS,
    features=[Trend((1, 2, 4, 8, 16), lookback=20)],
    schedule=WalkForward(500, TEST_DAYS + 1),
    objective="return",
    rate=0.01,
    decay=0.02,
)
_TRADING = Trading(cost="2bp", fill="close", sizing="sign")
_TERMS = "Filled at the deciding close, at 2bp one way."
_FIGURES = {
    "Figure 1: with and without the hint": "none",
    "Figure 4: the hint against a noise hint": "symmetry:noise",
    "Figure 5: the hint against a false hint": "symmetry:false",
}
QUALIFICATION = (
    "The input filter was chosen on these same years, the runs overlap and so are not independent, and the "
    "rates carry no interest. For a verdict that allows for luck, use the compare command."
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
class HintsReproduction:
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
    def finding(self) -> str:
        none, symmetry, _, false, _ = self.table("always").iloc[-1]
        holds = "holds" if symmetry > none > false else "does not hold"
        return f"The paper's order {holds} from {self.start} to {self.end}"

    @property
    def rates(self) -> str:
        none, symmetry, _, false, average = map(wording.signed, self.table("always").iloc[-1])
        return (
            f"{symmetry} a year with the symmetry hint, {none} with none and {false} with the false hint, "
            f"over {WINDOWS * SEEDS} runs a currency. The moving average made {average}."
        )

    @property
    def conclusion(self) -> str:
        return f"{self.finding}: {self.rates}"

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
                "apr": filters["always"]["apr"],
                "runs_per_currency": WINDOWS * SEEDS,
                "currencies": self.currencies,
                "start": self.start,
                "end": self.end,
                "filters": filters,
                "qualification": QUALIFICATION,
            }
        )

    def caption(self, output_filter: str) -> str:
        hinted = self.runs[output_filter]["symmetry"]
        rule = "Always in the market" if output_filter == "always" else "In only above the training median"
        return (
            f"{rule}. With symmetry: in {hinted.time_in_market:.0%} of the time, trades of "
            f"{hinted.trade_length:.1f} days, hit rate {hinted.hit_rate:.0%}."
        )

    def page(self) -> Page:
        """The paper's three figures, then the tables."""
        pens = colours.pens(ARMS)
        tables = [Table.of(self.table(name), wording.signed, self.caption(name), pens) for name in FILTERS]
        about = Text(
            "Each line is the net return so far, added up by test day and averaged over the runs and "
            "currencies, always in the market. The bar is 3 standard errors of the hinted line's last day. "
            "As in the paper, it treats the runs as independent. They share their prices, so it understates "
            "what luck can do."
        )
        figures = [self._figure(title, other) for title, other in _FIGURES.items()]
        return Page(
            "Financial Applications of Learning from Hints (Abu-Mostafa, 1995), reproduced",
            f"{self.finding}.",
            [
                Text(f"The networks made {self.rates}"),
                Bullets("Read with care", [_TERMS, QUALIFICATION], warning=True),
            ],
            [Section("The paper's figures", about, *figures), Section("Yearly returns by currency", *tables)],
        )

    def _figure(self, title: str, other: str) -> Chart:
        runs = self.runs["always"]
        frame = pd.DataFrame({arm: runs[arm].cumulative for arm in ("symmetry", other)})
        chart = charts.lines(title, frame, pens=colours.pens(ARMS), x_title="test day")
        top = float(frame.max(axis=None))
        return charts.mark(chart, 8, "3σ, if runs were independent", (top - 3 * runs["symmetry"].sigma, top))

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write summary.json and report.html. Nothing else in `folder` is touched."""
        files = {"summary.json": to_json(self.summary()) + "\n", "report.html": self.page().html()}
        return write_folder(Path(folder), {name: text_file(text) for name, text in files.items()})

    def __rich__(self) -> RenderableType:
        columns: wording.Columns = {arm: (arm, wording.signed) for arm in ARMS}
        lines: list[RenderableType] = [terminal.plain(self.conclusion, "bold"), ""]
        for name in FILTERS:
            lines += [terminal.plain(self.caption(name)), terminal.table(self.table(name), columns)]
        return Group(*lines, terminal.plain(f"{_TERMS} {QUALIFICATION}"))

    def __repr__(self) -> str:
        return terminal.as_text(self.__rich__())


def reproduce_hints(
    prices: pd.DataFrame,
    *,
    start: str = "1988-04-01",
    end: str = "1990-11-30",
    seed: int = 0,
    progress: Progress | None = None,
    **machines: Any,
) -> HintsReproduction:
    """Slide 20 test windows of 253 days from `start` to `end`, each with 8 networks that trade alone."""
    whole = Study(prices, learner=_NET, trading=_TRADING, end=end, seed=seed, **machines)
    markets = whole.data.markets
    starts = [_window_starts(market, whole.data.bar_time(start), whole.data.source) for market in markets]
    singles: dict[str, dict[str, list[Arm]]] = {name: defaultdict(list) for name in FILTERS}
    for window in range(WINDOWS):
        cut = pd.concat([_window(market, days[window]) for market, days in zip(markets, starts, strict=True)])
        for name, gate in FILTERS.items():
            result = replace(whole, prices=cut, learner=replace(_NET, gate=gate)).compare(Symmetry())
            for arm in ARMS:
                singles[name][arm] += [result[arm].alone(member) for member in range(result[arm].size)]
        if progress:
            progress("windows", window + 1, WINDOWS)
    runs = {name: {arm: _runs(alone) for arm, alone in arms.items()} for name, arms in singles.items()}
    return HintsReproduction(tuple(market.symbol for market in markets), str(start), str(end), runs)


def _window_starts(market: Market, start: Any, source: str) -> list[int]:
    first, last = int(np.searchsorted(market.time, start)), len(market) - 1 - TEST_DAYS
    if first < _NET.first_bar(market) or last - first < WINDOWS - 1:
        raise InputError(
            f"{source}{market.symbol} has {first} bars before the test period and {len(market) - first} in "
            f"it. The protocol needs {_NET.first_bar(market)} and {TEST_DAYS + WINDOWS}. "
            "Move `start` and `end`."
        )
    return np.linspace(first, last, WINDOWS).round().astype(int).tolist()


def _window(market: Market, start: int) -> pd.DataFrame:
    bars = slice(start - _NET.first_bar(market), start + TEST_DAYS + 1)
    return pd.DataFrame({"time": market.time[bars], "symbol": market.symbol, "close": market.close[bars]})


def _runs(alone: list[Arm]) -> Runs:
    ledgers = np.array([arm.book.ledgers for arm in alone])  # (run, currency, column, bar)
    equity, *_, units, outcomes = ledgers.transpose(2, 1, 0, 3)
    equity[..., 0] = 1  # the first day's return bears the cost of entering
    with np.errstate(invalid="ignore"):
        returns = np.nan_to_num(equity[..., 1:] / equity[..., :-1] - 1)
    trades = int(np.count_nonzero(~np.isnan(outcomes))) or 1
    held = np.count_nonzero(units)
    return Runs(returns, held / units.size, held / trades, np.count_nonzero(outcomes > 0) / trades)
