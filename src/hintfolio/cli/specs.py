"""Learners, hints and features from flags: `kind`, `kind:value,name=value` or `file.py:name`."""

import re
from dataclasses import fields, replace
from typing import Any

from hintfolio.cli.options import Learning, given, items
from hintfolio.errors import InputError
from hintfolio.features.base import Feature
from hintfolio.hints.base import Both, Hint
from hintfolio.learners.base import Learner
from hintfolio.learners.strategy import as_learner
from hintfolio.store.code import load_code
from hintfolio.store.kinds import kind_named
from hintfolio.walkforward.schedule import WalkForward

_SCHEDULE_FLAGS = ("train", "refit", "expanding")


def hints_from(specs: list[str] | None) -> list[Hint]:
    singles = [single for spec in specs or () for single in ([spec] if ":" in spec else items(spec))]
    return [_hint(spec) for spec in singles]


def learner_from(flags: Learning, default: str) -> Learner:
    """The named learner, where each flag reaches every part of it that has that setting."""
    changes = given(flags)
    learner = as_learner(_build(changes.pop("learner", default), Learner, "learner"))
    if not isinstance(learner, Learner):
        raise InputError(f"{flags.learner} is not a learner or a function. Wrap a model as Estimator(model).")
    if flags.features:
        changes["features"] = [_build(spec, Feature, "feature") for spec in flags.features]
    if schedule := {name: changes.pop(name) for name in _SCHEDULE_FLAGS if name in changes}:
        changes["schedule"] = schedule
    for name, value in changes.items():
        changed = _with(learner, name, value)
        if changed is learner:
            flag = next(iter(schedule)) if name == "schedule" else name
            raise InputError(
                f"--{flag} does not apply to {type(learner).__name__}. Drop it, or change --learner."
            )
        learner = changed
    return learner


def _hint(spec: str) -> Hint:
    if len(joined := re.split(r"\+(?=[A-Za-z_][\w./-]*(?:[:+]|$))", spec)) > 1:
        return Both([_hint(part) for part in joined])
    belief, _, control = spec.rpartition(":")
    if control in ("false", "noise"):
        return getattr(_hint(belief), control)()
    return _build(spec, Hint, "hint")


def _build(spec: str, base: type, what: str) -> Any:
    kind, _, written = spec.partition(":")
    if kind == "resembles" and ".py:" in written:
        return kind_named(kind, base, what)(load_code(written))
    if ".py:" in spec:
        loaded = load_code(spec)
        return loaded() if isinstance(loaded, type) else loaded
    values, named = [], {}
    for item in items(written):
        name, equals, value = item.partition("=")
        if equals and name.replace("-", "_").isidentifier() and not value.startswith("="):
            named[name.replace("-", "_")] = _value(value)
        else:
            values.append(_value(item))
    return kind_named(kind, base, what)(*values, **named)


def _value(written: str) -> str | list[str]:
    return written.split("|") if "|" in written else written


def _with(learner: Any, name: str, value: Any) -> Any:
    """`learner` with the setting changed, or the very same object if no part of it has the setting."""
    own = {field.name for field in fields(learner)}
    if name == "schedule" and value.keys() <= own:
        return replace(learner, **value)
    if name in own:
        return replace(
            learner, **{name: _rescheduled(learner.schedule, value) if name == "schedule" else value}
        )
    members = getattr(learner, "learners", ())
    parts = [_with(part, name, value) for part in members]
    if all(new is old for new, old in zip(parts, members, strict=True)):
        return learner
    return replace(learner, learners=parts)


def _rescheduled(schedule: WalkForward, changes: dict[str, Any]) -> WalkForward:
    longest = schedule.longest and max(schedule.longest, changes.get("train", 0))
    rolling = {"longest": None, "growth": 0} if changes.get("expanding") is False else {"longest": longest}
    return replace(schedule, **rolling, **changes)
