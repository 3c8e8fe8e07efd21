"""Lay weights, inputs and the terms of the loss out as the kernel reads them.

Every term of the loss ties together rows with the same number, except costs, which tie a row to the one
before. So rows are cut into blocks of `BLOCK` slots, and a block's first slot repeats the row before it,
at no weight in any term. Each block then gives its share of the gradient alone, while it is in cache.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.errors import InputError
from hintfolio.hints.examples import Examples, Lesson
from hintfolio.learners.net.passes import BLOCK, INPUTS, STRIP, UNITS, Shape
from hintfolio.learners.net.tiles import LANES

Objective = Literal["return", "squared", "logistic", "linear"]
ABSENT = -1
CACHE_LINE = 64  # bytes

# A table of virtual examples. `first`, `second`, `low` and `high` are places in the pool.
_TABLE = np.dtype(
    [(name, np.int64) for name in ("slots", "first", "second", "low", "high")]
    + [(name, np.float64) for name in ("a", "b", "scale")]
)


class Loss(NamedTuple):
    """Everything that a committee learns from. The real inputs start the pool."""

    pool: Floats
    slots: int  # of the real inputs
    gains: int  # the place of targets / rows, or ABSENT
    costs: int  # of costs / rows, or ABSENT
    shares: int  # of 1 / rows if the loss is cross-entropy, or ABSENT
    tables: NDArray[Any]
    lessons: Integers  # (lesson + 1,): where each lesson's tables start


def shape_of(inputs: Floats, hidden: int, linear: bool) -> Shape:
    if inputs.ndim != 2 or not inputs.shape[1]:
        raise InputError(f"A network needs inputs as rows by one or more columns, not {inputs.shape}.")
    count = inputs.shape[1]
    return Shape(count, _round_up(count, INPUTS), _round_up(int(hidden), UNITS) // UNITS, bool(linear))


def aligned_zeros(rows: int, columns: int, dtype: type = np.float32) -> Floats:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long to read."""
    size = rows * columns * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(rows, columns)


def pack_weights(weights: Floats, shape: Shape, hidden: int, dtype: type) -> Floats:
    places = _weight_places(shape, hidden)
    if weights.shape[1:] != places.shape:
        raise InputError(
            f"A network with {shape.inputs} inputs and {hidden} hidden units has {len(places)} parameters, "
            f"but the weights have shape {weights.shape}. Give it the inputs that it was made for."
        )
    packed = aligned_zeros(len(weights), _round_up(int(places[-1]) + 1, LANES), dtype)
    packed[:, places] = weights
    return packed


def unpack_weights(packed: Floats, shape: Shape, hidden: int) -> Floats:
    return packed.take(_weight_places(shape, hidden), axis=1).astype(np.float64)


@lru_cache
def _weight_places(shape: Shape, hidden: int) -> Integers:
    lines = shape.padded_inputs + 2
    grid = np.arange(shape.groups * lines * UNITS).reshape(shape.groups, lines, UNITS)
    by_line = grid.transpose(1, 0, 2).reshape(lines, -1)
    return np.append(by_line[[*range(shape.inputs), -2, -1], :hidden], grid.size)


def pack_rows(inputs: Floats, shape: Shape) -> Floats:
    """Inputs for scoring: (strip, padded input, row in strip), in float64."""
    padded = np.zeros((_round_up(len(inputs), STRIP), shape.padded_inputs))
    padded[: len(inputs), : shape.inputs] = inputs
    return padded.reshape(-1, STRIP, shape.padded_inputs).transpose(0, 2, 1).copy()


