"""What a hint sees when it makes its virtual examples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError, unknown

Transform = Callable[[Market], Market]


@dataclass(frozen=True, eq=False)
class Sample:
    """The real inputs of one window, in their own units."""

    inputs: Floats  # (row, input)
    names: tuple[str, ...]
    recompute: Callable[[Transform], Floats] | None = None
    days_per_bar: float = 1.0

    def __post_init__(self) -> None:
        # The learner trains on these very rows, so a hint must not change them in place.
        rows = self.inputs.view()
        rows.flags.writeable = False
        object.__setattr__(self, "inputs", rows)

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.inputs, columns=list(self.names))

    def columns(self, name: str | int) -> list[int]:
        """Where the input `name` is. A pattern such as `trend*` finds several; a number is a position."""
        if isinstance(name, int) and 0 <= name < len(self.names):
            return [name]
        if name in self.names:
            return [self.names.index(str(name))]
        found = [column for column, known in enumerate(self.names) if fnmatchcase(known, str(name))]
        if not found:
            raise unknown("input", str(name), self.names)
        return found

    def on(self, transform: Transform) -> Floats:
        """The inputs of the same bars, computed again from `transform(market)`."""
        if self.recompute is None:
            raise InputError(
                "A hint about the market needs real bars, and these rows are a table or artificial. "
                "Use a hint about the inputs, such as Odd."
            )
        return self.recompute(transform)

    def artificial(self, rng: np.random.Generator) -> Sample:
        """As many rows that never occurred: each input is drawn from its real values, on its own."""
        return replace(self, inputs=rng.permuted(self.inputs, axis=0), recompute=None)
