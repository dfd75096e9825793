"""A table over named variables, with the operations of the textbooks."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sumout.model.arrays import Floats, Integers, log
from sumout.model.errors import (
    EvidenceError,
    ImpossibleEvidenceError,
    ModelError,
    QueryError,
    suggestion,
)
from sumout.model.tabular import Row, Tabular
from sumout.model.variable import Variable

_ZERO_EXPONENT = np.int64(-(2**60))  # below any real exponent, and two of them still add
_NO_SHIFT = np.int64(0)
_LN2 = math.log(2)


class Factor(Tabular):
    """A non-negative number for each combination of states of some variables.

    Every entry has an exponent of its own, so no product underflows or overflows.

    >>> rain = Factor({"rain": ["yes", "no"]}, [0.2, 0.8])
    >>> wet = Factor({"rain": ["yes", "no"], "wet": ["yes", "no"]}, [[0.9, 0.1], [0.1, 0.9]])
    >>> (rain * wet).sum_out("rain")
    wet  value
    yes  0.26
    no   0.74
    """

    __slots__ = ("_exponents", "_fractions", "scope", "variables")
    __array_priority__ = 1

    variables: tuple[Variable, ...]
    scope: tuple[str, ...]
    _fractions: Floats
    _exponents: Integers

    def __init__(
        self, variables: Mapping[str, Sequence[str]] | Iterable[Variable], values: ArrayLike
    ) -> None:
        if isinstance(variables, Mapping):
            variables = [Variable(str(name), tuple(map(str, of))) for name, of in variables.items()]
        variables = tuple(variables)
        self._store(variables, _checked(variables, values), _NO_SHIFT)

    @classmethod
    def trusted(cls, variables: Iterable[Variable], values: Floats) -> "Factor":
        """A factor of numbers that have been checked already, such as a model's."""
        return cls._of(tuple(variables), values, _NO_SHIFT)

    @classmethod
    def from_logs(cls, variables: Iterable[Variable], logs: Floats) -> "Factor":
        """The factor whose entries have these natural logarithms."""
        exponents = np.floor(np.where(logs > -np.inf, logs, 0) / _LN2).astype(np.int64)
        return cls._of(tuple(variables), np.exp(logs - exponents * _LN2), exponents)

    @classmethod
    def ones(cls, variables: Iterable[Variable] = ()) -> "Factor":
        """The factor that leaves a product's values as they are."""
        variables = tuple(variables)
        return cls.trusted(variables, np.ones([variable.size for variable in variables]))

    @classmethod
    def _of(cls, variables: tuple[Variable, ...], values: Any, exponents: Any) -> "Factor":
        factor = cls.__new__(cls)
        factor._store(variables, values, exponents)
        return factor

    def _store(self, variables: tuple[Variable, ...], values: Any, exponents: Any) -> None:
        self.variables = variables
        self.scope = tuple([variable.name for variable in variables])
        self._fractions, carried = np.frexp(values)
        self._exponents = np.where(values, exponents + carried, _ZERO_EXPONENT)

    @property
    def values(self) -> Floats:
        """The entries as floats, which may round to 0 or inf; `logs` never do."""
        with np.errstate(over="ignore"):
            return np.asarray(np.ldexp(self._fractions, self._exponents))

    @property
    def logs(self) -> Floats:
        """The natural logarithms of the entries."""
        return np.asarray(log(2 * self._fractions) + (self._exponents - 1) * _LN2)

    @property
    def log_total(self) -> float:
        """The natural logarithm of the sum of all entries."""
        return float(self.project().logs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self.values, dtype=dtype)

    def __getitem__(self, states: object) -> float:
        """One entry, by its states: a mapping, or in the order of the scope."""
        if not isinstance(states, Mapping):
            labels = states if isinstance(states, tuple) else (states,)
            states = dict(zip(self.scope, labels, strict=False))
            if len(labels) > len(self.scope):
                states = {}
        entry = self.reduce(states)
        if entry.scope:
            raise EvidenceError(f"an entry needs one state for each of {list(self.scope)}")
        return float(entry.values)

    def __mul__(self, other: "Factor") -> "Factor":
        variables = self._union(other)
        (left, left_power), (right, right_power) = self._over(variables), other._over(variables)
        return self._of(variables, left * right, left_power + right_power)

    def __add__(self, other: "Factor") -> "Factor":
        variables = self._union(other)
        (left, left_power), (right, right_power) = self._over(variables), other._over(variables)
        top = np.maximum(left_power, right_power)
        total = np.ldexp(left, left_power - top) + np.ldexp(right, right_power - top)
        return self._of(variables, total, top)

    def __truediv__(self, other: "Factor") -> "Factor":
        """Divide entry by entry, taking 0/0 to be 0."""
        variables = self._union(other)
        (left, left_power), (right, right_power) = self._over(variables), other._over(variables)
        by_zero = right == 0
        if np.any(left * by_zero):
            raise QueryError("cannot divide a non-zero entry of a factor by zero")
        return self._of(variables, left / (right + by_zero), left_power - right_power)

    def sum_out(self, *names: str) -> "Factor":
        """Sum over the named variables."""
        return self._folded(np.add, names)

    def max_out(self, *names: str) -> "Factor":
        """Maximise over the named variables. An `ExtendedFactor` also keeps the winners."""
        return self._folded(np.maximum, names)

    def argmax(self, name: str) -> Integers:
        """For each entry of `max_out(name)`, the position of the first state that wins."""
        axes = self._axes([name])
        return np.asarray(self._levelled(axes)[0].argmax(axes[0]))

    def project(self, *names: str) -> "Factor":
        """Sum out all but the named variables, and put their axes in the order given."""
        variables = tuple([self.variables[axis] for axis in self._axes(names)])
        kept = self.sum_out(*[name for name in self.scope if name not in names])
        return kept if kept.scope == names else self._of(variables, *kept._over(variables))

    def conditional(self, *names: str) -> "Factor":
        """The distribution of the named variables given the others, or zeros where it has none."""
        return self / self.sum_out(*names)

    def reshaped(self, variables: Iterable[Variable]) -> "Factor":
        """The same entries, in row order, as a table over other variables."""
        variables = tuple(variables)
        shape = [variable.size for variable in variables]
        return self._of(variables, self._fractions.reshape(shape), self._exponents.reshape(shape))

    def reduce(self, states: Mapping[str, object]) -> "Factor":
        """Fix variables at the given states and drop their axes. Other names are ignored."""
        if states.keys().isdisjoint(self.scope):
            return self
        index = tuple(
            variable.index(states[variable.name]) if variable.name in states else slice(None)
            for variable in self.variables
        )
        free = tuple(variable for variable in self.variables if variable.name not in states)
        return self._of(free, self._fractions[index], self._exponents[index])

    def normalise(self) -> "Factor":
        """Scale the entries to sum to one."""
        total = self.project()
        if total._fractions == 0:
            raise ImpossibleEvidenceError("every entry is zero, so there is no distribution")
        fractions = self._fractions / total._fractions
        return self._of(self.variables, fractions, self._exponents - total._exponents)

    def _axes(self, names: Iterable[str]) -> tuple[int, ...]:
        for name in names:
            if name not in self.scope:
                advice = suggestion(name, self.scope)
                raise EvidenceError(f"the factor has no variable {name!r}: {advice}")
        return tuple(map(self.scope.index, dict.fromkeys(names)))

    def _folded(self, operation: np.ufunc, names: tuple[str, ...]) -> "Factor":
        if not names:
            return self
        axes = self._axes(names)
        values, top = self._levelled(axes)
        others = tuple([each for each in self.variables if each.name not in names])
        return self._of(others, operation.reduce(values, axes), top)

    def _levelled(self, axes: tuple[int, ...]) -> tuple[Floats, Integers]:
        """The entries as multiples of the largest power of two along `axes`, and that power."""
        top = np.maximum.reduce(self._exponents, axes, keepdims=True)
        return np.ldexp(self._fractions, self._exponents - top), top.squeeze(axes)

    def _union(self, other: "Factor") -> tuple[Variable, ...]:
        union = dict(zip(self.scope, self.variables, strict=True))
        for variable in other.variables:
            first = union.setdefault(variable.name, variable)
            if first is not variable and first != variable:
                raise ModelError(f"the two factors give {variable.name!r} different states")
        return tuple(union.values())

    def _over(self, variables: tuple[Variable, ...]) -> tuple[Floats, Integers]:
        """Fractions and exponents, with an axis for each of `variables`, ready to broadcast."""
        scope = self.scope
        order = [scope.index(each.name) for each in variables if each.name in scope]
        shape = [len(each.states) if each.name in scope else 1 for each in variables]
        return (
            self._fractions.transpose(order).reshape(shape),
            self._exponents.transpose(order).reshape(shape),
        )

    def _header(self) -> Sequence[str]:
        return [*self.scope, "value"]

    def _rows(self) -> Iterator[Row]:
        combinations = product(*(variable.states for variable in self.variables))
        for states, logarithm in zip(combinations, self.logs.ravel(), strict=True):
            yield [*states, exp_text(logarithm)]


def _checked(variables: tuple[Variable, ...], values: ArrayLike) -> Floats:
    names = [variable.name for variable in variables]
    if len(set(names)) < len(names):
        raise ModelError(f"a factor cannot hold a variable twice: {names}")
    for variable in variables:
        if not 0 < variable.size == len(set(variable.states)):
            raise ModelError(f"{variable.name!r} needs states, each with a name of its own")
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"the factor over {names} needs a regular array of numbers") from None
    if array.shape != (shape := tuple(variable.size for variable in variables)):
        raise ModelError(f"a factor over {names} needs the shape {shape}, not {array.shape}")
    if not (array.min() >= 0 and array.max() < np.inf):
        raise ModelError(f"the factor over {names} has a negative or non-finite value")
    return array


def exp_text(logarithm: float) -> str:
    """Write e**logarithm to six digits, also where no float can hold it."""
    if logarithm == -math.inf or abs(logarithm) < 700:
        return f"{math.exp(logarithm):.6g}"
    power, rest = divmod(round(logarithm / math.log(10), 8), 1)
    return f"{10**rest:.6g}e{power:+.0f}"
