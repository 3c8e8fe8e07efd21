"""What `signal` hands back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType

from hintfolio.data.times import iso, when
from hintfolio.report import wording
from hintfolio.report.summary import FORMAT, json_safe
from hintfolio.report.terminal import as_text, plain, table

_SHOWN = 3
_TRADES = {"close": "at this close", "next-open": "at the next open", "next-close": "at the next close"}
_COLUMNS: dict[str, tuple[str, Any]] = {
    "time": ("bar", when),
    "position": ("hold", "{:+z.2f}".format),
    "change": ("change", lambda change: f"{change:+.2f}" if change else "none"),
    "trade": ("when", str),
    "score": ("score", "{:+z.3f}".format),
    "agreement": ("agreement", lambda share: wording.percent(share, digits=0)),
}


@dataclass(frozen=True, eq=False, repr=False)
class Signals:
    """Positions are shares of each symbol's sleeve."""

    table: pd.DataFrame  # by fresh symbol: time, position, change, fill, score, agreement
    stale: Mapping[str, str]  # why each of the other symbols has no position
    revised: pd.DataFrame  # logged signals that today's data would change: time, symbol, position, revised
    verdict: Mapping[str, Any] | None
    warnings: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """What the command prints as JSON."""
        return json_safe(
            {
                "format": FORMAT,
                "command": "signal",
                "signals": _records(self.table.reset_index()),
                "stale": [{"symbol": symbol, "reason": reason} for symbol, reason in self.stale.items()],
                "revised": _records(self.revised),
                "verdict": self.verdict,
                "warnings": self.warnings,
            }
        )

    def __rich__(self) -> RenderableType:
        lines: list[RenderableType] = []
        if len(self.table):
            trades = self.table["fill"].map(_TRADES).where(self.table["change"] != 0, "-")
            lines.append(table(self.table.assign(trade=trades), _COLUMNS))
        lines += [
            plain(f"No position for {symbol}: {why}.", "bold red") for symbol, why in self.stale.items()
        ]
        if len(self.revised):
            lines.append(plain(self._revisions(), "yellow"))
        if self.verdict:
            lines.append(plain(f"The study's verdict. {self.verdict['sentence']}", "bold"))
        else:
            lines.append(
                plain("These settings have no verdict. Run the study and save it to get one.", "bold")
            )
        return Group(*lines, *(plain(f"Note: {warning}", "yellow") for warning in self.warnings))

    def __repr__(self) -> str:
        return as_text(self.__rich__())

    def _revisions(self) -> str:
        latest = ", ".join(
            f"{row.symbol} on {when(row.time)} was {row.position:+z.2f} and would be {row.revised:+z.2f}"
            for row in self.revised.tail(_SHOWN).itertuples()
        )
        return f"Revised data would change {len(self.revised):,} of the logged signals: {latest}."


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [row | {"time": iso(row["time"])} for row in frame.to_dict("records")]
