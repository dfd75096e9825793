"""What users can say of a variable, besides naming its state."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sumout.model.arrays import Floats, frozen
from sumout.model.errors import EvidenceError, listing
from sumout.model.labels import by_label, require_positions
from sumout.model.names import is_null
from sumout.model.variable import Variable

ROUNDING_ALLOWED = 0.01 + 1e-12
"""How far from one a distribution may sum: .33 .33 .33 passes."""

Weights = Mapping[Any, float] | Iterable[float]


class Finding:
    """A value that equals any other of its class with the same fields.

    It is no tuple, which data frames would spread over several cells.
    """

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class StateSet(Finding):
    """The variable is in one of these states or, if they are `excluded`, in none of them."""

    def __init__(self, states: tuple[object, ...], excluded: bool = False) -> None:
        self.states, self.excluded = states, excluded

    def __invert__(self) -> "StateSet":
        return StateSet(self.states, not self.excluded)

    def __str__(self) -> str:
        return f"{'none_of' if self.excluded else 'one_of'}({', '.join(map(str, self.states))})"

    def vector(self, variable: Variable) -> Floats:
        named = {variable.index(state) for state in self.states}
        return frozen([(at in named) != self.excluded for at in range(variable.size)])


class Likelihood(Finding):
    """A weight for each state: by name, or in the order of the states if `states` is None."""

    def __init__(self, states: tuple[object, ...] | None, weights: tuple[float, ...]) -> None:
        self.states, self.weights = states, weights

    def __str__(self) -> str:
        texts = [f"{weight:g}" for weight in self.weights]
        if self.states is not None:
            texts = [f"{state}:{text}" for state, text in zip(self.states, texts, strict=True)]
        return f"{type(self).__name__.lower()}({', '.join(texts)})"

    def vector(self, variable: Variable) -> Floats:
        if self.states is None and len(self.weights) == variable.size:
            return frozen(self.weights)
        order = [variable.index(label) for label in self.states or ()]
        if sorted(order) != list(range(variable.size)) or len(self.weights) != variable.size:
            raise EvidenceError(
                f"{self} on {variable.name!r} needs one number for each of its states: "
                f"{listing(variable.states)}"
            )
        return frozen([weight for _, weight in sorted(zip(order, self.weights, strict=True))])


class Jeffrey(Likelihood):
    """Weights that state the variable's posterior outright."""


class Intervention(Finding):
    """In a scenario, the variable is set to this state and not seen in it."""

    def __init__(self, state: object) -> None:
        self.state = state

    def __repr__(self) -> str:
        return f"do({self.state!r})"


def do(state: object) -> Intervention:
    """For `scenarios`: an intervention in the place of a finding."""
    return Intervention(state)


def one_of(*states: object) -> StateSet:
    """Evidence that a variable is in one of these states."""
    if len(states) == 1 and np.iterable(states[0]) and not isinstance(states[0], str):
        states = tuple(states[0])
    if not states:
        raise EvidenceError("name at least one state")
    for state in filter(is_null, states):
        raise EvidenceError(f"{state} is a blank; for a state of that name, write {str(state)!r}")
    return StateSet(states)


def none_of(*states: object) -> StateSet:
    """Evidence that a variable is in none of these states; the same as `~one_of(...)`."""
    return ~one_of(*states)


def likelihood(weights: Weights) -> Likelihood:
    """Evidence from an unreliable source: how likely its report is under each state.

    Posteriors depend only on the ratios of the weights.
    """
    return Likelihood(*_checked(weights))


def jeffrey(posterior: Weights) -> Jeffrey:
    """Evidence that fixes one variable's posterior, whatever else is known (Jeffrey's rule)."""
    states, weights = _checked(posterior)
    total = sum(weights)
    if abs(total - 1) > ROUNDING_ALLOWED:
        raise EvidenceError(f"a stated posterior must sum to 1, not {total:g}")
    return Jeffrey(states, tuple(weight / total for weight in weights))


def _checked(weights: Weights) -> tuple[tuple[object, ...] | None, tuple[float, ...]]:
    weights = by_label(weights, EvidenceError)
    require_positions(weights, "weights", EvidenceError)
    states = tuple(weights) if isinstance(weights, Mapping) else None
    try:
        given = weights.values() if isinstance(weights, Mapping) else weights
        numbers = tuple([math.ldexp(weight, 0) for weight in given])  # a float, and never from text
    except (TypeError, ValueError, OverflowError):
        raise EvidenceError(f"weights must be a number for each state, not {weights!r}") from None
    for number in numbers:
        if not 0 <= number < np.inf:
            raise EvidenceError(f"a weight must be finite and not negative, but one is {number:g}")
    if not any(numbers):
        raise EvidenceError("at least one weight must be above zero")
    return states, numbers
