"""Settings as TOML values: one walk over the fields of any learner, hint, feature or model."""

import dataclasses
import inspect
from collections.abc import Mapping
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hintfolio.naming import is_built_in, kind_name
from hintfolio.store.code import import_name, place_of
from hintfolio.store.paths import portable

# TOML has no null, so a table lists its settings that are None under "unset".
KIND, UNSET = "kind", "unset"
PATH = "path"  # in our own classes, a setting of this name is a file


@dataclasses.dataclass
class Writer:
    """Writes values for a file in `folder`, and keeps track of what they refer to."""

    folder: Path
    files: set[Path] = dataclasses.field(default_factory=set)  # the user's code, and word lists
    missing: list[str] = dataclasses.field(default_factory=list)  # what has no name to be saved by

    def value(self, given: Any, *, exact: bool = False) -> Any:
        """Our classes convert what they are given. Others need `exact` types, a tuple as a tuple."""
        if isinstance(given, np.generic):
            given = given.item()
        if isinstance(given, bool | int | float | str | date):
            return given
        if given is None:
            return {KIND: "none"}
        if isinstance(given, Path):
            self.files.add(given)
            return {KIND: "path", "path": self.path(given)}
        if isinstance(given, np.ndarray):
            return {KIND: "array", "items": self.value(given.tolist())}
        if isinstance(given, list | tuple):
            items = [self.value(item, exact=exact) for item in given]
            return {KIND: "tuple", "items": items} if exact and isinstance(given, tuple) else items
        if isinstance(given, Mapping):
            if all(isinstance(key, str) for key in given):
                return self.table(given, exact=exact)
            return {KIND: "mapping", "items": [self.value(list(pair), exact=True) for pair in given.items()]}
        return self._object(given)

    def table(self, named: Mapping[str, Any], *, exact: bool = False) -> dict[str, Any]:
        table = {
            f"{name}_" if name.rstrip("_") in (KIND, UNSET) else name: self.value(value, exact=exact)
            for name, value in named.items()
            if value is not None
        }
        unset = [name for name, value in named.items() if value is None]
        return table | ({UNSET: unset} if unset else {})

    def path(self, path: Path | str) -> str:
        """Relative to the folder, so that the two can be moved together."""
        return portable(Path(path), self.folder)

    def _object(self, given: Any) -> Any:
        if type(given) is partial:
            call = {"function": given.func, "arguments": list(given.args), "keywords": given.keywords}
            return {KIND: "partial"} | self.table(call, exact=True)
        kind = type(given)
        if (
            not (isinstance(given, type) or inspect.isroutine(given))
            and (made := arguments_of(given)) is not None
        ):
            is_ours = is_built_in(kind) and dataclasses.is_dataclass(kind)
            if is_ours and made.get(PATH):
                self.files.add(Path(made[PATH]))
                made[PATH] = self.path(made[PATH])
            if name := kind_name(kind) if is_ours else self._reference(kind):
                return {KIND: name} | self.table(made, exact=not is_ours)
        if name := self._reference(given):
            return name if ".py:" in name else {KIND: "import", "name": name}
        self.missing.append(getattr(given, "__qualname__", f"a {kind.__name__}"))
        return {KIND: "missing", "was": self.missing[-1]}

    def _reference(self, thing: Any) -> str | None:
        if place := place_of(thing):
            self.files.add(place[0])
            return f"{self.path(place[0])}:{place[1]}"
        return import_name(thing)


def arguments_of(thing: Any) -> dict[str, Any] | None:
    """The arguments that would make `thing` again, or None if they cannot be told."""
    if hasattr(thing, "get_params"):
        return thing.get_params(deep=False)
    kind = type(thing)
    if "__dataclass_fields__" in vars(_constructor_of(kind)):
        return {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing) if field.init}
    # A constructor written by hand may keep anything under an argument's name, so the guess is tried out.
    try:
        arguments = {name: getattr(thing, name) for name in parameters_of(kind)}
        return arguments if vars(kind(**arguments)) == vars(thing) else None
    except Exception:
        return None


def parameters_of(maker: Any) -> dict[str, inspect.Parameter]:
    """A subclass inherits a settings class's signature, even where it has a constructor of its own."""
    if isinstance(maker, type) and "__signature__" not in vars(parent := _constructor_of(maker)):
        _, *rest = inspect.signature(vars(parent)["__init__"]).parameters.items()
        return {} if parent is object else dict(rest)
    return dict(inspect.signature(maker).parameters)


def _constructor_of(kind: type) -> type:
    return next(parent for parent in kind.__mro__ if "__init__" in vars(parent))
