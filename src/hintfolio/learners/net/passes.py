"""One network's forward and backward pass over one block of rows, with the rows on the vector lanes.

Hidden units come in groups of `UNITS`, and rows in strips of `STRIP`. The pointers lead to:

    x        (strip, padded input, row in strip)
    h        (group, row // LANES, unit, lane), with room for `BLOCK` rows
    weights  (group, padded input + bias + output weight, unit), then the output bias
    sums     as `weights`, with a last axis of lanes: each lane's share of the gradient
"""

from typing import Any, NamedTuple

from hintfolio.learners.net.tiles import LANES, REGISTERS, fma, inlined, loader, store, sum_across, tanh

# Both products keep a tile of sums in registers: UNITS wide, and STRIP rows or INPUTS inputs high.
UNITS = 4
INPUTS = 3 if REGISTERS > 16 else 2  # with 16 registers, a third row of sums spills to memory
STRIP = LANES * REGISTERS // 8
BLOCK = 256  # rows whose inputs and activations stay in the nearest cache between the two passes

load = loader(1, 1)
_load_strip = loader(STRIP // LANES, 1)
_load_units = loader(1, UNITS)
_load_inputs = loader(INPUTS, 1, stride=STRIP)
_load_sums = loader(INPUTS, UNITS)
_spread_units = loader(1, UNITS, stride=1, spread=True)
_spread_biases = loader(STRIP // LANES, 1, stride=0, spread=True)


class Shape(NamedTuple):
    """A network's size. The padding inputs and units have weights of 0, which training leaves at 0."""

    inputs: int
    padded_inputs: int
    groups: int
    linear: bool  # no tanh on the output


@inlined
def forward(x: Any, rows: int, weights: Any, shape: Shape, h: Any, y: Any) -> None:
    """Fill `h` with the hidden activations and `y` with the outputs."""
    group_size = (shape.padded_inputs + 2) * UNITS
    for row in range(0, rows, STRIP):
        strip = x + row * shape.padded_inputs
        output = _spread_biases(weights + shape.groups * group_size)
        for group in range(shape.groups):
            first = weights + group * group_size
            biases = first + shape.padded_inputs * UNITS
            total = fma(_load_strip(strip), _spread_units(first), _spread_units(biases))
            for column in range(1, shape.inputs):
                total = fma(_load_strip(strip + column * STRIP), _spread_units(first + column * UNITS), total)
            activations = tanh(total)
            store(h + (group * BLOCK + row) * UNITS, activations)
            output = output + sum_across(activations * _spread_units(biases + UNITS))
        store(y + row, output)
    if not shape.linear:
        for row in range(0, rows, STRIP):
            store(y + row, tanh(_load_strip(y + row)))


@inlined
def backward(x: Any, rows: int, weights: Any, shape: Shape, h: Any, slopes: Any, sums: Any) -> None:
    """Add to `sums` the gradient, given the loss's `slopes` in the output before its tanh. Overwrites `h`."""
    group_size = (shape.padded_inputs + 2) * UNITS
    for group in range(shape.groups):
        first, units = group * group_size, h + group * BLOCK * UNITS
        biases = first + shape.padded_inputs * UNITS
        _through_units(rows, weights + biases + UNITS, units, slopes, sums + biases * LANES)
        for column in range(0, shape.padded_inputs, INPUTS):
            place = sums + (first + column * UNITS) * LANES
            _through_inputs(x + column * STRIP, rows, shape.padded_inputs, units, place)
    place = sums + shape.groups * group_size * LANES
    total = load(place)
    for row in range(0, rows, LANES):
        total = total + load(slopes + row)
    store(place, total)


@inlined
def _through_units(rows: int, outgoing: Any, h: Any, slopes: Any, sums: Any) -> None:
    """Sum the gradient of a group's biases and output weights, and turn `h` into the slopes at the units."""
    output_weights = _spread_units(outgoing)
    of_biases, of_outputs = _load_units(sums), _load_units(sums + UNITS * LANES)
    for row in range(0, rows, LANES):
        slope, activations = load(slopes + row), _load_units(h + row * UNITS)
        product = slope * activations
        unit_slopes = fma(-product, activations, slope) * output_weights
        store(h + row * UNITS, unit_slopes)
        of_biases, of_outputs = of_biases + unit_slopes, of_outputs + product
    store(sums, of_biases)
    store(sums + UNITS * LANES, of_outputs)


@inlined
def _through_inputs(x: Any, rows: int, padded_inputs: int, unit_slopes: Any, sums: Any) -> None:
    """Sum the gradient of the weights from `INPUTS` inputs to a group."""
    total = _load_sums(sums)
    for row in range(0, rows, STRIP):
        strip, slopes = x + row * padded_inputs, unit_slopes + row * UNITS
        for lane in range(0, STRIP, LANES):
            total = fma(_load_inputs(strip + lane), _load_units(slopes + lane * UNITS), total)
    store(sums, total)
