"""A discrete variable, and how users' labels name its states."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from sumout.model.errors import EvidenceError, suggestion


@dataclass(frozen=True)
class Variable:
    """A name and the names of its states."""

    name: str
    states: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.states)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {state: at for at, state in enumerate(self.states)}

    def index(self, label: object) -> int:
        """The position of the state that `label` names. A label is never itself a position."""
        matches = self.matches(label)
        if len(matches) != 1:
            advice = suggestion(label, self.states)
            raise EvidenceError(f"{self.name!r} has no state {label!r}: {advice}")
        return matches[0]

    def matches(self, label: object) -> list[int]:
        """The states that `label` may name: 1 and 1.0 name "1", and True names any "true"."""
        if isinstance(label, bool | np.bool_):
            word = str(label).lower()
            return [at for at, state in enumerate(self.states) if state.lower() == word]
        spellings = [str(label)]
        if isinstance(label, Real) and label % 1 == 0:
            whole = str(int(label))  # type: ignore[call-overload]
            spellings += [whole, f"{whole}.0"]
        return [self._positions[text] for text in spellings if text in self._positions][:1]
