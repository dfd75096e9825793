"""Arrays of non-negative numbers of any magnitude, as precise as floats."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sumout.model.arrays import Floats, Integers, log

_MOST_DRIFT = 500  # A product or a ratio of two such mantissas is still a normal float.
_ZERO_EXPONENT = np.int64(-(2**60))  # below any real exponent, and two of them still add
_LN2 = math.log(2)


class Scaled:
    """The numbers mantissas × 2**exponents. No mantissa but 0 is beyond 2**±drift.

    While the entries are near enough to each other, one int is the exponent of all, and they cost
    no more than plain floats. Otherwise each has its own.
    """

    __slots__ = ("drift", "exponents", "mantissas")

    def __init__(self, mantissas: Any, exponents: Any = 0, drift: float = math.inf) -> None:
        if drift > _MOST_DRIFT or type(exponents) is not int:
            mantissas, exponents = _split(mantissas, exponents)
            top = int(exponents.max()) if mantissas.any() else 0
            drift = top - int(exponents.min(where=mantissas != 0, initial=top)) + 1
            if drift <= _MOST_DRIFT:
                mantissas, exponents = np.ldexp(mantissas, exponents - top), top
            else:
                drift = 1
        self.mantissas: Floats = mantissas
        self.exponents = exponents
        self.drift = drift

    @classmethod
    def exp(cls, logs: Floats) -> "Scaled":
        exponents = np.floor(np.where(logs > -np.inf, logs, 0) / _LN2).astype(np.int64)
        return cls(np.exp(logs - exponents * _LN2), exponents)

    def floats(self) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(np.ldexp(self.mantissas, np.asarray(self.exponents)))

    def logs(self) -> Floats:
        fractions, exponents = _split(self.mantissas, self.exponents)
        return np.asarray(log(2 * fractions) + (exponents - 1) * _LN2)

    def viewed(self, view: Callable[[Any], Any]) -> "Scaled":
        """The same numbers, indexed, transposed or reshaped."""
        shared = type(self.exponents) is int
        exponents = self.exponents if shared else view(self.exponents)
        return Scaled(view(self.mantissas), exponents, self.drift)

    def __mul__(self, other: "Scaled") -> "Scaled":
        exponents = self.exponents + other.exponents
        return Scaled(self.mantissas * other.mantissas, exponents, self.drift + other.drift)

    def __truediv__(self, other: "Scaled") -> "Scaled":
        """Take 0/0 to be 0."""
        divisors = other.mantissas
        if not divisors.all():
            if np.any(self.mantissas * (divisors == 0)):
                raise ZeroDivisionError
            divisors = divisors + (divisors == 0)
        exponents = self.exponents - other.exponents
        return Scaled(self.mantissas / divisors, exponents, self.drift + other.drift)

    def __add__(self, other: "Scaled") -> "Scaled":
        left, left_power = _split(self.mantissas, self.exponents)
        right, right_power = _split(other.mantissas, other.exponents)
        top = np.maximum(left_power, right_power)
        return Scaled(np.ldexp(left, left_power - top) + np.ldexp(right, right_power - top), top)

    def folded(self, operation: np.ufunc, axes: tuple[int, ...]) -> "Scaled":
        """The sums or the maxima along some axes."""
        mantissas, exponents = self._levelled(axes)
        folded = operation.reduce(mantissas, axes)
        return Scaled(folded, exponents, self.drift + math.log2(mantissas.size / folded.size))

    def argmax(self, axis: int) -> Integers:
        return np.asarray(self._levelled((axis,))[0].argmax(axis))

    def _levelled(self, axes: tuple[int, ...]) -> tuple[Floats, Any]:
        """The entries as multiples of one power of two along `axes`, and that power."""
        if type(self.exponents) is int:
            return self.mantissas, self.exponents
        top = self.exponents.max(axes, keepdims=True)
        return np.ldexp(self.mantissas, self.exponents - top), top.squeeze(axes)


def _split(mantissas: Any, exponents: Any) -> tuple[Floats, Integers]:
    """The same numbers as fractions from ½ to 1, each with an exponent of its own."""
    fractions, carried = np.frexp(mantissas)
    return fractions, np.where(fractions, carried.astype(np.int64) + exponents, _ZERO_EXPONENT)
