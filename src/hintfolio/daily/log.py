"""The log of signals: what was said on each day, which later data never rewrites."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from hintfolio.errors import InputError
from hintfolio.readers.plain_text import protect_cell, restore_cell
from hintfolio.store.folder import STUDY, locked, replace_file

Key = tuple[str, str, str]  # study, symbol, time


class Entry(NamedTuple):
    """One row, as text."""

    time: str
    symbol: str
    score: str
    position: str
    revised: str  # the position that today's data gives, where that is another
    issued: str
    study: str  # a hash of the settings
    data: str  # a hash of all the data up to this bar

    @property
    def key(self) -> Key:
        return self.study, self.symbol, self.time


def log_of(study: Path) -> Path:
    return study.with_name("signals.csv" if study.name == STUDY else f"{study.stem}.signals.csv")


def read_log(path: Path) -> list[Entry]:
    if not path.exists():
        return []
    entries: list[Entry] = []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = filter(None, csv.reader(file))
            if tuple(next(rows, Entry._fields)) != Entry._fields:
                raise InputError(f"{path} is not a log of hintfolio's. Move it, or pass `log=False`.")
            for row in rows:
                entry = Entry(*row)
                float(entry.position), float(entry.revised or 0), pd.Timestamp.fromisoformat(entry.time)
                entries.append(entry._replace(symbol=restore_cell(entry.symbol)))
    except InputError:
        raise
    except (TypeError, ValueError, csv.Error):
        raise InputError(
            f"{path}, row {len(entries) + 2}: the log cannot be read. Was it saved from a spreadsheet? "
            "Restore it, or move it to start a new one."
        ) from None
    return entries


def add_to_log(path: Path, issued: list[Entry], revised: Mapping[Key, str]) -> None:
    """Append the `issued` signals that are not there yet, and mark the `revised` ones."""
    with locked(path.parent):
        before = read_log(path)
        known = {entry.key for entry in before}
        entries = [entry._replace(revised=revised.get(entry.key, entry.revised)) for entry in before]
        entries += [entry for entry in issued if entry.key not in known]
        if entries != before:
            # The whole file is replaced, as a kill could tear a row that was being appended.
            replace_file(path.parent, path.name, lambda aside: _write(entries, aside))


def _write(entries: list[Entry], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(Entry._fields)
        rows.writerows(entry._replace(symbol=protect_cell(entry.symbol)) for entry in entries)
