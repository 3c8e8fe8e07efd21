"""Where a frame came from, as a typed record. Users see the same facts in `attrs["source"]`."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(frozen=True)
class Provenance:
    """A frame that no reader made has the empty record, whose `paths` are empty."""

    reader: str = ""  # such as "read_prices"
    paths: list[str] = field(default_factory=list)  # absolute
    options: dict[str, Any] = field(default_factory=dict)  # with `paths`, they read the frame again
    summary: str = ""  # what was read and what was skipped, in a sentence
    layout: dict[str, str] = field(default_factory=dict)  # the column that played each role
    # The file and row of each symbol's first price at or below zero, by "AAPL 2020-04-20T00:00:00".
    non_positive: dict[str, str] = field(default_factory=dict)
    records: int = 0  # the dated posts in the files

    @classmethod
    def of(cls, frame: object) -> Provenance:
        """The record that a reader left on `frame`. Anything else in `attrs["source"]` is the user's own."""
        source, empty = getattr(frame, "attrs", {}).get("source"), cls()
        if not isinstance(source, dict):
            return empty
        found = {f.name: source.get(f.name) for f in fields(cls)}
        is_ours = all(isinstance(value, type(getattr(empty, name))) for name, value in found.items())
        return cls(**found) if is_ours and all(isinstance(p, str) for p in source["paths"]) else empty  # type: ignore[arg-type]
