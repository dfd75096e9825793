"""The tables that a query starts from: the leaves of its tree."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sumout.engine.potential import CASES, Potential
from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Integers, Mask, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.planning.tree import Problem


class Leaves:
    """Potentials over the states that are still possible. A variable left with one is in none."""

    def __init__(self, model: Model, variables: Collection[int]) -> None:
        self.model = model
        self.variables = variables  # those that pruning kept
        self.states: dict[int, Integers] = {}  # of those that may have lost some
        self.potentials: list[Potential] = []
        self.log_constant = 0.0

    def possible(self, variable: int) -> Integers:
        """The variable's states that remain, as positions in the model."""
        states = self.states.get(variable)
        return np.arange(self.model.sizes[variable]) if states is None else states

    def free(self, variables: Iterable[int]) -> Scope:
        """Those of the variables that have more than one state left."""
        sizes, states = self.model.sizes, self.states
        return tuple([v for v in variables if (len(states[v]) if v in states else sizes[v]) > 1])

    def narrow(self, variable: int, still_possible: Mask) -> None:
        self.states[variable] = self.possible(variable)[still_possible]
        if not len(self.states[variable]):
            raise ImpossibleEvidenceError

    def restricted(self, table: Table) -> Table:
        """The table over the possible states, without the axes that have only one."""
        values = table.values
        for axis, variable in enumerate(table.scope):
            if variable in self.states:
                values = values.take(self.states[variable], axis)
        if 1 in values.shape:
            return Table(self.free(table.scope), values.squeeze())
        return table if values is table.values else Table(table.scope, values)

    def add(self, variable: int, log_weights: Floats) -> None:
        """Multiply in a weight for each of the model's states of a variable."""
        logs = log_weights[self.possible(variable)].squeeze()
        self.potentials.append(Potential.of_logs(self.free([variable]), logs))

    def findings(self, variable: int, states: Integers) -> Potential:
        """The leaf for a finding in each of many cases: a state, or -1 for none."""
        admitted = (states[:, None] == self.possible(variable)) | (states[:, None] < 0)
        scope = (CASES, *self.free([variable]))
        return Potential(scope, (admitted if scope[1:] else admitted[:, 0]) * 1.0)

    def problem(self, kept: Scope = (), maximised: Scope = ()) -> Problem:
        """Add vectors of ones until each variable has two holders, and give the planner shapes."""
        sizes = list(self.model.sizes)
        for variable, states in self.states.items():
            sizes[variable] = len(states)
        holders = Counter(variable for each in self.potentials for variable in each.scope)
        for variable in self.free(self.variables):
            for _ in range(2 - holders[variable]):
                self.potentials.append(Potential((variable,), np.ones(sizes[variable])))
        self.potentials += [Potential((), np.ones(()))] * (2 - len(self.potentials))
        scopes = tuple([frozenset(each.scope) - {CASES} for each in self.potentials])
        return Problem(tuple(sizes), scopes, frozenset(kept), frozenset(maximised))


def relevant(model: Model, variables: Iterable[int]) -> Sequence[int]:
    """The variables of the unfolded model that are not barren for a query on these."""
    model = model.unfolded
    if not model.directed:
        return range(len(model.variables))
    return sorted(ancestors(variables, model.parents))


def tables_of(model: Model, variables: Sequence[int]) -> Sequence[Table]:
    tables = model.plain_tables
    return [tables[variable] for variable in variables] if model.directed else tables


def untouched(model: Model, variables: Sequence[int]) -> Leaves:
    """A leaf for each table of the variables, in order, with nothing absorbed or ruled out."""
    leaves = Leaves(model.unfolded, variables)
    tables = map(leaves.restricted, tables_of(model, variables))
    leaves.potentials += [Potential.of(table.scope, table.values) for table in tables]
    return leaves
