"""A network's variables and tables, with no evidence and no settings."""

from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, repeat
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from sumout.model.arrays import Integers, Mask, Scope
from sumout.model.errors import EvidenceError, QueryError, listing, suggestion
from sumout.model.names import Names
from sumout.model.table import NoisyMax, Table
from sumout.model.variable import Variable

if TYPE_CHECKING:
    from sumout.model.diagram import Diagram
    from sumout.model.fit_report import FitReport

_PARTS = "variables", "tables", "directed", "name"
_FIELDS = *_PARTS, "stored_findings", "impossible_rows", "uncut", "diagram"
_BY_VARIABLES = "sizes", "states", "offsets", "slots", "owners", "positions", "_names"


class _Slots(dict[tuple[str, str], int]):
    def __init__(self, variables: Sequence[Variable], positions: dict[str, int], offsets: Scope):
        self._variables, self._positions, self._offsets = variables, positions, offsets

    def __missing__(self, pair: tuple[str, str]) -> int:
        states = self._variables[at := self._positions[pair[0]]].states
        if pair[1] not in states:
            raise KeyError(pair)
        slot = self[pair] = self._offsets[at] + states.index(pair[1])
        return slot


class Model:
    """A Bayesian (`directed`) or Markov network whose tables have been checked. It never changes.

    In a Bayesian network `tables[v]` is the conditional table of `variables[v]`.
    `stored_findings` are the (variable, state) pairs that the file held; they are never applied.
    `impossible_rows` mark, by variable, the rows that the file left out because those states of
    the parents cannot occur; the tables hold even distributions there.
    `uncut` is what a pruned model would be with the edges out of its observed variables.
    `diagram` holds the decisions and utilities of an influence diagram, which no solver sees.
    """

    fit_report: "FitReport | None" = None  # how these very tables were fitted, if they were

    def __init__(
        self,
        variables: tuple[Variable, ...],
        tables: tuple[Table | NoisyMax, ...],
        directed: bool,
        name: str = "",
        stored_findings: tuple[tuple[str, Any], ...] = (),
        impossible_rows: tuple[tuple[int, Mask], ...] = (),
        uncut: "Model | None" = None,
        diagram: "Diagram | None" = None,
    ) -> None:
        self.variables, self.tables, self.directed, self.name = variables, tables, directed, name
        self.stored_findings, self.impossible_rows = stored_findings, impossible_rows
        self.uncut, self.diagram = uncut, diagram

    def __reduce__(self) -> tuple[Any, ...]:
        fields = tuple([getattr(self, field) for field in _FIELDS])
        return Model, fields, {"fit_report": self.fit_report}

    def changed(self, **fields: Any) -> "Model":
        """A model with some fields replaced. It keeps what follows from the same variables."""
        model = Model(**{field: getattr(self, field) for field in _FIELDS} | fields)
        if model.tables is self.tables:
            model.fit_report = self.fit_report
        if model.variables is self.variables:
            known = vars(self)
            vars(model).update({name: known[name] for name in _BY_VARIABLES if name in known})
        return model

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def states(self) -> Mapping[str, tuple[str, ...]]:
        return MappingProxyType({variable.name: variable.states for variable in self.variables})

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """Each variable's first *slot*: its place when all states are laid end to end."""
        return tuple(accumulate(self.sizes, initial=0))

    @cached_property
    def slots(self) -> dict[tuple[str, str], int]:
        """The slot of each (variable, state) pair. It is filled as pairs are looked up."""
        return _Slots(self.variables, self.positions, self.offsets)

    def slots_of(self, variables: Sequence[int]) -> Integers:
        """All the slots of each of these variables in turn."""
        offsets, places = self._offset_array, np.array(variables, np.intp)
        starts, sizes = offsets[places], offsets[places + 1] - offsets[places]
        return np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)

    @cached_property
    def _offset_array(self) -> Integers:
        return np.array(self.offsets)

    @cached_property
    def owners(self) -> tuple[int, ...]:
        """The variable of each slot."""
        return tuple(chain.from_iterable(map(repeat, range(len(self.sizes)), self.sizes)))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {variable.name: at for at, variable in enumerate(self.variables)}

    @cached_property
    def _names(self) -> Names:
        return Names(self.positions, [variable.about.title for variable in self.variables])

    def matches(self, label: object) -> list[int]:
        """The variables that a label may mean, by name or by title. 3 means the name "3"."""
        exact = self.positions.get(str(label))
        return self._names.matches(label) if exact is None else [exact]

    def index(self, name: object) -> int:
        """The position of the one variable that a name or a title means."""
        if (exact := self.positions.get(str(name))) is not None:
            return exact
        if len(matches := self._names.matches(name)) == 1:
            return matches[0]
        if matches:
            names = listing(self.variables[at].name for at in matches)
            raise EvidenceError(f"{name!r} could mean any of {names}: use one of these names")
        if self.diagram and any(name == utility.name for utility in self.diagram.utilities):
            raise EvidenceError(
                f"{name!r} is a utility, which has no states: `decide` gives the expected total "
                "of the utilities, and its distribution"
            )
        titles = [variable.about.title for variable in self.variables if variable.about.title]
        advice = suggestion(name, self.positions, titles)
        raise EvidenceError(f"there is no variable {name!r}: {advice}")

    def with_role(self, role: str) -> Scope:
        return tuple([at for at, each in enumerate(self.variables) if each.about.role == role])

    def scope(self, names: str | int | Iterable[object]) -> Scope:
        """The positions of one name, or of several different names; of a set, in rising order."""
        one = isinstance(names, str) or not hasattr(names, "__iter__")
        scope = tuple(map(self.index, [names] if one else names))  # type: ignore[arg-type]
        if len(set(scope)) < len(scope):
            repeated = next(variable for variable in scope if scope.count(variable) > 1)
            raise QueryError(f"{self.variables[repeated].name!r} is asked for twice")
        return tuple(sorted(scope)) if isinstance(names, set | frozenset) else scope

    def parents(self, variable: int) -> Scope:
        return self.tables[variable].scope[:-1] if self.directed else ()

    def with_rows_given(self, variables: Container[int]) -> "Model":
        """This model, in which the tables of these variables no longer leave out any row."""
        kept = tuple((at, rows) for at, rows in self.impossible_rows if at not in variables)
        return (
            self if len(kept) == len(self.impossible_rows) else self.changed(impossible_rows=kept)
        )

    @property
    def plain_tables(self) -> tuple[Table, ...]:
        """The tables of the unfolded model."""
        return cast("tuple[Table, ...]", self.unfolded.tables)

    @cached_property
    def state_type(self) -> np.dtype[Any]:
        """The smallest signed integer that can hold the position of any state."""
        return np.min_scalar_type(-max(self.sizes, default=1))

    @cached_property
    def one_state_variables(self) -> list[int]:
        sizes = self.unfolded_sizes
        return [at for at, size in enumerate(sizes) if size == 1] if 1 in sizes else []

    @cached_property
    def hidden_variables(self) -> dict[int, range]:
        """Each noisy-MAX's partial results, which are numbered after the model's variables."""
        found, start = {}, len(self.variables)
        for child, table in enumerate(self.tables):
            if isinstance(table, NoisyMax):
                found[child] = range(start, start := start + len(table.effects))
        return found

    @cached_property
    def unfolded_sizes(self) -> tuple[int, ...]:
        gates = self.hidden_variables.items()
        return (*self.sizes, *[self.sizes[child] for child, hidden in gates for _ in hidden])

    def chain(self, child: int) -> list[Table]:
        """A noisy-MAX as a table for each of its hidden variables, and last for its child."""
        if child not in self._chains:
            gate = cast(NoisyMax, self.tables[child])
            self._chains[child] = gate.chain(self.hidden_variables[child])
        return self._chains[child]

    @cached_property
    def _chains(self) -> dict[int, list[Table]]:
        return {}

    @cached_property
    def unfolded(self) -> "Model":
        """The same distribution with every noisy-MAX as a chain of plain tables.

        The chains' hidden variables must always be summed out.
        """
        if not self.hidden_variables:
            return self
        variables, tables = list(self.variables), list(self.tables)
        for child, hidden in self.hidden_variables.items():
            name, states = variables[child].name, variables[child].states
            variables += [Variable(f"{name}⟨{at}⟩", states) for at in range(len(hidden))]
            *partial_results, tables[child] = self.chain(child)
            tables += partial_results
        return Model(tuple(variables), tuple(tables), self.directed, self.name)
