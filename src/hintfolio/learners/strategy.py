"""`Strategy`: the user's own rule, traded as it is."""

from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.own import Function
from hintfolio.learners.base import Fit, Learner, Task
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward


def _as_function(given: object) -> object:
    if not callable(given) or isinstance(given, type):
        return given
    return Function(given, getattr(given.func, "__name__", "") if isinstance(given, partial) else "")


@settings
class Strategy(Learner):
    """`function(market)` gives the position decided at each bar's close, from -1 to 1. Nothing is learned.

    The test starts at its first number, and a later NaN keeps the position before it.
    """

    gives_positions: ClassVar[bool] = True

    function: Annotated[Function, pydantic.BeforeValidator(_as_function)]

    @property
    def name(self) -> str:
        return self.function.name or getattr(self.function.function, "__name__", "strategy")

    @property
    def schedule(self) -> WalkForward:
        return WalkForward(5, 1)

    def first_bar(self, market: Market) -> int:
        return self.function.warmup(market)

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(self.positions, task.subjects)

    def positions(self, market: Market) -> Floats:
        (name, held), *more = self.function.inputs(market).items()
        if more:
            raise InputError(f"A strategy must return one position a bar, not {len(more) + 1} columns.")
        if (largest := np.fmax.reduce(np.abs(held))) > 1 + 1e-9:
            raise InputError(
                f'The positions of "{name}" reach {largest:g} in {market.symbol}. Give shares from -1 to 1, '
                "and set any leverage with `target_volatility`."
            )
        return held


def as_learner(given: object) -> object:
    """A bare function is a `Strategy`."""
    if hasattr(given, "fit") and not isinstance(given, Learner):
        raise InputError(f"{type(given).__name__} is a model, and not yet a learner. Pass Estimator(model).")
    is_function = callable(given) and not isinstance(given, type | Learner)
    return Strategy(given) if is_function else given  # type: ignore[arg-type]
