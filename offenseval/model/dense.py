"""A dense layer over 16-bit integers: numpy in plain Python, and vector instructions when compiled.

Integer sums do not depend on their order, so both ways give the same result on every machine.
numba's own loops reach half of this speed, since they never multiply pairs of 16-bit numbers.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from offenseval_features.text.compiling import Buffer, compiled_as

Shorts: TypeAlias = NDArray[np.int16]

ROWS, OUTPUTS = 4, 32  # of the largest tile, whose sums stay in the processor's registers
LARGEST = 8_191  # an output is cut to this, so that the next layer's sums fit in 32 bits


def pack(weights: Shorts) -> Shorts:
    """Order inputs × outputs as `dense` reads them: tiles × pairs of inputs × outputs × 2."""
    padded = np.pad(weights, ((0, 0), (0, -weights.shape[1] % OUTPUTS)))
    return padded.reshape(len(weights) // 2, 2, -1, OUTPUTS).transpose(2, 0, 3, 1).copy()


def _compiled_dense() -> Callable[..., None]:
    from numba import types
    from numba.extending import intrinsic

    def typed(_: Any, inputs: Any, weights: Any, shift: Any, least: Any, outputs: Any) -> Any:
        return types.intp(inputs, weights, types.int32, types.int32, outputs), _emit_tile

    tile: Any = intrinsic(typed)

    def compiled(
        inputs: Buffer, rows: int, weights: Buffer, shift: int, least: int, outputs: Buffer
    ) -> None:
        for part in range(len(weights)):
            row, own = 0, outputs[:, part * OUTPUTS :]
            while row < rows:
                row += tile(inputs[row:], weights[part], shift, least, own[row:])

    return compiled


@compiled_as(_compiled_dense)
def dense(
    inputs: Buffer, rows: int, weights: Buffer, shift: int, least: int, outputs: Buffer
) -> None:
    """Write `inputs @ weights >> shift`, cut to `least` and `LARGEST`, for the first `rows`.

    `weights` come from `pack`. Both arrays need room for a whole number of tiles, and the numbers
    of each row must lie together in memory.
    """
    own = np.asarray(inputs)[:rows].astype(np.float64)  # float64 holds these sums exactly
    sums = own @ np.asarray(weights).transpose(1, 3, 0, 2).reshape(own.shape[1], -1)
    np.asarray(outputs)[:rows] = (sums.astype(np.int64) >> shift).clip(least, LARGEST)


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Write the LLVM code for one tile, which returns its number of rows."""
    from llvmlite import ir
    from numba.core import cgutils

    *_, features = context.codegen().magic_tuple()
    # Lanes are the 32-bit sums in a vector. The smaller tile suits AVX2 and ARM.
    rows, lanes = (ROWS, 16) if "+avx512bw" in features else (2, 8)
    short, whole, index = ir.IntType(16), ir.IntType(32), ir.IntType(64)
    vector, sums_type = ir.VectorType, ir.VectorType(whole, lanes)
    inputs, weights, outputs = (
        context.make_array(signature.args[place])(context, builder, arguments[place])
        for place in (0, 1, 4)
    )

    def address(array: Any, row: Any, column: Any, size: int) -> Any:
        row_bytes = builder.mul(row, builder.extract_value(array.strides, 0))
        start = builder.gep(cgutils.pointer_add(builder, array.data, row_bytes), [column])
        return builder.bitcast(start, vector(short, size).as_pointer())

    def pick(values: Any, places: Any) -> Any:
        return builder.shuffle_vector(values, values, vector(whole, len(places))(list(places)))

    def widen(values: Any) -> Any:
        return builder.sext(values, vector(whole, 2 * lanes))

    def repeat(value: Any) -> Any:
        return pick(builder.insert_element(sums_type(None), value, whole(0)), [0] * lanes)

    sums = {
        (row, first): cgutils.alloca_once_value(builder, sums_type(None))
        for row in range(rows)
        for first in range(0, OUTPUTS, lanes)
    }
    with cgutils.for_range(builder, builder.extract_value(weights.shape, 0)) as pair:
        column = builder.mul(pair.index, index(2))
        for (row, first), total in sums.items():
            two = builder.load(address(inputs, index(row), column, 2), align=2)
            own = builder.load(address(weights, pair.index, index(2 * first), 2 * lanes), align=2)
            products = builder.mul(widen(pick(two, [0, 1] * lanes)), widen(own))
            even, odd = (pick(products, range(start, 2 * lanes, 2)) for start in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
    shift, least, largest = map(repeat, (arguments[2], arguments[3], whole(LARGEST)))
    for (row, first), total in sums.items():
        values = builder.ashr(builder.load(total), shift)
        values = builder.select(builder.icmp_signed("<", values, least), least, values)
        values = builder.select(builder.icmp_signed(">", values, largest), largest, values)
        place = address(outputs, index(row), index(first), lanes)
        builder.store(builder.trunc(values, vector(short, lanes)), place, align=2)
    return index(rows)
