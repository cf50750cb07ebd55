"""Two things that the processor does at once, and Numba would compile to slow scalar loops."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from typelink.methods.contextual.profiles import Singles

Product = Callable[[Singles, Singles, Singles, Singles], None]

_SUMS = 4
"""Partial sums, so that no addition waits for the one before."""


def _count_bits(_: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, values: builder.ctpop(values[0])


count_bits: Callable[[int], int] = intrinsic(_count_bits)


def product(width: int, rectified: bool = False) -> Product:
    """A compiled function of (y, start, x, matrix) that sets `y = start + x @ matrix`, or its
    positive part. All are contiguous float32, and `x` may be longer than the matrix is high.

    BLAS is no faster at these sizes, and its last bits depend on what else is in the batch.
    """
    vector, lane = ir.VectorType(ir.FloatType(), width), ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        y, start, x, matrix = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )

        def row(array: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index])

        def add(total: Any, index: Any) -> None:
            factor = builder.load(builder.gep(x.data, [index]))
            factor = builder.insert_element(vector(None), factor, lane(0))
            factor = builder.shuffle_vector(factor, factor, ir.VectorType(lane, width)(None))
            term = builder.fmul(
                factor, builder.load(row(matrix, index), align=4), flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)

        height = builder.extract_value(matrix.shape, 0)
        number = height.type
        even = builder.and_(height, number(-_SUMS))
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_SUMS)]
        with cgutils.for_range_slice(builder, number(0), even, number(_SUMS)) as (index, _):
            for offset, total in enumerate(sums):
                add(total, builder.add(index, number(offset)))
        with cgutils.for_range_slice(builder, even, height, number(1)) as (index, _):
            add(sums[0], index)
        result = builder.load(row(start, number(0)), align=4)
        for total in sums:
            result = builder.fadd(result, builder.load(total))
        if rectified:
            positive = builder.fcmp_ordered(">", result, vector(None))
            result = builder.select(positive, result, vector(None))
        builder.store(result, row(y, number(0)), align=4)
        return context.get_dummy_value()

    def typed(_: Any, y: Any, start: Any, x: Any, matrix: Any) -> Any:
        arrays = y, start, x, matrix
        if all(each.dtype == types.float32 and each.layout == "C" for each in arrays):
            return types.void(*arrays), generate
        return None

    compiled: Product = intrinsic(typed)
    return compiled
