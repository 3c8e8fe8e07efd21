"""Learners, hints, features and plain models by name, as flags and saved studies write them."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import hintfolio
from hintfolio.errors import unknown
from hintfolio.naming import is_built_in, kind_name

# Models that read no file and reach no machine, whatever scalars they are given.
_PLAIN_MODELS = re.compile(
    r"sklearn\.linear_model:(Ridge|RidgeClassifier|Lasso|ElasticNet|LinearRegression|LogisticRegression)"
    r"|sklearn\.tree:DecisionTree(Regressor|Classifier)"
    r"|sklearn\.ensemble:(RandomForest|ExtraTrees|GradientBoosting|HistGradientBoosting)(Regressor|Classifier)"
    r"|lightgbm:LGBM(Regressor|Classifier)"
)
# LightGBM also takes the names of files and machines, so its parameters are listed.
_LIGHTGBM_PARAMETERS = re.compile(
    r"boosting_type|num_leaves|max_depth|max_bin|learning_rate|n_estimators|objective|class_weight|n_jobs"
    r"|subsample(_for_bin|_freq)?|min_split_gain|min_child_(weight|samples)|colsample_bytree|reg_(alpha|lambda)"
    r"|random_state|importance_type|verbose|verbosity|deterministic"
)


def is_plain_model(reference: str, parameters: Mapping[str, object]) -> bool:
    """Whether a study may name this model without `allow_code`."""
    if reference in ("hintfolio:HintedRegressor", "hintfolio:HintedClassifier"):
        return True  # their hints are loaded under the same rules as any other
    if reference.startswith("lightgbm:") and not all(map(_LIGHTGBM_PARAMETERS.fullmatch, parameters)):
        return False
    return bool(_PLAIN_MODELS.fullmatch(reference)) and all(map(_is_scalar, parameters.values()))


def _is_scalar(value: object) -> bool:
    # Text is one word, as LightGBM reads a space as the start of another parameter.
    return isinstance(value, int | float) or bool(isinstance(value, str) and re.fullmatch(r"[\w-]+", value))


def kind_named(name: str, base: type | tuple[type, ...], what: str) -> Any:
    """Our subclass of `base` called `name`, in any case and with or without hyphens."""
    wanted, bases = _folded(name), base if isinstance(base, tuple) else (base,)
    # Public names are imported on first use, so the wanted one goes first, and all of them last.
    for names in ([public for public in dir(hintfolio) if _folded(public) == wanted], dir(hintfolio)):
        public = [getattr(hintfolio, own) for own in names]
        kinds = [kind for kind in _descendants(bases) if is_built_in(kind) and not inspect.isabstract(kind)]
        if found := [kind for kind in kinds if _folded(kind.__name__) == wanted]:
            return found[0]
    raise unknown(what, name, [kind_name(kind) for kind in kinds if kind in public])


def _folded(name: str) -> str:
    return name.replace("-", "").replace("_", "").lower()


def _descendants(bases: tuple[type, ...]) -> Iterator[type]:
    for base in bases:
        yield base
        yield from _descendants(tuple(base.__subclasses__()))
