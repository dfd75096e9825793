"""Where the entries of a table lie in flat memory."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sumout.model.arrays import Integers, Scope


def strides_of(order: Scope, sizes: Sequence[int]) -> dict[int, int]:
    """The stride of each variable in a table whose axes are in this order."""
    strides, stride = {}, 1
    for variable in reversed(order):
        strides[variable] = stride
        stride *= sizes[variable]
    return strides


def offsets_of(scope: Iterable[int], strides: Mapping[int, int], sizes: Sequence[int]) -> Integers:
    """For each state of `scope`, the last variable fastest, its offset under these strides."""
    offsets = np.zeros(1, np.intp)
    for variable in reversed(list(scope)):
        offsets = (np.arange(sizes[variable])[:, None] * strides.get(variable, 0) + offsets).ravel()
    return offsets
