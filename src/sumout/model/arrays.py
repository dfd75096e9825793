"""Names for the kinds of array that pass between the layers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Scope = tuple[int, ...]
"""Variables, by their position in the model."""


def frozen(values: ArrayLike) -> Floats:
    """A read-only copy in float64."""
    array = np.array(values, dtype=np.float64, order="C")
    array.flags.writeable = False
    return array


def log(values: ArrayLike) -> Floats:
    """The natural logarithm, for which zero is an ordinary argument."""
    with np.errstate(divide="ignore"):
        return np.log(values)
