"""A search's leaderboard and its results over the settings, and the list of a folder's trials."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from hintfolio.engine.findings import Findings
from hintfolio.engine.leaderboard import BEST_SO_FAR
from hintfolio.errors import counted
from hintfolio.report import metrics, wording
from hintfolio.report.blocks import Block, Fold, Grid, Text

_LEADERS, _MOST_ROWS, _MOST_IN_SUMMARY = 5, 1000, 10_000
_COLUMNS: wording.Columns = metrics.columns(*metrics.RETURN_AND_RISK) | {
    "effect": ("effect a year", wording.signed),
    "t": ("t", wording.number),
    "p": ("corrected p", wording.p_alone),
}


def search_sentence(findings: Findings) -> str:
    if (search := findings.search) is None:
        return ""
    earned = wording.gain(findings[BEST_SO_FAR].metrics.yearly_return)
    return (
        f"The best of the {counted(search.size, 'variant')} is {search.best}. Without hindsight, switching "
        f'each month to the best until then ("{BEST_SO_FAR}") {earned} a year: that is what the search '
        "would really have earned."
    )


def search_leaders(findings: Findings) -> Iterator[Block]:
    if findings.search:
        caption = "The leaders, by the strength of their evidence (t). Each p allows for all the variants."
        yield Grid.of(_ranked(findings).head(_LEADERS), _COLUMNS, caption)


def search_blocks(findings: Findings) -> Iterator[Block]:
    if findings.search is None:
        return
    ranked = _ranked(findings)
    yield from _over_settings(findings.search.settings, ranked["sharpe"])
    yield from search_leaders(findings)
    if len(ranked) > _LEADERS:
        shown = ranked.head(_MOST_ROWS)
        yield Fold(
            f"The first {len(shown):,} of {counted(len(ranked), 'variant')}", [Grid.of(shown, _COLUMNS)]
        )


def search_summary(findings: Findings) -> dict[str, Any]:
    if (search := findings.search) is None:
        return {}
    rows = findings.leaderboard.head(_MOST_IN_SUMMARY).reset_index().to_dict("records")
    plain = [
        {key: value if pd.api.types.is_scalar(value) else str(value) for key, value in row.items()}
        for row in rows
    ]
    return {
        "best": search.best,
        "variants": search.size,
        "leaderboard": plain,
        "failed": dict(search.failures),
    }


def trials_list(trials: Sequence[Mapping[str, Any]], count: int) -> list[Block]:
    if not trials:
        return [Text("No study has been recorded in this folder.")]
    lines = [
        Text(
            f"{str(trial.get('tried'))[:16].replace('T', ' ')}  {trial.get('command')} {trial.get('study')}"
            + (f" (the best of {trial['variants']})" if trial.get("variants", 1) != 1 else "")
            + f" on {trial.get('symbols')}, {trial.get('start')} to {trial.get('end')}: {trial.get('label')}"
        )
        for trial in trials
    ]
    total = Text(f"{counted(count, 'trial')} in all. A later verdict here allows for those on the same data.")
    return [*lines, total]


def _ranked(findings: Findings) -> pd.DataFrame:
    board = findings.leaderboard
    return board[board["error"] == ""]


def _over_settings(settings: pd.DataFrame, sharpe: pd.Series) -> Iterator[Block]:
    """A line over each setting and a map over the first two, each averaged over the other settings."""
    from hintfolio.report import charts

    plain = {name: v if v.dtype.kind in "iuf" else v.map(str) for name, v in settings.items()}
    varied = pd.DataFrame({name: values for name, values in plain.items() if values.nunique() > 1})
    if varied.empty:
        return
    yield Text(
        "A real effect shows as a plateau, where neighbouring settings do about as well. A lone spike is "
        "more likely luck."
    )
    first, *others = (varied[name] for name in varied)
    if others:
        averaged = "Each cell is the mean over the other settings." if others[1:] else ""
        table = sharpe.groupby([others[0], first]).mean().unstack()
        yield charts.heat_map("Sharpe ratio by setting", table, percent=False, caption=averaged)
    for name, values in varied.items():
        grouped, title = sharpe.groupby(values), f"Sharpe ratio by {name}"
        lines = (
            grouped.agg(best="max", mean="mean", worst="min") if others else grouped.mean().to_frame("Sharpe")
        )
        yield charts.lines(title, lines, percent=False, x_title=str(name), height=260)
