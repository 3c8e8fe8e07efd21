"""The networks and hints as scikit-learn estimators, for tables outside trading."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hintfolio.arrays import Floats, Integers
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint, NoiseHint, simple_hints
from hintfolio.hints.examples import Examples, Lesson
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.net import network
from hintfolio.settings import Count, NonNegative, Positive, Several, settings

_DECAYS = 0.64 / 2.0 ** np.arange(10)  # what "auto" tries: from next to no signal to next to no noise
# Shares of the hints' weight and of the rate. At full weight from the start, a hint can pin a network to
# a constant, which obeys most hints. The slower last stage lets the weights settle.
_STAGES = ((0.001, 1.0), (0.01, 1.0), (0.1, 1.0), (1.0, 0.5))
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000  # rows, after which further folds add time and little else
_VIRTUAL_ROWS = 2048  # the most real rows that hints start from, so that their cost stays bounded


@settings
class Training:
    """The estimators' parameters, checked. scikit-learn wants that done in `fit`, not when they are set."""

    hints: Several[Hint]
    hint_weight: Positive
    hidden: Count
    committee: Count
    epochs: Count
    rate: Positive
    decay: Literal["auto"] | NonNegative


class _HintedNetworks(BaseEstimator, ABC):
    _objective: ClassVar[Literal["logistic", "linear"]]

    def __init__(
        self,
        hints: Hint | Sequence[Hint] = (),
        *,
        hint_weight: float = 100.0,
        hidden: int = 8,
        committee: int = 8,
        epochs: int = 400,
        rate: float = 0.03,
        decay: float | Literal["auto"] = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hints = hints
        self.hint_weight = hint_weight
        self.hidden = hidden
        self.committee = committee
        self.epochs = epochs
        self.rate = rate
        self.decay = decay
        self.random_state = random_state
        self.n_jobs = n_jobs

    @abstractmethod
    def _in_network_units(self, table: Examples, hint: Hint) -> Examples:
        """The same claim, about the network's output."""

    @abstractmethod
    def _bias_for(self, targets: Floats) -> float:
        """The output bias of the best constant network."""

    @abstractmethod
    def _surprise(self, outputs: Floats, targets: Floats) -> Floats:
        """The negative log likelihood, up to a constant, of each member's `outputs`, (member, row)."""

    def _fit(self, X: Floats, targets: Floats) -> Self:
        """Train a committee for each row of `targets`, (output, row)."""
        given = self.get_params(deep=False)
        entropy = check_random_state(given.pop("random_state")).randint(2**31)
        del given["n_jobs"]
        self._training = Training(**given)
        # Separate streams, so that adding a hint changes neither the starting weights nor the folds.
        for_hints, for_weights, for_folds = np.random.default_rng(entropy).spawn(3)
        self._fit_scale(X)
        inputs, lessons = self._scale(X), self._lessons(X, for_hints)
        decays, weights = [], []
        for column in targets:
            decays.append(self._choose_decays(inputs, column, lessons, for_folds))
            weights.append(self._train(inputs, column, lessons, decays[-1], for_weights))
        self.decays_, self.weights_ = np.array(decays), np.array(weights)
        return self

    def _fit_scale(self, X: Floats) -> None:
        scaler = StandardScaler().fit(X)
        low, high = X.min(axis=0), X.max(axis=0)
        # By its deviation, a rare flag would be blown up until one row could set its weight.
        is_flag = ((low == X) | (high == X)).all(axis=0)
        self.centre_ = scaler.mean_
        self.scale_ = np.where(is_flag, np.maximum((high - low) / 2, scaler.scale_), scaler.scale_)

    def _scale(self, X: Floats) -> Floats:
        return (X - self.centre_) / self.scale_

    def _lessons(self, X: Floats, rng: np.random.Generator) -> list[Lesson]:
        hints = self._training.hints
        for hint in hints:
            if hint.belief.about != "inputs":
                raise InputError(f'The hint "{hint.name}" is about words. A table needs hints about inputs.')
        names = getattr(self, "feature_names_in_", [f"x{column}" for column in range(X.shape[1])])
        rows = rng.choice(X, _VIRTUAL_ROWS, replace=False) if len(X) > _VIRTUAL_ROWS else X.copy()
        _, lessons = draw_lessons(hints, Sample(rows, tuple(names)), self._scale, rng)
        return [
            Lesson(
                tuple(self._in_network_units(table, hint) for table in lesson.tables),
                lesson.weight * self._training.hint_weight,
            )
            for hint, lesson in zip(simple_hints(hints), lessons, strict=True)
        ]

    def _choose_decays(
        self, inputs: Floats, targets: Floats, lessons: list[Lesson], rng: np.random.Generator
    ) -> Floats:
        """Each member's decay. Few rows cannot single one out, so each gets members by its held-out fit."""
        committee, decay = self._training.committee, self._training.decay
        if decay != "auto":
            return np.full(committee, decay)
        # Dealt out in order of target, so that every fold has its share of each class.
        order = np.lexsort((rng.random(len(targets)), targets))
        folds = [order[start::_FOLDS] for start in range(min(_FOLDS, len(order)))]
        folds = folds[: -(-_ENOUGH_HELD_OUT // len(folds[0]))]
        outputs = []
        for held in folds:
            weights = self._train(np.delete(inputs, held, 0), np.delete(targets, held), lessons, _DECAYS, rng)
            outputs.append(self._outputs(weights, inputs[held]))
        # Halved, because the folds share their training rows, and so overstate the evidence.
        shares = softmax(-self._surprise(np.hstack(outputs), targets[np.concatenate(folds)]) / 2)
        return _DECAYS[np.searchsorted(np.cumsum(shares), (np.arange(committee) + 0.5) / committee)]

    def _train(
        self, inputs: Floats, targets: Floats, lessons: list[Lesson], decays: Floats, rng: np.random.Generator
    ) -> Floats:
        """One member for each of `decays`."""
        training = self._training
        start = network.initial_weights(rng, len(decays), inputs.shape[1], training.hidden)
        by_parameter = np.repeat(decays[:, None], start.shape[1], axis=1)
        # The output bias starts right and does not decay, or a rare class would be pulled towards even odds.
        start[:, -1], by_parameter[:, -1] = self._bias_for(targets), 0

        def in_stages(members: Integers) -> Floats:
            weights = start[members]
            for stage, (strength, pace) in enumerate(_STAGES):
                weights = network.train(
                    weights,
                    inputs,
                    targets,
                    hidden=training.hidden,
                    epochs=(training.epochs + stage) // len(_STAGES),
                    objective=self._objective,
                    lessons=[replace(lesson, weight=lesson.weight * strength) for lesson in lessons],
                    rate=training.rate * pace,
                    decay=by_parameter[members],
                )
            return weights

        parts = np.array_split(np.arange(len(start)), min(len(start), effective_n_jobs(self.n_jobs)))
        return np.vstack(Parallel(self.n_jobs, prefer="threads")(map(delayed(in_stages), parts)))

    def _outputs(self, weights: Floats, inputs: Floats) -> Floats:
        return network.predict(
            weights, inputs, hidden=self._training.hidden, linear=self._objective == "linear"
        )

    def _committee_means(self, X: Any) -> Floats:
        """(row, output), in the network's units."""
        check_is_fitted(self, "weights_")
        inputs = self._scale(validate_data(self, X, dtype=np.float64, reset=False))
        return np.column_stack([self._outputs(weights, inputs).mean(axis=0) for weights in self.weights_])


class HintedClassifier(ClassifierMixin, _HintedNetworks):
    """A committee of small tanh networks that learns classes from labelled rows and from `hints`.

    Hints are in the columns' own units, and are about the probability p of `classes_[1]`. `Range` bounds p.
    A claim about two rows is about the score 2p - 1, so `Odd` means p(-x) = 1 - p(x). With more than two
    classes there is a committee for each against the rest, and only claims that two rows are alike.

    `hint_weight` multiplies every hint's own weight. `decay="auto"` sets the weight decay by
    cross-validation. `n_jobs` counts threads, and never changes the result.
    """

    _objective = "logistic"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"Every row is of one class, {self.classes_[0]}. Give rows of two or more.")
        learned = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.array([1])
        return self._fit(X, np.where(learned[:, None] == labels, 1.0, -1.0))

    def predict_proba(self, X: Any) -> Floats:
        chances = (1 + self._committee_means(X)) / 2
        if len(self.classes_) == 2:
            return np.hstack([1 - chances, chances])
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _in_network_units(self, table: Examples, hint: Hint) -> Examples:
        if len(self.classes_) > 2 and not (table.a == -table.b and np.all(table.low == -table.high)):
            raise InputError(
                f'The hint "{hint.name}" needs two classes, and there are {len(self.classes_)}. '
                "Fit one class against the rest, or use only Invariance and equal Pairs."
            )
        if table.b != 0:
            return table
        bounds = np.append(table.low, table.high) / table.a
        if np.any(np.isfinite(bounds) & ((bounds < 0) | (bounds > 1))):
            raise InputError(f'The hint "{hint.name}" bounds a probability. Give it bounds from 0 to 1.')
        return _rescaled(table, 0.5, 0.5)

    def _bias_for(self, targets: Floats) -> float:
        # One more row, half of each class, keeps it finite in a fold that lacks a class.
        return float(np.arctanh(targets.sum() / (len(targets) + 1)))

    def _surprise(self, outputs: Floats, targets: Floats) -> Floats:
        return -np.log1p(outputs * targets).sum(axis=1)


class HintedRegressor(RegressorMixin, _HintedNetworks):
    """A committee of small tanh networks that learns a number from labelled rows and from `hints`.

    Hints are in the own units of the columns and of the target. The parameters are `HintedClassifier`'s.
    """

    _objective = "linear"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        column = y.astype(np.float64)[:, None]
        scaler = StandardScaler().fit(column)
        self.target_centre_, self.target_scale_ = scaler.mean_[0], scaler.scale_[0]
        return self._fit(X, (column.T - self.target_centre_) / self.target_scale_)

    def predict(self, X: Any) -> Floats:
        return self._committee_means(X)[:, 0] * self.target_scale_ + self.target_centre_

    def _in_network_units(self, table: Examples, hint: Hint) -> Examples:
        # The noise control's targets are random, and already of the network's size.
        if isinstance(hint, NoiseHint):
            return table
        return _rescaled(table, self.target_centre_, self.target_scale_)

    def _bias_for(self, targets: Floats) -> float:
        return float(targets.mean())

    def _surprise(self, outputs: Floats, targets: Floats) -> Floats:
        squared_error = np.mean((outputs - targets) ** 2, axis=1)
        return len(targets) / 2 * np.log(np.maximum(squared_error, np.finfo(float).tiny))


def _rescaled(table: Examples, centre: float, scale: float) -> Examples:
    """A claim about `centre + scale * y`, as one about y."""
    shift = (table.a + table.b) * centre
    return replace(table, low=(table.low - shift) / scale, high=(table.high - shift) / scale)
