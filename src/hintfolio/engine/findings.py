"""Everything that a report shows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from hintfolio.account.metrics import yearly_return
from hintfolio.account.terms import Trading
from hintfolio.account.timeline import Timeline
from hintfolio.engine.arm import Arm
from hintfolio.engine.leaderboard import Search
from hintfolio.engine.reading import reading_of
from hintfolio.errors import unknown
from hintfolio.evidence.reading import Reading
from hintfolio.evidence.verdict import Difference, Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    command: str
    arms: Mapping[str, Arm]
    verdicts: Mapping[str, Verdict]
    tried: int
    read: tuple[str, ...]  # a line on each thing that was read from files
    warnings: tuple[str, ...]
    suspicions: tuple[str, ...]  # those of the warnings that point to look-ahead, and may void the verdict
    differences: Mapping[str, Difference] = field(default_factory=dict, kw_only=True)  # by verdict
    search: Search | None = field(default=None, kw_only=True)
    # What each other study or variant that was recorded on the same data left, by its key.
    trials: Mapping[str, tuple[Difference, ...]] = field(default_factory=dict, kw_only=True)

    def __getitem__(self, name: str) -> Arm:
        if name == "strategy" and self.search:
            return self.headline
        if name not in self.arms:
            raise KeyError(str(unknown("arm", str(name), self.arms)))
        return self.arms[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arms)

    @property
    def verdict(self) -> Verdict:
        """The first of the verdicts."""
        return next(iter(self.verdicts.values()))

    @property
    def headline(self) -> Arm:
        """The arm that the first verdict is about."""
        return self.arms[self.verdict.arm]

    @cached_property
    def reading(self) -> Reading | None:
        """Did it read? How the headline's tone goes with returns. None without posts."""
        return reading_of(self.headline)

    @property
    def timeline(self) -> Timeline:
        return self.headline.book.timeline

    @property
    def trading(self) -> Trading:
        """The terms, with the learner's sizing and buffer filled in."""
        return self.headline.trading

    @property
    def fills(self) -> dict[str, int]:
        """How many symbols have each fill, the commonest first."""
        return dict(Counter(quotes.fill for quotes in self.timeline.quotes).most_common())

    @property
    def missed_opens(self) -> float:
        """The share of the bars that should fill at their open, and have no real one."""
        wanted = [quotes.at_open for quotes in self.timeline.quotes if quotes.fill == "next-open"]
        return 1 - float(np.concatenate(wanted).mean()) if wanted else 0.0

    @property
    def has_carry(self) -> bool:
        return any(quotes.has_carry for quotes in self.timeline.quotes)

    @property
    def mean_carry(self) -> float:
        """What holding the assets yielded in a year."""
        return float(
            self.timeline.average(q.carry for q in self.timeline.quotes).mean() * self.timeline.bars_per_year
        )

    @cached_property
    def a_bar_later(self) -> dict[str, float]:
        """By arm, the yearly return of the same positions, filled one bar later."""
        return {name: yearly_return(arm.book.a_bar_later()) for name, arm in self.arms.items()}

    @property
    def table(self) -> pd.DataFrame:
        """The metrics, one row an arm."""
        rows = {
            name: vars(arm.metrics) | {"a_bar_later": self.a_bar_later[name]}
            for name, arm in self.arms.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")

    @property
    def earlier(self) -> list[Difference]:
        return [difference for left in self.trials.values() for difference in left]

    @property
    def failed_earlier(self) -> int:
        return sum(not left for left in self.trials.values())

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """Of a search: a row for each variant, the best first."""
        if self.search is None:
            raise AttributeError("Only a search has a leaderboard.")
        return self.search.leaderboard(self.tried + self.failed_earlier, self.earlier)

    @property
    def scoreboard(self) -> pd.DataFrame:
        """One row a hint: its verdict, its controls' effects against no hint, and how far it is violated."""
        rows = {
            name: {
                "label": verdict.label,
                "effect": verdict.effect,
                "low": verdict.low,
                "high": verdict.high,
                "p": verdict.p,
                "noise": verdict.effect - verdict.control.effect,
                "false": verdict.false_control.effect if verdict.false_control else np.nan,
                "violated_unhinted": self.arms[verdict.against].violations.get(name, np.nan),
                "violated_hinted": self.arms[name].violations.get(name, np.nan),
            }
            for name, verdict in self.verdicts.items()
            if verdict.control
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("hint")
