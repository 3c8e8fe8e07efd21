"""`Bayes` and `Panel`: the posterior mean of the forecast, under the hints."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from itertools import islice
from typing import Annotated, ClassVar, Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.features.own import Features
from hintfolio.features.prices import Trends
from hintfolio.features.volatility import recent_volatility
from hintfolio.hints.base import Hint
from hintfolio.hints.copying import altered
from hintfolio.learners.base import Fit, Forecast, Responses, Subject, Task
from hintfolio.learners.bayes.basis import basis
from hintfolio.learners.bayes.claims import Claims
from hintfolio.learners.bayes.departures import symbol_weights
from hintfolio.learners.bayes.evidence import weighed
from hintfolio.learners.bayes.pool import Era, Pool, common_pool, own_pools
from hintfolio.learners.bayes.posterior import Posterior, posterior
from hintfolio.learners.bayes.prior import Prior, input_shares
from hintfolio.learners.bayes.scoring import positions
from hintfolio.learners.crowd import Crowd, full_edge
from hintfolio.learners.tables import InputLearner
from hintfolio.learners.trust import subsets_of
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward
from hintfolio.walkforward.seeds import stream

ALL_HISTORY = WalkForward(expanding=True, growth=0.02)
_MOST_SUBSETS = 64


@settings
class _PosteriorMean(InputLearner):
    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    rules_share: ClassVar[float]  # of the prior

    def learn(self, task: Task) -> Fit:
        key = (Pool, self.features, self.schedule, self.pooled, task.seed)
        pools = task.once(key, partial(self._pools, task), reads_posts=self.reads_posts)
        subsets = subsets_of(len(task.hints), _MOST_SUBSETS)
        claims = [[self._claims(task, pool, era) for era in pool.eras] for pool in pools]
        posteriors = self._posteriors(task, pools, claims, subsets)
        chances, trust = weighed(task, pools, posteriors, subsets, partial(self._crowd, task))
        forecasts, squares = {}, np.zeros((len(task.watched), 2))
        weights = [np.vecmat(own, fitted.means) for own, fitted in zip(chances, posteriors, strict=True)]
        for pool, own, era_claims in zip(pools, weights, claims, strict=True):
            for era, by_name in zip(pool.eras, era_claims, strict=True):
                for sums, hint in zip(squares, task.watched, strict=True):
                    sums += by_name[id(hint)].violation(own[era.fits])
        by_symbol = {}
        for pool, own, fitted, chance in zip(pools, weights, posteriors, chances, strict=True):
            stiffness = np.einsum("fh,fhij->fij", np.vecmat(chance, subsets.astype(float)), fitted.stiffness)
            hinted = symbol_weights(pool, own, stiffness, input_shares(pool.names), task.runner)
            plain = symbol_weights(
                pool, fitted.means[:, 0], 0 * stiffness, input_shares(pool.names), task.runner, last=True
            )
            by_symbol |= {
                symbol: (pool, hinted[place], plain[place]) for place, symbol in enumerate(pool.bars)
            }
        jobs = (self._scoring(task, s, *by_symbol[s.market.symbol][:2]) for s in task.subjects)
        for subject, held in zip(task.subjects, task.runner.run(jobs, len(task.subjects)), strict=True):
            pool, hinted, plain = by_symbol[subject.market.symbol]
            last = np.searchsorted(pool.bars[subject.market.symbol].stretches.scored, len(subject.market)) - 1
            responses = Responses(
                pool.names,
                task.limited(_curves(hinted[last], pool.names)),
                _curves(plain[-1], pool.names) if task.hints else None,
            )
            forecasts[subject.market.symbol] = Forecast.explained(
                task.limited(held)[None, subject.start - len(subject.market) :], responses
            )
        violations = {
            h.name: float(np.sqrt(total / count))
            for h, (total, count) in zip(task.watched, squares, strict=True)
            if count
        }
        return Fit(forecasts, violations, trust)

    def _pools(self, task: Task) -> list[Pool]:
        ready = [
            t
            for t in self.tables(task, task.everyone)
            if t.origin + self.schedule.window < len(t.subject.market)
        ]
        return (
            [common_pool(ready, self.schedule, task)]
            if self.pooled
            else own_pools(ready, self.schedule, task)
        )

    def _crowd(self, task: Task) -> Crowd:
        return Crowd.of((subject, self.first_bar(subject.market)) for subject in task.everyone)

    def _claims(self, task: Task, pool: Pool, era: Era) -> dict[int, Claims]:
        time, hints = pool.refits[era.fits.start], {id(hint): hint for hint in task.hints + task.watched}
        return {
            key: Claims.of(hint, era.sample, era.scaler, stream(task.seed, pool.name, time, "hints"))
            for key, hint in hints.items()
        }

    def _posteriors(
        self,
        task: Task,
        pools: Sequence[Pool],
        claims: list[list[dict[int, Claims]]],
        subsets: NDArray[np.bool_],
    ) -> list[Posterior]:
        def jobs() -> Iterator[partial[Posterior]]:
            for pool, era_claims in zip(pools, claims, strict=True):
                prior = Prior.of(pool.names, self.rules_share, max(pool.days_per_bar**-0.25, 1))
                for era, own in zip(pool.eras, era_claims, strict=True):
                    yield partial(
                        posterior, pool.likelihood[era.fits], prior, [own[id(h)] for h in task.hints], subsets
                    )

        outputs = iter(list(task.runner.run(jobs(), sum(len(pool.eras) for pool in pools))))
        return [Posterior.joined(list(islice(outputs, len(pool.eras)))) for pool in pools]

    def _scoring(self, task: Task, subject: Subject, pool: Pool, weights: Floats) -> partial[Floats]:
        market = subject.market
        bars, first = pool.bars[market.symbol], self.first_bar(market)
        costs = (
            task.trading.cost_of(market) / recent_volatility(market)[first:] / full_edge(pool.days_per_bar)
        )
        return partial(positions, bars.inputs, weights, bars.stretches.scored, costs)


def _curves(weights: Floats, names: tuple[str, ...]) -> Floats:
    return Responses.of(lambda rows: (weights @ basis(rows.T))[None].clip(-1, 1), names).scores


@settings
class Bayes(_PosteriorMean):
    """The mean of every forecast that obeys the hints, each weighed by how well it explains the data."""

    rules_share: ClassVar[float] = 0.6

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
