"""The parts of `study.toml` that are not settings, and where in the file a fault lies."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from hashlib import sha256
from typing import Any, Literal

import numpy as np
import pandas as pd
import pydantic

from hintfolio.data.history import Span
from hintfolio.data.times import iso
from hintfolio.errors import InputError, unknown

FORMAT = 2
KIND = "kind"
UNSET = "unset"  # TOML has no null, so a table lists its settings that are None
MACHINE_SETTINGS = ("jobs", "scheduler", "progress", "trials")  # they change no score, and are not saved


class Citation(pydantic.BaseModel, extra="allow"):
    """Where a frame is: in the user's files, or in a copy. Any other key is an option of the reader."""

    kind: Literal["data"] | None = None  # not needed under a key that names a reader, such as prices
    reader: str = ""
    paths: list[str] | str = []
    copied: str = pydantic.Field("", alias="copy")
    series: bool = False


class Record(pydantic.BaseModel, extra="forbid"):
    """The table `[saved]`. A study written by hand has none."""

    version: str = ""
    folder: str = ""  # format 1 only: where it was saved
    end: str = ""
    settings: str = ""  # a hash, as are the next two
    verdict: str = ""
    files: dict[str, str] = {}
    history: dict[str, dict[str, Span]] = {}  # by frame and symbol


class Summary(pydantic.BaseModel):
    """What is read back from the summary.json beside a study."""

    verdict: dict[str, Any] | None = None
    verdicts: dict[str, Any] = {}
    warnings: list[str] = []


class KeyedError(InputError):
    """A fault in the value at `key`, such as ".learner.features[1]"."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(f"{key.lstrip('.')}: {reason}")
        self.key, self.reason = key, reason


@contextmanager
def under(key: str) -> Iterator[None]:
    """Say that any fault lies under `key`."""
    try:
        yield
    except KeyedError as error:
        raise KeyedError(key + error.key, error.reason) from None
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        inner = "".join(f".{name}" for name in fault["loc"][:1])
        raise KeyedError(key + inner, f"it cannot be {fault['input']!r:.60}. {fault['msg']}.") from None
    except (TypeError, ValueError) as error:
        raise KeyedError(key, str(error)) from None


def check_keys(written: Iterable[str], known: Collection[str]) -> None:
    for name in written:
        if name not in known:
            raise unknown("key", name, known)


def settings_digest(document: dict[str, Any], *, without: Collection[str] = ()) -> str:
    """A hash of the settings as they are written. Where the data lies is not one of them."""
    kept = {key: value for key, value in document.items() if key not in ("saved", *without)}
    return digest(json.loads(json.dumps(kept, default=str), object_hook=_without_places))


def _without_places(table: dict[str, Any]) -> dict[str, Any]:
    is_citation = "paths" in table or isinstance(table.get("copy"), str)  # a model's `copy` is true or false
    return {
        key: value for key, value in table.items() if not (is_citation and key in (KIND, "paths", "copy"))
    }


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def date_text(given: Any) -> str | None:
    """`start` or `end` as text that means the same."""
    if isinstance(given, date | np.datetime64):
        return iso(pd.Timestamp(given))
    return None if given is None else str(given)
