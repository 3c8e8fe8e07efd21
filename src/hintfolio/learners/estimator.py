"""`Estimator`: any model with `fit` and `predict`, walked forward and taught by duplicate examples."""

from dataclasses import field
from functools import partial
from typing import Any

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.errors import InputError
from hintfolio.features.base import Scaler
from hintfolio.features.own import Features
from hintfolio.features.prices import Trend
from hintfolio.hints.base import FalseHint, Hint, NoiseHint, simple_hints
from hintfolio.hints.catalogue import Directional, Monotonic, Pairs, Range
from hintfolio.hints.examples import Examples
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Task
from hintfolio.learners.estimator_models import constraint_name, final_step, fitted, fresh_copy, mixing_steps
from hintfolio.learners.refitted import Refitted, Trainer
from hintfolio.learners.splits import Split
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward


@settings
class Estimator(Refitted):
    """A classifier, which is a model with `predict_proba`, learns the direction and scores 2p - 1.

    Any other model learns the return. An equality hint duplicates each real example as the hint implies.
    A monotonic hint becomes the model's own constraint.
    """

    model: Any
    features: Features = field(default_factory=lambda: (Trend(),))
    schedule: WalkForward = field(default_factory=WalkForward)
    pooled: bool = False
    damped: bool = False

    def __post_init__(self) -> None:
        methods = ("fit", "predict")
        if isinstance(self.model, type) or not all(hasattr(self.model, method) for method in methods):
            raise InputError(
                f"Estimator needs an object with fit and predict, such as Ridge(), not {self.model!r:.60}."
            )

    def refusal(self, hint: Hint) -> str | None:
        model, belief = type(final_step(self.model)).__name__, hint.belief
        if hint.made_of()[0] is not hint:
            return next(filter(None, map(self.refusal, hint.made_of())), None)
        if isinstance(belief, Directional):
            if constraint_name(self.model) is None:
                return f"{model} has no monotonic constraint, and an inequality gives no example to duplicate"
            if mixers := mixing_steps(self.model):
                return f"after {mixers[0]}, the columns that {model} sees are no longer the inputs"
            if isinstance(belief, Monotonic) and belief.where is not None:
                return f"the constraint of {model} holds everywhere, so it cannot take a condition"
        elif isinstance(belief, Range | Pairs) or belief.rows != "real":
            return f"{model} learns a hint by duplicating real examples, and this one implies no target"
        return super().refusal(hint)

    def trainers(self, task: Task, split: Split, sample: Sample, scaler: Scaler) -> list[Trainer]:
        seed = int(split.stream(task.seed, "model").integers(2**31))
        hints = tuple(simple_hints(task.hints))
        model = fresh_copy(self.model, seed, _signs(hints, sample))
        duplicated = [hint for hint in hints if not _direction(hint)]
        inputs, lessons = draw_lessons(duplicated, sample, scaler, split.stream(task.seed, "hints"), draws=1)
        targets, _ = split.train.targets(task.cost, self.damped)
        parts = [(inputs, targets, 1.0)] + [
            (*_duplicates(hint, lesson.tables[0], inputs, targets), hint.weight)
            for hint, lesson in zip(duplicated, lessons, strict=True)
        ]
        rows, labels = (
            np.concatenate([part[0] for part in parts]),
            np.concatenate([part[1] for part in parts]),
        )
        weights = np.concatenate([np.full(len(part[1]), part[2]) for part in parts])
        return [partial(fitted, model, rows, labels, weights)]


def _direction(hint: Hint) -> int:
    """1 or -1 for a monotonic hint and its false control; 0 for one that is taught by duplicates."""
    if isinstance(hint, FalseHint):
        return -_direction(hint.hint)
    return (1 if hint.rises else -1) if isinstance(hint, Directional) else 0


def _signs(hints: tuple[Hint, ...], sample: Sample) -> list[int]:
    signs = [0] * len(sample.names)
    for hint in hints:
        if isinstance(hint.belief, Directional) and (direction := _direction(hint)):
            for column in hint.belief.moved_in(sample):
                if signs[column] == -direction:
                    raise InputError(
                        f'Two hints give "{sample.names[column]}" opposite directions. Drop one.'
                    )
                signs[column] = direction
    return signs if any(signs) else []


def _duplicates(hint: Hint, examples: Examples, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """From a*y(x) + b*y(x') = c and a real example of y(x), an example of y(x')."""
    if isinstance(hint, NoiseHint):
        return examples.second, np.broadcast_to(examples.low, len(examples))
    if not (examples.is_equality and examples.b and examples.first is inputs):
        raise InputError(
            f'An estimator cannot learn "{hint.name}": only an equality whose first inputs are '
            "`sample.inputs` gives examples to duplicate. Use Net for it."
        )
    return examples.second, (examples.low - examples.a * targets) / examples.b
