"""The engine's tables, which carry what is needed to prove that no product leaves the floats."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sumout.engine.device import namespace, to_host
from sumout.model.arrays import Floats, Scope, log

CASES = -1
"""Stands in a scope for an axis with a place for each of many cases. It is never eliminated."""

SAFE_RANGE = 980.0
"""Numbers between two to this power and its inverse keep all their digits, and can be added up."""

COMFORTABLE_RANGE = SAFE_RANGE / 2
"""A table whose bounds pass this is scanned and scaled, so that its next product is safe."""

LN2 = math.log(2)


class Potential(NamedTuple):
    """The numbers `values * 2**exponent`, with an exponent for each case if there are many.

    `floor` and `ceiling` bound log2 of the non-zero values. A table whose entries lie too far
    apart for floats has a floor of -inf, and its values are natural logarithms.
    """

    scope: Scope
    values: Any  # on the host or on a device
    exponent: Any = 0
    floor: float = 0.0
    ceiling: float = 0.0

    @classmethod
    def of(cls, scope: Scope, values: Any, exponent: Any = 0) -> "Potential":
        """Scan the values for their true bounds, and centre those on one if they are far out."""
        high, low = _extremes(scope, values, zero=0.0, neutral=1.0)
        if CASES not in scope and low > 1e-30 and high < 1e30:
            return cls(scope, values, exponent, math.log2(low), math.log2(high))
        floor, ceiling = np.log2(low), np.log2(high)
        if np.max(ceiling - floor) > 2 * SAFE_RANGE:
            return cls.of_logs(scope, cls(scope, values).as_logs(values), exponent)
        shift = np.clip(np.round((floor + ceiling) / 2), -SAFE_RANGE, SAFE_RANGE)
        values = values * _along_cases(namespace(values), scope, np.exp2(-shift))
        return cls(scope, values, exponent + shift, np.min(floor - shift), np.max(ceiling - shift))

    @classmethod
    def of_logs(cls, scope: Scope, logs: Any, exponent: Any = 0) -> "Potential":
        """Take logarithms, and return to plain numbers if their range allows."""
        xp = namespace(logs)
        ceiling, floor = (each / LN2 for each in _extremes(scope, logs, -math.inf, neutral=0.0))
        plain = np.max(ceiling - floor) < 2 * COMFORTABLE_RANGE
        shift = np.round((floor + ceiling) / 2 if plain else ceiling)
        logs = logs - _along_cases(xp, scope, shift * LN2)
        if not plain:
            return cls(scope, logs, exponent + shift, -math.inf)
        bounds = np.min(floor - shift), np.max(ceiling - shift)
        return cls(scope, xp.exp(logs), exponent + shift, *bounds)

    def multiplies_safely(self, other: "Potential") -> bool:
        return (
            self.floor + other.floor >= -SAFE_RANGE and self.ceiling + other.ceiling <= SAFE_RANGE
        )

    @property
    def in_logs(self) -> bool:
        return self.floor == -math.inf

    def as_logs(self, part: Any) -> Any:
        """The logarithms of some of the values."""
        if self.in_logs:
            return part
        with np.errstate(divide="ignore"):
            return namespace(part).log(part)

    def fixed(self, states: Mapping[int, int]) -> "Potential":
        """The part of the table in which some variables have the given states."""
        if states.keys().isdisjoint(self.scope):
            return self
        index = (*(states.get(variable, slice(None)) for variable in self.scope), ...)
        scope = tuple([variable for variable in self.scope if variable not in states])
        return self._replace(scope=scope, values=self.values[index])

    def read(self, scope: Scope) -> tuple[Floats, Floats]:
        """On the host, the logarithms of the values with axes as in `scope`, and of the scale."""
        values = to_host(self.values).transpose([self.scope.index(each) for each in scope])
        scale = np.reshape(self.exponent * LN2, [-1 if each == CASES else 1 for each in scope])
        return values if self.in_logs else log(values), scale


def _extremes(scope: Scope, values: Any, zero: float, neutral: float) -> tuple[Any, Any]:
    """The largest entry and the smallest that is not zero, for each case; `neutral` if none."""
    xp = namespace(values)
    if CASES not in scope:
        high, low = float(xp.max(values)), float(xp.min(values))
        if low == zero < high:
            low = float(xp.min(xp.where(values > zero, values, high)))
        return (high, low) if high > zero else (neutral, neutral)
    axes = tuple(axis for axis, variable in enumerate(scope) if variable != CASES)
    high = to_host(xp.max(values, axis=axes))
    low = to_host(xp.min(xp.where(values > zero, values, math.inf), axis=axes))
    return np.where(high > zero, high, neutral), np.where(high > zero, low, neutral)


def _along_cases(xp: Any, scope: Scope, numbers: Any) -> Any:
    """A number, or one for each case, ready to broadcast over a table."""
    if CASES not in scope:
        return float(numbers)
    return xp.reshape(xp.asarray(numbers), tuple(-1 if each == CASES else 1 for each in scope))
