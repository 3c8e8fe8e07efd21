"""The rules that a learner has to beat."""

from typing import Annotated

import numpy as np
import pydantic

from hintfolio.arrays import Floats
from hintfolio.compiled import compiled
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

    def first_bar(self, market: Market) -> int:
        return max(self.n, 5)

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(self.scores, task.subjects)

    def scores(self, market: Market) -> Floats:
        """-1, 0 or 1 at every bar; 0 until there are `n` closes."""
        return _side_of_average(np.array(market.close, float), self.n)


@compiled
def _side_of_average(close: Floats, n: int) -> Floats:
    sides, total, lost = np.zeros(len(close)), 0.0, 0.0
    for bar in range(len(close)):
        # Kahan's summation, or rounding error from long ago would put a flat price on one side.
        step = close[bar] - (close[bar - n] if bar >= n else 0.0) - lost
        lost, total = (total + step - total) - step, total + step
        gap = n * close[bar] - total
        sides[bar] = (1.0 * (gap > 1e-12 * total) - (gap < -1e-12 * total)) * (bar >= n - 1)
    return sides


@settings
class Hold(Learner):
    """Always long."""

    def learn(self, task: Task) -> Fit:
        return Fit.of_rule(lambda market: np.ones(len(market)), task.subjects)
