"""TOML values as settings again. Nothing of the user's is imported or run without `allow_code`."""

import dataclasses
import importlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from hintfolio.account.terms import Trading
from hintfolio.errors import InputError
from hintfolio.features.base import Feature
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.naming import is_built_in
from hintfolio.store.code import load_code
from hintfolio.store.document import KIND, UNSET, Citation, check_keys, under
from hintfolio.store.kinds import is_plain_model, kind_named
from hintfolio.walkforward.schedule import WalkForward

_FAMILIES = (Learner, Hint, Feature, WalkForward, Trading)
_IN_A_FILE = re.compile(r".+\.py:\w+")


@dataclasses.dataclass(frozen=True)
class Decoder:
    """It only makes the objects. Each validates its own arguments."""

    locate: Callable[[Any], Path]
    allow_code: bool

    def value(self, written: Any, expected: Any = Any) -> Any:
        """`expected` is the setting's annotation, which says what a bare name or table stands for."""
        types = list(_types_in(expected))
        families = tuple(t for t in types if isinstance(t, type) and dataclasses.is_dataclass(t))
        match written:
            case list():
                return [self._under(f"[{n}]", item, expected) for n, item in enumerate(written, 1)]
            case dict() if KIND in written or (families and not {dict, Mapping} & set(types)):
                return self._object(written, families)
            case dict():
                return self.table(written, dict.fromkeys(written, expected))
            case str() if _IN_A_FILE.fullmatch(written) and (families or Any in types or Callable in types):
                loaded = self._code(written)
                return self._made(loaded, {}) if families and isinstance(loaded, type) else loaded
            case str() if Path in types:
                return self.locate(written)
            case str() if families and str not in types and Feature not in families:  # there, it is a column
                return self._object({KIND: written}, families)
        return written

    def table(self, written: dict[str, Any], expected: Mapping[str, Any]) -> dict[str, Any]:
        unset = written.get(UNSET, [])
        if not (isinstance(unset, list) and all(isinstance(name, str) for name in unset)):
            raise InputError(f"{UNSET} must be a list of the names of settings.")
        named: dict[str, Any] = dict.fromkeys(unset)
        for key in (key for key in written if key not in (KIND, UNSET)):
            name = key[:-1] if key.rstrip("_") in (KIND, UNSET) else key
            named[name] = self._under(f".{name}", written[key], expected.get(name, Any))
        return named

    def _under(self, key: str, written: Any, expected: Any) -> Any:
        with under(key):
            return self.value(written, expected)

    def _object(self, written: dict[str, Any], families: tuple[type, ...]) -> Any:
        makers: dict[str, Callable[..., Any]] = {
            "none": lambda: None,
            "tuple": lambda items: tuple(items),
            "array": lambda items: np.array(items),
            "mapping": lambda items: dict(items),
            "path": lambda path: self.locate(path),
            "import": lambda name: self._code(name),
            "partial": lambda function, arguments, keywords: partial(function, *arguments, **keywords),
        }
        match written.get(KIND):
            case None if not inspect.isabstract(families[0]):
                return self._made(families[0], written)
            case "data":
                return Citation.model_validate(written)
            case "missing":
                raise InputError(
                    f'"{written.get("was")}" could not be saved, as it had no name at the top level of a '
                    'file. Define it in one, and write "file.py:name" in its place.'
                )
            case str(kind) if ":" in kind:
                parameters = {name: value for name, value in written.items() if name not in (KIND, UNSET)}
                return self._made(self._code(kind, is_safe=is_plain_model(kind, parameters)), written)
            case str(kind):
                return self._made(makers.get(kind) or kind_named(kind, families or _FAMILIES, KIND), written)
        raise InputError(f'it needs a {KIND}, such as {KIND} = "net" or {KIND} = "symmetry".')

    def _made(self, maker: Any, written: dict[str, Any]) -> Any:
        expected = {
            name: field.annotation for name, field in getattr(maker, "__pydantic_fields__", {}).items()
        }
        is_ours = isinstance(maker, type) and is_built_in(maker) and bool(expected)
        arguments = self.table(written, expected | ({"path": Path} if is_ours else {}))
        if is_ours:
            check_keys(arguments, expected)
        return maker(**arguments)

    def _code(self, reference: str, *, is_safe: bool = False) -> Any:
        if not (is_safe or self.allow_code):
            raise InputError(
                f'"{reference}" can run code as it is loaded or used. If you trust this study, pass '
                "`allow_code=True`."
            )
        place, _, name = str(reference).rpartition(":")
        if place.endswith(".py"):
            return load_code(f"{self.locate(place)}:{name}")
        try:
            return getattr(importlib.import_module(place), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f'"{reference}" cannot be imported ({error}). Install it.') from None


def _types_in(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    if get_origin(annotation) is not Callable:
        for argument in get_args(annotation):
            yield from _types_in(argument)
