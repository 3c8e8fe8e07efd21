"""Writing `study.toml`: everything that defines a study, and a record of what it was tested on."""

import warnings
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from hintfolio import __version__
from hintfolio.data.history import Frame, history_of
from hintfolio.data.prices import long_prices
from hintfolio.data.stamps import on_sessions
from hintfolio.engine.findings import Findings
from hintfolio.engine.question import Question
from hintfolio.engine.setup import Setup
from hintfolio.learners.auto import Auto
from hintfolio.readers.provenance import Provenance
from hintfolio.report.summary import summary
from hintfolio.store.code import GUARD_REMEDY, is_unguarded_script
from hintfolio.store.document import (
    FORMAT,
    MACHINE_SETTINGS,
    Citation,
    Record,
    date_text,
    digest,
    settings_digest,
)
from hintfolio.store.encoding import Encoder
from hintfolio.store.files import result_files, text_file
from hintfolio.store.folder import STUDY, FileWriter, check_folder, file_hash, write_folder
from hintfolio.store.paths import portable, remember_place
from hintfolio.store.sources import cite, map_data, used_part
from hintfolio.store.trials import counted_in, read_trials, record, trial_of

_HEADING = "# A hintfolio study. Paths count from this file. Edit anything but the record under [saved].\n"


def save(
    folder: Path, setup: Setup, question: Question, findings: Findings, opened: Path | None = None
) -> None:
    """Write the files and `study.toml`, all or none. `opened` is the file that the study came from."""
    keep, encoder = edits_to_keep(folder, opened), Encoder(folder.resolve())
    check_folder(folder, [STUDY], keep)
    # A study does not name its folder of trials, as no file may direct a write. So they come along with it.
    for trial in read_trials(setup.trials, trial_of(findings).data) if setup.trials else ():
        record(folder, trial)
    findings = counted_in(folder, findings, setup.accept)
    write_folder(folder, result_files(findings) | _study_files(setup, question, findings, encoder), keep)
    remember_place(folder)
    faults = [
        f"importing {path.name} starts a study. {GUARD_REMEDY}"
        for path in encoder.files
        if is_unguarded_script(path)
    ]
    faults += [f"{name} has no name at the top level of a file." for name in encoder.missing]
    for fault in dict.fromkeys(faults):
        warnings.warn(f"The result is saved, but {STUDY} cannot be opened: {fault}", stacklevel=3)


def edits_to_keep(folder: Path, opened: Path | None) -> list[str]:
    """An edited study may be saved over itself, which gives it a verdict."""
    return [STUDY] if opened and opened.resolve() == folder.resolve() / STUDY else []


def _study_files(
    setup: Setup, question: Question, findings: Findings, encoder: Encoder
) -> dict[str, FileWriter]:
    """How to write `study.toml`, and a copy of any data that no file holds."""
    saved = Record(version=__version__, end=date_text(setup.end) or "")
    copies: dict[str, FileWriter] = {}

    def cited(key: str, given: Frame) -> Citation:
        frame = used_part(key, _tested_prices(setup) if key == "prices" else given)
        source, saved.history[key] = Provenance.of(given), history_of(frame)
        citation = cite(key, frame, source, encoder.folder, copies)
        if citation.paths and not saved.history[key]:  # undated rows are watched by their file's hash
            encoder.files.update(map(Path, source.paths))
        return citation

    document = {"format": FORMAT} | encoder.table(map_data(cited, _settings(setup, question, findings)))
    saved.settings, saved.verdict = settings_digest(document), digest(summary(findings)["verdict"])
    saved.files = {portable(path, encoder.folder): file_hash(path) for path in sorted(encoder.files)}
    document["saved"] = saved.model_dump(exclude={"folder"})
    return copies | {STUDY: text_file(_HEADING + tomli_w.dumps(document))}


def _settings(setup: Setup, question: Question, findings: Findings) -> dict[str, Any]:
    """Every field of the study and its question, with the default learner and terms filled in."""
    named = {field.name: getattr(part, field.name) for part in (question, setup) for field in fields(part)}
    named |= {"start": date_text(setup.start), "end": date_text(setup.end), "trading": findings.trading}
    if question.command == "evaluate":
        named |= dict.fromkeys(["learner", "hints", "trust"])
    else:
        named["learner"] = setup.learner or Auto()
    return {
        name: value for name, value in named.items() if value is not None and name not in MACHINE_SETTINGS
    }


def _tested_prices(setup: Setup) -> pd.DataFrame:
    """The user's frame; or, if it has since been edited in place, the bars that were tested."""
    tested, given = setup.data.prices, long_prices(setup.prices)
    dated = on_sessions(given, setup.calendar, setup.stamps)
    is_later = dated["time"] > tested["time"].max()
    return given if dated[~is_later].equals(tested) else pd.concat([tested, dated[is_later]])
