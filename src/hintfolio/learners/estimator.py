"""`Estimator`: any scikit-learn model, walked forward and taught by duplicate examples."""

from dataclasses import field
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from hintfolio.arrays import Floats
from hintfolio.errors import InputError, blamed_on
from hintfolio.features.base import Scaler
from hintfolio.features.own import Features
from hintfolio.features.prices import Trend
from hintfolio.hints.base import FalseHint, Hint, NoiseHint
from hintfolio.hints.catalogue import Monotonic, Pairs, Range
from hintfolio.hints.examples import Examples
from hintfolio.hints.lessons import draw_lessons
from hintfolio.hints.sample import Sample
from hintfolio.learners.base import Task
from hintfolio.learners.refitted import Model, Refitted, Trainer
from hintfolio.learners.splits import Split
from hintfolio.settings import settings
from hintfolio.walkforward.schedule import WalkForward

_CONSTRAINTS = ("monotonic_cst", "monotone_constraints")  # scikit-learn's name; LightGBM's and XGBoost's
_ORDER_KEEPING = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "QuantileTransformer")


@settings
class Estimator(Refitted):
    """A classifier learns the direction, and scores 2p - 1. A regressor learns the return.

    An equality hint duplicates each real example as the hint implies. A monotonic hint becomes the
    model's own constraint.
    """

    model: Any
    features: Features = field(default_factory=lambda: (Trend(),))
    schedule: WalkForward = field(default_factory=WalkForward)
    pooled: bool = False
    damped: bool = False

    def __post_init__(self) -> None:
        methods = ("fit", "predict", "get_params")
        if isinstance(self.model, type) or not all(hasattr(self.model, method) for method in methods):
            raise InputError(
                f"Estimator needs a scikit-learn model, such as Ridge(), not {self.model!r:.60}."
            )

    def refusal(self, hint: Hint) -> str | None:
        model, belief = type(_final_step(self.model)).__name__, hint.belief
        if isinstance(belief, Monotonic):
            if _constraint_name(self.model) is None:
                return f"{model} has no monotonic constraint, and an inequality gives no example to duplicate"
            if mixers := _mixing_steps(self.model):
                return f"after {mixers[0]}, the columns that {model} sees are no longer the inputs"
            if belief.where is not None:
                return f"the constraint of {model} holds everywhere, so it cannot take a condition"
        elif isinstance(belief, Range | Pairs) or belief.rows != "real":
            return f"{model} learns a hint by duplicating real examples, and this one implies no target"
        return super().refusal(hint)

    def trainers(self, task: Task, split: Split, sample: Sample, scaler: Scaler) -> list[Trainer]:
        from sklearn.base import clone

        model = clone(self.model)
        _prepare(model, int(split.stream(task.seed, "model").integers(2**31)))
        if signs := _signs(task.hints, sample):
            _final_step(model).set_params(**{str(_constraint_name(model)): signs})
        duplicated = [hint for hint in task.hints if not _direction(hint)]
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
        return [partial(_fitted, model, rows, labels, weights)]


def _final_step(model: Any) -> Any:
    return model.steps[-1][1] if hasattr(model, "steps") else model


def _mixing_steps(model: Any) -> list[str]:
    earlier = [type(step).__name__ for _, step in getattr(model, "steps", [])[:-1]]
    return [name for name in earlier if name not in _ORDER_KEEPING]


def _is_lightgbm(model: Any) -> bool:
    return any(cls.__name__ == "LGBMModel" for cls in type(_final_step(model)).__mro__)


def _constraint_name(model: Any) -> str | None:
    final = _final_step(model)
    # LightGBM takes its constraint as a keyword that `get_params` does not list.
    if _is_lightgbm(model):
        return "monotone_constraints"
    return next((name for name in _CONSTRAINTS if name in final.get_params()), None)


def _prepare(model: Any, seed: int) -> None:
    if _is_lightgbm(model) and not {"verbose", "verbosity"} & set(_final_step(model).get_params()):
        _final_step(model).set_params(verbose=-1)  # or it prints a page at every refit
    for name, value in model.get_params().items():
        if name.endswith("random_state") and value is None:
            model.set_params(**{name: seed})
        elif name.endswith("n_jobs") and (value is not None or _constraint_name(model) == _CONSTRAINTS[1]):
            model.set_params(**{name: 1})


def _direction(hint: Hint) -> int:
    """1 or -1 for a monotonic hint and its false control; 0 for one that is taught by duplicates."""
    if isinstance(hint, FalseHint):
        return -_direction(hint.hint)
    return (1 if hint.direction == "up" else -1) if isinstance(hint, Monotonic) else 0


def _signs(hints: tuple[Hint, ...], sample: Sample) -> list[int]:
    signs = [0] * len(sample.names)
    for hint in hints:
        if isinstance(hint.belief, Monotonic) and (direction := _direction(hint)):
            for column in sample.columns(hint.belief.input):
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


@cache
def _openmp(module: str) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and only a model from a new `module` can have brought another."""
    return ThreadpoolController().select(user_api="openmp")


def _fitted(model: Any, inputs: Floats, targets: Floats, weights: Floats) -> Model:
    from sklearn.base import is_classifier
    from sklearn.utils.validation import has_fit_parameter

    options = {}
    if np.any(weights != 1):
        if not has_fit_parameter(_final_step(model), "sample_weight"):
            raise InputError(
                f"{type(_final_step(model)).__name__} takes no weights. Give each hint weight 1."
            )
        options[f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"] = (
            weights
        )
    if is_classifier(model):
        # An unchanged price is neither up nor down, and calling it down would break symmetry.
        moved = targets != 0
        if len(np.unique(np.sign(targets[moved]))) < 2:
            return lambda rows: np.full((1, len(rows)), np.sign(targets.sum()))
        inputs, targets = inputs[moved], (targets[moved] > 0).astype(int)
        options = {name: values[moved] for name, values in options.items()}
    # OpenMP's limit is per thread, so the runner's does not reach here.
    with _openmp(type(_final_step(model)).__module__).limit(limits=1), blamed_on(type(model).__name__):
        model.fit(inputs, targets, **options)
    if hasattr(model, "predict_proba") and is_classifier(model):
        return lambda rows: 2 * model.predict_proba(rows)[None, :, 1] - 1
    if is_classifier(model):
        return lambda rows: 2.0 * model.predict(rows)[None] - 1
    usual = np.sqrt(np.mean(model.predict(inputs) ** 2)) or 1.0
    return lambda rows: np.tanh(np.ravel(model.predict(rows)) / usual)[None]
