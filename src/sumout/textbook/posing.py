"""From a model and its evidence to the factors that bear on a query."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats
from sumout.model.factor import Factor
from sumout.model.model import Model
from sumout.model.ties import handicaps


def relevant(model: Model, needed: Iterable[int]) -> Sequence[int]:
    """The needed variables and their ancestors. In a Markov network nothing is barren."""
    if not model.directed:
        return range(len(model.variables))
    return sorted(ancestors(needed, model.parents))


def settled(
    model: Model, variables: Iterable[int], weights: Mapping[int, Floats]
) -> dict[str, str]:
    """The state of each variable that has, or is left with, at most one.

    If it is left with none, any state serves: its finding then makes the product zero.
    """
    fixed = {}
    for at in variables:
        variable = model.variables[at]
        possible = np.flatnonzero(weights[at] > -np.inf) if at in weights else range(variable.size)
        if len(possible) <= 1:
            fixed[variable.name] = variable.states[max(possible, default=0)]
    return fixed


def tables(model: Model, variables: Sequence[int], fixed: Mapping[str, str]) -> Iterator[Factor]:
    """The tables of these variables, reduced; then ones for each variable that is in no table."""
    lone = set(variables)
    for at in variables if model.directed else range(len(model.tables)):
        table = model.plain_tables[at]
        lone.difference_update(table.scope)
        yield Factor.trusted([model.variables[each] for each in table.scope], table.values).reduce(
            fixed
        )
    for at in sorted(lone):
        yield Factor.ones([model.variables[at]]).reduce(fixed)


def findings(
    model: Model, weights: Mapping[int, Floats], fixed: Mapping[str, str]
) -> dict[str, Factor]:
    """A factor for each finding that reducing the tables does not wholly express."""
    found = {}
    for at, logs in weights.items():
        variable = model.variables[at]
        if variable.name not in fixed or logs.max() != 0:
            found[variable.name] = Factor.from_logs([variable], logs).reduce(fixed)
    return found


def tie_breakers(model: Model, variables: Iterable[int]) -> dict[str, Factor]:
    """Factors all but equal to one, that make every method favour the same explanation."""
    logs, offsets = handicaps(model), model.offsets
    return {
        model.variables[at].name: Factor.from_logs(
            [model.variables[at]], logs[offsets[at] : offsets[at + 1]]
        )
        for at in variables
    }


def absorb(factors: Iterable[Factor], unary: Mapping[str, Factor]) -> Iterator[Factor]:
    """The factors, with each unary one multiplied into the first that holds its variable."""
    waiting = dict(unary)
    for factor in factors:
        for name in factor.scope:
            if name in waiting:
                factor *= waiting.pop(name)
        yield factor
