"""Joining some of a network's variables into a compound one."""

from collections.abc import Iterable
from functools import reduce
from operator import mul

from sumout.graph.joining import join
from sumout.graph.scopes import compound_name
from sumout.graph.structure import DAG, of_model
from sumout.model.arrays import Scope, frozen
from sumout.model.checks import MOST_ENTRIES, MOST_STATES, check_limit, check_variables
from sumout.model.errors import QueryError
from sumout.model.evidence import Evidence, Weighting
from sumout.model.factor import Factor
from sumout.model.findings import Likelihood
from sumout.model.model import Model
from sumout.model.table import NoisyMax, Table
from sumout.textbook.compound import Compounds
from sumout.textbook.renumbering import rebuilt


def joined(model: Model, evidence: Evidence, parts: Scope) -> tuple[Model, Evidence]:
    """The same distribution with the parts as one variable, "A+B", whose A runs fastest.

    The findings on the parts become weights on the compound's states.
    """
    names = [model.variables[at].name for at in parts]
    graph, name = join(of_model(model), names), compound_name(names)
    check_limit(graph.sizes[name], MOST_STATES, f"states of {name!r}")
    entries = sum(graph.entries(scope) for scope in graph.scopes if name in scope)
    check_limit(entries, MOST_ENTRIES, f"entries in the tables that hold {name!r}")
    compounds = Compounds({name: [model.variables[at] for at in parts]})
    check_variables([compound := compounds.variables[name]])
    place, positions = min(parts), model.positions | {name: min(parts)}

    def table_over(scope: Iterable[str] | None, old: Iterable[Table | NoisyMax]) -> Table:
        factor = compounds.join(reduce(mul, [_factor(model, table) for table in old]))
        factor = factor.project(*scope or factor.scope)
        return Table(tuple(positions[each] for each in factor.scope), frozen(factor.values))

    variables = {at: each for at, each in enumerate(model.variables) if at not in parts}
    variables = dict(sorted((variables | {place: compound}).items()))
    tables = dict(enumerate(model.tables))
    for at, table in enumerate(model.tables):
        if not set(parts).isdisjoint(table.scope):
            tables[at] = table_over(None, [table])
    if isinstance(graph, DAG):
        tables[place] = table_over([*graph.parents(name), name], [model.tables[at] for at in parts])
        tables = {at: tables[at] for at in variables}

    if evidence.stated and evidence.stated.variable in parts:
        raise QueryError("a variable whose posterior is stated cannot be joined")
    weightings = []
    for at, logs in evidence.log_weights(model).items():
        if at in parts:
            weights = compounds.join(Factor.from_logs([model.variables[at]], logs))
            finding = Likelihood(None, tuple(weights.values.tolist()))
            weightings.append(Weighting(place, weights.logs, finding))
    others = evidence.without(model, parts)
    evidence = others._replace(weighted=(*others.weighted, *weightings))
    return rebuilt(model, evidence, variables, tables.values())


def _factor(model: Model, table: Table | NoisyMax) -> Factor:
    variables = [model.variables[at] for at in table.scope]
    if isinstance(table, NoisyMax):
        raise QueryError(f"cannot join {variables[-1].name!r} or its parents: it is a noisy gate")
    return Factor(variables, table.values)
