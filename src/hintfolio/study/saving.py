"""Writing `study.toml`: everything that defines a study, and a record of what it was tested on."""

from __future__ import annotations

import json
from dataclasses import asdict
from datetime import date, datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import tomli_w

from hintfolio.report import files
from hintfolio.report.wording import iso
from hintfolio.study.history import history_of
from hintfolio.study.markets import long_prices
from hintfolio.study.sources import SOURCES
from hintfolio.study.writing import Writer

if TYPE_CHECKING:
    from hintfolio.study.result import Result
    from hintfolio.study.study import Study

FORMAT = 1
NAME = "study.toml"
STUDY_KEYS = ("calendar", "start", "end", "seed", "tried", "accept")
_HEADING = "# A hintfolio study. Paths count from this file. Edit anything but the record under [saved].\n"


def study_files(result: Result, writer: Writer) -> dict[str, files.Writer]:
    """How to write `study.toml`, and a copy of any data that no file holds."""
    study, question = result.study, result.question
    named = {name: getattr(study, name) for name in STUDY_KEYS}
    named |= {"command": question.command, "start": date_text(study.start), "end": date_text(study.end)}
    if question.command == "evaluate":
        named |= {"arm": question.arm, "gaps": question.gaps}
    else:
        named |= {"trust": question.trust, "learner": study.learner_for(question), "hints": question.hints}
    document: dict[str, Any] = {"format": FORMAT}
    document |= {name: writer.value(value) for name, value in named.items() if value is not None}
    document["trading"] = writer.value(result.trading)
    copies: dict[str, files.Writer] = {}
    histories = {}
    for source, given in zip(SOURCES, (_tested_prices(study), study.posts, question.positions), strict=True):
        if given is not None:
            frame = source.used(given)
            document[source.name], copy = source.write(frame, writer)
            histories[source.name] = {symbol: asdict(span) for symbol, span in history_of(frame).items()}
            copies |= copy
    document["saved"] = {
        "version": version("hintfolio"),
        "folder": writer.folder.as_posix().encode(errors="replace").decode(),
        "end": date_text(study.end) or "",
        "settings": settings_digest(document),
        "verdict": digest(result.summary()["verdict"]),
        "files": {writer.path(path): file_digest(path) for path in sorted(writer.files)},
        "history": histories,
    }
    return copies | {NAME: files.text_file(_HEADING + tomli_w.dumps(document))}


def _tested_prices(study: Study) -> pd.DataFrame:
    """The bars as they were tested, though their frame may since have been edited in place; and the later."""
    tested, given = study.data.prices, long_prices(study.prices)
    later = given[given["time"] > tested["time"].max()]
    return pd.concat([tested, later]) if len(later) else tested


def settings_digest(document: dict[str, Any], *, without: tuple[str, ...] = ()) -> str:
    """A hash of the settings as they are written. Where the data lies is not one of them."""
    kept = {key: value for key, value in document.items() if key not in ("saved", *without)}
    for source in SOURCES:
        if source.name in kept:
            table = kept[source.name] if isinstance(kept[source.name], dict) else {}
            kept[source.name] = {key: value for key, value in table.items() if key not in ("paths", "copy")}
    return digest(kept)


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else ""


def date_text(given: object) -> str | None:
    """`start` or `end` as text that means the same."""
    if isinstance(given, date | datetime | np.datetime64):
        return iso(pd.Timestamp(given))
    return None if given is None else str(given)
