"""Products of a block with a vector that skip the rows which do not count, and add in place.

scipy would visit every row, though most lie outside the margin, and would allocate a vector as
long as the vocabulary for each chunk.
"""

import numpy as np
from scipy import sparse

from offenseval.svm.arrays import Floats, Indices
from offenseval_features.group import Matrix
from offenseval_features.text.compiling import Buffer, Kernel


def add_product(block: Matrix, weights: Floats, rows: Indices, products: Floats) -> None:
    """Add `block[rows] @ weights` to `products[rows]`."""
    if sparse.issparse(block):
        _gather.compiled(*_entries(block), rows, weights, products)
    else:
        products[rows] += (block @ weights)[rows]


def add_correlation(
    block: Matrix, values: Floats, rows: Indices, squared: bool, totals: Floats
) -> None:
    """Add `block.T @ values` to `totals`, where `rows` are those whose value is not 0."""
    if sparse.issparse(block):
        _scatter.compiled(*_entries(block), rows, values, squared, totals)
    else:
        totals += (block**2 if squared else block).T @ values.astype(block.dtype)


def _entries(block: Matrix) -> list[Buffer]:
    """Unsigned indices need no check for a negative one. Read-only views need one compilation."""
    arrays = [block.data.view(), *(a.view(f"u{a.itemsize}") for a in (block.indices, block.indptr))]
    for array in arrays:
        array.flags.writeable = False
    return arrays


@Kernel
def _gather(
    data: Buffer, columns: Buffer, starts: Buffer, rows: Buffer, weights: Buffer, products: Buffer
) -> int:
    for row in rows:
        total = np.float32(0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += data[entry] * weights[columns[entry]]
        products[row] += total
    return 0


@Kernel
def _scatter(
    data: Buffer,
    columns: Buffer,
    starts: Buffer,
    rows: Buffer,
    values: Buffer,
    squared: bool,
    totals: Buffer,
) -> int:
    for row in rows:
        value = values[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            totals[columns[entry]] += value * data[entry] * (data[entry] if squared else 1)
    return 0
