"""Learners, hints and features by name, as flags and saved studies write them."""

from collections.abc import Iterator
from typing import Any

import hintfolio
from hintfolio.errors import unknown
from hintfolio.naming import is_built_in, kind_name


def kind_named(name: str, base: type | tuple[type, ...], what: str) -> Any:
    """Our subclass of `base` called `name`, in any case and with or without hyphens."""
    wanted, bases = _folded(name), base if isinstance(base, tuple) else (base,)
    for public in dir(hintfolio):
        if _folded(public) == wanted and _is_kind(getattr(hintfolio, public), bases):
            return getattr(hintfolio, public)
    known = [kind for public in dir(hintfolio) if _is_kind(kind := getattr(hintfolio, public), bases)]
    # A control such as `Symmetry().false()` has a class with no public name.
    for kind in _descendants(bases):
        if is_built_in(kind) and _folded(kind.__name__) == wanted:
            return kind
    raise unknown(what, name, map(kind_name, known))


def _folded(name: str) -> str:
    return name.replace("-", "").replace("_", "").lower()


def _is_kind(candidate: object, bases: tuple[type, ...]) -> bool:
    return (
        isinstance(candidate, type)
        and issubclass(candidate, bases)
        and not getattr(candidate, "__abstractmethods__", ())
    )


def _descendants(bases: tuple[type, ...]) -> Iterator[type]:
    for base in bases:
        if _is_kind(base, bases):
            yield base
        yield from _descendants(tuple(base.__subclasses__()))
