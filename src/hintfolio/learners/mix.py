"""Learners mixed by their records: `Mix`, and a learner mixed with itself under fewer hints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
import pydantic

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint
from hintfolio.learners.band import smoothed
from hintfolio.learners.base import Fit, Forecast, Learner, Responses, Subject, Task
from hintfolio.learners.checking import checked
from hintfolio.learners.records import Records, Results
from hintfolio.learners.refitted import Refitted
from hintfolio.learners.strategy import as_learner
from hintfolio.learners.trust import chances_of, subsets_of, trust_in, trust_table
from hintfolio.naming import kind_name
from hintfolio.settings import NonNegative, Several, settings
from hintfolio.walkforward.schedule import WalkForward

_BOLDNESS = 1.8  # times the usual edge, or one symbol would take decades to expose a false hint
_MOST_SUBSETS = 4  # each is a whole training


@dataclass(frozen=True)
class Member:
    name: str
    learner: Learner
    prior: float
    hints: tuple[Hint, ...]  # of which it is given those that it can take
    smoothing: float = 0.0  # the half-life, in days, over which its positions are averaged
    grows: bool = False  # whether its prior is for each symbol of the pool


@settings
class Committee(Learner):
    """A learner that is made of its `parts`, and starts when they all can."""

    @property
    def schedule(self) -> WalkForward:
        return max((part.schedule for part in self.parts), key=lambda schedule: schedule.window)

    @property
    def reads_posts(self) -> bool:
        return any(part.reads_posts for part in self.parts)

    def origin(self, market: Market) -> int:
        return max(self.parts, key=lambda part: part.first_bar(market)).origin(market)

    def first_bar(self, market: Market) -> int:
        return max(part.first_bar(market) for part in self.parts)

    def refusal(self, hint: Hint) -> str | None:
        reasons = [part.refusal(hint) for part in self.parts]
        return None if None in reasons else "; ".join(dict.fromkeys(map(str, reasons)))


def mixed(
    task: Task, owner: Learner, members: Sequence[Member], pooled: bool, steps: int = 4, boldness: float = 1.0
) -> tuple[Fit, Records]:
    """The members' positions under their earned weights, and the last pool's records."""
    fits: list[Fit] = []
    for member in members:
        learner, own = member.learner, replace(task, hints=member.hints).for_member(member.learner)
        place = next(place for place, other in enumerate(members) if other.learner is learner)
        # The ids come first, so that a user's hints are never compared.
        key = (id(owner), place, tuple(map(id, own.hints + own.watched)), len(own.hints), own.trust, owner)
        history = partial(_history, learner, own, _joined([fit.trust for fit in fits]))
        fit = task.once((*key, own.hints, own.watched), history, reads_posts=learner.reads_posts)
        fits.append(_smoothed(fit, task, member.smoothing) if member.smoothing else fit)
    present = [(member, fit) for member, fit in zip(members, fits, strict=True) if fit.forecasts]
    priors, names = np.array([m.prior for m, _ in present]), tuple(member.name for member, _ in present)
    priors /= sum(member.prior for member in members)
    results = {s.market.symbol: _results(s, [fit for _, fit in present], task) for s in task.everyone}
    wanted, forecasts = {subject.market.symbol: subject for subject in task.subjects}, {}
    for pool in [list(results)] if pooled else [[symbol] for symbol in wanted]:
        records = Records.of(
            [results[s] for s in pool if results[s].firsts.min() < results[s].held.shape[1]], boldness
        )
        weights = records.weights(priors, np.array([member.grows for member, _ in present]), steps)
        for symbol in filter(wanted.__contains__, pool):
            parts = [fit.forecasts.get(symbol) for _, fit in present]
            forecasts[symbol] = _forecast(
                wanted[symbol], results.pop(symbol), records, weights, priors, parts, names
            )
    violations = {name: value for fit in reversed(fits) for name, value in fit.violations.items()}
    trust = _joined([fit.trust for fit in fits])
    return Fit(forecasts, violations, trust), records


def _history(learner: Learner, task: Task, trust: pd.DataFrame | None) -> Fit:
    """The learner's positions at every bar that it can score, as its record starts before the test does."""
    if task.hints and task.trust == "earned" and not learner.earns_trust:
        if isinstance(learner, Refitted) and trust is not None and all(h.name in trust for h in task.hints):
            task = replace(task, trusted=trust, watched=())
        else:
            learner = EarnedTrust(learner)
    everyone = [
        replace(subject, start=first_bar_or_never(learner, subject.market)) for subject in task.everyone
    ]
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
            forecasts[market.symbol] = replace(
                own, members=smoothed(own.members[0], market, days)[None].astype(np.float32)
            )
    return replace(fit, forecasts=forecasts)


def first_bar_or_never(learner: Learner, market: Market) -> int:
    try:
        return learner.first_bar(market)
    except InputError:  # the market lacks its data, such as posts
        return len(market)


