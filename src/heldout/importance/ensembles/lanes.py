"""Operations on 32 neighbouring values at once, which Numba does not vectorise by itself.

They are plain LLVM vectors, so they compile for any processor. Bit i of a mask stands for value i.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

LANES = 32
_MASK = ir.IntType(LANES)


def _lanes(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _spread(builder: Any, value: Any, count: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(empty, value, _MASK(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_MASK, count), None))


@intrinsic  # type: ignore[untyped-decorator]
def at_most(_: Any, array: Any, start: Any, threshold: Any) -> Any:
    """The mask of `array[start : start + 32] <= threshold`."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = builder.load(_lanes(context, builder, array, *given[:2]), align=4)
        mask = builder.bitcast(builder.fcmp_ordered("<=", values, _spread(builder, given[2])), _MASK)
        return builder.zext(mask, ir.IntType(64))

    return types.int64(array, types.int64, types.float32), build


@intrinsic  # type: ignore[untyped-decorator]
def add_where(_: Any, array: Any, start: Any, mask: Any, amount: Any) -> Any:
    """`array[start : start + 32][mask] += amount`."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        place = _lanes(context, builder, array, *given[:2])
        bits = ir.Constant(ir.VectorType(ir.IntType(64), LANES), [1 << lane for lane in range(LANES)])
        chosen = builder.icmp_unsigned("==", builder.and_(_spread(builder, given[2]), bits), bits)
        amounts = _spread(builder, given[3])
        amounts = builder.select(chosen, amounts, ir.Constant(amounts.type, None))
        builder.store(builder.fadd(builder.load(place, align=8), amounts), place, align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64, types.float64), build


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), build
