"""Tiles of vector registers, as a Numba type.

LLVM's auto-vectoriser neither keeps a block of sums in registers nor uses AVX-512's full width, so the
kernel spells its vectors out. A tile is a small grid of vectors, each of `LANES` floats. Arithmetic
broadcasts over the grid as in NumPy, scalars included, so `fma(column, row, sums)` is an outer product.
Only generic LLVM instructions are used, and none is reordered, so the code is right on any CPU.

Everything here can be called from compiled code only. Nothing checks bounds.
"""

import operator
import platform
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

# The CPU that Numba compiles for, and keys its cache by: the host, unless the user has named another.
_NAMED = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (codegen.get_host_cpu_features() if _NAMED is None else _NAMED).split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
REGISTERS = 32 if "+avx512f" in _FEATURES or platform.machine().lower() in ("arm64", "aarch64") else 16

# tanh(x) is x * P(x^2) / Q(x^2) to within 1.1e-6: a minimax fit on [-7, 7] that stays inside (-1, 1).
_TANH_LIMIT = 7.0
_TANH_P = (3.993739711539815e-06, 0.0022926743422904713, 0.12321704680138246, 1.0)
_TANH_Q = (0.0001439366551022041, 0.021149877520517592, 0.4565436687019357, 1.0)

Formula = Callable[..., ir.Value]  # (builder, one vector for each operand) -> vector

# A part of a compiled function: with no entry from Python and no cache of its own, it compiles sooner.
inlined = register_jitable(forceinline=True, error_model="numpy")
intrinsic: Any = extending.intrinsic  # its annotations describe the definition, not the call


class Tile(types.Type):
    def __init__(self, dtype: types.Float, height: int, width: int) -> None:
        self.dtype, self.height, self.width = dtype, height, width
        super().__init__(f"Tile({dtype}, {height}, {width})")


class Pointer(types.CPointer):
    """A place in an array. Unlike a slice it has no reference count, so `pointer + n` costs nothing."""


register_model(Pointer)(models.PointerModel)


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        vector = ir.VectorType(manager.lookup(tile.dtype).get_value_type(), LANES)
        super().__init__(manager, tile, ir.ArrayType(vector, tile.height * tile.width))


@intrinsic
def pointer_to(_: Any, array: Any) -> Any:
    """The start of a contiguous array, which must outlive the pointer: pass it in from Python."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        return context.make_array(array)(context, builder, values[0]).data

    return Pointer(array.dtype)(array), generate


@type_callable(operator.add)
def _type_advance(_: Any) -> Any:
    return lambda pointer, count: pointer if isinstance(pointer, Pointer) else None


@lower_builtin(operator.add, Pointer, types.Integer)
def _advance(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
    return builder.gep(values[0], [context.cast(builder, values[1], signature.args[1], types.intp)])


def loader(height: int, width: int, *, stride: int = LANES, spread: bool = False) -> Any:
    """A function that reads a tile of this shape from a pointer, with its vectors `stride` floats apart.

    With `spread`, each vector is one float repeated over the lanes.
    """

    def load(_: Any, pointer: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
            places = _places(builder, values[0], height * width, stride)
            if spread:
                return cgutils.pack_array(builder, [_splat(builder, builder.load(p)) for p in places])
            vectors = [builder.load(_as_vector(builder, place), align=4) for place in places]
            return cgutils.pack_array(builder, vectors)

        return Tile(pointer.dtype, height, width)(pointer), generate

    return intrinsic(load)


@intrinsic
def store(_: Any, pointer: Any, tile: Any) -> Any:
    """Write a tile's vectors one after another, row by row."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        vectors = cgutils.unpack_tuple(builder, values[1])
        for place, vector in zip(_places(builder, values[0], len(vectors), LANES), vectors, strict=True):
            builder.store(vector, _as_vector(builder, place), align=4)

    return types.void(pointer, tile), generate


