"""Whether today's backtest is still the saved one, on the bars that both cover."""

from pathlib import Path

import numpy as np
import pandas as pd

from hintfolio.data.times import instants, when
from hintfolio.engine.arm import Arm
from hintfolio.errors import InputError
from hintfolio.readers.plain_text import restore_cell
from hintfolio.store.loading import LoadedStudy

_TOLERANCE = 1e-3  # of the typical score
_ROUNDING = 2e-6  # how far later bars may move a score


def not_reproduced(saved: LoadedStudy, arm: Arm, *, is_traded: bool = False) -> list[str]:
    """A note if `arm` is not the saved strategy, for no reason that has been given already.

    If it `is_traded`, and the user's own code may be the cause, that is an error.
    """
    if not (saved.verdict and saved.has_same_data) or saved.changed_learners:
        return []
    try:
        difference = _first_difference(
            arm, _saved_scores(saved.file.parent / "positions.csv", saved.verdict["arm"])
        )
    except (OSError, ValueError, KeyError):
        return ["The study cannot be checked against its saved positions, as positions.csv cannot be read."]
    if difference is None:
        return []
    said = f"no longer gives the saved positions, though its data is the same: {difference}."
    if is_traded and any(name.endswith(".py") for name in saved.record.files):
        raise InputError(
            f"{saved.file} {said} Your code has changed, or it depends on something that importing its file "
            "does not set up. Mend that, or run the study and save it again."
        )
    return [
        f"The study {said} Something else has changed: the processor, a file that it reads, or hintfolio, "
        f"which was version {saved.record.version}."
    ]


def _first_difference(arm: Arm, saved: pd.DataFrame) -> str | None:
    """The first symbol and bar whose score is not the saved one, if there is one."""
    today = arm.scores
    rows = pd.Index(instants(today.index.to_series())).get_indexer(instants(saved["time"]))
    columns = today.columns.get_indexer(saved["symbol"].map(restore_cell))
    was, now = saved["score"].to_numpy(), today.to_numpy()[rows, columns]
    differs = (rows >= 0) & (columns >= 0) & (np.abs(now - was) > _TOLERANCE * np.abs(was).mean() + _ROUNDING)
    if not differs.any():
        return None
    at = differs.argmax()
    place = f"{today.columns[columns[at]]} on {when(today.index[rows[at]])}"
    return f"the score of {place} was {was[at]:+.4g} and is now {now[at]:+.4g}"


def _saved_scores(path: Path, arm: str) -> pd.DataFrame:
    types = {"time": "category", "symbol": "category", "arm": "category", "score": float}
    saved = pd.read_csv(path, usecols=list(types), dtype=types, keep_default_na=False)
    saved = saved[saved["arm"].map(restore_cell) == arm]
    if saved.empty:
        raise KeyError(arm)
    return saved.assign(time=pd.to_datetime(saved["time"].astype(str), utc=True, format="ISO8601"))
