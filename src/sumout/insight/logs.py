"""Sums and differences of numbers that are held as natural logarithms."""

import numpy as np
from numpy.typing import NDArray

from sumout.model.arrays import Floats

_ROUNDING = 2e-14  # for each unit of a logarithm's size


def total(logs: Floats, axis: int = 0) -> Floats:
    return np.logaddexp.reduce(logs, axis, initial=-np.inf)


def total_of_others(logs: Floats, axis: int) -> Floats:
    """For each place along an axis, the sum over all the other places. Nothing is subtracted."""
    logs = logs.swapaxes(axis, -1)
    before, after = np.full((2, *logs.shape), -np.inf)
    np.logaddexp.accumulate(logs[..., :-1], -1, out=before[..., 1:])
    np.logaddexp.accumulate(logs[..., :0:-1], -1, out=after[..., -2::-1])
    return np.logaddexp(before, after).swapaxes(axis, -1)


def exceeds(left: Floats, right: Floats) -> NDArray[np.bool_]:
    """Where one number is above another by more than rounding explains."""
    with np.errstate(invalid="ignore"):
        return left - right > _ROUNDING * (1 + np.abs(left))


def differ(left: Floats, right: Floats) -> NDArray[np.bool_]:
    return exceeds(np.maximum(left, right), np.minimum(left, right))


def difference(left: Floats, right: Floats, unit: Floats | float = 0.0) -> Floats:
    """(left - right) / unit as a plain number: exactly 0 if only rounding parts the two."""
    high, low = np.maximum(left, right), np.minimum(left, right)
    with np.errstate(all="ignore"):
        size = np.exp(high - unit + np.log(-np.expm1(low - high)))
    return np.where(exceeds(high, low), np.where(left > right, size, -size), 0.0)
