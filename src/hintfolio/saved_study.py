"""A saved study: run it again, ask for its signal, or audit it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hintfolio.engine.question import Question
from hintfolio.errors import InputError
from hintfolio.settings import values_of
from hintfolio.store.document import MACHINE_SETTINGS, date_text
from hintfolio.store.loading import LoadedStudy, load, recorded
from hintfolio.store.reproduction import not_reproduced
from hintfolio.study import Result, Study

if TYPE_CHECKING:
    from hintfolio.daily.orders import Held
    from hintfolio.daily.signals import Signals
    from hintfolio.report.audit import Audit


@dataclass(frozen=True, eq=False, repr=False)
class SavedStudy(LoadedStudy):
    """What `load_study` hands back."""

    study: Study

    def run(self, **changes: Any) -> Result:
        """The saved result again, whether it was a run, a comparison or an evaluation.

        `changes` are arguments of `Study`, such as `jobs`. Only a new `end` lets newer bars in.
        """
        study, question, notes = self._as_tested(replace(self.study, **changes))
        result = study.answer(question)
        if all(_moves_no_score(name, new, getattr(self.study, name)) for name, new in changes.items()):
            notes += not_reproduced(self, result.headline)
        result = replace(result, warnings=(*self.warnings, *notes, *result.warnings))
        return _Rerun(**values_of(result), opened=self.file.resolve())

    def signal(
        self,
        asof: object = None,
        *,
        log: bool = True,
        now: datetime | None = None,
        capital: float | None = None,
        held: Held | None = None,
        **changes: Any,
    ) -> Signals:
        """What to hold of each symbol, from its last finished bar, or from that of the day `asof`.

        log: add the signals to the log beside the study.
        now: the present moment, with its zone; by default the clock's.
        capital: the account's worth. It turns each holding into money and whole units.
        held: the units held now, as a file or by symbol. It gives the orders that get from there.
        changes: `jobs`, `scheduler`, `progress` or `accept`, as for `Study`.
        """
        from hintfolio.daily.latest import latest_signals
        from hintfolio.daily.orders import Account

        if others := set(changes) - {*MACHINE_SETTINGS, "accept"}:
            raise InputError(f"A signal follows the saved study, so {min(others)} cannot be changed for it.")
        self._need_a_learner("a signal")
        saved = replace(self, study=replace(self.study, **changes))
        return latest_signals(saved, asof, now, log, Account.of(capital, held))

    def audit(self, **changes: Any) -> Audit:
        """Look for look-ahead, on the bars that `run` tests."""
        self._need_a_learner("an audit")
        study, question, notes = self._as_tested(replace(self.study, **changes))
        found = study.audit_of(question)
        return replace(found, warnings=(*self.warnings, *notes, *found.warnings))

    def _as_tested(self, study: Study) -> tuple[Study, Question, list[str]]:
        if (date_text(study.end) or "") != self.record.end:
            return study, self.question, []
        tested = Study(**recorded(values_of(study), self.record, grown=False))
        question = Question(**recorded(values_of(self.question), self.record, grown=False))
        whole, kept = (
            (self.question.returns, question.returns)
            if study.prices is None
            else (study.prices, tested.prices)
        )
        newer = len(whole) - len(kept)
        notes = [f"Left out {newer:,} bars that are newer than the saved study. A later `end` tests them."]
        return tested, question, notes if newer > 0 else []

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
        from hintfolio.store.saving import save

        save(Path(folder), self.study, self.question, self, self.opened)
        return Path(folder)


def load_study(path: str | PathLike[str], *, allow_code: bool = False, **data: Any) -> SavedStudy:
    """Open a `study.toml`, or the folder that has one, and read its data as it is today.

    allow_code: let it load the user's functions and classes that it names, which runs their code.
    data: frames to use in place of the files or the saved copy, such as `prices`, `posts` or `tables`.
    """
    loaded = load(Path(path), allow_code, {name: frame for name, frame in data.items() if frame is not None})
    opened = values_of(loaded)
    opened["study"] = Study(**values_of(loaded.study))
    return SavedStudy(**opened)


def _moves_no_score(name: str, new: Any, old: Any) -> bool:
    return name in (*MACHINE_SETTINGS, "accept", "tried") or (name == "trading" and new == old)