def _results(subject: Subject, fits: Sequence[Fit], task: Task) -> Results:
    market = subject.market
    held, firsts = np.zeros((len(fits), len(market)), np.float32), np.full(len(fits), len(market))
    for member, fit in enumerate(fits):
        if forecast := fit.forecasts.get(market.symbol):
            firsts[member] -= forecast.members.shape[1]
            held[member, firsts[member] :] = forecast.members[0].clip(*task.limits)
    return Results(
        subject, held.clip(min=0) if task.trading.long_only else held, firsts, task.trading.cost_of(market)
    )


def _forecast(
    subject: Subject,
    results: Results,
    records: Records,
    weights: Floats,
    priors: Floats,
    parts: Sequence[Forecast | None],
    names: tuple[str, ...],
) -> Forecast:
    bars = np.arange(subject.start, len(subject.market))
    # The members that are ready for this symbol share the weight. The priors decide if none has earned any.
    own = (weights[records.rows_at(subject.market.time[bars])] + 1e-12 * priors).T * (
        bars >= results.firsts[:, None]
    )
    own /= own.sum(axis=0).clip(min=1e-300)
    known = [(weight, part) for weight, part in zip(own[:, -1], parts, strict=True) if part]
    explanations = {table.title: table for _, part in reversed(known) for table in part.explanations}
    responses = Responses.mean([(weight, part.responses) for weight, part in known if part.responses])
    tone = next((part.tone for _, part in known if part.tone is not None), None)
    if tone is not None:
        tone = np.append(np.zeros(len(bars)), tone)[-len(bars) :]
    return Forecast(
        results.held[:, subject.start :],
        tuple(explanations.values())[::-1],
        own.astype(np.float32),
        names,
        responses,
        tone,
    )


def _joined(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Each hint's trust, from the first table that has it."""
    if not (known := [table for table in tables if table is not None]):
        return None
    joined = pd.concat(known, axis=1, sort=True).ffill()
    return joined.loc[:, ~joined.columns.duplicated()]


@settings
class Mix(Committee):
    """The positions of `learners`, weighted by their results so far, net of costs.

    priors: their weights before any results; by default they count alike.
    pooled: all symbols' results decide one set of weights. Otherwise each symbol earns its own.
    """

    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    is_mix: ClassVar[bool] = True

    learners: Annotated[
        Several[Annotated[Learner, pydantic.BeforeValidator(as_learner)]], pydantic.Field(min_length=1)
    ]
    priors: Several[NonNegative] = ()
    pooled: bool = True

    def __post_init__(self) -> None:
        if self.priors and (len(self.priors) != len(self.learners) or not any(self.priors)):
            raise InputError(
                f"Mix has {len(self.learners)} learners and the priors {list(self.priors)}. "
                "Give one prior for each, and not all 0."
            )

    @property
    def parts(self) -> tuple[Learner, ...]:
        return tuple(self.learners)

    @property
    def size(self) -> int:
        return max(part.size for part in self.parts) + 2 * len(self.parts)

    def learn(self, task: Task) -> Fit:
        members, seen = [], Counter[str]()
        for learner, prior in zip(self.learners, self.priors or [1.0] * len(self.learners), strict=True):
            seen[kind := kind_name(type(learner))] += 1
            members.append(
                Member(kind if seen[kind] == 1 else f"{kind}-{seen[kind]}", learner, prior, task.hints)
            )
        return mixed(task, self, members, self.pooled)[0]


@settings
class EarnedTrust(Committee):
    """`learner` under subsets of its hints, mixed by all symbols' results, so a wrong belief fades."""

    gives_positions: ClassVar[bool] = True
    earns_trust: ClassVar[bool] = True
    is_mix: ClassVar[bool] = True

    learner: Learner

    @property
    def parts(self) -> tuple[Learner, ...]:
        return (self.learner,)

    @property
    def size(self) -> int:
        return self.learner.size + 2 * _MOST_SUBSETS

    def learn(self, task: Task) -> Fit:
        subsets = subsets_of(len(task.hints), _MOST_SUBSETS)[::-1]
        members = []
        for subset, chance in zip(subsets, chances_of(subsets), strict=True):
            hints = tuple(hint for hint, is_held in zip(task.hints, subset, strict=True) if is_held)
            left_out = [hint.name for hint, is_held in zip(task.hints, subset, strict=True) if not is_held]
            name = "hinted" if not left_out else f"without {left_out[0]}" if hints else "plain"
            members.append(Member(name, self.learner, chance, hints))
        fit, records = mixed(
            replace(task, hints=(), trust="fixed"), self, members, True, steps=1, boldness=_BOLDNESS
        )
        trust = trust_in(subsets, records.of_portfolios(np.eye(len(subsets))))
        return replace(
            fit, trust=trust_table((records.dates + 1).astype("datetime64[us]"), trust[1:], task.hints)
        )
