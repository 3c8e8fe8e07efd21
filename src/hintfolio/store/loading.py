"""Opening a `study.toml`, with its data as it is today."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

from hintfolio.data.history import Frame, revisions, within
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.errors import InputError, listed
from hintfolio.store import migration
from hintfolio.store.code import refuse_while_loading
from hintfolio.store.decoding import Decoder
from hintfolio.store.document import (
    FORMAT,
    KIND,
    MACHINE_SETTINGS,
    Citation,
    KeyedError,
    Record,
    Summary,
    check_keys,
    digest,
    settings_digest,
    under,
)
from hintfolio.store.folder import STUDY, file_hash, settled
from hintfolio.store.paths import former_place, located
from hintfolio.store.sources import columns_used, map_data, read_cited, reader_for, used_part
from hintfolio.store.trials import has_trials

_JUDGED = ("positions", "weights", "returns")  # what an evaluation is given
_LARGEST_FILE = 50_000_000  # bytes
_ANNOTATIONS = {
    name: annotation
    for part in (Setup, Question)
    for name, annotation in get_type_hints(part).items()
    if name not in ("_", *MACHINE_SETTINGS)
}


@dataclass(frozen=True, eq=False, repr=False)
class LoadedStudy:
    """`study` has the recorded symbols, from their first bars to the newest."""

    file: Path
    study: Setup
    question: Question
    record: Record
    identity: str  # a hash of the settings that decide the positions
    code: str  # a hash of the user's own files
    summary: Summary
    is_migrated: bool
    changed_learners: tuple[str, ...]  # a note on each that hintfolio has changed since
    notes: tuple[str, ...]  # on what is no longer as it was saved
    newcomers: tuple[str, ...]  # symbols that the prices have gained
    has_same_data: bool  # on the recorded bars

    @property
    def verdict(self) -> Mapping[str, Any] | None:
        """As in summary.json; None if these settings have none."""
        return self.summary.verdict

    @property
    def warnings(self) -> tuple[str, ...]:
        left_out = f"Left out, as they are not in the saved study: {listed(self.newcomers)}."
        account = [migration.ACCOUNT_NOTE] if self.is_migrated else []
        return (*account, *self.changed_learners, *self.notes, *([left_out] if self.newcomers else []))


def load(path: Path, allow_code: bool, given: Mapping[str, Any]) -> LoadedStudy:
    """`given` are frames to use in place of those that the study cites."""
    refuse_while_loading()
    file = path / STUDY if path.is_dir() else path
    as_found = file_hash(file)
    with settled(file.resolve().parent):
        if allow_code and file_hash(file) != as_found:  # the user vouched for the one that they could read
            raise InputError(
                f"{file} was replaced just now, as a save ended or was undone. Read it, and try again."
            )
        document = _document(file)
        try:
            return _loaded(file, document, allow_code, given)
        except InputError as error:
            raise InputError(f"{file}{', ' if isinstance(error, KeyedError) else ': '}{error}") from None


def recorded(settings: Mapping[str, Any], record: Record, *, grown: bool) -> dict[str, Any]:
    """`settings` with each frame cut to its recorded symbols and bars. If `grown`, newer bars stay."""

    def cut(key: str, frame: Frame) -> Frame:
        if not record.history.get(key):
            return frame
        # A new post may name a studied symbol in a new way, such as by its cashtag alone.
        others = grown and key == "posts"
        kept = within(used_part(key, frame), record.history[key], grown=grown, others=others)
        if kept.empty:
            raise InputError(f"The {key} have none of the saved study's symbols and dates. Check its paths.")
        return kept

    return map_data(cut, settings)


def _document(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: there is no such file. Save a study first.")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is too large to be a study. Name the study.toml of a saved result.")
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a study in TOML and UTF-8: {error}.") from None
    if document.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise InputError(
            f"{file} has format {document['format']!r}, and this hintfolio reads up to format {FORMAT}. "
            "Upgrade hintfolio."
        )
    return {key: _spelled_out(key, value) for key, value in document.items()}


def _spelled_out(key: str, value: Any) -> Any:
    """`prices = "a.csv"` is short for a table of paths, and `tables = ["a.csv"]` for a list of them."""
    if not reader_for(key):
        return value
    is_list = isinstance(value, list) and reader_for(key) != f"read_{key}"
    items = value if is_list else [value]
    tables = [{KIND: "data"} | (item if isinstance(item, dict) else {"paths": item}) for item in items]
    return tables if is_list else tables[0]


def _loaded(file: Path, document: dict[str, Any], allow_code: bool, given: Mapping[str, Any]) -> LoadedStudy:
    folder = file.resolve().parent
    check_keys(document, ["format", "saved", *_ANNOTATIONS])
    check_keys(given, [*filter(reader_for, _ANNOTATIONS), "benchmark"])
    with under("saved"):
        record = Record.model_validate(document.get("saved", {}))
    locate = partial(located, folder, record.folder or former_place(folder))
    is_old = document.get("format") == 1
    current = migration.from_format_1(document) if is_old else document
    written = {key: current[key] for key in _ANNOTATIONS if key in current}
    settings = Decoder(locate, allow_code).table(written, _ANNOTATIONS) | dict(given)
    if not isinstance(settings.get("hints", []), list):
        settings["hints"] = [settings["hints"]]
    if not settings.keys() & {"prices", "returns"}:
        raise KeyedError("prices", 'a study needs them, as in prices = "prices.csv".')
    columns = columns_used(settings.get("learner"), settings.get("trading"), settings.get("hints", ()))
    revised: list[str] = []

    def read(key: str, data: Frame | Citation) -> Frame:
        with under(key):
            given = read_cited(key, data, locate, columns) if isinstance(data, Citation) else data
            frame = used_part(key, given)
        revised.extend(revisions(frame, record.history.get(key, {}), key))
        return frame

    today = map_data(read, settings)
    today = migration.with_carry(today) if is_old else today
    trials = {"trials": folder} if has_trials(folder) else {}
    study, question = _study_and_question(recorded(today, record, grown=True) | trials)
    files = {name: file_hash(locate(name)) for name in record.files}
    edited = [name for name in files if files[name] != record.files[name]]
    # Edited code is checked against the saved scores, which revised data no longer allows.
    is_the_saved_one = settings_digest(document) == record.settings and not (edited and revised)
    return LoadedStudy(
        file,
        study,
        question,
        record,
        identity=settings_digest(document, without=("end", "tried", "accept")),
        code=digest(files),
        summary=_summary(folder, record) if is_the_saved_one else Summary(),
        is_migrated=is_old,
        changed_learners=tuple(migration.changed_learners(document) if is_old else ()),
        notes=(
            *revised,
            *(f"{name} has changed since the study was saved, so the result may differ." for name in edited),
        ),
        newcomers=tuple(sorted(_symbols(today.get("prices")) - _symbols(study.prices))),
        has_same_data=not revised,
    )


def _symbols(prices: Any) -> set[str]:
    return set() if prices is None else set(prices["symbol"].unique())


def _study_and_question(settings: dict[str, Any]) -> tuple[Setup, Question]:
    asked = {field.name: settings.pop(field.name) for field in fields(Question) if field.name in settings}
    command = asked.setdefault("command", "evaluate" if asked.keys() & _JUDGED else "run")
    for key in ("learner", "hints", "trust") if command == "evaluate" else (*_JUDGED, "arm", "gaps"):
        if key in asked or key in settings:
            raise KeyedError(key, f'it does not apply to command = "{command}". Remove it.')
    if command == "compare" and asked.get("trust", "fixed") != "fixed":
        raise KeyedError("trust", "a comparison is always at fixed trust. Remove it.")
    return Setup(**settings), Question(**asked)


def _summary(folder: Path, record: Record) -> Summary:
    """The summary beside the study, if that is this study's."""
    try:
        summary = Summary.model_validate_json((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return Summary()
    return summary if digest(summary.verdict) == record.verdict else Summary()
