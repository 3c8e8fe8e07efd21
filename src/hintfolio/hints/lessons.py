"""From hints to the tables that a learner trains on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hintfolio.arrays import Floats
from hintfolio.errors import InputError
from hintfolio.hints.base import Hint, simple_hints
from hintfolio.hints.examples import Lesson
from hintfolio.hints.sample import Sample

_DRAWS = 8  # tables for a hint with random parts


def draw_lessons(
    hints: Sequence[Hint],
    sample: Sample,
    scale: Callable[[Floats], Floats],
    rng: np.random.Generator,
    *,
    draws: int = _DRAWS,
) -> tuple[Floats, tuple[Lesson, ...]]:
    """The real inputs and the lesson of each of the hints' simple hints, all passed through `scale`.

    An array that several tables share stays one array, so that the kernel evaluates it once.
    """
    inputs = scale(sample.inputs)
    # Each original is kept beside its scaled copy, so that its id cannot be used again.
    scaled = {id(sample.inputs): (sample.inputs, inputs)}

    def scale_once(rows: Floats, hint: Hint) -> Floats:
        if id(rows) not in scaled:
            scaled[id(rows)] = (rows, scale(_checked(rows, hint, sample)))
        return scaled[id(rows)][1]

    lessons = []
    for hint in simple_hints(hints):
        tables = (
            replace(table, first=scale_once(table.first, hint), second=scale_once(table.second, hint))
            for table in hint.tables(sample, rng, draws)
        )
        lessons.append(Lesson(tuple(tables), hint.weight))
    return inputs, tuple(lessons)


def _checked(rows: Floats, hint: Hint, sample: Sample) -> Floats:
    rows = np.asarray(rows, dtype=float)
    if rows.ndim != 2 or rows.shape[1] != len(sample.names):
        raise InputError(
            f'The hint "{hint.name}" made inputs of shape {rows.shape}. They need one row an example '
            f"and {len(sample.names)} columns: {', '.join(sample.names)}."
        )
    if not np.isfinite(rows).all():
        raise InputError(f'The hint "{hint.name}" made inputs that are NaN or infinite. Keep them finite.')
    return rows
