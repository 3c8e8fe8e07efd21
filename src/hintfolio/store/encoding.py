"""Settings as TOML values. An object becomes a table of its `kind` and the arguments that make it again."""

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
from hintfolio.store.document import KIND, UNSET, Citation
from hintfolio.store.paths import portable


@dataclasses.dataclass
class Encoder:
    """Encodes values for a study in `folder`, and keeps track of what they refer to."""

    folder: Path
    files: set[Path] = dataclasses.field(default_factory=set)  # the user's code, word lists and the like
    missing: list[str] = dataclasses.field(default_factory=list)  # what has no name to be saved by

    def value(self, given: Any, *, exact: bool = False) -> Any:
        """Our classes convert what they are given. Others need `exact` types, such as a tuple for a tuple."""
        match given.item() if isinstance(given, np.generic) else given:
            case bool() | int() | float() | str() | date() as scalar:
                return scalar
            case None:
                return {KIND: "none"}
            case Citation():
                return given.model_dump(by_alias=True, exclude_defaults=True)
            case Path():
                return {KIND: "path", "path": self._file(given)}
            case np.ndarray():
                return {KIND: "array", "items": self.value(given.tolist())}
            case list() | tuple():
                items = [self.value(item, exact=exact) for item in given]
                return {KIND: "tuple", "items": items} if exact and isinstance(given, tuple) else items
            case Mapping() if all(isinstance(key, str) for key in given):
                return self.table(given, exact=exact)
            case Mapping():
                return {KIND: "mapping", "items": self.value(list(map(list, given.items())), exact=True)}
            case partial():
                call = {"function": given.func, "arguments": list(given.args), "keywords": given.keywords}
                return {KIND: "partial"} | self.table(call, exact=True)
        return self._object(given)

    def table(self, named: Mapping[str, Any], *, exact: bool = False) -> dict[str, Any]:
        table = {
            f"{name}_" if name.rstrip("_") in (KIND, UNSET) else name: self.value(value, exact=exact)
            for name, value in named.items()
            if value is not None
        }
        unset = [name for name, value in named.items() if value is None]
        return table | ({UNSET: unset} if unset else {})

    def _object(self, given: Any) -> Any:
        kind, arguments = type(given), _arguments_of(given)
        if arguments is not None and is_built_in(kind) and dataclasses.is_dataclass(kind):
            if arguments.get("path"):
                arguments["path"] = self._file(Path(arguments["path"]))
            return {KIND: kind_name(kind)} | self.table(arguments)
        if arguments is not None and (name := self._reference(kind)):
            return {KIND: name} | self.table(arguments, exact=True)
        if name := self._reference(given):
            return name if ".py:" in name else {KIND: "import", "name": name}
        self.missing.append(getattr(given, "__qualname__", f"a {kind.__name__}"))
        return {KIND: "missing", "was": self.missing[-1]}

    def _reference(self, thing: Any) -> str | None:
        place = place_of(thing)
        return f"{self._file(place[0])}:{place[1]}" if place else import_name(thing)

    def _file(self, path: Path) -> str:
        self.files.add(path)
        return portable(path, self.folder)


def _arguments_of(thing: Any) -> dict[str, Any] | None:
    """The arguments that would make `thing` again, or None if they cannot be told."""
    if isinstance(thing, type) or inspect.isroutine(thing):
        return None
    if hasattr(thing, "get_params"):
        return thing.get_params(deep=False)
    maker = next(parent for parent in type(thing).__mro__ if "__init__" in vars(parent))
    if "__dataclass_fields__" in vars(maker):
        return {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing) if field.init}
    # A constructor written by hand may keep anything under an argument's name, so the guess is tried out.
    try:
        names = () if maker is object else inspect.signature(thing.__init__).parameters
        arguments = {name: getattr(thing, name) for name in names}
        return arguments if vars(type(thing)(**arguments)) == vars(thing) else None
    except Exception:
        return None
