"""The library's messages name a setting as Python spells it, in backticks. Here it becomes its flag."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hintfolio.errors import InputError

# `tz`, `gaps="hold"` or `columns={"close": NAME}`; "the posts' `tz`" is a flag of its own.
_SETTING = re.compile(r"(?:the (posts|positions)' )?`([a-z_]+)(?:=([^`]*))?`")
_PLAIN = r"\w[\w:/.=,-]*"  # what a shell takes without quotes


def with_flags(message: str) -> str:
    return _SETTING.sub(_flag, message)


@contextmanager
def own_flags(kind: str, *flags: str) -> Iterator[None]:
    """While a `kind` of file is read, an error names its own `flags`: --posts-columns, not --columns."""
    try:
        yield
    except InputError as error:
        message = with_flags(str(error))
        raise InputError(re.sub(f"--({'|'.join(flags)})\\b", rf"--{kind}-\1", message)) from None


def all_with_flags(document: Any) -> Any:
    """A JSON document in which every text spells its settings as flags."""
    if isinstance(document, dict):
        return {key: all_with_flags(value) for key, value in document.items()}
    if isinstance(document, list | tuple):
        return [all_with_flags(item) for item in document]
    return with_flags(document) if isinstance(document, str) else document


def _flag(setting: re.Match[str]) -> str:
    owner, name, value = setting.groups()
    flag = (f"{owner}-{name}" if owner else name).replace("_", "-")
    if value in (None, "True", "False"):
        return f"--no-{flag}" if value == "False" else f"--{flag}"
    if value.startswith("{"):
        value = value.strip("{}").replace('"', "").replace(": ", "=").replace(", ", ",")
    bare = value.strip('"')
    return f"--{flag} {bare if re.fullmatch(_PLAIN, bare) else value}"
