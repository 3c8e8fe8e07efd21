"""Learners, hints and features by name, as flags and saved studies write them."""

import runpy
from pathlib import Path
from typing import Any

import hintfolio
from hintfolio.errors import InputError, unknown


def kind_named(name: str, base: type, what: str) -> Any:
    """The public subclass of `base` called `name`, in any case and with or without hyphens."""
    wanted = name.replace("-", "").replace("_", "").lower()
    for public in hintfolio.__all__:
        if public.lower() == wanted and _is_kind(getattr(hintfolio, public), base):
            return getattr(hintfolio, public)
    known = [public.lower() for public in hintfolio.__all__ if _is_kind(getattr(hintfolio, public), base)]
    raise unknown(what, name, known)


def load_code(reference: str, relative_to: Path = Path()) -> Any:
    """Run `file.py` and return its `name`, given `file.py:name`."""
    file, _, name = reference.rpartition(":")
    path = (relative_to / file).resolve()
    if not path.is_file():
        raise InputError(f"{file}: there is no such file. Write your code's place as file.py:name.")
    defined = runpy.run_path(str(path), run_name=path.stem)
    if name not in defined:
        raise unknown("name", name, [key for key in defined if not key.startswith("_")], where=file)
    return defined[name]


def _is_kind(candidate: object, base: type) -> bool:
    return isinstance(candidate, type) and issubclass(candidate, base) and candidate is not base
