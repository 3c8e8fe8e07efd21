"""Writing `study.toml`: everything that defines a study, and a record of what it was tested on."""

from __future__ import annotations

import json
import warnings
from dataclasses import asdict
from datetime import date, datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from hintfolio.data.history import history_of
from hintfolio.data.prices import long_prices
from hintfolio.data.times import iso
from hintfolio.engine.findings import Findings
from hintfolio.engine.question import Question
from hintfolio.engine.roles import learner_for
from hintfolio.engine.setup import Setup
from hintfolio.report.summary import summary
from hintfolio.store import files
from hintfolio.store.folder import check_folder, write_folder
from hintfolio.store.paths import remember_place
from hintfolio.store.sources import SOURCES
from hintfolio.store.writing import Writer

FORMAT = 1
NAME = "study.toml"
STUDY_KEYS = ("calendar", "start", "end", "seed", "tried", "accept")
_HEADING = "# A hintfolio study. Paths count from this file. Edit anything but the record under [saved].\n"


def save(
    folder: Path, setup: Setup, question: Question, findings: Findings, opened: Path | None = None
) -> None:
    """Write the files and `study.toml`, all or none. `opened` is the file that the study came from."""
    keep = edits_to_keep(folder, opened)
    check_folder(folder, [NAME], keep)
    writer = Writer(folder.resolve())
    write_folder(folder, files.result_files(findings) | study_files(setup, question, findings, writer), keep)
    remember_place(folder)
    if writer.missing:
        warnings.warn(
            f"The result is saved, but {NAME} cannot be run again without {', '.join(writer.missing)}. "
            "Only what has a name at the top level of a file can be saved.",
            stacklevel=3,
        )


def edits_to_keep(folder: Path, opened: Path | None) -> list[str]:
    """An edited study may be saved over itself, which gives it a verdict."""
    return [NAME] if opened and opened.resolve() == folder.resolve() / NAME else []


def study_files(
    study: Setup, question: Question, result: Findings, writer: Writer
) -> dict[str, files.Writer]:
    """How to write `study.toml`, and a copy of any data that no file holds."""
    named = {name: getattr(study, name) for name in STUDY_KEYS}
    named |= {"command": question.command, "start": date_text(study.start), "end": date_text(study.end)}
    if question.command == "evaluate":
        named |= {"arm": question.arm, "gaps": question.gaps}
    else:
        named |= {"trust": question.trust, "learner": learner_for(study, question), "hints": question.hints}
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
        "end": date_text(study.end) or "",
        "settings": settings_digest(document),
        "verdict": digest(summary(result)["verdict"]),
        "files": {writer.path(path): file_digest(path) for path in sorted(writer.files)},
        "history": histories,
    }
    return copies | {NAME: files.text_file(_HEADING + tomli_w.dumps(document))}


def _tested_prices(study: Setup) -> pd.DataFrame:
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
