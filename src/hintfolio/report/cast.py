"""What a reader calls each arm, and how its line looks. Both follow from the arm's role."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from hintfolio.engine.arm import Arm
from hintfolio.engine.findings import Findings
from hintfolio.engine.leaderboard import BEST_SO_FAR
from hintfolio.engine.roles import ArmSpec, Role
from hintfolio.learners.baselines import Hold, MovingAverage
from hintfolio.report import colours
from hintfolio.report.colours import Pen

_CROWDED = 7  # lines in one chart
_CONTROLS = (Role.NOISE_CONTROL, Role.FALSE_CONTROL)
_PENS = {
    Role.UNHINTED: colours.UNHINTED,
    Role.NOISE_CONTROL: colours.NOISE,
    Role.FALSE_CONTROL: colours.OPPOSITE,
    Role.PLACEBO: colours.NOISE,
}
_MEANINGS = {
    Role.UNHINTED: "the same model, told no belief",
    Role.NOISE_CONTROL: "the same model, told random answers in place of the belief",
    Role.FALSE_CONTROL: "the same model, told the reverse of the belief",
    Role.PLACEBO: "the same model, reading old posts from bars on which the price had moved alike",
}


@dataclass(frozen=True)
class Cast:
    """The arms of a study, under the labels that the reader sees."""

    findings: Findings

    @cached_property
    def labels(self) -> dict[str, str]:
        """By arm's name. Where a user's own name would clash with a label, both keep their names."""
        wanted = {name: _label(arm.spec) for name, arm in self.findings.arms.items()}
        if self.is_record:
            wanted[self.findings.verdict.arm] = "record"
            if self.hold and self.findings.verdict.against != self.hold.spec.name:
                wanted[self.hold.spec.name] = self.findings.verdict.against
        uses = Counter(wanted.values())
        return {name: label if uses[label] == 1 else name for name, label in wanted.items()}

    @cached_property
    def pens(self) -> dict[str, Pen]:
        """By label."""
        fixed = {label: _pen(arm.spec) for label, arm in self.everyone.items()}
        free = colours.pens(label for label, pen in fixed.items() if pen is None)
        return {label: pen or free[label] for label, pen in fixed.items()}

    @property
    def is_record(self) -> bool:
        """Whether only returns were given, with no prices or positions behind them."""
        return self.findings.headline.spec.role is Role.RECORD

    @property
    def lead(self) -> str:
        """The label of the arm that the first verdict is about."""
        return self.label(self.findings.headline)

    @property
    def subject(self) -> str:
        """That arm, as a sentence names it."""
        if self.is_record or self.findings.search:
            return "the record" if self.is_record else "the best variant"
        return f"the strategy with {self.lead}" if self.findings.command == "compare" else "the strategy"

    @property
    def everyone(self) -> dict[str, Arm]:
        return self.labelled(self.findings.arms.values())

    @property
    def judged(self) -> dict[str, Arm]:
        """The arms that the verdicts are about."""
        return self.labelled(self.findings[verdict.arm] for verdict in self.findings.verdicts.values())

    @property
    def principals(self) -> dict[str, Arm]:
        """The judged arms, the one with no hint or a search's best so far, and buy and hold."""
        walked = self.findings[BEST_SO_FAR] if self.findings.search else None
        return self.judged | self.having(Role.UNHINTED) | self.labelled(filter(None, [walked, self.hold]))

    @property
    def drawn(self) -> dict[str, Arm]:
        """The judged arms, then the others: without the hints' controls, if the chart would be crowded."""
        arms = self.judged | self.everyone
        return {k: arm for k, arm in arms.items() if len(arms) <= _CROWDED or arm.spec.role not in _CONTROLS}

    @property
    def hold(self) -> Arm | None:
        return self.baseline(Hold)

    def baseline(self, kind: type) -> Arm | None:
        return next(
            (
                a
                for a in self.findings.arms.values()
                if a.spec.role is Role.BASELINE and isinstance(a.spec.source, kind)
            ),
            None,
        )

    def having(self, role: Role) -> dict[str, Arm]:
        return self.labelled(arm for arm in self.findings.arms.values() if arm.spec.role is role)

    def controls_of(self, name: str) -> dict[str, Arm]:
        return self.labelled(arm for arm in self.findings.arms.values() if arm.spec.control_of == name)

    def labelled(self, arms: Iterable[Arm]) -> dict[str, Arm]:
        return {self.label(arm): arm for arm in arms}

    def label(self, arm: Arm) -> str:
        return self.labels[arm.spec.name]

    def table(self, arms: Mapping[str, Arm] | None = None) -> pd.DataFrame:
        """The metrics, with a row for each label."""
        rows = self.findings.table.rename(index=self.labels).rename_axis("")
        return rows if arms is None else rows.loc[list(arms)]

    def meanings(self) -> list[str]:
        """A sentence on each kind of arm that the study added, with its name in the saved files."""
        if self.is_record:
            return []
        kinds = {_meaning(arm.spec): arm for arm in reversed(list(self.findings.arms.values()))}
        return [
            f'{self.label(arm)}: {meaning}. The saved files call it "{arm.spec.name}".'
            for meaning, arm in reversed(kinds.items())
            if meaning
        ]


def _label(spec: ArmSpec) -> str:
    if spec.role is Role.BASELINE and isinstance(spec.source, Hold):
        return "buy and hold"
    if spec.role is Role.BASELINE and isinstance(spec.source, MovingAverage):
        return f"{spec.source.n}-bar moving average"
    labels = {
        Role.UNHINTED: "no hint",
        Role.NOISE_CONTROL: f"{spec.control_of} as noise",
        Role.FALSE_CONTROL: f"{spec.control_of} reversed",
        Role.PLACEBO: "stale posts",
    }
    return labels.get(spec.role, spec.name)


def _pen(spec: ArmSpec) -> Pen | None:
    if spec.role is Role.BASELINE:
        return colours.HOLD if isinstance(spec.source, Hold) else colours.RULE
    return _PENS.get(spec.role)


def _meaning(spec: ArmSpec) -> str:
    if spec.role is Role.BASELINE and isinstance(spec.source, Hold):
        return "always long in every symbol, on the same terms of trade"
    if spec.role is Role.BASELINE and isinstance(spec.source, MovingAverage):
        return "long above that average and short below it, on the same terms of trade"
    return _MEANINGS.get(spec.role, "")
