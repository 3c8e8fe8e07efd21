"""What a search keeps of each variant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hintfolio.evidence.verdict import Difference, judge

BEST_SO_FAR = "best-so-far"


@dataclass(frozen=True, eq=False)
class Entry:
    """One variant's result. Its positions are not kept, or a large search would not fit in memory."""

    settings: Mapping[str, Any]
    figures: Mapping[str, float]
    difference: Difference
    t: float


@dataclass(frozen=True, eq=False)
class Search:
    entries: Mapping[str, Entry]  # the strongest evidence first
    failures: Mapping[str, str]  # why each of the other variants has no result

    @property
    def best(self) -> str:
        return next(iter(self.entries))

    @property
    def size(self) -> int:
        return len(self.entries) + len(self.failures)

    @property
    def settings(self) -> pd.DataFrame:
        """A row for each variant that ran, and a column for each setting that was varied."""
        return pd.DataFrame([entry.settings for entry in self.entries.values()], list(self.entries))

    @property
    def losers(self) -> list[Difference]:
        return [entry.difference for entry in self.entries.values()][1:]

    def leaderboard(self, tried: int, earlier: Sequence[Difference]) -> pd.DataFrame:
        """A row for each variant, the best first. Each p is corrected for all of them, and for the others."""
        entries = list(self.entries.values())
        verdicts = judge([entry.difference for entry in entries], tried + len(self.failures), earlier)
        rows = [
            {**entry.figures, "effect": verdict.effect, "t": entry.t, "p": verdict.p, "error": ""}
            for entry, verdict in zip(entries, verdicts, strict=True)
        ]
        results = pd.DataFrame([*rows, *({"error": error} for error in self.failures.values())])
        results.index = pd.Index([*self.entries, *self.failures], name="variant")
        return results.join(self.settings.rename(columns={name: f"{name}_setting" for name in results}))
