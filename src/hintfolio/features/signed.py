"""Inputs whose sign is their message, so that they keep their own zero: carry, and the user's rule."""

from typing import ClassVar

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.base import Feature
from hintfolio.features.lengths import default_bars
from hintfolio.features.own import Column, Function
from hintfolio.features.volatility import decayed_sum, recent_volatility
from hintfolio.settings import settings

_SMOOTHING_DAYS = 20  # a half-life; the gap between two contracts' prices is noisy


@settings
class CarryToRisk(Feature):
    """The carry in `column` over volatility, smoothed, under the column's name. It is 0 before any carry."""

    centred: ClassVar[bool] = False

    column: Column

    def inputs(self, market: Market) -> dict[str, Floats]:
        ((name, carry),) = self.column.inputs(market).items()
        ratio = np.nan_to_num(carry / recent_volatility(market))
        ratio[: self.warmup(market)] = 0
        half_life = float(default_bars(_SMOOTHING_DAYS, market.time))
        return {name: decayed_sum(ratio, half_life) * (1 - 0.5 ** (1 / half_life))}

    def warmup(self, market: Market) -> int:
        return 10


@settings
class SignedFunction(Function):
    """A function's values, where above 0 means long."""

    centred: ClassVar[bool] = False
