"""TOML values as settings again. Nothing of the user's is imported or run without `allow_code`."""

import dataclasses
import importlib
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np

from hintfolio.account.terms import Trading
from hintfolio.errors import InputError, unknown
from hintfolio.features.base import Feature
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.naming import is_built_in
from hintfolio.store.code import load_code
from hintfolio.store.kinds import is_plain_model, kind_named
from hintfolio.store.writing import KIND, PATH, UNSET, parameters_of
from hintfolio.walkforward.schedule import WalkForward

_FAMILIES = (Learner, Hint, Feature, WalkForward, Trading)
_IN_A_FILE = re.compile(r".+\.py:\w+")


@dataclasses.dataclass(frozen=True)
class Reader:
    """Reads the values of `file`. Each method's `key` is where the value stands, for messages."""

    file: Path
    locate: Callable[[str], Path]
    allow_code: bool

    def value(self, written: Any, key: str, expected: Any = Any) -> Any:
        """`expected` is the annotation of the setting that the value is for."""
        types = list(_types_in(expected))
        families = tuple(t for t in types if isinstance(t, type) and dataclasses.is_dataclass(t))
        if isinstance(written, list):
            return [self.value(item, f"{key}[{n}]", expected) for n, item in enumerate(written, 1)]
        if isinstance(written, dict):
            if KIND in written or (families and not {dict, Mapping} & set(types)):
                return self._tagged(written, key, families)
            return self.table(written, key)
        if not isinstance(written, str):
            return written
        if _IN_A_FILE.fullmatch(written) and (families or Any in types or Callable in types):
            loaded = self._code(written, key)
            return self._made(loaded, {}, key) if families and isinstance(loaded, type) else loaded
        if Path in types:
            return self.locate(written)
        # Among features a name is a column, as it is in Python.
        is_kind = families and str not in types and Feature not in families
        return self._tagged({KIND: written}, key, families) if is_kind else written

    def table(
        self, written: dict[str, Any], key: str, expected: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        unset = written.get(UNSET, [])
        if not (isinstance(unset, list) and all(isinstance(name, str) for name in unset)):
            raise self.fault(f"{key}.{UNSET}", "it must be a list of the names of settings.")
        named: dict[str, Any] = dict.fromkeys(unset)
        for name, value in written.items():
            if name not in (KIND, UNSET):
                name = name[:-1] if name.rstrip("_") in (KIND, UNSET) else name
                named[name] = self.value(value, f"{key}.{name}", (expected or {}).get(name, Any))
        return named

    def check_keys(self, written: Iterable[str], known: Iterable[str], key: str = "") -> None:
        known = list(known)
        for name in written:
            if name not in known:
                raise unknown("key", name, known, where=f"{self.file}, {key}" if key else str(self.file))

    def fault(self, key: str, message: str) -> InputError:
        return InputError(f"{self.file}, {key}: {message}")

    def _tagged(self, written: dict[str, Any], key: str, families: tuple[type, ...]) -> Any:
        kind = written.get(KIND)
        if kind is None and not inspect.isabstract(families[0]):
            return self._made(families[0], written, key)
        if not isinstance(kind, str):
            raise self.fault(key, f'it needs a {KIND}, such as {KIND} = "net" or {KIND} = "symmetry".')
        if kind == "missing":
            raise self.fault(
                key,
                f'"{written.get("was")}" could not be saved, as it had no name at the top level of a file. '
                'Define it in one, and write "file.py:name" in its place.',
            )
        if maker := self._plain_kinds(key).get(kind):
            return self.called(maker, self.table(written, key), key)
        if ":" in kind:
            parameters = {name: value for name, value in written.items() if name not in (KIND, UNSET)}
            return self._made(self._code(kind, key, is_plain_model(kind, parameters)), written, key)
        try:
            cls = kind_named(kind, families or _FAMILIES, KIND)
        except InputError as error:
            raise self.fault(key, str(error)) from None
        return self._made(cls, written, key)

    def _plain_kinds(self, key: str) -> dict[str, Callable[..., Any]]:
        return {
            "none": lambda: None,
            "tuple": lambda items: tuple(items),
            "array": lambda items: np.array(items),
            "mapping": lambda items: dict(items),
            "path": lambda path: self.locate(path),
            "import": lambda name: self._code(name, key),
            "partial": lambda function, arguments, keywords: partial(function, *arguments, **keywords),
        }

    def _made(self, cls: Any, written: dict[str, Any], key: str) -> Any:
        expected = {name: field.annotation for name, field in getattr(cls, "__pydantic_fields__", {}).items()}
        arguments = self.table(written, key, expected | ({PATH: Path} if is_built_in(cls) else {}))
        return self.called(cls, arguments, key)

    def called(self, maker: Any, arguments: Any, key: str) -> Any:
        """`maker(**arguments)`, where a wrong key or value gets a message that names it."""
        if not isinstance(arguments, dict):
            raise self.fault(key, "it must be a table.")
        if not callable(maker):
            raise self.fault(key, f"its {KIND} must be a class.")
        parameters = parameters_of(maker).values()
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            self.check_keys(arguments, [parameter.name for parameter in parameters], key)
        try:
            return maker(**arguments)
        except (TypeError, ValueError) as error:
            if str(error).startswith(f"{self.file}, "):
                raise
            raise self.fault(key, str(error)) from None

    def _code(self, reference: str, key: str, is_safe: bool = False) -> Any:
        place, _, name = reference.rpartition(":")
        if not (is_safe or self.allow_code):
            reason = f'"{reference}" can run code as it is loaded or used'
            raise self.fault(key, f"{reason}. If you trust this study, pass `allow_code=True`.")
        if place.endswith(".py"):
            return load_code(f"{self.locate(place)}:{name}")
        try:
            return getattr(importlib.import_module(place), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise self.fault(key, f'"{reference}" cannot be imported ({error}). Install it.') from None


def _types_in(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    if get_origin(annotation) is not Callable:
        for argument in get_args(annotation):
            yield from _types_in(argument)