@intrinsic
def sum_across(_: Any, tile: Any) -> Any:
    """Add up each row of a tile, leaving one column."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> ir.Value:
        vectors = cgutils.unpack_tuple(builder, values[0])
        rows = [vectors[start : start + tile.width] for start in range(0, len(vectors), tile.width)]
        return cgutils.pack_array(builder, [reduce(builder.fadd, row) for row in rows])

    return Tile(tile.dtype, tile.height, 1)(tile), generate


def _places(builder: Any, pointer: ir.Value, count: int, stride: int) -> list[ir.Value]:
    return [builder.gep(pointer, [cgutils.intp_t(index * stride)]) for index in range(count)]


def _as_vector(builder: Any, pointer: ir.Value) -> ir.Value:
    return builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, LANES).as_pointer())


def _shuffle(builder: Any, left: ir.Value, right: ir.Value, lanes: list[int]) -> ir.Value:
    return builder.shuffle_vector(left, right, ir.VectorType(cgutils.int32_t, LANES)(lanes))


def _splat(builder: Any, scalar: ir.Value) -> ir.Value:
    vector = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, cgutils.int32_t(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


def _broadcast(*operands: Any) -> Tile | None:
    tiles = [operand for operand in operands if isinstance(operand, Tile)]
    if not tiles:
        return None
    return Tile(tiles[0].dtype, max(tile.height for tile in tiles), max(tile.width for tile in tiles))


def _define(function: Any, formula: Formula, operands: int) -> None:
    """Teach Numba `function` on tiles: `formula`, vector by vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        result = signature.return_type

        def pick(kind: Any, value: ir.Value, row: int, column: int) -> ir.Value:
            if isinstance(kind, Tile):
                return builder.extract_value(value, row % kind.height * kind.width + column % kind.width)
            return _splat(builder, context.cast(builder, value, kind, result.dtype))

        typed = list(zip(signature.args, values, strict=True))
        vectors = [
            formula(builder, *(pick(kind, value, row, column) for kind, value in typed))
            for row in range(result.height)
            for column in range(result.width)
        ]
        return cgutils.pack_array(builder, vectors)

    # Numba reads the number of operands from the typing function's own signature.
    typers: list[Any] = [
        lambda a: _broadcast(a),
        lambda a, b: _broadcast(a, b),
        lambda a, b, c: _broadcast(a, b, c),
    ]
    type_callable(function)(lambda _: typers[operands - 1])
    lower_builtin(function, Tile, *[types.Any] * (operands - 1))(generate)
    if operands > 1:
        lower_builtin(function, types.Number, Tile, *[types.Any] * (operands - 2))(generate)


def _on_tiles(formula: Formula) -> Any:
    """Turn a formula on vectors into a function on tiles. Other formulas still call it with their builder."""
    _define(formula, formula, formula.__code__.co_argcount - 1)
    return formula


def _call(builder: Any, name: str, *vectors: ir.Value) -> ir.Value:
    kind = vectors[0].type
    declaration = ir.FunctionType(kind, [kind] * len(vectors))
    name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, declaration, name), vectors)


_define(operator.add, ir.IRBuilder.fadd, 2)
_define(operator.sub, ir.IRBuilder.fsub, 2)
_define(operator.mul, ir.IRBuilder.fmul, 2)
_define(operator.truediv, ir.IRBuilder.fdiv, 2)
_define(operator.neg, ir.IRBuilder.fneg, 1)


@_on_tiles
def fma(builder: Any, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    """a * b + c, in one instruction where the CPU has it."""
    return _call(builder, "fmuladd", a, b, c)


@_on_tiles
def sqrt(builder: Any, x: ir.Value) -> ir.Value:
    return _call(builder, "sqrt", x)


@_on_tiles
def clip(builder: Any, x: ir.Value, low: ir.Value, high: ir.Value) -> ir.Value:
    """Like NumPy's, this lets NaN through."""
    x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@_on_tiles
def flush(builder: Any, x: ir.Value, least: ir.Value) -> ir.Value:
    """Zero where |x| < least, else x."""
    return builder.select(builder.fcmp_ordered("<", _call(builder, "fabs", x), least), x.type(None), x)


@_on_tiles
def tanh(builder: Any, x: ir.Value) -> ir.Value:
    def constant(value: float) -> ir.Value:
        return x.type([value] * LANES)

    def polynomial(coefficients: tuple[float, ...]) -> ir.Value:
        return reduce(lambda total, term: fma(builder, total, square, term), map(constant, coefficients))

    x = clip(builder, x, constant(-_TANH_LIMIT), constant(_TANH_LIMIT))
    square = builder.fmul(x, x)
    return builder.fdiv(builder.fmul(x, polynomial(_TANH_P)), polynomial(_TANH_Q))


@_on_tiles
def add_pairs(builder: Any, left: ir.Value, right: ir.Value) -> ir.Value:
    """The sums of neighbouring lanes: those of `left`, then those of `right`."""
    even, odd = (_shuffle(builder, left, right, list(range(start, 2 * LANES, 2))) for start in (0, 1))
    return builder.fadd(even, odd)
