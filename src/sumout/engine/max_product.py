"""The matrix product with the maximum in place of the sum, which BLAS does not offer."""

import numpy as np

from sumout.model.arrays import Floats
from sumout.model.jit import kernel

_COLUMNS_AT_ONCE = 512


def max_product(first: Floats, second: Floats, out: Floats | None = None) -> Floats:
    flipped = first.shape[1] > second.shape[2]  # The innermost loop should be the longest.
    if flipped:
        first, second = second.mT, first.mT
    result = np.zeros((*first.shape[:2], second.shape[2]))
    first, second = (np.require(each, requirements=["C", "W"]) for each in (first, second))
    _accumulate(first, second, result)
    result = result.mT if flipped else result
    if out is not None:
        out[...] = result
    return result


@kernel
def _accumulate(first: Floats, second: Floats, result: Floats) -> None:
    batches, rows, columns = result.shape
    for batch in range(batches):
        for start in range(0, columns, _COLUMNS_AT_ONCE):
            stop = min(start + _COLUMNS_AT_ONCE, columns)
            for row in range(rows):
                for inner in range(first.shape[2]):
                    factor = first[batch, row, inner]
                    if factor > 0:
                        for column in range(np.uint64(start), np.uint64(stop)):
                            product = factor * second[batch, inner, column]
                            result[batch, row, column] = max(result[batch, row, column], product)
