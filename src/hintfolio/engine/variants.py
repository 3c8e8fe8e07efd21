"""The variants of a search, and the settings in which they differ."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from math import prod
from typing import Any

import pandas as pd

from hintfolio.engine.placement_frames import long_positions
from hintfolio.errors import InputError, unknown
from hintfolio.learners.base import Learner
from hintfolio.learners.estimator import Estimator
from hintfolio.learners.strategy import Strategy, as_learner
from hintfolio.settings import values_of

MOST_VARIANTS = 100_000
# The other terms of trade, such as the cost and the fill, are facts about the market and not choices.
TRADING_CHOICES = (
    *("long_only", "sizing", "threshold", "buffer"),
    *("target_volatility", "max_leverage", "rebalance", "every"),
)


@dataclass(frozen=True, eq=False)
class Variant:
    source: Learner | pd.DataFrame | None  # a learner or long positions; None if it could not be made
    trading: Mapping[str, Any] = field(default_factory=dict)  # changes to the study's terms
    settings: Mapping[str, Any] = field(default_factory=dict)  # its place among the others
    failure: str = ""


def vary(learner: Any, /, **choices: Iterable[Any]) -> dict[str, Variant]:
    """Every combination of the `choices`, for `Study.search`: `vary(MovingAverage(), n=range(10, 201, 10))`.

    A name is a setting of the learner or its schedule, an argument of your function, a parameter of an
    `Estimator`'s model, or a term of trade such as `threshold`.
    """
    learner = as_learner(learner)
    if not isinstance(learner, Learner):
        raise InputError(f"vary needs a learner or a function, not {learner!r:.60}.")
    if not choices:
        raise InputError("vary needs a setting and its values, as in vary(MovingAverage(), n=[10, 50, 200]).")
    own = settings_of(learner)
    for name in choices:
        if name not in own and name not in TRADING_CHOICES:
            raise unknown("setting", name, [*own, *TRADING_CHOICES], where="`vary`")
    values = [given if isinstance(given, range) else _as_list(given) for given in choices.values()]
    check_count(prod(map(len, values)))
    variants = {}
    for combination in product(*values):
        chosen = dict(zip(choices, combination, strict=True))
        name = ",".join(f"{key}={value}" for key, value in chosen.items())
        terms = {key: value for key, value in chosen.items() if key not in own}
        try:
            changed = _changed(learner, {key: value for key, value in chosen.items() if key in own})
            variants[name] = Variant(changed, terms, chosen)
        except InputError as error:
            variants[name] = Variant(None, terms, chosen, str(error))
    return variants


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_VARIANTS:
        raise InputError(f"A search takes from 1 to {MOST_VARIANTS:,} variants, and this one has {count:,}.")


def as_variants(given: Any) -> dict[str, Variant]:
    """From learners, functions or positions by name, or from one frame of positions with several arms."""
    if isinstance(given, pd.DataFrame):
        long = long_positions(given)
        given = dict(iter(long.groupby(long["arm"].fillna("strategy"), sort=False)))
    if not isinstance(given, Mapping):
        raise InputError('search takes variants by name, as in {"fast": MovingAverage(10), "slow": ...}.')
    check_count(len(given))
    variants = {str(name): _as_variant(str(name), variant) for name, variant in given.items()}
    if len(variants) < len(given):
        raise InputError("Two variants have the same name. Give each its own.")
    return variants if any(variant.settings for variant in variants.values()) else _placed(variants)


def settings_of(learner: Learner) -> dict[str, Any]:
    """What `vary` can change in `learner`, by name, with the values that it has now."""
    if isinstance(learner, Strategy):
        _, *arguments = inspect.signature(learner.function.function).parameters.values()
        return {argument.name: argument.default for argument in arguments}
    own = values_of(learner)
    model = learner.model if isinstance(learner, Estimator) else None
    parameters = model.get_params() if hasattr(model, "get_params") else {}  # type: ignore[union-attr]
    return parameters | values_of(own.get("schedule")) | own


def _changed(learner: Learner, changes: dict[str, Any]) -> Learner:
    if isinstance(learner, Strategy):
        feature = learner.function
        return Strategy(replace(feature, function=partial(feature.function, **changes), name=learner.name))
    own = values_of(learner)
    direct = {name: value for name, value in changes.items() if name in own}
    timing = {name: changes[name] for name in changes.keys() - own if name in values_of(own.get("schedule"))}
    if timing:
        direct["schedule"] = replace(own["schedule"], **timing)
    if parameters := {name: changes[name] for name in changes.keys() - own - timing.keys()}:
        from sklearn.base import clone

        direct["model"] = clone(own["model"]).set_params(**parameters)
    return replace(learner, **direct)


def _as_variant(name: str, given: object) -> Variant:
    if isinstance(given, Variant):
        return given
    if isinstance(given, pd.DataFrame | pd.Series):
        return Variant(long_positions(given))
    if isinstance(learner := as_learner(given), Learner):
        return Variant(learner)
    raise InputError(f'The variant "{name}" must be a learner, a function or positions, not {given!r:.60}.')


def _placed(variants: dict[str, Variant]) -> dict[str, Variant]:
    """Learners of one kind are placed by the plain settings in which they differ."""
    sources = [variant.source for variant in variants.values()]
    if len(set(map(type, sources))) > 1 or not isinstance(sources[0], Learner):
        return variants
    rows = [settings_of(source) for source in sources]  # type: ignore[arg-type]
    plain = [name for name in rows[0] if all(isinstance(row.get(name), int | float | str) for row in rows)]
    differing = [name for name in plain if len({row[name] for row in rows}) > 1]
    return {
        name: replace(variant, settings={key: row[key] for key in differing})
        for (name, variant), row in zip(variants.items(), rows, strict=True)
    }


def _as_list(given: Any) -> list[Any]:
    if hasattr(given, "tolist"):
        given = given.tolist()
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
