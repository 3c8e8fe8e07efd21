"""What was made: over time, by year, by symbol and by cost."""

import math
from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from hintfolio.data.times import when
from hintfolio.report import breakdowns, charts, metrics, wording
from hintfolio.report.blocks import Block, Bullets, Chart, Fold, Grid, Text
from hintfolio.report.cast import Cast
from hintfolio.report.colours import Pen

GROWTH = "What 1 grew to, after costs"
_LOG_FROM = 4.0  # the ratio of the highest equity to the lowest
_COLUMNS_ON_PAPER = 9


def equity(cast: Cast) -> Iterator[Block]:
    arms = cast.drawn
    caption = "The controls are drawn with their hints, below." if len(arms) < len(cast.everyone) else ""
    yield equity_chart(breakdowns.equity(arms), cast.pens, GROWTH, caption)
    falls = breakdowns.drawdown(arms)
    yield charts.lines("Drawdown: the fall from the peak so far", falls, pens=cast.pens, height=220)
    yield all_figures(cast)
    meanings = [*cast.meanings(), *metrics.meanings(*_figures(cast))]
    yield Fold("What the rows and columns mean", [Bullets("", meanings)])


def all_figures(cast: Cast) -> Grid:
    return Grid.of(cast.table(), metrics.columns(*_figures(cast)), "All the figures", cast.pens)


def _figures(cast: Cast) -> tuple[str, ...]:
    return metrics.RETURN_AND_RISK if cast.is_record else tuple(metrics.METRICS)


def by_year(cast: Cast) -> Iterator[Block]:
    index, years = cast.findings.timeline.index, breakdowns.by_year(cast.everyone)
    if len(years) < 2:
        return
    yield Text(
        f"The return within each calendar year, after costs. The first runs from {when(index[0])} and the "
        f"last to {when(index[-1])}; neither is scaled up to a whole year."
    )
    others = [label for label in cast.principals if label not in cast.judged]
    yield charts.columns("Return by year", years[[cast.lead, *others[:1]]], pens=cast.pens)
    yield Fold("The table, year by year", _fit_for_paper(Grid.of(years, wording.signed, pens=cast.pens)))


def by_symbol(cast: Cast) -> Iterator[Block]:
    timeline = cast.findings.timeline
    if len(timeline.symbols) < 2:
        return
    table = breakdowns.contributions(cast.principals).sort_values(cast.lead, ascending=False, kind="stable")
    yield Text(
        f"What each symbol added to the account's average yearly return, after costs, best first. Of the "
        f"{len(table):,} symbols, {cast.subject} made money on {(table[cast.lead] > 0).sum():,}. Some will "
        "look good by luck: keeping only those is a new strategy, which this study has not tested."
    )
    columns: wording.Columns = {
        label: (label, partial(wording.percent, sign="+", digits=2)) for label in table
    }
    bars = pd.Series(map(len, timeline.rows), timeline.symbols)
    grid = Grid.of(
        table.assign(_bars=bars), columns | {"_bars": ("test bars", "{:,}".format)}, pens=cast.pens
    )
    yield from _fit_for_paper(grid)


def by_cost(cast: Cast) -> Iterator[Block]:
    arm = cast.findings.headline
    returns = breakdowns.by_cost(cast.principals, arm)
    returns.index = (returns.index * 1e4).round(3)
    gone = arm.metrics.break_even_cost
    if math.isnan(gone):
        yield Text(f"Even at no cost, {cast.subject} makes no money.")
    else:
        yield Text(f"At a one-way cost of {wording.basis_points(gone)}, {cast.subject} would break even.")
    chart = charts.lines(
        "Yearly return of the same positions at other costs",
        returns,
        pens=cast.pens,
        x_title="one-way cost, in basis points (0.01%)",
    )
    charts.mark(chart, arm.book.cost * 1e4, f"tested at {wording.basis_points(arm.book.cost)}")
    if gone * 1e4 <= returns.index[-1]:
        charts.mark(chart, gone * 1e4, f"break-even at {wording.basis_points(gone)}")
    yield chart


def equity_chart(equity: pd.DataFrame, pens: Mapping[str, Pen], title: str, caption: str = "") -> Chart:
    title, log = equity_scale(equity, title)
    return charts.lines(title, equity, pens=pens, percent=False, log=log, caption=caption)


def equity_scale(equity: pd.DataFrame, title: str) -> tuple[str, bool]:
    """The title, and whether the scale is logarithmic. A fall to zero has no place on one."""
    lowest, highest = equity.min(axis=None), equity.max(axis=None)
    log = bool(lowest > 0 and highest > _LOG_FROM * lowest)
    return title + (" (log scale)" if log else ""), log


def _fit_for_paper(grid: Grid) -> list[Grid]:
    """A printed table cannot be scrolled, so a wide one becomes several."""
    columns = range(1, len(grid.headings))
    return [
        grid.only(columns[first : first + _COLUMNS_ON_PAPER])
        for first in range(0, len(columns), _COLUMNS_ON_PAPER)
    ]
