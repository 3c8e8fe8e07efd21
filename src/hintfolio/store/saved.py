"""Opening a `study.toml`, with its data as it is today."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hintfolio.account.terms import Trading
from hintfolio.data.history import Span, revisions, within
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, listed
from hintfolio.hints.base import Hint
from hintfolio.learners.base import Learner
from hintfolio.settings import settings
from hintfolio.store import saving
from hintfolio.store.code import refuse_while_loading
from hintfolio.store.folder import settled
from hintfolio.store.paths import former_place, located
from hintfolio.store.reading import Reader
from hintfolio.store.sources import PRICES, SOURCES, columns_used

_QUESTION_KEYS = ("command", "trust", "hints", "arm", "gaps")
_KEYS = ("format", "prices", "posts", "positions", "learner", "trading", "saved")
_LARGEST_FILE = 50_000_000  # bytes


@settings
class Record:
    """The table `[saved]`. A study written by hand has none."""

    version: str = ""
    folder: str = ""  # where it was saved, for a study that was moved without its data
    end: str = ""
    settings: str = ""
    verdict: str = ""
    files: dict[str, str] = field(default_factory=dict)
    history: dict[str, dict[str, Span]] = field(default_factory=dict)  # by source and symbol


@dataclass(frozen=True, eq=False, repr=False)
class Stored:
    """`study` has the recorded symbols, from their first bars to the newest."""

    file: Path
    study: Setup
    question: Question
    record: Record
    identity: str  # a hash of the settings that decide the positions
    code: str  # a hash of the user's own files
    verdict: Mapping[str, Any] | None  # as in summary.json; None if these settings have none
    notes: tuple[str, ...]  # on what is no longer as it was saved
    newcomers: tuple[str, ...]  # symbols that the prices have gained
    has_same_data: bool  # on the recorded bars

    @property
    def warnings(self) -> tuple[str, ...]:
        left_out = f"Left out, as they are not in the saved study: {listed(self.newcomers)}."
        return (*self.notes, left_out) if self.newcomers else self.notes


def open_study(
    path: str | PathLike[str], allow_code: bool, prices: pd.DataFrame | None, posts: pd.DataFrame | None
) -> Stored:
    refuse_while_loading()
    file = Path(path) / saving.NAME if Path(path).is_dir() else Path(path)
    folder = file.resolve().parent
    with settled(folder):
        document = _document(file)
        reader = Reader(file, partial(located, folder, ""), allow_code)
        reader.check_keys(document, (*_KEYS, *_QUESTION_KEYS, *saving.STUDY_KEYS))
        record = reader.called(Record, document.get("saved", {}), "saved")
        reader = replace(reader, locate=partial(located, folder, record.folder or former_place(folder)))
        parts = {
            key: reader.value(document[key], key, expected)
            for key, expected in (("learner", Learner), ("trading", Trading), ("hints", Hint))
            if key in document
        }
        columns = columns_used(parts.get("learner"), parts.get("trading"))
        frames = _frames(document, reader, {"prices": prices, "posts": posts}, columns)
        verdict = _verdict(folder, record) if saving.settings_digest(document) == record.settings else None
    hints = parts.get("hints", [])
    parts["hints"] = tuple(hints) if isinstance(hints, list) else (hints,)
    given = document | parts | recorded(frames, record, grown=True)
    asked: dict[str, Any] = {"command": "evaluate" if "positions" in given else "run"}
    asked |= {key: given[key] for key in (*_QUESTION_KEYS, "positions") if key in given}
    tested = {
        key: given[key]
        for key in (*saving.STUDY_KEYS, "prices", "posts", "learner", "trading")
        if key in given
    }
    try:
        question = Question(**asked)
        study = Setup(**tested)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    _refuse_unused(document, question, reader)
    code = {name: saving.file_digest(reader.locate(name)) for name in record.files}
    identity = saving.settings_digest(document, without=("end", "tried", "accept"))
    newcomers = tuple(sorted(set(frames["prices"]["symbol"].unique()) - set(study.prices["symbol"].unique())))
    notes = _changes(frames, code, record)
    return Stored(
        file,
        study,
        question,
        record,
        identity,
        saving.digest(code),
        verdict,
        notes,
        newcomers,
        not _changes(frames, {}, record),
    )


def _document(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: there is no such file. Save a study first.")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is too large to be a study. Name the study.toml of a saved result.")
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{file} is not a study in TOML and UTF-8: {error}.") from None
    if document.get("format", saving.FORMAT) != saving.FORMAT:
        raise InputError(
            f"{file} has format {document['format']!r}, and this hintfolio reads format {saving.FORMAT}. "
            "Upgrade hintfolio."
        )
    return document


def _frames(
    document: dict[str, Any], reader: Reader, given: dict[str, Any], columns: list[str]
) -> dict[str, pd.DataFrame]:
    frames = {}
    for source in SOURCES:
        if (frame := given.get(source.name)) is not None:
            frames[source.name] = source.used(frame)
        elif source.name in document:
            extra = columns if source is PRICES else ()
            frames[source.name] = source.used(source.read(document[source.name], reader, extra))
    if "prices" not in frames:
        raise reader.fault("prices", 'a study needs them, as in prices = "prices.csv".')
    return frames


def recorded(frames: dict[str, pd.DataFrame], record: Record, *, grown: bool) -> dict[str, pd.DataFrame]:
    kept = dict(frames)
    for name in frames.keys() & record.history.keys():
        # A new post may name a studied symbol in a new way, such as by its cashtag alone.
        kept[name] = within(frames[name], record.history[name], grown=grown, others=grown and name == "posts")
        if kept[name].empty:
            raise InputError(f"The {name} have none of the saved study's symbols and dates. Check its paths.")
    return kept


def _changes(frames: dict[str, pd.DataFrame], code: dict[str, str], record: Record) -> tuple[str, ...]:
    data = (revisions(frames[name], record.history[name], name) for name in frames if name in record.history)
    edited = [name for name in code if code[name] != record.files[name]]
    return (
        *(note for notes in data for note in notes),
        *(f"{name} has changed since the study was saved, so the result may differ." for name in edited),
    )


def _refuse_unused(document: dict[str, Any], question: Question, reader: Reader) -> None:
    is_evaluation = question.command == "evaluate"
    for key in ("learner", "hints", "trust", "posts") if is_evaluation else ("positions", "arm", "gaps"):
        if key in document:
            raise reader.fault(key, f'it does not apply to command = "{question.command}". Remove it.')
    if question.command == "compare" and document.get("trust", "fixed") != "fixed":
        raise reader.fault("trust", "a comparison is always at fixed trust. Remove it.")


def _verdict(folder: Path, record: Record) -> dict[str, Any] | None:
    """The verdict of the summary beside the study, if that is this study's."""
    try:
        verdict = json.loads((folder / "summary.json").read_bytes())["verdict"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return verdict if saving.digest(verdict) == record.verdict else None
