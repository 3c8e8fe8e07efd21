"""The rules that a learner has to beat."""

from typing import Annotated

import numpy as np
import pandas as pd
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.learners.base import Fit, Learner, Task
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward


@settings
class MovingAverage(Learner):
    """Long above the mean of the last `n` closes, and short below it."""

    n: Annotated[int, pydantic.Field(ge=2)] = 20

    @property
    def schedule(self) -> WalkForward:
        return WalkForward(max(self.n, 5), 1)

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(self.scores, task.subjects)

    def scores(self, market: Market) -> Floats:
        """-1, 0 or 1 at every bar; 0 until there are `n` closes."""
        gap = market.close / pd.Series(market.close).rolling(self.n).mean().to_numpy() - 1
        return np.where(np.abs(gap) > 1e-12, np.sign(gap), 0.0)


@settings
class Hold(Learner):
    """Always long."""

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(lambda market: np.ones(len(market)), task.subjects)