def pack_loss(
    inputs: Floats,
    targets: Floats,
    shape: Shape,
    objective: Objective,
    costs: Floats | None,
    lessons: Sequence[Lesson],
) -> Loss:
    pool, rows = _Pool(shape), len(inputs)
    pool.add_inputs(inputs)
    gains = charges = shares = ABSENT
    if objective in ("squared", "linear"):
        # Squared error is the claim that each output equals its target.
        lessons = [Lesson((Examples(inputs, inputs, 1.0, 0.0, targets, targets),)), *lessons]
    else:
        gains = pool.add_column(np.divide(targets, rows), rows)
    if objective == "logistic":
        shares = pool.add_column(1 / max(rows, 1), rows)
    if objective == "return" and costs is not None:
        charged = np.divide(costs, rows)
        charged[:1] = 0  # no row comes before the first
        charges = pool.add_column(charged, rows)
    lessons = [lesson for lesson in lessons if lesson.tables and lesson.weight]
    tables = [pool.add_table(table, lesson.weight) for lesson in lessons for table in lesson.tables]
    starts = np.cumsum([0, *(len(lesson.tables) for lesson in lessons)], dtype=np.int64)
    return Loss(pool.filled(), _slots(rows), gains, charges, shares, np.array(tables, _TABLE), starts)


class _Pool:
    """Gives each distinct array a place in one float32 array."""

    def __init__(self, shape: Shape) -> None:
        self._shape, self._size = shape, 0
        self._places: dict[Hashable, int] = {}
        self._entries: list[tuple[Any, int, int, int, float]] = []  # also keeps each `id` in use

    def add_inputs(self, inputs: Floats) -> int:
        if np.shape(inputs)[1:] != (self._shape.inputs,):
            raise InputError(
                f"A hint made inputs of shape {np.shape(inputs)} for a network with {self._shape.inputs} "
                "inputs. Give it the same columns as the real inputs."
            )
        return self._add(id(inputs), inputs, len(inputs), self._shape.padded_inputs, 0.0)

    def add_column(self, values: float | Floats, rows: int, idle: float = 0.0) -> int:
        """One value for all rows or one for each, with `idle` in the slots that must not count."""
        size = getattr(values, "shape", None) or np.shape(values)
        if size not in ((), (rows,)):
            raise InputError(f"{rows} rows came with values of shape {size}. Give one value for each row.")
        return self._add((id(values) if size else float(values), rows, idle), values, rows, 1, idle)

    def add_table(self, table: Examples, weight: float) -> tuple[float, ...]:
        rows = len(table)
        if not rows or table.a == table.b == 0:
            return (0,) * 8  # no slots
        # A side with no coefficient stands on the other side's rows, so that its own are never evaluated.
        first = self.add_inputs(table.first if table.a else table.second)
        second = self.add_inputs(table.second if table.b else table.first)
        low, high = self.add_column(table.low, rows, -np.inf), self.add_column(table.high, rows, np.inf)
        return _slots(rows), first, second, low, high, table.a, table.b, 2 * weight / rows

    def _add(self, key: Hashable, values: Any, rows: int, width: int, idle: float) -> int:
        if key not in self._places:
            self._places[key] = self._size
            self._entries.append((values, rows, self._size, width, idle))
            self._size += _slots(rows) * width
        return self._places[key]

    def filled(self) -> Floats:
        pool = aligned_zeros(1, self._size)[0]
        for values, rows, place, width, idle in self._entries:
            # Always the same kind of array, or Numba would compile once for each.
            source = np.ascontiguousarray(values, np.float64).ravel()
            source.flags.writeable = False
            _copy(source, rows, _slots(rows), width, idle, pool[place:])
        return pool


@compiled
def _copy(source: Floats, rows: int, slots: int, width: int, idle: float, pool: Floats) -> None:
    """Turn rows into strips. In a block's first slot, inputs repeat a row and a column (`width` 1) idles."""
    step = len(source) // max(rows, 1)  # 0 where one value serves all rows
    for slot in range(slots):
        row = slot - slot // BLOCK - 1
        place = slot // STRIP * STRIP * width + slot % STRIP
        if width == 1:
            pool[place] = source[row * step] if slot % BLOCK and row < rows else idle
        elif 0 <= row < rows:
            for column in range(step):  # unsigned, to spare the test for a negative index
                pool[np.uint64(place + column * STRIP)] = source[np.uint64(row * step + column)]


def _slots(rows: int) -> int:
    return _round_up(rows + -(-rows // (BLOCK - 1)), STRIP)


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
