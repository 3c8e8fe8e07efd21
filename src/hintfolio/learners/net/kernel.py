"""The compiled loops: full-batch Adam on a committee, and its scores.

Members share nothing but what they read, and sums run in an order that only the shapes decide. So a
member's result is the same, bit for bit, whichever others are trained beside it.
"""

from typing import Any, NamedTuple

import numpy as np

from hintfolio.arrays import Floats, Integers
from hintfolio.compiled import compiled
from hintfolio.learners.net.packing import ABSENT, Loss, aligned_zeros
from hintfolio.learners.net.passes import BLOCK, STRIP, UNITS, Shape, backward, forward, load
from hintfolio.learners.net.tiles import LANES, add_pairs, clip, flush, fma, inlined, pointer_to, sqrt, store

STRETCH = 8 * BLOCK  # slots that every member visits before any moves on, so they stay in the second cache
SMOOTHING = 1e-4  # a change dy in position costs as sqrt(dy^2 + SMOOTHING)
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8  # Adam's (Kingma & Ba, 2015)
# Decay drives unused weights towards 0, where their products would be denormal, and slow on many CPUs.
LEAST_WEIGHT, LEAST_GRADIENT = 1e-8, 1e-15
_HALVINGS = LANES.bit_length() - 1


class Workspace(NamedTuple):
    """The kernel's memory. A sheet is a distinct array of inputs in this epoch; the real ones are sheet 0."""

    gradient: Floats  # (member, packed parameter), of the last epoch and without decay
    means: Floats  # Adam's moments, likewise
    squares: Floats
    sums: Floats  # (packed parameter, lane)
    h: Floats  # (sheet, group * BLOCK * UNITS)
    y: Floats  # (1 + sheet, BLOCK), so that the slot before the first can be read
    slopes: Floats  # (sheet, BLOCK)
    pulls: Floats  # (BLOCK + LANES,): the slope of each slot's cost in its change of position
    sheets: Integers  # (sheet, 2): place in the pool, slots
    claims: Integers  # (lesson, 3): this epoch's table, and the sheets of its two sides


def workspace_for(weights: Floats, shape: Shape, loss: Loss) -> Workspace:
    lessons = len(loss.lessons) - 1
    sheets = 1 + 2 * lessons
    return Workspace(
        gradient=aligned_zeros(*weights.shape),
        means=aligned_zeros(*weights.shape),
        squares=aligned_zeros(*weights.shape),
        sums=aligned_zeros(weights.shape[1], LANES),
        h=aligned_zeros(sheets, shape.groups * BLOCK * UNITS),
        y=aligned_zeros(1 + sheets, BLOCK),
        slopes=aligned_zeros(sheets, BLOCK),
        pulls=aligned_zeros(1, BLOCK + LANES),
        sheets=np.zeros((sheets, 2), np.int64),
        claims=np.zeros((lessons, 3), np.int64),
    )


class _Pointers(NamedTuple):
    """What a block needs of the loss and the workspace, free of reference counts."""

    pool: Any
    tables: Any
    gains: int
    costs: int
    shares: int
    sums: Any
    h: Any
    y: Any
    slopes: Any
    pulls: Any
    sheets: Any
    claims: Any
    lessons: int


@compiled
def descend(
    weights: Floats, shape: Shape, loss: Loss, work: Workspace, epochs: int, rate: float, decays: Floats
) -> None:
    """Train packed float32 `weights` in place. `decays` is packed in the same way."""
    members, size = weights.shape
    gradient, parameters = pointer_to(work.gradient), pointer_to(weights)
    at = _Pointers(
        pointer_to(loss.pool),
        loss.tables,
        loss.gains,
        loss.costs,
        loss.shares,
        pointer_to(work.sums),
        pointer_to(work.h),
        pointer_to(work.y) + BLOCK,
        pointer_to(work.slopes),
        pointer_to(work.pulls),
        pointer_to(work.sheets),
        pointer_to(work.claims),
        len(work.claims),
    )
    for epoch in range(epochs):
        sheets, slots = _choose_tables(at, pointer_to(loss.lessons), loss.slots, epoch)
        _clear(gradient, members * size)
        for stretch in range(0, slots, STRETCH):
            for member in range(members):
                _clear(at.sums, size * LANES)
                for start in range(stretch, min(stretch + STRETCH, slots), BLOCK):
                    _learn_block(at, sheets, start, parameters + member * size, shape)
                _add_lanes(at.sums, size, gradient + member * size)
        means, squares = pointer_to(work.means), pointer_to(work.squares)
        _adam(parameters, gradient, means, squares, members * size, epoch + 1, rate, pointer_to(decays))


@compiled
def score(weights: Floats, shape: Shape, strips: Floats, h: Floats, scores: Floats) -> None:
    """Fill `scores`, (member, padded row), from packed float64 weights. Every row takes the same steps."""
    members, rows = scores.shape
    for row in range(0, rows, STRIP):
        for member in range(members):
            x = pointer_to(strips) + row * shape.padded_inputs
            parameters = pointer_to(weights) + member * weights.shape[1]
            forward(x, 1, parameters, shape, pointer_to(h), pointer_to(scores) + (member * rows + row))


@inlined
def _choose_tables(at: _Pointers, lessons: Any, real_slots: int, epoch: int) -> tuple[int, int]:
    """List this epoch's claims and their distinct sheets. Gives the count of sheets and the most slots."""
    at.sheets[0], at.sheets[1] = 0, real_slots
    sheets, most = 1, real_slots
    for lesson in range(at.lessons):
        index = lessons[lesson] + epoch % (lessons[lesson + 1] - lessons[lesson])
        table = at.tables[index]
        at.claims[3 * lesson] = index
        most = max(most, table.slots)
        for side in range(2):
            place, sheet = table.second if side else table.first, 0
            while sheet < sheets and (
                at.sheets[2 * sheet] != place or at.sheets[2 * sheet + 1] < table.slots
            ):
                sheet += 1
            if sheet == sheets:
                at.sheets[2 * sheet], at.sheets[2 * sheet + 1] = place, table.slots
                sheets += 1
            at.claims[3 * lesson + 1 + side] = sheet
    return sheets, most


