"""The studies that were tried in a folder. Each leaves its dated differences, so later verdicts count it."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from hintfolio.arrays import Integers
from hintfolio.audit.vetting import marked
from hintfolio.data.market import Market
from hintfolio.data.times import iso
from hintfolio.engine.engine import rejudged
from hintfolio.engine.findings import Findings
from hintfolio.engine.roles import ArmSpec, Role
from hintfolio.engine.variants import settings_of
from hintfolio.errors import InputError, listed
from hintfolio.evidence.verdict import Difference
from hintfolio.learners.base import Learner
from hintfolio.learners.strategy import Strategy
from hintfolio.naming import kind_name
from hintfolio.store.folder import STATE, locked, replace_file

Found = TypeVar("Found", bound=Findings)

_TRIALS = STATE / "trials"
_PATTERN_BARS = 48  # rises and falls in a row that two different series do not share by chance
# Bare returns do not show which prices they were earned on, so all of them count as the same data.
_BARE_RETURNS = np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class Trial:
    """One study, or one search with all of its variants."""

    about: dict[str, Any]  # what `hintfolio trials` lists
    variants: tuple[str, ...]  # a key for each: the same key is the same result, counted once
    data: Integers  # the fingerprint of its prices
    differences: tuple[Difference, ...]  # all on the same dates

    @property
    def by_variant(self) -> dict[str, tuple[Difference, ...]]:
        if len(self.variants) == 1:
            return {self.variants[0]: self.differences}
        # The variants that failed come last, and left nothing.
        return {key: self.differences[place : place + 1] for place, key in enumerate(self.variants)}


def trial_of(findings: Findings) -> Trial:
    verdict, timeline, search = findings.verdict, findings.timeline, findings.search
    if search:
        differences = tuple(entry.difference for entry in search.entries.values())
        failed = (f"failed {name}: {error}" for name, error in search.failures.items())
        variants = (*(key_of([own]) for own in differences), *(_hash(why.encode()) for why in failed))
    else:
        differences = tuple(findings.differences.values())
        variants = (key_of(differences if findings.command == "compare" else differences[:1]),)
    about = {
        "tried": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "command": findings.command,
        "study": _described(findings.headline.spec),
        "variants": len(variants),
        "symbols": listed(timeline.symbols, 3),
        "start": iso(timeline.index[0]),
        "end": iso(timeline.index[-1]),
        "effect": verdict.effect if np.isfinite(verdict.effect) else None,
        "label": verdict.label,
    }
    is_bare = findings.headline.spec.role is Role.RECORD
    return Trial(
        about, variants, _BARE_RETURNS if is_bare else fingerprint(findings.headline.markets), differences
    )


def counted_in(folder: Path, findings: Found, accept: Sequence[str]) -> Found:
    """Record the study in `folder`, and correct its verdicts for the others there on the same data."""
    own = trial_of(findings)
    others = {key: left for trial in read_trials(folder, own.data) for key, left in trial.by_variant.items()}
    others = {key: others[key] for key in sorted(others.keys() - {*own.variants, *findings.trials})}
    if others:
        counted = replace(findings, trials={**findings.trials, **others})
        findings = cast(Found, marked(rejudged(counted), (), accept))
    try:
        record(folder, replace(own, about=own.about | {"label": findings.verdict.label}))
    except OSError as error:
        note = f"This trial is not recorded, as {folder} cannot be written ({error.strerror})."
        return replace(findings, warnings=(*findings.warnings, note))
    return findings


def _described(spec: ArmSpec) -> str:
    """The learner with its plain settings, and the hints."""
    if spec.role is Role.RECORD or not isinstance(spec.source, Learner):
        return "returns" if spec.role is Role.RECORD else "positions"
    learner = spec.source
    defaults = {own.name: own.default for own in fields(learner)}
    chosen = [
        f"{name}={value}"
        for name, value in settings_of(learner).items()
        if isinstance(value, int | float | str)
        and (isinstance(learner, Strategy) or defaults.get(name, value) != value)
    ]
    kind = learner.name if isinstance(learner, Strategy) else kind_name(type(learner))
    return " ".join([kind, *chosen, *(f"+{hint.name}" for hint in spec.hints)])


def key_of(differences: Sequence[Difference]) -> str:
    nets = np.round([difference.net for difference in differences], 10) + 0.0  # no -0.0
    return _hash(differences[0].time.astype("M8[us]").tobytes() + nets.tobytes())


def _hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


def fingerprint(markets: Iterable[Market]) -> Integers:
    """The pattern of rises and falls from each quarter's start.

    Prices that have grown, been adjusted, been renamed or lost some symbols still share most patterns.
    """
    patterns = []
    for market in markets:
        quarters = market.time.astype("M8[M]").astype(np.int64) // 3
        starts = np.flatnonzero(np.diff(quarters, prepend=quarters[0] - 1))
        rises = np.append(market.close[1:] > market.close[:-1], np.zeros(_PATTERN_BARS, bool))
        starts = starts[(starts + _PATTERN_BARS < len(market)) | (starts == 0)]
        bits = rises[starts[:, None] + np.arange(_PATTERN_BARS)] @ (1 << np.arange(_PATTERN_BARS))
        patterns.append(bits[bits > 0] | (quarters[starts][bits > 0] % 2**14 << _PATTERN_BARS))
    return np.unique(np.concatenate(patterns))


def record(folder: Path, trial: Trial) -> None:
    """A trial is a file of its own, named by its content, so no other run and no kill can lose it."""
    name = _TRIALS / f"{_hash(' '.join(sorted(trial.variants)).encode())}.npz"
    if not (folder / name).is_file():
        with locked(folder):
            if not (folder / _TRIALS).is_symlink():
                (folder / _TRIALS).mkdir(exist_ok=True)
            replace_file(folder, name, partial(_write, trial))


def has_trials(folder: Path) -> bool:
    return (folder / _TRIALS).is_dir()


def read_trials(folder: Path, same_data_as: Integers | None = None) -> list[Trial]:
    """The folder's trials, oldest first: all, or those whose prices overlap with that fingerprint's."""
    trials = (_read(path, same_data_as) for path in sorted((folder / _TRIALS).glob("*.npz")))
    return sorted(filter(None, trials), key=lambda trial: str(trial.about.get("tried")))


def _write(trial: Trial, path: Path) -> None:
    first = trial.differences[0]
    header = {"about": trial.about, "variants": trial.variants, "bars_per_year": first.bars_per_year}
    series = np.array([(d.net, d.undrifted) for d in trial.differences], np.float32)
    with path.open("wb") as file:
        np.savez(file, header=json.dumps(header), data=trial.data, time=first.time, series=series)


def _read(path: Path, same_data_as: Integers | None) -> Trial | None:
    try:
        with np.load(path, allow_pickle=False) as stored:
            if same_data_as is not None and not np.isin(stored["data"], same_data_as).any():
                return None
            header, time = json.loads(stored["header"].item()), stored["time"].astype("M8[us]")
            series = stored["series"].reshape(-1, 2, len(time)).astype(float)
            if not np.isfinite(series).all():
                raise ValueError("it holds NaN")
            no_costs, year = np.zeros(len(time)), float(header["bars_per_year"])
            differences = tuple(Difference(net, level, no_costs, None, year, time) for net, level in series)
            return Trial(dict(header["about"]), tuple(header["variants"]), stored["data"], differences)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is a damaged record of a trial ({error}). Remove it, and add it to `tried`."
        ) from None
