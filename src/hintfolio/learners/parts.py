"""What a learner is made of: its members, features, functions and models."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from hintfolio.features.base import Feature
from hintfolio.learners.base import Learner


def features_of(learner: Learner) -> list[Feature]:
    return list({repr(part): part for part in parts_of(learner) if isinstance(part, Feature)}.values())


def parts_of(thing: Any, beyond: type | tuple[()] = ()) -> Iterator[Any]:
    """`thing`, and all that its settings hold, but for what is of the class `beyond`."""
    if isinstance(thing, beyond):
        return
    yield thing
    inner: list[Any] = []
    if isinstance(thing, list | tuple | Mapping):
        inner = list(thing.values() if isinstance(thing, Mapping) else thing)
    elif isinstance(thing, type):
        return
    elif dataclasses.is_dataclass(thing):
        inner = [getattr(thing, field.name, None) for field in dataclasses.fields(thing)]
        if isinstance(thing, Learner):
            held = list(parts_of(inner)) if thing.parts else []
            inner += [part for part in thing.parts if not any(part is other for other in held)]
    elif hasattr(thing, "get_params"):
        inner = list(thing.get_params(deep=False).values())
    for part in inner:
        yield from parts_of(part, beyond)
