"""Several numbers as one value in compiled code, so that each instruction serves them all.

Lanes have Python's arithmetic, comparisons, `abs`, `min` and `max`, with each other and with
plain numbers. A result is float32 if all its operands are, and otherwise float64, so it is the
very number that a loop would give. Numba's own vectoriser leaves most loops over records scalar.
Nothing here checks its bounds, and every array must be contiguous.
"""

# mypy: disable-error-code="import-untyped, untyped-decorator"

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# For annotations: no Python type can express one.
Lanes = Any
# Four float64s fill 256 bits. Any wider, and some processors slow their clock for all that follows.
LANES = 4
_CACHE_LINE = 64


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        one = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(one, lanes.count))


def _common(*operands: Any) -> _Lanes | None:
    """The lanes in which these meet. None if all are plain numbers."""
    counts = [each.count for each in operands if isinstance(each, _Lanes)]
    dtypes = {each.dtype if isinstance(each, _Lanes) else each for each in operands}
    dtype = types.float32 if dtypes <= {types.float32, types.boolean} else types.float64
    return _Lanes(dtype, counts[0]) if counts else None


def _cast(context: Any, builder: Any, value: Any, source: Any, target: _Lanes) -> Any:
    vector = context.get_value_type(target)
    if not isinstance(source, _Lanes):
        one = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(None), one, ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * target.count)
    if source.dtype == types.boolean:
        return builder.uitofp(value, vector)
    if source == target:
        return value
    return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, vector)


def _shuffle(builder: Any, one: Any, other: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _define(function: Any, emit: Callable[[Any, Any, Any], Any], dtype: Any = None) -> None:
    def typer(one: Any, other: Any) -> Any:
        common = _common(one, other)
        return common and _Lanes(dtype or common.dtype, common.count)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(*signature.args)
        assert common
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_cast(context, builder, *pair, common) for pair in pairs))

    type_callable(function)(lambda context: typer)
    for operands in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(function, *operands)(lower)