@inlined
def _learn_block(at: _Pointers, sheets: int, start: int, weights: Any, shape: Shape) -> None:
    """Add to `at.sums` one member's gradient from the block of slots at `start`."""
    h_size = shape.groups * BLOCK * UNITS
    for sheet in range(sheets):
        rows = min(BLOCK, at.sheets[2 * sheet + 1] - start)
        x = at.pool + (at.sheets[2 * sheet] + start * shape.padded_inputs)
        forward(x, rows, weights, shape, at.h + sheet * h_size, at.y + sheet * BLOCK)
        _clear(at.slopes + sheet * BLOCK, BLOCK)
    real_rows = min(BLOCK, at.sheets[1] - start)
    if at.gains != ABSENT and at.shares == ABSENT:
        _add_return(at, start, real_rows)
    for lesson in range(at.lessons):
        _add_claim(at, start, at.claims + 3 * lesson)
    # Backwards, because the last sheet is the one still in cache.
    for sheet in range(sheets - 1, -1, -1):
        rows = min(BLOCK, at.sheets[2 * sheet + 1] - start)
        y, slopes = at.y + sheet * BLOCK, at.slopes + sheet * BLOCK
        if not shape.linear:
            _through_tanh(y, slopes, rows)
        if sheet == 0 and at.shares != ABSENT:
            _add_cross_entropy(at, start, real_rows)
        if rows > 0:
            x = at.pool + (at.sheets[2 * sheet] + start * shape.padded_inputs)
            backward(x, rows, weights, shape, at.h + sheet * h_size, slopes, at.sums)


@inlined
def _add_return(at: _Pointers, start: int, rows: int) -> None:
    """The slope in y of costs less return."""
    if at.costs != ABSENT and rows > 0:
        costs = at.pool + (at.costs + start)
        for row in range(0, rows, LANES):
            change = load(at.y + row) - load(at.y + (row - 1))
            store(at.pulls + row, load(costs + row) * change / sqrt(fma(change, change, SMOOTHING)))
        at.pulls[rows] = 0
    gains = at.pool + (at.gains + start)
    for row in range(0, rows, LANES):
        store(at.slopes + row, load(at.pulls + row) - load(at.pulls + (row + 1)) - load(gains + row))


@inlined
def _add_claim(at: _Pointers, start: int, claim: Any) -> None:
    """The slope in both sides' y of the squared distance to the interval."""
    table, first, second = at.tables[claim[0]], claim[1] * BLOCK, claim[2] * BLOCK
    a, b, scale = table.a, table.b, table.scale
    low, high = at.pool + (table.low + start), at.pool + (table.high + start)
    for row in range(0, min(BLOCK, table.slots - start), LANES):
        value = fma(load(at.y + (first + row)), a, load(at.y + (second + row)) * b)
        excess = value - clip(value, load(low + row), load(high + row))
        store(at.slopes + (first + row), fma(excess, a * scale, load(at.slopes + (first + row))))
        store(at.slopes + (second + row), fma(excess, b * scale, load(at.slopes + (second + row))))


@inlined
def _through_tanh(y: Any, slopes: Any, rows: int) -> None:
    for row in range(0, rows, LANES):
        output = load(y + row)
        store(slopes + row, load(slopes + row) * fma(-output, output, 1.0))


@inlined
def _add_cross_entropy(at: _Pointers, start: int, rows: int) -> None:
    """Its slope before the tanh is y - target, which stays sound where y saturates."""
    shares, gains = at.pool + (at.shares + start), at.pool + (at.gains + start)
    for row in range(0, rows, LANES):
        store(
            at.slopes + row,
            fma(load(at.y + row), load(shares + row), load(at.slopes + row) - load(gains + row)),
        )


@inlined
def _clear(floats: Any, count: int) -> None:
    for index in range(count):
        floats[index] = 0


@inlined
def _add_lanes(sums: Any, size: int, gradient: Any) -> None:
    """Add each parameter's lanes to its gradient, by halving `sums` in place until one lane is left."""
    for halving in range(1, _HALVINGS + 1):
        for index in range(0, size * LANES >> halving, LANES):
            store(sums + index, add_pairs(load(sums + 2 * index), load(sums + (2 * index + LANES))))
    for index in range(0, size, LANES):
        store(gradient + index, load(gradient + index) + load(sums + index))


@inlined
def _adam(
    weights: Any, gradient: Any, means: Any, squares: Any, count: int, step: int, rate: float, decays: Any
) -> None:
    pace, square_scale = rate / (1 - MEAN_DECAY ** float(step)), 1 / (1 - SQUARE_DECAY ** float(step))
    for index in range(0, count, LANES):
        weight = load(weights + index)
        slope = flush(fma(weight, load(decays + index), load(gradient + index)), LEAST_GRADIENT)
        mean = fma(load(means + index), MEAN_DECAY, slope * (1 - MEAN_DECAY))
        square = fma(load(squares + index), SQUARE_DECAY, slope * slope * (1 - SQUARE_DECAY))
        weight = weight - mean * pace / (sqrt(square * square_scale) + EPSILON)
        store(weights + index, flush(weight, LEAST_WEIGHT))
        store(means + index, flush(mean, LEAST_GRADIENT * (1 - MEAN_DECAY)))
        store(squares + index, flush(square, LEAST_GRADIENT**2 * (1 - SQUARE_DECAY)))
