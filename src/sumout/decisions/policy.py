"""What to choose at one decision, and what each option is worth."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import EvidenceError, listing
from sumout.model.labels import by_label
from sumout.model.results import UnknownNameError
from sumout.model.tabular import Row, Tabular, data_frame, unused_title

if TYPE_CHECKING:
    from sumout.decisions.consequences import Consequences

_CANNOT_OCCUR = "(cannot occur)"


class Policy(Tabular, Mapping[tuple[str, ...], str | None]):
    """The best option in each situation, or None where that cannot occur whatever is chosen.

    A situation is a state for each of `variables`: in a tuple, alone if there is one, or in a
    mapping by name, which may hold other variables too.
    If those contradict a finding, it cannot occur.
    """

    def __init__(self, consequences: Consequences, decision: int, scope: Scope, choices: Integers):
        self._consequences, self._decision = consequences, decision
        self._scope, self._choices = scope, choices
        self._variables = [consequences.model.variables[at] for at in scope]
        self.decision = consequences.model.variables[decision].name
        self.options = consequences.model.variables[decision].states
        self.variables = tuple(variable.name for variable in self._variables)

    def __getitem__(self, situation: object) -> str | None:
        place = self._place(situation)
        possible = self._consequences.possible(self._decision)[place] and self._agrees(situation)
        return self.options[self._choices[place]] if possible else None

    def __call__(self, situation: object = ()) -> str | None:
        return self[situation]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return product(*(variable.states for variable in self._variables))

    def __len__(self) -> int:
        return self._choices.size

    def worth(self, situation: object = ()) -> dict[str, float]:
        """The expected total utility of each option that can be taken in a situation."""
        row = self.worths[self._place(situation)].tolist()
        if not self._agrees(situation):
            return {}
        return {name: x for name, x in zip(self.options, row, strict=True) if not math.isnan(x)}

    @property
    def worths(self) -> Floats:
        """An axis for each of `variables`, and last for the options; NaN for what cannot occur."""
        return self._consequences.worths(self._decision)

    def to_dict(self) -> dict[str, Any]:
        situations = [
            {
                "situation": dict(zip(self.variables, states, strict=True)),
                "best": best,
                "possible": best is not None,
                "worth": self.worth(states),
            }
            for states, best in self.items()
        ]
        names = {"variables": list(self.variables), "options": list(self.options)}
        return {"decision": self.decision, **names, "situations": situations}

    def to_frame(self) -> Any:
        """A row for each situation: its states, the best option, and each option's worth."""
        worths = self.worths.reshape(len(self), -1).tolist()
        rows = [
            (*states, best, *row) for (states, best), row in zip(self.items(), worths, strict=True)
        ]
        return data_frame(rows, self._header())

    def _header(self) -> Sequence[str]:
        titles = list(self.variables)
        for title in (self.decision, *(f"{self.decision}={each}" for each in self.options)):
            titles.append(unused_title(title, titles))
        return titles

    def _rows(self) -> Iterator[Row]:
        for states, best in self.items():
            worth = self.worth(states)
            cells = [worth.get(option, "") for option in self.options]
            yield [*states, _CANNOT_OCCUR if best is None else best, *cells]

    def _agrees(self, situation: object) -> bool:
        """With the findings, under which alone this policy is the best."""
        situation = by_label(situation, EvidenceError)
        if not isinstance(situation, Mapping):
            return True
        model, observed = self._consequences.model, self._consequences.observed
        return all(
            observed[at] in model.variables[at].matches(label)
            for name, label in situation.items()
            if (at := model.index(name)) in observed
        )

    def _place(self, situation: object) -> tuple[int, ...]:
        try:
            situation = by_label(situation, EvidenceError)
            if isinstance(situation, Mapping):
                named = {
                    self._consequences.model.index(name): each for name, each in situation.items()
                }
                labels = tuple([named[at] for at in self._scope if at in named])
            else:
                labels = tuple(situation) if isinstance(situation, tuple | list) else (situation,)
            if labels and not self._scope:
                raise EvidenceError(
                    f"apart from any findings, the best option for {self.decision!r} depends on "
                    f"nothing: ask for policy[()], not for {situation!r}"
                )
            if len(labels) != len(self._scope):
                raise EvidenceError(
                    f"a situation of {self.decision!r} is a state for each of "
                    f"{listing(self.variables)}, not {situation!r}"
                )
            return tuple(
                map(lambda variable, label: variable.index(label), self._variables, labels)
            )
        except EvidenceError as error:
            raise UnknownNameError(*error.args) from None
