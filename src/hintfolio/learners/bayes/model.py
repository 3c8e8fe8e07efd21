"""One symbol's weights at each fit, and the forecast that they make."""

from dataclasses import dataclass

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.learners.band import followed
from hintfolio.learners.base import Forecast, Responses
from hintfolio.learners.bayes.basis import basis
from hintfolio.learners.bayes.sums import Bars


@dataclass(frozen=True, eq=False)
class Model:
    bars: Bars
    names: tuple[str, ...]
    weights: Floats  # (fit, function)
    unhinted: Floats | None  # (function,): the last fit's weights without the hints

    def forecast(self, market: Market, start: int, cost: float, limits: tuple[float, float]) -> Forecast:
        """For the bars from `start`. A position depends on the one before, so all are worked out."""
        first = self.bars.first
        fits = np.searchsorted(self.bars.stretches.scored, np.arange(first, len(market)), side="right") - 1
        # Function by function, so that a score never depends on how many bars come with it.
        terms = zip(basis(self.bars.inputs[:, first:]), np.ascontiguousarray(self.weights.T), strict=True)
        forecasts = np.zeros(len(fits))
        for function, weights in terms:
            forecasts += function * weights.take(fits)
        held = followed(forecasts, market, cost).clip(*limits)[None, start - first :]
        unhinted = None if self.unhinted is None else self._curves(self.unhinted)
        responses = Responses(self.names, self._curves(self.weights[fits[-1]]).clip(*limits), unhinted)
        return Forecast.explained(held, responses)

    def _curves(self, weights: Floats) -> Floats:
        return Responses.of(lambda rows: (weights @ basis(rows.T))[None].clip(-1, 1), self.names).scores
