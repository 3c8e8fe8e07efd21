"""The one form that every hint takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.errors import InputError


@dataclass(frozen=True, eq=False)
class Examples:
    """Virtual examples: for each row, the claim `low <= a*y(first) + b*y(second) <= high`.

    Where `first` or `second` is the very array of real inputs, the kernel evaluates those rows once.
    """

    first: Floats  # (row, input)
    second: Floats  # (row, input)
    a: float
    b: float
    low: float | Floats = 0.0  # one for all, or (row,)
    high: float | Floats = 0.0

    def __post_init__(self) -> None:
        if np.shape(self.first) != np.shape(self.second):
            raise InputError(
                f"A hint paired inputs of shape {np.shape(self.first)} with inputs of shape "
                f"{np.shape(self.second)}. Give it one row for each row, with the same columns."
            )
        if not np.all(np.less_equal(self.low, self.high)):
            raise InputError("A hint gave a low that is above its high, or NaN. Give bounds in order.")

    def __len__(self) -> int:
        return len(self.first)

    @property
    def is_equality(self) -> bool:
        return bool(np.all(self.low == self.high))

    def at(self, rows: Any) -> Examples:
        """The claims of some rows: a mask, positions or a slice."""
        low, high = (np.broadcast_to(bound, len(self))[rows] for bound in (self.low, self.high))
        return replace(self, first=self.first[rows], second=self.second[rows], low=low, high=high)

    def distance(self, model: Callable[[Floats], Floats]) -> Floats:
        """How far `model`, which maps (row, input) to (..., row), is from each row's claim."""
        value = self.a * model(self.first) + self.b * model(self.second)
        return np.abs(value - np.clip(value, self.low, self.high))

    def opposite(self) -> Examples:
        """The false claim on the same inputs: an equality flips `b`, and an inequality is reversed."""
        if self.b != 0 and self.is_equality:
            return replace(self, b=-self.b)
        at_most, at_least = np.isneginf(self.low), np.isposinf(self.high)
        if np.all(at_most != at_least):
            low, high = np.where(at_most, self.high, -np.inf), np.where(at_most, np.inf, self.low)
            return replace(self, low=low, high=high)
        raise InputError("A range has no opposite. Set `has_false = False` on the hint that makes it.")

    def noise(self, rng: np.random.Generator) -> Examples:
        """Random targets on the same virtual inputs: as much constraint, and no information."""
        targets = rng.uniform(-1, 1, len(self))
        return replace(self, a=0.0, b=1.0, low=targets, high=targets)


@dataclass(frozen=True, eq=False)
class Lesson:
    """What one hint hands the kernel: epoch e learns from `tables[e % len(tables)]`."""

    tables: tuple[Examples, ...]
    weight: float = 1.0
