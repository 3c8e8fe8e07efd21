"""What a feature is, and the table of inputs that several make together."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.settings import settings


@settings
class Feature(ABC):
    """One or more inputs, each computed from what was known at a bar's close."""

    # Returns keep their true zero, on which symmetry rests. A level such as the VIX has none.
    centred: ClassVar[bool] = True
    # Whether its inputs have unit variance by construction, which is surer than an estimate.
    standard: ClassVar[bool] = False
    reads_posts: ClassVar[bool] = False

    @abstractmethod
    def inputs(self, market: Market) -> dict[str, Floats]:
        """Each input by name, as (bar,): NaN during the warm-up, and finite from then on."""

    def settled(self, market: Market) -> Feature:
        """The feature with its default lengths in bars, for bars that are spaced as this market's are."""
        return self

    def warmup(self, market: Market) -> int:
        """The first bar at which every input is known."""
        known = np.all([np.isfinite(values) for values in self.inputs(market).values()], axis=0)
        return int(known.argmax()) if known.any() else len(market)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The inputs of several features on one market."""

    names: tuple[str, ...]
    values: Floats  # (bar, input)
    centred: NDArray[np.bool_]  # (input,)
    standard: NDArray[np.bool_]  # (input,)

    @classmethod
    def of(cls, features: Sequence[Feature], market: Market) -> Inputs:
        named = [(*named, f.centred, f.standard) for f in features for named in f.inputs(market).items()]
        names, columns, centred, standard = zip(*named, strict=True)
        if repeated := sorted(name for name, count in Counter(names).items() if count > 1):
            raise InputError(f'Two features make an input called "{repeated[0]}". Drop or rename one.')
        return cls(names, np.column_stack(columns), np.array(centred), np.array(standard))


@dataclass(frozen=True, eq=False)
class Scaler:
    """Brings a training window's inputs to a root mean square of 1."""

    centre: Floats  # (input,)
    scale: Floats  # (input,)
    largest: float | None = None  # scaled inputs are clipped to this size

    @classmethod
    def of(cls, inputs: Floats, centred: NDArray[np.bool_] | bool) -> Scaler:
        """Fit on `inputs`: (row, input). Only the `centred` inputs lose their mean."""
        centre = np.where(centred, inputs.mean(axis=0), 0.0) if np.any(centred) else np.zeros(inputs.shape[1])
        moved = inputs - centre
        scale = np.sqrt(np.einsum("ri,ri->i", moved, moved) / len(moved))
        # What is left of a constant input is rounding error, which must not be blown up to size 1.
        return cls(centre, np.where(scale > 1e-12 * np.abs(centre), scale, 1.0))

    def __call__(self, inputs: Floats) -> Floats:
        scaled = (inputs - self.centre) / self.scale
        return scaled if self.largest is None else scaled.clip(-self.largest, self.largest, out=scaled)
