"""`search` and `trials`."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

from hintfolio.cli.options import (
    Files,
    Hints,
    Learning,
    Machines,
    Posts,
    Reading,
    Tables,
    Terms,
    Testing,
    given,
    items,
)
from hintfolio.cli.output import Json, Output, progress_bar, show
from hintfolio.errors import InputError

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::({_NUMBER}))?")
_WORDS = {"true": True, "false": False, "none": None}


@Parameter(name="*", group="Variants")
@dataclass(frozen=True, kw_only=True)
class Variants:
    vary: list[str] | None = None
    """A setting and its values: n=10..200:10 or n=5,20,60. Repeat it to try every combination."""
    positions: list[Path] | None = None
    """In its place, a file of positions with a column `arm`; or repeat it, with a file for each variant."""
    gaps: Literal["hold", "flat"] | None = None
    """On a bar with no row: hold the position before, or cash."""


def search(
    files: Files,
    /,
    *,
    variants: Variants = Variants(),
    hints: Hints = None,
    reading: Reading = Reading(),
    posts: Posts = Posts(),
    tables: Tables = Tables(),
    learning: Learning = Learning(),
    terms: Terms = Terms(),
    testing: Testing = Testing(),
    machines: Machines = Machines(),
    output: Output = Output(),
) -> None:
    """Try many variants, and test whether the best is more than the luck of trying so many."""
    from hintfolio.cli.loading import study_from
    from hintfolio.cli.specs import hints_from, learner_from
    from hintfolio.engine.variants import vary

    if bool(variants.vary) == bool(variants.positions):
        raise InputError("Say what to search: either --vary, as in --vary n=10..200:10, or --positions FILE.")
    if variants.positions and (unused := [*given(learning), *(["hint"] if hints else [])]):
        raise InputError(f"--{unused[0]} does not apply to positions that were made elsewhere. Drop it.")
    output.check()
    learner, beliefs = learner_from(learning, "auto"), hints_from(hints)
    tried = (
        vary(learner, **_choices(variants.vary))
        if variants.vary
        else _read(variants.positions or [], reading)
    )
    study = study_from(files, reading, terms, testing, posts, learner, tables, beliefs)
    with progress_bar() as progress:
        study = replace(study, progress=progress, **given(machines))
        result = study.search(tried, *beliefs, gaps=variants.gaps)
    output.deliver(result)


def trials(folder: Path, /, *, json: Json = False) -> None:
    """List the studies that were tried in a folder. Later verdicts on the same data count them all."""
    from hintfolio.report.search_section import trials_list
    from hintfolio.report.summary import FORMAT, to_json
    from hintfolio.report.terminal import render
    from hintfolio.store.trials import read_trials

    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the one that was given to --out.")
    found = read_trials(folder)
    count, listed = len({key for trial in found for key in trial.variants}), [trial.about for trial in found]
    if json:
        print(to_json({"format": FORMAT, "command": "trials", "count": count, "trials": listed}))
    else:
        for line in render(trials_list(listed, count)):
            show(line)


def _choices(written: list[str]) -> dict[str, list[Any]]:
    choices = {}
    for spec in written:
        name, _, values = spec.partition("=")
        name = name.strip().replace("-", "_")
        if not name or not items(values) or name in choices:
            raise InputError(
                f'--vary cannot be "{spec}". Name each setting once, as n=10..200:10 or n=5,20,60.'
            )
        choices[name] = [value for item in items(values) for value in _values(item)]
    return choices


def _values(item: str) -> list[Any]:
    from hintfolio.engine.variants import check_count

    if span := _RANGE.fullmatch(item):
        first, last, step = (Decimal(part or 1) for part in span.groups())
        if step <= 0 or last < first:
            raise InputError(f'--vary cannot be "{item}". Write the lower end first, and a step above 0.')
        check_count(count := int((last - first) / step) + 1)
        kind = float if re.search("[.e]", span[1] + (span[3] or "")) else int
        return [kind(first + step * number) for number in range(count)]
    if ".." in item:
        raise InputError(f'--vary cannot be "{item}". Write a range as 10..200:10, where 10 is the step.')
    if re.fullmatch(_NUMBER, item):
        return [float(item) if re.search("[.e]", item) else int(item)]
    return [_WORDS.get(item.lower(), item)]


def _read(paths: list[Path], reading: Reading) -> Any:
    from hintfolio.readers import read_positions

    frames = {path: read_positions(path, tz=reading.tz, encoding=reading.encoding) for path in paths}
    if len(frames) == 1:
        return frames[paths[0]]
    are_distinct = len({path.stem for path in frames}) == len(frames)
    return {path.stem if are_distinct else str(path): frame for path, frame in frames.items()}
