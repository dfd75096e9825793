"""Make a one-off query smaller: prune, absorb the evidence, and follow the zeros."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from sumout.engine.leaves import Leaves, relevant, tables_of
from sumout.engine.potential import Potential
from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.table import Table


def absorb(model: Model, evidence: Evidence, asked: Scope, to_scale: bool = True) -> Leaves:
    """The leaves for a query on `asked`. Their product may lose a constant if not `to_scale`."""
    weights = evidence.log_weights(model)
    variables = relevant(model, [*asked, *weights])
    leaves = Leaves(model.unfolded, variables)
    for variable, vector in weights.items():
        leaves.narrow(variable, vector > -np.inf)
    tables = _follow_zeros(leaves, tables_of(model, variables))
    if not to_scale and len(asked) < len(variables):
        separated = _separated(leaves.free(variables), leaves.free(asked), tables)
        tables = [table for table in tables if separated.isdisjoint(table.scope)]
        weights = {each: vector for each, vector in weights.items() if each not in separated}
        leaves.variables = [each for each in variables if each not in separated]
    leaves.potentials += [Potential.of(each.scope, each.values) for each in tables if each.scope]
    leaves.log_constant = math.fsum([math.log(each.values) for each in tables if not each.scope])
    for variable, vector in weights.items():
        if vector[leaves.states[variable]].any():
            leaves.add(variable, vector)
    return leaves


def _follow_zeros(leaves: Leaves, tables: Sequence[Table]) -> list[Table]:
    """Drop each state for which some table is all zeros, until none is left (arc consistency)."""
    holders, reduced = _holders(tables), list(tables)
    pending, waiting = deque(range(len(tables))), set(range(len(tables)))
    while pending:
        at = pending.popleft()
        waiting.remove(at)
        reduced[at] = table = leaves.restricted(tables[at])
        entries, nonzero = table.values.size, np.count_nonzero(table.values)
        if not nonzero:
            raise ImpossibleEvidenceError
        for axis, (variable, states) in enumerate(
            zip(table.scope, table.values.shape, strict=True)
        ):
            if (entries - nonzero) * states < entries:
                continue  # too few zeros to cover a state
            supported = np.logical_or.reduce(table.values.swapaxes(0, axis).reshape(states, -1), 1)
            if np.count_nonzero(supported) < states:
                leaves.narrow(variable, supported)
                pending += [other for other in holders[variable] if other not in waiting]
                waiting.update(holders[variable])
    return reduced


def _separated(variables: Scope, asked: Scope, tables: list[Table]) -> set[int]:
    """The variables that no tables join to those asked, nor to a zero, which may hide a clash."""
    holders = _holders(tables)
    with_zeros = [table.scope[0] for table in tables if not table.values.all()]

    def neighbours(variable: int) -> list[int]:
        return [other for at in holders.get(variable, ()) for other in tables[at].scope]

    return set(variables) - ancestors([*asked, *with_zeros], neighbours)


def _holders(tables: Sequence[Table]) -> dict[int, list[int]]:
    holders: dict[int, list[int]] = {}
    for at, table in enumerate(tables):
        for variable in table.scope:
            holders.setdefault(variable, []).append(at)
    return holders
