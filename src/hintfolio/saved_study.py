"""A saved study: run it again, ask for its signal, or audit it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from hintfolio.engine.question import Question
from hintfolio.errors import InputError
from hintfolio.store import saving
from hintfolio.store.saved import Stored, open_study, recorded
from hintfolio.study import Result, Study

if TYPE_CHECKING:
    from hintfolio.daily.signals import Signals
    from hintfolio.report.audit import Audit


@dataclass(frozen=True, eq=False, repr=False)
class SavedStudy(Stored):
    """What `load_study` hands back."""

    study: Study

    def run(self, **changes: Any) -> Result:
        """The saved result again, whether it was a run, a comparison or an evaluation.

        `changes` are arguments of `Study`, such as `jobs`. Only a new `end` lets newer bars in.
        """
        study, question, notes = self._as_tested(replace(self.study, **changes))
        result = study.answer(question)
        if self.verdict and not self.notes and _terms(study) == _terms(self.study):
            notes += _unexplained(result, self.verdict, self.record.version)
        found = {field.name: getattr(result, field.name) for field in fields(result)}
        found["warnings"] = (*self.warnings, *notes, *result.warnings)
        return _Rerun(**found, opened=self.file.resolve())

    def signal(
        self, asof: object = None, *, log: bool = True, now: datetime | None = None, **changes: Any
    ) -> Signals:
        """The position to hold in each symbol, from its last finished bar, or from that of the day `asof`.

        log: add the signals to the log beside the study.
        now: the present moment, with its zone; by default the clock's.
        changes: `jobs`, `scheduler`, `progress` or `accept`, as for `Study`.
        """
        from hintfolio.daily.signal import signal

        if others := set(changes) - {"jobs", "scheduler", "progress", "accept"}:
            raise InputError(f"A signal follows the saved study, so {min(others)} cannot be changed for it.")
        self._need_a_learner("a signal")
        return signal(replace(self, study=replace(self.study, **changes)), asof, now, log)

    def audit(self, **changes: Any) -> Audit:
        """Look for look-ahead, on the bars that `run` tests."""
        self._need_a_learner("an audit")
        study, question, notes = self._as_tested(replace(self.study, **changes))
        found = study.audit_of(question)
        return replace(found, warnings=(*self.warnings, *notes, *found.warnings))

    def _as_tested(self, study: Study) -> tuple[Study, Question, list[str]]:
        if (saving.date_text(study.end) or "") != self.record.end:
            return study, self.question, []
        frames = {"prices": study.prices, "posts": study.posts, "positions": self.question.positions}
        frames = recorded({name: f for name, f in frames.items() if f is not None}, self.record, grown=False)
        newer = len(study.prices) - len(frames["prices"])
        notes = [f"Left out {newer:,} bars that are newer than the saved study. A later `end` tests them."]
        question = replace(self.question, positions=frames.pop("positions", None))
        return replace(study, **frames), question, notes if newer else []

    def _need_a_learner(self, wanted: str) -> None:
        if self.question.command == "evaluate":
            raise InputError(f"{self.file} judges positions made elsewhere. It has no learner for {wanted}.")

    def __repr__(self) -> str:
        return f"<SavedStudy: {self.question.command}, from {self.file}>"


@dataclass(frozen=True, eq=False, repr=False)
class _Rerun(Result):
    """The result of a saved study, which may be saved over the file that it came from."""

    opened: Path

    def save(self, folder: str | PathLike[str]) -> Path:
        saving.save(Path(folder), self.study, self.question, self, self.opened)
        return Path(folder)


def load_study(
    path: str | PathLike[str],
    *,
    allow_code: bool = False,
    prices: pd.DataFrame | None = None,
    posts: pd.DataFrame | None = None,
) -> SavedStudy:
    """Open a `study.toml`, or the folder that has one, and read its data as it is today.

    allow_code: let it load the user's functions and classes that it names, which runs their code.
    prices, posts: frames to use in place of the files or the saved copy.
    """
    stored = open_study(path, allow_code, prices, posts)
    study = Study(**{field.name: getattr(stored.study, field.name) for field in fields(stored.study)})
    opened: dict[str, Any] = vars(stored) | {"study": study}
    return SavedStudy(**opened)


def _terms(study: Study) -> tuple[object, ...]:
    return study.learner, study.trading, study.calendar, study.start, study.end, study.seed


def _unexplained(result: Result, saved: Mapping[str, Any], version: str) -> list[str]:
    effect = saved["effect"]
    if effect is None or math.isclose(result.verdict.effect, effect, abs_tol=1e-6):
        return []
    return [
        f"The saved effect was {effect:+.2%}, on the same data and settings. Something else has changed: "
        f"the processor, what your own code reads, or hintfolio, which was version {version}."
    ]
