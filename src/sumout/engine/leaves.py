"""The tables that a query starts from: pruned, and with the evidence absorbed."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from sumout.engine.potential import CASES, Potential
from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.planning.tree import Problem


@dataclass
class Leaves:
    """Potentials over the states that are still possible. A variable left with one is in none."""

    model: Model
    variables: Collection[int]  # those that pruning kept
    states: dict[int, Integers] = field(default_factory=dict)  # of those that have lost some
    potentials: list[Potential] = field(default_factory=list)
    log_constant: float = 0.0

    def possible(self, variable: int) -> Integers:
        """The variable's states that remain, as positions in the model."""
        states = self.states.get(variable)
        return np.arange(self.model.sizes[variable]) if states is None else states

    def free(self, variables: Iterable[int]) -> Scope:
        """Those of the variables that have more than one state left."""
        sizes, states = self.model.sizes, self.states
        return tuple([v for v in variables if (len(states[v]) if v in states else sizes[v]) > 1])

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
        """The shapes, for the planner, once vectors of ones give each variable two holders."""
        sizes = list(self.model.sizes)
        for variable, states in self.states.items():
            sizes[variable] = len(states)
        holders = Counter(variable for each in self.potentials for variable in each.scope)
        for variable in self.free(self.variables):
            ones = (
                [Potential((variable,), np.ones(sizes[variable]))] if holders[variable] < 2 else []
            )
            self.potentials += ones * (2 - holders[variable])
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


def absorb(model: Model, evidence: Evidence, asked: Iterable[int]) -> Leaves:
    """The leaves for a query on `asked`, less the states that the evidence and zeros rule out."""
    weights = evidence.log_weights(model)
    variables = relevant(model, [*asked, *weights])
    leaves = Leaves(model.unfolded, variables)
    for variable, vector in weights.items():
        _narrow(leaves, variable, vector > -np.inf)
    constants = []
    for table in _propagate_zeros(leaves, tables_of(model, variables)):
        if table.scope:
            leaves.potentials.append(Potential.of(table.scope, table.values))
        else:
            constants.append(math.log(table.values))
    leaves.log_constant = math.fsum(constants)
    for variable, vector in weights.items():
        if vector[leaves.states[variable]].any():
            leaves.add(variable, vector)
    return leaves


def untouched(model: Model, variables: Sequence[int]) -> Leaves:
    """A leaf for each table of the variables, in order, with nothing absorbed or ruled out."""
    leaves = Leaves(model.unfolded, variables)
    tables = [_restricted(leaves, table) for table in tables_of(model, variables)]
    leaves.potentials += [Potential.of(table.scope, table.values) for table in tables]
    return leaves


def _propagate_zeros(leaves: Leaves, tables: Sequence[Table]) -> list[Table]:
    """Drop each state for which some table is all zeros, until none is left (arc consistency)."""
    holders: dict[int, list[int]] = {}
    for at, table in enumerate(tables):
        for variable in table.scope:
            holders.setdefault(variable, []).append(at)
    reduced = list(tables)
    pending, waiting = deque(range(len(tables))), set(range(len(tables)))
    while pending:
        at = pending.popleft()
        waiting.remove(at)
        reduced[at] = table = _restricted(leaves, tables[at])
        nonzero = np.count_nonzero(table.values)
        if not nonzero:
            raise ImpossibleEvidenceError
        for axis, variable in enumerate(table.scope):
            states, entries = table.values.shape[axis], table.values.size
            if (entries - nonzero) * states < entries:
                continue  # too few zeros to cover a state
            supported = table.values.swapaxes(0, axis).reshape(states, -1).any(axis=1)
            if not supported.all():
                _narrow(leaves, variable, supported)
                pending += [other for other in holders[variable] if other not in waiting]
                waiting.update(holders[variable])
    return reduced


def _narrow(
    leaves: Leaves, variable: int, still_possible: np.ndarray[tuple[int], np.dtype[np.bool_]]
) -> None:
    leaves.states[variable] = leaves.possible(variable)[still_possible]
    if not len(leaves.states[variable]):
        raise ImpossibleEvidenceError


def _restricted(leaves: Leaves, table: Table) -> Table:
    """The table over the possible states, without the axes that have only one."""
    values = table.values
    for axis, variable in enumerate(table.scope):
        if variable in leaves.states:
            values = values.take(leaves.states[variable], axis)
    return (
        Table(leaves.free(table.scope), values.squeeze())
        if 1 in values.shape
        else Table(table.scope, values)
    )
