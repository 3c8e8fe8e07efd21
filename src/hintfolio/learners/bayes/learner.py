"""`Bayes` and `Panel`: the posterior mean of the forecast, under the hints."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import islice
from typing import Annotated, ClassVar, Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from hintfolio.data.market import Market
from hintfolio.features.own import Features
from hintfolio.features.prices import Trends
from hintfolio.hints.base import Hint
from hintfolio.hints.copying import altered
from hintfolio.learners.base import Fit, Forecast, Subject, Task
from hintfolio.learners.bayes.departures import symbol_weights
from hintfolio.learners.bayes.evidence import weighed
from hintfolio.learners.bayes.model import Model
from hintfolio.learners.bayes.pool import Pool, common_pool, own_pools
from hintfolio.learners.bayes.posterior import Posterior, posterior
from hintfolio.learners.bayes.prior import Prior
from hintfolio.learners.crowd import Crowd
from hintfolio.learners.tables import InputLearner
from hintfolio.learners.trust import subsets_of
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

ALL_HISTORY = WalkForward(expanding=True, growth=0.02)
_MOST_SUBSETS = 64
_MINOR_SUBSETS = 8  # for a mix's models of single symbols, where another member gives the trust that is shown


@settings
class _PosteriorMean(InputLearner):
    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    rules_share: ClassVar[float]  # of the prior

    def learn(self, task: Task) -> Fit:
        key = (Pool, *map(id, self.features), self.schedule, self.pooled, task.seed, self.features)
        pools = task.once(key, partial(self._pools, task), reads_posts=self.reads_posts)
        is_minor = task.trusted is not None and not self.pooled
        subsets = subsets_of(len(task.hints), _MINOR_SUBSETS if is_minor else _MOST_SUBSETS)
        posteriors = self._posteriors(task, pools, subsets)
        chances, trust = weighed(task, pools, posteriors, subsets, partial(self._crowd, task))
        models, squares = {}, np.zeros((len(task.watched), 2))
        for pool, fitted, chance in zip(pools, posteriors, chances, strict=True):
            weights = np.vecmat(chance, fitted.means)
            stiffness = np.einsum("fh,fhij->fij", np.vecmat(chance, subsets.astype(float)), fitted.stiffness)
            hinted = symbol_weights(pool, weights, stiffness, task.runner)
            plain = symbol_weights(pool, fitted.means[-1:, 0], 0 * stiffness[-1:], task.runner)[:, 0]
            for (symbol, bars), own, unhinted in zip(pool.bars.items(), hinted, plain, strict=True):
                models[symbol] = Model(bars, pool.names, own, unhinted if task.hints else None)
            for era in pool.eras:
                for sums, claims in zip(squares, era.claims(task.watched), strict=True):
                    sums += claims.violation(weights[era.fits])
        jobs = (_scoring(task, subject, models[subject.market.symbol]) for subject in task.subjects)
        symbols = (subject.market.symbol for subject in task.subjects)
        forecasts = dict(zip(symbols, task.runner.run(jobs, len(task.subjects)), strict=True))
        measured = zip(task.watched, squares, strict=True)
        return Fit(forecasts, {h.name: float(np.sqrt(total / n)) for h, (total, n) in measured if n}, trust)

    def _pools(self, task: Task) -> list[Pool]:
        tables = self.tables(task, task.everyone)
        ready = [t for t in tables if t.origin + self.schedule.window < len(t.subject.market)]
        if self.pooled:
            return [common_pool(ready, self.schedule, task)]
        return own_pools(ready, self.schedule, task)

    def _crowd(self, task: Task) -> Crowd:
        return Crowd.of((subject, self.first_bar(subject.market)) for subject in task.everyone)

    def _posteriors(self, task: Task, pools: Sequence[Pool], subsets: NDArray[np.bool_]) -> list[Posterior]:
        def jobs() -> Iterator[partial[Posterior]]:
            for pool in pools:
                prior = Prior.of(pool.names, self.rules_share, pool.days_per_bar)
                for era in pool.eras:
                    yield partial(
                        posterior, pool.likelihood[era.fits], prior, era.claims(task.hints), subsets
                    )

        outputs = iter(list(task.runner.run(jobs(), sum(len(pool.eras) for pool in pools))))
        return [Posterior.joined(list(islice(outputs, len(pool.eras)))) for pool in pools]


def _scoring(task: Task, subject: Subject, model: Model) -> partial[Forecast]:
    market = replace(subject.market, board=None, columns={})  # a job carries only what it reads
    return partial(model.forecast, market, subject.start, task.trading.cost_of(market), task.limits)


@settings
class Bayes(_PosteriorMean):
    """The mean of every forecast that obeys the hints, each weighed by how well it explains the data.

    pooled: one model learns from all symbols, and a symbol or a group departs from it as its own data
    warrants. Otherwise each symbol has its own, and only the trust in the hints is pooled.
    """

    rules_share: ClassVar[float] = 0.8

    features: Features = field(default_factory=lambda: (Trends(),))
    schedule: WalkForward = ALL_HISTORY
    pooled: bool = True


@settings
class Panel(_PosteriorMean):
    """`Bayes` with only the single rules in its prior. The first `train` bars only build their records."""

    rules_share: ClassVar[float] = 1.0

    train: Annotated[int, pydantic.Field(ge=5)] | None = None
    features: Features = field(default_factory=lambda: (Trends(),))
    pooled: bool = False

    @property
    def schedule(self) -> WalkForward:
        return replace(ALL_HISTORY, train=self.train, refit=self.train and max(self.train // 8, 1))

    def settled(self, market: Market, hints: Sequence[Hint] = ()) -> Self:
        return altered(super().settled(market, hints), train=self.schedule.settled(market.time).train)
