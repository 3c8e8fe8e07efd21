"""Fitting a model from another library: scikit-learn, LightGBM, XGBoost, CatBoost or the user's own."""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from hintfolio.arrays import Floats
from hintfolio.errors import InputError, blamed_on
from hintfolio.naming import package_of

_BOOSTERS = ("lightgbm", "xgboost", "catboost")  # each takes `monotone_constraints`, listed or not
_ORDER_KEEPING = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "QuantileTransformer")
# Left alone, these print a page at every refit, and CatBoost also writes a folder of logs.
_QUIET: dict[str, dict[str, Any]] = {"lightgbm": {"verbose": -1}, "catboost": {"verbose": False}}
_VERBOSITY = {"verbose", "verbosity", "silent", "logging_level"}


def final_step(model: Any) -> Any:
    return model.steps[-1][1] if hasattr(model, "steps") else model


def mixing_steps(model: Any) -> list[str]:
    """The steps of a pipeline after which a column is no longer a rising function of one input."""
    earlier = [type(step).__name__ for _, step in getattr(model, "steps", [])[:-1]]
    return [name for name in earlier if name not in _ORDER_KEEPING]


def constraint_name(model: Any) -> str | None:
    """The parameter that makes the model monotonic."""
    if _booster(model):
        return "monotone_constraints"
    known = _parameters(final_step(model))
    return next((name for name in ("monotonic_cst", "monotone_constraints") if name in known), None)


def fresh_copy(model: Any, seed: int, directions: Sequence[int]) -> Any:
    """An unfitted copy that is seeded, quiet, on one thread, and monotonic in `directions` if any."""
    if not hasattr(model, "get_params"):
        return deepcopy(model)
    from sklearn.base import clone

    model, booster = clone(model), _booster(model)
    final = final_step(model)
    changes: dict[str, Any] = {} if _VERBOSITY & set(_parameters(final)) else dict(_QUIET.get(booster, {}))
    if booster == "catboost":  # it lists only the parameters that were set
        changes |= {"thread_count": 1, "allow_writing_files": False}
        changes |= {} if {"random_seed", "random_state"} & set(_parameters(final)) else {"random_seed": seed}
    if directions:
        changes[str(constraint_name(model))] = tuple(directions) if booster == "xgboost" else list(directions)
    if changes:
        final.set_params(**changes)
    for name, value in model.get_params().items():
        if name.endswith("random_state") and value is None:
            model.set_params(**{name: seed})
        elif name.endswith("n_jobs") and (value is not None or booster):
            model.set_params(**{name: 1})
    return model


def fitted(model: Any, inputs: Floats, targets: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """Fit `model`, and give the function from inputs, (row, input), to scores, (1, row)."""
    name, classifies, options = type(final_step(model)).__name__, _is_classifier(model), {}
    if np.any(weights != 1):
        if "sample_weight" not in inspect.signature(final_step(model).fit).parameters:
            raise InputError(f"{name} takes no weights. Give each hint weight 1.")
        step = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
        options[f"{step}sample_weight"] = weights
    if classifies:
        # An unchanged price is neither up nor down, and calling it down would break symmetry.
        moved = targets != 0
        if len(np.unique(np.sign(targets[moved]))) < 2:
            return lambda rows: np.full((1, len(rows)), np.sign(targets.sum()))
        inputs, targets = inputs[moved], (targets[moved] > 0).astype(int)
        options = {key: values[moved] for key, values in options.items()}
    # OpenMP's limit is per thread, so the runner's does not reach here.
    with _openmp(type(final_step(model)).__module__).limit(limits=1), blamed_on(name):
        model.fit(inputs, targets, **options)

    def predict(rows: Floats) -> Floats:
        with blamed_on(name):
            has_odds = classifies and hasattr(model, "predict_proba")
            made = np.asarray(model.predict_proba(rows))[:, 1] if has_odds else model.predict(rows)
            forecasts = np.ravel(made).astype(float)
        if len(forecasts) != len(rows):
            raise InputError(f"{name} made {len(forecasts)} forecasts for {len(rows)} rows. Give one a row.")
        return forecasts[None]

    if classifies:
        return lambda rows: 2 * predict(rows) - 1
    usual = np.sqrt(np.mean(predict(inputs) ** 2)) or 1.0
    return lambda rows: np.tanh(predict(rows) / usual)


def _is_classifier(model: Any) -> bool:
    if hasattr(model, "__sklearn_tags__"):
        return bool(model.__sklearn_tags__().estimator_type == "classifier")
    return hasattr(model, "predict_proba")


def _booster(model: Any) -> str:
    packages = map(package_of, type(final_step(model)).__mro__)
    return next((package for package in packages if package in _BOOSTERS), "")


def _parameters(model: Any) -> dict[str, Any]:
    return model.get_params() if hasattr(model, "get_params") else {}


@cache
def _openmp(module: str) -> ThreadpoolController:
    """Finding the loaded libraries is slow, and only a model from a new `module` can have brought another."""
    return ThreadpoolController().select(user_api="openmp")
