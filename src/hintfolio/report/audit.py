"""What an audit found, as text and as JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from rich.console import Group, RenderableType

from hintfolio.audit.leaks import Check
from hintfolio.errors import listed
from hintfolio.report.summary import FORMAT
from hintfolio.report.terminal import as_text, plain

_STYLES = {"passed": "green", "unchecked": "yellow"}


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    checks: tuple[Check, ...]
    symbols: tuple[str, ...]  # those whose futures were cut and changed
    warnings: tuple[str, ...] = ()

    @property
    def faults(self) -> list[Check]:
        return [check for check in self.checks if check.outcome not in _STYLES]

    @property
    def passed(self) -> bool:
        return not self.faults

    def summary(self) -> dict[str, Any]:
        """What the command prints as JSON."""
        found = {
            "passed": self.passed,
            "checks": list(map(asdict, self.checks)),
            "symbols": list(self.symbols),
        }
        return {"format": FORMAT, "command": "audit", **found, "warnings": list(self.warnings)}

    def __rich__(self) -> RenderableType:
        names = listed([check.name for check in self.faults])
        headline = "No look-ahead was found." if self.passed else f"The audit failed: {names}."
        lines = [plain(headline, "bold green" if self.passed else "bold red")]
        lines += [plain(check.message) for check in self.checks if check.message]
        lines += [
            plain(f"  {c.outcome:<13}{c.kind} {c.name}", _STYLES.get(c.outcome, "red")) for c in self.checks
        ]
        lines.append(
            plain(f"The future of {listed(self.symbols)} was cut, raised and lowered at several dates.")
        )
        return Group(*lines, *(plain(f"Note: {warning}", "yellow") for warning in self.warnings))

    def __repr__(self) -> str:
        return as_text(self.__rich__())
