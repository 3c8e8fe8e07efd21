"""Each symbol's table of inputs, and the learners that work on such tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.data.market import Market
from hintfolio.errors import InputError
from hintfolio.features.base import Feature, Inputs
from hintfolio.features.volatility import recent_volatility
from hintfolio.hints.base import Hint
from hintfolio.hints.sample import Transform
from hintfolio.learners.base import Learner, Subject, Task
from hintfolio.learners.relative import ranks
from hintfolio.settings import settings

_TRANSFORMS_KEPT = 16  # a hint that makes a new function for every draw must not fill the memory


@settings
class InputLearner(Learner):
    """A learner whose score is a function of its `features`, for each symbol alone or `pooled`."""

    if TYPE_CHECKING:

        @property
        def features(self) -> Sequence[Feature]: ...

        @property
        def pooled(self) -> bool: ...

    def origin(self, market: Market) -> int:
        return max(feature.warmup(market) for feature in self.features)

    @property
    def reads_posts(self) -> bool:
        return any(feature.reads_posts for feature in self.features)

    @property
    def reads_words(self) -> bool:
        return False

    def refusal(self, hint: Hint) -> str | None:
        if hint.belief.about == "words":
            return f"{type(self).__name__} does not read words. Use Tone or MaxEnt"
        return None

    def tables(self, task: Task, subjects: Sequence[Subject]) -> Iterator[InputTable]:
        """The tables of `subjects`. For a neutral book, the inputs are ranks among all the symbols."""
        peers = None
        if task.trading.allocated == "neutral":
            markets = [subject.market for subject in task.everyone]
            peers = task.once(
                self.features, lambda: Peers(markets, self.features), reads_posts=self.reads_posts
            )
        return (
            InputTable(subject, self.features, self.origin(subject.market), peers) for subject in subjects
        )


@dataclass(eq=False)
class InputTable:
    """One subject's inputs, computed once for all of its windows."""

    subject: Subject
    features: Sequence[Feature]
    origin: int
    peers: Peers | None = None
    keeps_transforms: bool = True
    _transformed: list[tuple[Transform, Floats]] = field(default_factory=list)

    @cached_property
    def inputs(self) -> Inputs:
        market = self.subject.market
        return self.peers.ranked(None)[market.symbol] if self.peers else Inputs.of(self.features, market)

    @cached_property
    def volatility(self) -> Floats:
        return recent_volatility(self.subject.market)

    def on(self, transform: Transform) -> Floats:
        """The inputs of the transformed market, as (bar, input)."""
        if self.peers:
            return self.peers.ranked(transform)[self.subject.market.symbol].values
        for known, values in self._transformed:
            if known == transform:
                return values
        values = _inputs_on(self.features, self.subject.market, transform).values
        if self.keeps_transforms:
            self._transformed = [*self._transformed[1 - _TRANSFORMS_KEPT :], (transform, values)]
        return values


@dataclass(eq=False)
class Peers:
    """The markets among which inputs are ranked."""

    markets: Sequence[Market]
    features: Sequence[Feature]
    _ranked: list[tuple[Transform | None, dict[str, Inputs]]] = field(default_factory=list)

    def ranked(self, transform: Transform | None) -> dict[str, Inputs]:
        """By symbol, the ranks of the inputs, once every market has been through `transform`."""
        for known, ranked in self._ranked:
            if known == transform:
                return ranked
        plain = [_inputs_on(self.features, market, transform) for market in self.markets]
        names, standard = plain[0].names, np.ones(len(plain[0].names), bool)
        tables = ranks([market.time for market in self.markets], [own.values for own in plain])
        ranked = {
            market.symbol: Inputs(names, values, ~standard, standard)
            for market, values in zip(self.markets, tables, strict=True)
        }
        self._ranked = [*self._ranked[:1], *self._ranked[1:][1 - _TRANSFORMS_KEPT :], (transform, ranked)]
        return ranked


def _inputs_on(features: Sequence[Feature], market: Market, transform: Transform | None) -> Inputs:
    changed = market if transform is None else transform(market)
    if not isinstance(changed, type(market)) or len(changed) != len(market):
        raise InputError("A hint about the market must return a Market with the same bars.")
    try:
        return Inputs.of(features, changed)
    except (InputError, KeyError, AttributeError) as error:
        lost = [name for name in market.columns if name not in changed.columns]
        if lost := [name for name in lost if f'"{name}"' in str(error)] or lost:
            raise InputError(
                f"The inputs use an extra column ({', '.join(lost)}), and the hint does not know what "
                f'inverting the prices does to it. Say so: Symmetry(negates="{lost[0]}") or '
                f'Symmetry(keeps="{lost[0]}"); in short, symmetry:negates={lost[0]}.'
            ) from error
        raise
