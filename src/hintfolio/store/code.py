"""The user's own code: finding the `file.py:name` of a function or class, and loading one."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from hintfolio.errors import InputError, blamed_on, unknown

GUARD_REMEDY = (
    'Put the work under if __name__ == "__main__":, and leave above it all that your functions use.'
)
_loading: ContextVar[Path | None] = ContextVar("loading", default=None)
_loaded: dict[tuple[Path, bytes], ModuleType] = {}


def load_code(reference: str) -> Any:
    """The `name` that `file.py` defines, given `file.py:name`.

    The whole file is imported, as Python would. One that is already running is not run again.
    """
    file, _, name = reference.rpartition(":")
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"{file}: there is no such file. Write your code's place as file.py:name.")
    defined = next((known for known in _running(path) if name in known), None) or vars(_imported(path))
    if name not in defined:
        raise unknown("name", name, [key for key in defined if not key.startswith("_")], where=file)
    return defined[name]


def place_of(thing: object) -> tuple[Path, str] | None:
    """The user's file that has `thing` at its top level, and the name that it has there."""
    for defined in _homes(thing):
        path = Path(defined.get("__file__") or "")
        # A package's files may import each other, so they are imported and not run.
        if path.suffix == ".py" and path.is_file() and not _is_installed(path, defined):
            names = [name for name, value in list(defined.items()) if value is thing]
            if names:
                own_name = getattr(thing, "__name__", "")
                return path.resolve(), own_name if own_name in names else names[0]
    return None


def import_name(thing: object) -> str | None:
    """`module:name` for a function or class of a library, by its shortest public path."""
    name, parts = getattr(thing, "__name__", ""), str(getattr(thing, "__module__", "numpy")).split(".")
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is thing:
            return f"{module}:{name}"
    return None


def is_unguarded_script(path: Path) -> bool:
    """Whether `path` is the running script, and would run all of itself again when it is imported."""
    script = getattr(sys.modules["__main__"], "__file__", None)
    return bool(script and Path(script).resolve() == path and b"__main__" not in path.read_bytes())


def refuse_while_loading() -> None:
    """Stop a file from making a study of its own just because its function was wanted."""
    if path := _loading.get():
        raise InputError(f"Importing {path.name} would start a study. {GUARD_REMEDY}")


def _running(path: Path) -> Iterator[dict[str, Any]]:
    for name in ("__main__", path.stem):
        defined = getattr(sys.modules.get(name), "__dict__", {})
        if defined.get("__file__") and Path(defined["__file__"]).resolve() == path:
            yield defined


def _imported(path: Path) -> ModuleType:
    refuse_while_loading()
    source = path.read_bytes()
    if (path, source) in _loaded:
        return _loaded[path, source]
    module = ModuleType(f"_hintfolio_loaded_{len(_loaded)}_{path.stem}")
    module.__file__, sys.modules[module.__name__], token = str(path), module, _loading.set(path)
    sys.path.insert(0, str(path.parent))
    try:
        # Not through importlib, whose cache of bytecode misses an edit made within the same second.
        with blamed_on(f"Importing {path.name}"), redirect_stdout(sys.stderr):
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except SystemExit:
        raise InputError(f"Importing {path.name} ends the program. {GUARD_REMEDY}") from None
    finally:
        sys.path.remove(str(path.parent))
        _loading.reset(token)
        del sys.modules[module.__name__]  # so that its code is sent to a cluster by value
    return _loaded.setdefault((path, source), module)


def _homes(thing: Any) -> Iterator[dict[str, Any]]:
    yield getattr(inspect.unwrap(thing), "__globals__", {})
    yield getattr(sys.modules.get(getattr(thing, "__module__", "")), "__dict__", {})
    if import_name(thing) is None:  # else a file that only imports it would pass for its home
        yield from map(vars, (*_loaded.values(), sys.modules["__main__"]))


def _is_installed(path: Path, defined: dict[str, Any]) -> bool:
    is_in_a_package = bool(defined.get("__package__")) and (path.parent / "__init__.py").exists()
    is_standard = defined.get("__name__") in sys.stdlib_module_names
    return is_in_a_package or is_standard or bool({"site-packages", "dist-packages"} & set(path.parts))
