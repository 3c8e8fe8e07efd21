"""Running the members of a mix, and joining their positions under the weights that they have earned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.band import smoothed
from hintfolio.learners.base import Fit, Forecast, Learner, Responses, Subject, Task
from hintfolio.learners.checking import checked
from hintfolio.learners.records import Records, Results


@dataclass(frozen=True)
class Member:
    name: str
    learner: Learner
    prior: float
    hints: tuple[Hint, ...]  # it is given those that it can take
    smoothing: float = 0.0  # the half-life, in days, over which its positions are averaged
    grows: bool = False  # whether its prior is for each symbol of the pool


@dataclass(frozen=True, eq=False)
class Mixture:
    """The members that the data allows, each with its positions from its own first bar."""

    members: tuple[Member, ...]
    fits: tuple[Fit, ...]
    priors: Floats  # shares of the priors of all members, so that one which joins later changes none before

    @classmethod
    def of(cls, owner: Learner, members: Sequence[Member], task: Task) -> Mixture:
        """A member is trained once for all the arms that give it the same hints and data."""
        fits: list[Fit] = []
        for member in members:
            learner, own = member.learner, replace(task, hints=member.hints).for_member(member.learner)
            place = next(place for place, other in enumerate(members) if other.learner is learner)
            # The ids come first, so that a user's objects are kept alive but never compared.
            hints = (own.hints, own.watched)
            key = (id(owner), place, own.trust, [list(map(id, part)) for part in hints], owner, hints)
            unmeasured = tuple(h for h in own.watched if not any(h.name in fit.violations for fit in fits))
            history = partial(_history, learner, replace(own, watched=unmeasured, trusted=_joined(fits)))
            fit = task.once(key, history, reads_posts=learner.reads_posts)
            fits.append(_smoothed(fit, task, member.smoothing) if member.smoothing else fit)
        kept = [place for place, fit in enumerate(fits) if fit.forecasts]
        priors = np.array([member.prior for member in members])
        return cls(tuple(members[i] for i in kept), tuple(fits[i] for i in kept), priors[kept] / priors.sum())

    def results(self, task: Task) -> list[Results]:
        """Of every symbol that some member has scored."""
        return [self._results(s, task) for s in task.everyone if any(self._forecasts(s.market))]

    def fit(self, task: Task, pools: Sequence[tuple[Sequence[Results], Records]], steps: int = 4) -> Fit:
        """Each pool's symbols share the weights, in multiples of 1 / `steps`, that its records give."""
        wanted, forecasts = {subject.market.symbol for subject in task.subjects}, {}
        growing = np.array([member.grows for member in self.members])
        for symbols, records in pools:
            weights = records.weights(self.priors, growing, steps)
            for own in (own for own in symbols if own.subject.market.symbol in wanted):
                market, start = own.subject.market, own.subject.start
                forecasts[market.symbol] = self._forecast(own, weights[records.rows_at(market.time[start:])])
        violations = {name: value for fit in reversed(self.fits) for name, value in fit.violations.items()}
        return Fit(forecasts, violations, _joined(self.fits))

    def earned(self, task: Task, pooled: bool) -> Fit:
        results = self.results(task)
        pools = [results] if pooled else [[own] for own in results]
        return self.fit(task, [(pool, Records.of(pool)) for pool in pools])

    def _forecasts(self, market: Market) -> list[Forecast | None]:
        return [fit.forecasts.get(market.symbol) for fit in self.fits]

    def _results(self, subject: Subject, task: Task) -> Results:
        market = subject.market
        held = np.zeros((len(self.fits), len(market)), np.float32)
        firsts = np.full(len(self.fits), len(market))
        for member, forecast in enumerate(self._forecasts(market)):
            if forecast:
                firsts[member] -= forecast.members.shape[1]
                held[member, firsts[member] :] = forecast.members[0].clip(*task.limits)
        if task.trading.long_only:
            held = held.clip(min=0)
        return Results(subject, held, firsts, task.trading.cost_of(market))

    def _forecast(self, results: Results, weights: Floats) -> Forecast:
        """`weights` are the pool's, as (test bar, member)."""
        market, start = results.subject.market, results.subject.start
        # The members that are ready for this symbol share the weight. The priors decide if none has any.
        ready = np.arange(start, len(market)) >= results.firsts[:, None]
        shares = (weights + 1e-12 * self.priors).T * ready
        shares = (shares / shares.sum(axis=0).clip(min=1e-300)).astype(np.float32)
        parts = [
            (float(w), part) for w, part in zip(shares[:, -1], self._forecasts(market), strict=True) if part
        ]
        tables = [table for _, part in parts for table in part.explanations]
        titles = [table.title for table in tables]
        explanations = tuple(tables[titles.index(title)] for title in dict.fromkeys(titles))
        responses = Responses.mean([(weight, part.responses) for weight, part in parts if part.responses])
        # Not by weight: a member can read the text well and still earn nothing by it.
        tones = [
            np.pad(p.tone, (len(market) - len(p.tone), 0))[start:] for _, p in parts if p.tone is not None
        ]
        tone = np.mean(tones, axis=0) if tones else None
        names = tuple(member.name for member in self.members)
        return Forecast(results.held[:, start:], explanations, shares, names, responses, tone)


def first_bar_or_never(learner: Learner, market: Market) -> int:
    """The number of bars, for a learner that needs posts and a market that has none."""
    try:
        return learner.first_bar(market)
    except InputError:
        if learner.reads_posts and market.board is None:
            return len(market)
        raise


def _history(learner: Learner, task: Task) -> Fit:
    """The learner's positions at every bar that it can score, as its record starts before the test does."""
    everyone = [replace(s, start=first_bar_or_never(learner, s.market)) for s in task.everyone]
    subjects = tuple(subject for subject in everyone if subject.start < len(subject.market))
    if not subjects:
        return Fit({})
    others = tuple(subject for subject in everyone if subject.start >= len(subject.market))
    fit = checked(learner.learn(replace(task, subjects=subjects, others=others)), learner, subjects)

    def held(forecast: Forecast) -> Forecast:
        score = forecast.score
        if not learner.gives_positions:
            score = np.sign(score) * (np.abs(score) >= task.trading.threshold)
        return replace(forecast, members=score[None].astype(np.float32), weights=None, names=())

    return replace(fit, forecasts={symbol: held(forecast) for symbol, forecast in fit.forecasts.items()})


def _smoothed(fit: Fit, task: Task, days: float) -> Fit:
    forecasts = {}
    for market in (subject.market for subject in task.everyone):
        if own := fit.forecasts.get(market.symbol):
            held = smoothed(own.members[0], market, days)
            forecasts[market.symbol] = replace(own, members=held[None].astype(np.float32))
    return replace(fit, forecasts=forecasts)


def _joined(fits: Sequence[Fit]) -> pd.DataFrame | None:
    """Each hint's trust, from the first fit that has measured it."""
    if not (tables := [fit.trust for fit in fits if fit.trust is not None]):
        return None
    joined = pd.concat(tables, axis=1, sort=True).ffill()
    return joined.loc[:, ~joined.columns.duplicated()]
