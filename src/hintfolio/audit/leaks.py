"""Testing features, hints and learners for look-ahead. Every study does so for the user's own."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from hintfolio.account.fills import Quotes
from hintfolio.account.terms import Trading
from hintfolio.arrays import Floats, Integers
from hintfolio.audit.perturbation import Compute, Outputs, UnrepeatableError, first_movement, until
from hintfolio.data.market import Market
from hintfolio.data.times import when
from hintfolio.engine.planning import first_window
from hintfolio.errors import InputError, LookAheadError
from hintfolio.features.base import Feature, Inputs
from hintfolio.features.own import Column
from hintfolio.hints.base import Hint
from hintfolio.hints.sample import Transform
from hintfolio.learners.base import Learner, Subject, Task
from hintfolio.learners.parts import features_of, parts_of
from hintfolio.learners.splits import Rows
from hintfolio.learners.tables import InputLearner, InputTable
from hintfolio.naming import kind_name, package_of

_LIBRARIES = ("hintfolio", "sklearn", "lightgbm")
_INPUT_TOLERANCE, _SCORE_TOLERANCE = 1e-6, 1e-4  # beyond single precision, and beyond a solver's
_EARLY_BAR = 3  # inside most warm-ups, where a back-fill shows
_CUTS_A_DATE = 10  # caps the cuts of a feature with many outputs
_BARS_AHEAD = 30  # the future that a learner is shown


@dataclass(frozen=True)
class Check:
    """What was found of one part of a study."""

    kind: Literal["feature", "hint", "learner", "column"]
    name: str
    outcome: Literal["passed", "leaks", "suspect", "unrepeatable", "unchecked"]
    message: str = ""


@dataclass(frozen=True)
class Depth:
    symbols: int
    dates: int
    bars: int | None  # of a symbol's history after the warm-up, or all of it


QUICK, FULL = Depth(2, 2, 1000), Depth(4, 6, None)


def check_own_code(
    learner: Learner, hints: Sequence[Hint], subjects: Sequence[Subject], trading: Trading, seed: int
) -> None:
    """Raise if a function or class of the user's lets the future change the past."""
    if not (is_own(learner) or any(map(is_own, hints))):
        return
    probe = Probe.of(subjects, trading, Task((), seed=seed), QUICK)
    for check in probe.checks(learner, hints, only_own=True):
        if check.outcome == "leaks":
            raise LookAheadError(f"{check.message} Use only what was known at each bar's close.")
        # A hint may draw at random, so only for a feature or a learner is that a fault.
        if check.outcome == "unrepeatable":
            raise InputError(check.message)


