"""Committees of evolved rules on trading volume and the volume of talk."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial
from itertools import islice
from typing import Annotated

import numpy as np
import pydantic

from hintfolio.arrays import Floats, Integers
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.activity import activity, first_volume
from hintfolio.learners.base import Fit, Forecast, Learner, Subject, Task
from hintfolio.learners.rules.evolution import GENES, SPAN, evolve
from hintfolio.learners.rules.wording import commonest_rules
from hintfolio.settings import Count, settings
from hintfolio.walkforward.schedule import WalkForward
from hintfolio.walkforward.seeds import stream

_MEMBERS_A_JOB = 250


@settings
class Rules(Learner):
    """Evolves pairs of clauses `v > k * ma(v, n)`, where v is trading volume, posts or words.

    Each of `committee` runs evolves its `population` for some `generations` at every refit, and carries it
    over to the next. A run's score is 2 * (the share of its rules that vote to buy) - 1.
    """

    committee: Count = 20
    population: Annotated[int, pydantic.Field(ge=2, le=10_000)] = 10
    generations: Count = 10
    schedule: WalkForward = field(default=WalkForward(52, 25, expanding=True, longest=1000))

    @property
    def reads_posts(self) -> bool:
        return True

    @property
    def reads_words(self) -> bool:
        return False

    @property
    def size(self) -> int:
        return self.committee

    def origin(self, market: Market) -> int:
        first = market.board.first if market.board else first_volume(market)
        if first is None:
            raise InputError(
                f"Rules learns from trading volume or posts, and {market.symbol} has neither. "
                "Give prices with a volume column, or pass `posts` and `calendar`."
            )
        return first

    def learn(self, task: Task) -> Fit:
        jobs = len(range(0, self.committee, _MEMBERS_A_JOB))
        streams = [activity(subject.market, self.first_bar(subject.market)) for subject in task.subjects]
        work = (job for pair in zip(task.subjects, streams, strict=True) for job in self._jobs(*pair, task))
        outputs = iter(list(task.runner.run(work, jobs * len(task.subjects))))
        forecasts = {}
        for subject, names in zip(task.subjects, streams, strict=True):
            votes, rules = map(np.concatenate, zip(*islice(outputs, jobs), strict=True))
            scores = (2 * votes - self.population) / self.population
            forecasts[subject.market.symbol] = Forecast(scores, (commonest_rules(rules, list(names)),))
        return Fit(forecasts)

    def _jobs(self, subject: Subject, streams: dict[str, Floats], task: Task) -> Iterator[partial]:
        market = subject.market
        origin = self.origin(market)
        # The population is carried over, so even a late start needs every refit before it.
        bars = self.schedule.table(origin=origin, bars=len(market), delay=subject.delay)
        draws = (
            task.seed,
            market.symbol,
            market.time[[origin, *bars[:, 2]]].tobytes(),
            self.committee,
            self.population,
        )
        if draws not in task.memo:  # the placebo has the same ones
            task.memo[draws] = self._draws(task.seed, market, origin, bars[:, 2])
        keys, rules = task.memo[draws]
        values, returns = np.array(list(streams.values())), subject.log_returns
        for first in range(0, self.committee, _MEMBERS_A_JOB):
            members = slice(first, first + _MEMBERS_A_JOB)
            own = (keys[:, members].copy(), rules[members])
            yield partial(evolve, values, returns, bars, *own, self.generations, subject.start)

    def _draws(self, seed: int, market: Market, origin: int, refits: Integers) -> tuple[Integers, Integers]:
        """The random state of each evolution, as (fit, member), and the first populations."""
        streams = (stream(seed, market.symbol, time, "rules") for time in market.time[refits])
        keys = np.array([rng.bit_generator.random_raw(self.committee) for rng in streams])
        rng = stream(seed, market.symbol, market.time[origin], "first rules")
        return keys, rng.integers(0, SPAN, (self.committee, self.population, GENES), np.int32).astype(
            np.int16
        )