def _compare(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, one, other: builder.fcmp_ordered(sign, one, other)


def _pick(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.lt, _compare("<"), types.boolean)
_define(operator.gt, _compare(">"), types.boolean)
_define(operator.eq, _compare("=="), types.boolean)
_define(min, _pick("<"))
_define(max, _pick(">"))
type_callable(abs)(lambda context: lambda value: _common(value))


@lower_builtin(abs, _Lanes)
def _abs(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes, vector = signature.return_type, values[0].type
    name = f"llvm.fabs.v{lanes.count}f{lanes.dtype.bitwidth}"
    kind = ir.FunctionType(vector, [vector])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, pointee: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), pointee.as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """`load(array, index, count)`: the run number `index` of `count` floats, a constant."""
    lanes = _Lanes(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at, vector = builder.mul(values[1], values[2]), context.get_value_type(lanes)
        return builder.load(_address(context, builder, array, values[0], at, vector), align=4)

    return lanes(array, types.intp, count), build


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store(array, index, lanes)`: write them where `load` would find them."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _cast(context, builder, values[2], lanes, _Lanes(array.dtype, lanes.count))
        at = builder.mul(values[1], values[1].type(lanes.count))
        builder.store(value, _address(context, builder, array, values[0], at, value.type), align=4)

    return types.void(array, types.intp, lanes), build


@intrinsic(prefer_literal=True)
def spread(typing: Any, number: Any, count: Any) -> Any:
    """`spread(number, count)`: it in each of `count` lanes, as float64."""
    lanes = _Lanes(types.float64, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _cast(context, builder, values[0], types.float64, lanes)

    return lanes(types.float64, count), build


@intrinsic
def single(typing: Any, value: Any) -> Any:
    """`single(value)`: lanes or a plain number, rounded to float32."""
    plain = not isinstance(value, _Lanes)
    result = types.float32 if plain else _Lanes(types.float32, value.count)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if plain:
            return context.cast(builder, values[0], value, result)
        return _cast(context, builder, values[0], value, result)

    return result(value), build


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`where(condition, yes, no)`: lane by lane, as in NumPy."""
    result = _common(condition, yes, no)
    assert result

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (yes, no), strict=True)
        return builder.select(values[0], *(_cast(context, builder, *p, result) for p in pairs))

    return result(condition, yes, no), build


@intrinsic
def transpose(typing: Any, target: Any, at: Any, step: Any, source: Any, first: Any) -> Any:
    """`transpose(target, at, step, source, first)`, of a `source` that is `LANES` wide.

    Take `LANES` of its rows from `first` on, and write their columns into the flat `target`, at
    `at`, `at + step`, and so on.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, at, step, origin, first = values
        vector, number = context.get_value_type(_Lanes(source.dtype, LANES)), at.type
        start = builder.mul(first, number(LANES))
        top = _address(context, builder, source, origin, start, vector)
        rows = [builder.load(builder.gep(top, [number(row)]), align=4) for row in range(LANES)]
        # Four rows are transposed by interleaving those two apart, and then the neighbours.
        for apart in (2, 1):
            for row in (row for row in range(LANES) if not row & apart):
                pair = rows[row], rows[row + apart]
                rows[row] = _shuffle(builder, *pair, [0, 4, 1, 5])
                rows[row + apart] = _shuffle(builder, *pair, [2, 6, 3, 7])
        for column in range(LANES):
            offset = builder.mul(step, number(column))
            place = _address(context, builder, target, to, builder.add(at, offset), vector)
            builder.store(rows[column], place, align=4)

    return types.void(target, types.intp, types.intp, source, types.intp), build


@intrinsic
def copy_run(typing: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """`copy_run(target, at, source, start, count)`: a memcpy between flat arrays of one dtype.

    Numba's own slices and loops copy a short run value by value.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        one = context.get_data_type(target.dtype)
        to = _address(context, builder, target, values[0], values[1], one)
        origin = _address(context, builder, source, values[2], values[3], one)
        cgutils.raw_memcpy(builder, to, origin, values[4], target.dtype.bitwidth // 8)

    return types.void(target, types.intp, source, types.intp, types.intp), build


@intrinsic(prefer_literal=True)
def copy_padded(
    typing: Any, target: Any, at: Any, source: Any, start: Any, count: Any, width: Any
) -> Any:
    """`copy_padded(target, at, source, start, count, width)`: `copy_run`, and zeros up to `width`.

    `width` is a constant, and that many values of `source` are read.
    """
    lanes = _Lanes(target.dtype, 256 // target.dtype.bitwidth)
    last = width.literal_value - lanes.count

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector, number = context.get_value_type(lanes), values[1].type
        end = _cast(context, builder, values[4], types.intp, lanes)
        # In whole vectors, of which the last overlaps, since an odd width compiles badly.
        for first in (*range(0, last, lanes.count), last):
            to, origin = (
                _address(context, builder, kind, array, builder.add(place, number(first)), vector)
                for kind, array, place in ((target, *values[:2]), (source, *values[2:4]))
            )
            places = vector([float(first + lane) for lane in range(lanes.count)])
            kept, run = builder.fcmp_ordered("<", places, end), builder.load(origin, align=4)
            builder.store(builder.select(kept, run, vector(None)), to, align=4)

    return types.void(target, types.intp, source, types.intp, types.intp, width), build


@intrinsic(prefer_literal=True)
def prefetch(typing: Any, array: Any, at: Any, count: Any) -> Any:
    """`prefetch(array, at, count)`: begin to bring `count` items of a flat array into the cache.

    `count` is a constant. It is only a hint, so the items may lie beyond the array's end.
    """
    items = count.literal_value

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        start = _address(context, builder, array, values[0], values[1], ir.IntType(8))
        options = [ir.IntType(32)(option) for option in (1, 3, 1)]  # To write, near, as data.
        kind = ir.FunctionType(ir.VoidType(), [start.type, *(each.type for each in options)])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        size = items * context.get_abi_sizeof(context.get_data_type(array.dtype))
        for line in range(0, size, _CACHE_LINE):
            builder.call(hint, [builder.gep(start, [values[1].type(line)]), *options])

    return types.void(array, types.intp, count), build