@dataclass(frozen=True, eq=False)
class Probe:
    """A few markets on which the parts of a study are tried."""

    markets: tuple[Market, ...]
    trading: Trading
    task: Task  # the seed, the trust and the runner
    depth: Depth

    @classmethod
    def of(cls, subjects: Sequence[Subject], trading: Trading, task: Task, depth: Depth) -> Probe:
        longest = sorted((subject.market for subject in subjects), key=len, reverse=True)[: depth.symbols]
        return cls(tuple(sorted(longest, key=lambda market: market.symbol)), trading, task, depth)

    def checks(self, learner: Learner, hints: Sequence[Hint], *, only_own: bool = False) -> Iterator[Check]:
        """Features, then hints, then learners: each is tried only if all that it builds on is sound."""
        is_sound = True
        for feature in features_of(learner):
            if not only_own or is_own(feature):
                check = self._inputs("feature", _name(feature), [feature], None)
                is_sound &= check.outcome == "passed"
                yield check
        for hint in (hint for hint in hints if not only_own or is_own(hint)):
            check = self._hint(hint, learner) if is_sound else Check("hint", hint.name, "unchecked")
            is_sound &= check.outcome != "leaks"
            yield check
        if not is_sound:
            yield Check("learner", _name(learner), "unchecked")
        elif not only_own or is_own(learner, beyond=Feature):
            yield self._learner(learner, hints)

    def _inputs(
        self, kind: Any, name: str, features: Sequence[Feature], transform: Transform | None
    ) -> Check:
        compute = partial(_input_values, features, transform)
        # A column is only copied from its row, which one symbol shows as well as several.
        is_copied = transform is None and all(type(feature) is Column for feature in features)
        for whole in (_narrowed(market, features) for market in self.markets[: 1 if is_copied else None]):
            warmup = min(max(feature.warmup(whole) for feature in features), len(whole) - 2)
            market = whole if self.depth.bars is None else whole.until(warmup + self.depth.bars)
            spread = np.linspace(warmup, len(market) - 3, self.depth.dates + 1).astype(int)[1:] - 7
            # Two bars in a row cannot both end a week or a month, where a resampling is right.
            bars = np.array([*spread[::-1], spread[0] + 1, _EARLY_BAR]).clip(0, len(market) - 2)
            trials = [(market, bars)]
            if any(map(is_own, features)) or transform:
                trials.append((whole, _telling_bars(compute([whole]), self.depth.dates)))
            for tried, bars in trials:
                check = _checked(kind, name, compute, [tried], tried.time[bars], _INPUT_TOLERANCE)
                if check.outcome != "passed":
                    return check
        return Check(kind, name, "passed")

    def _hint(self, hint: Hint, learner: Learner) -> Check:
        """A hint sees only its training window, unless it transforms the whole market."""
        for part in parts_of(learner):
            if isinstance(part, InputLearner) and part.refusal(hint) is None:
                for transform in _transforms(hint, part, self._subject(self.markets[0], part)):
                    check = self._inputs("hint", hint.name, part.features, transform)
                    if check.outcome == "unrepeatable":
                        return Check("hint", hint.name, "unchecked", f'The hint "{hint.name}" is random.')
                    if check.outcome != "passed":
                        return check
        return Check("hint", hint.name, "passed")

    def _learner(self, learner: Learner, hints: Sequence[Hint]) -> Check:
        market = min(self.markets, key=lambda market: market.time[learner.first_bar(market)])
        first, last = learner.first_bar(market), len(market) - 2
        refits = [window.test.start for window in learner.windows(self._subject(market, learner))]
        # At a refit, a fit that trains on a return too soon shows. Between refits, a score that peeks does.
        bars = [first, first + 7] + ([] if self.depth.bars else [refits[len(refits) // 2], last - 7])
        for bar in sorted({min(max(bar, first), last + 1) for bar in bars}):
            markets = until(self.markets, market.time[min(bar + _BARS_AHEAD, last + 1)])
            compute = partial(self._scores, learner, hints, market.time[max(bar - _BARS_AHEAD, 0)])
            check = _checked(
                "learner", _name(learner), compute, markets, market.time[[bar]], _SCORE_TOLERANCE
            )
            if check.outcome != "passed":
                inner = (self._learner(part, hints) for part in learner.parts if self._can_try(part))
                return next((found for found in inner if found.outcome != "passed"), check)
        return Check("learner", _name(learner), "passed")

    def _can_try(self, learner: Learner) -> bool:
        """A mix may have a part that these markets lack the data for."""
        try:
            return all(learner.first_bar(market) < len(market) for market in self.markets)
        except InputError:
            return False

    def _scores(
        self, learner: Learner, hints: Sequence[Hint], since: np.datetime64, markets: Sequence[Market]
    ) -> Outputs:
        everyone = (self._subject(market, learner) for market in markets)
        subjects = [
            replace(s, start=max(s.start, int(np.searchsorted(s.market.time, since)))) for s in everyone
        ]
        task = replace(
            self.task,
            subjects=tuple(s for s in subjects if s.start < len(s.market)),
            others=tuple(s for s in subjects if s.start >= len(s.market)),
            hints=tuple(hints),
            trading=self.trading,
            memo={},  # what was computed in one future must not be reused in another
        )
        forecasts = learner.learn(task.for_member(learner)).forecasts
        # Scores are measured against their full range, however small they happen to be.
        return {
            (s.market.symbol, "score"): (s.market.time[s.start :], 1 + forecasts[s.market.symbol].score / 2)
            for s in task.subjects
        }

    def _subject(self, market: Market, learner: Learner) -> Subject:
        quotes = Quotes.of(market, self.trading, first_window(market, [learner]))
        return Subject.of(market, quotes, self.trading, learner.first_bar(market))


def _checked(
    kind: Any, name: str, compute: Compute, markets: Sequence[Market], cuts: Any, tolerance: float
) -> Check:
    try:
        moved = first_movement(compute, markets, cuts, tolerance)
    except UnrepeatableError as error:
        return Check(kind, name, "unrepeatable", f'The {kind} "{name}" {error}.')
    if moved is None:
        return Check(kind, name, "passed")
    time, cut = when(moved.time), when(moved.cut)
    message = (
        f'The {kind} "{name}" looks ahead: "{moved.name}" of {moved.symbol} on {time} moved when the data '
        f"after {cut} was {moved.how}."
    )
    return Check(kind, name, "leaks", message)


def _narrowed(market: Market, features: Sequence[Feature]) -> Market:
    """Without the extra columns that `features` cannot read, as each would have its future changed too."""
    if any(map(is_own, features)):
        return market
    read = {part for part in parts_of(features) if isinstance(part, str)}
    return replace(market, columns={name: market.columns[name] for name in read & market.columns.keys()})


def _telling_bars(outputs: Outputs, count: int) -> Integers:
    """Bars at which the outputs change. A leak that seldom acts, as at a swing low, shows there."""
    chosen: list[int] = []
    for _, values in outputs.values():
        steps = np.abs(np.nan_to_num(np.diff(values[:-1])))
        if len(changes := np.flatnonzero(steps)):
            places = np.linspace(0, len(changes) - 1, count + 2).astype(int)[1:-1]
            # A flag that is raised by the future may be lowered by the past, so the next change is cut too.
            spread = changes[np.minimum([*places, *places + 1], len(changes) - 1)]
            # A leak that acts on outliers moves an input most.
            by_size = changes[np.argsort(steps[changes])]
            chosen += [*spread + 1, *by_size[-count:] + 1]
    bars = np.unique(np.array(chosen, int))
    return np.random.default_rng(0).permutation(bars)[: _CUTS_A_DATE * count]


def _input_values(
    features: Sequence[Feature], transform: Transform | None, markets: Sequence[Market]
) -> Outputs:
    (market,) = markets
    inputs = Inputs.of(features, market if transform is None else transform(market))
    return {
        (market.symbol, name): (market.time, values)
        for name, values in zip(inputs.names, inputs.values.T, strict=True)
    }


def _transforms(hint: Hint, learner: InputLearner, subject: Subject) -> list[Transform]:
    """The transforms of the market that `hint` asks for when it draws its examples."""
    origin, asked = learner.origin(subject.market), []
    sample = Rows(((InputTable(subject, learner.features, origin), slice(origin, subject.start)),)).sample()

    def recompute(transform: Transform) -> Floats:
        asked.append(transform)
        return sample.on(transform)

    for simple in hint.made_of():
        simple.draw(replace(sample, recompute=recompute), np.random.default_rng(0))
    return asked


def is_own(thing: Any, beyond: type | tuple[()] = ()) -> bool:
    """Whether `thing` holds any code of the user's."""
    return any(
        package_of(part if inspect.isroutine(part) else type(part)) not in _LIBRARIES
        for part in parts_of(thing, beyond)
        if not isinstance(part, type)
        and (callable(part) or isinstance(part, Learner | Hint | Feature) or hasattr(part, "get_params"))
    )


def _name(part: Feature | Learner) -> str:
    function = getattr(part, "function", None)
    return getattr(part, "name", "") or getattr(function, "__name__", "") or kind_name(type(part))
