"""An MPE problem as costs to be minimised, in flat arrays that kernels can read."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np

from sumout.model.arrays import Floats, Integers, log
from sumout.reduce.reduction import Reduction
from sumout.runtime.jit import Kernel, inlined, viewing

_MOST_PENALISED = 0.35  # of the entries


class CostGraph(NamedTuple):
    """The cost of an explanation is minus its logarithm: its states' costs plus its tables'.

    The tables lie end to end, and so do their scopes. A zero has become an infinite cost.
    """

    sizes: Integers
    labels: Integers  # each variable's number in the problem that the search began with
    offsets: Integers  # where each variable's states start in `unary`
    unary: Floats
    scope_starts: Integers
    scopes: Integers
    starts: Integers
    costs: Floats


def cost_graph(reduction: Reduction, handicaps: Floats) -> CostGraph:
    scopes = [table.scope for table in reduction.tables]
    values = [table.values for table in reduction.tables]
    sizes, costs = np.array(reduction.sizes, np.int64), log(np.concatenate([[], *values], None))
    return CostGraph(
        sizes,
        np.arange(len(sizes), dtype=np.int64),
        _starts(sizes),
        -handicaps.astype(float),
        _starts(np.fromiter(map(len, scopes), np.int64)),
        np.fromiter(chain(*scopes), np.int64),
        _starts(np.array([table.size for table in values], np.int64)),
        np.negative(costs, out=costs),
    )


def handicap_spread(graph: CostGraph) -> float:
    """The most by which two explanations' handicaps differ, before any cost has been moved."""
    highs, lows = (
        each.reduceat(graph.unary, graph.offsets[:-1]) for each in (np.maximum, np.minimum)
    )
    return float((highs - lows).sum())


def usual_penalty(graph: CostGraph) -> tuple[float, float]:
    """The sum of all least costs, and the median of what other entries cost more.

    That penalty is infinite unless the tables look like constraints, with most entries free.
    """
    lows, excess = _above_least(graph)
    finite = excess[excess < math.inf]
    paid = finite[finite > 0]
    if not 0 < len(paid) < _MOST_PENALISED * len(finite):
        return 0.0, math.inf
    unary = np.minimum.reduceat(graph.unary, graph.offsets[:-1])
    return float(lows.sum() + unary.sum()), float(np.sort(paid)[len(paid) // 2])


def hardened(graph: CostGraph, most: float) -> CostGraph:
    """The graph in which entries that exceed their table's least by so much are impossible."""
    return graph._replace(costs=np.where(_above_least(graph)[1] > most, math.inf, graph.costs))


def _above_least(graph: CostGraph) -> tuple[Floats, Floats]:
    lows = np.minimum.reduceat(graph.costs, graph.starts[:-1])
    return lows, graph.costs - lows.repeat(np.diff(graph.starts))


def _starts(lengths: Integers) -> Integers:
    return np.concatenate([[0], lengths.cumsum()])


@Kernel
def table_costs(graph: CostGraph, states: Integers) -> Floats:
    """The cost that each table gives an explanation."""
    found = np.empty(len(graph.starts) - 1)
    for table in range(len(found)):
        place = 0
        for variable in scope_of(graph, table):
            place = place * graph.sizes[variable] + states[variable]
        found[table] = costs_of(graph, table)[place]
    return found


@viewing
def scope_of(graph: CostGraph, table: int) -> Integers:
    return graph.scopes[graph.scope_starts[table] : graph.scope_starts[table + 1]]


@viewing
def costs_of(graph: CostGraph, table: int) -> Floats:
    return graph.costs[graph.starts[table] : graph.starts[table + 1]]


@inlined
def stride_in(scope: Integers, variable: int, sizes: Integers) -> int:
    """The variable's stride in a table over `scope`, or 0 if it is not there."""
    stride = 1
    for at in range(len(scope) - 1, -1, -1):
        if scope[at] == variable:
            return stride
        stride *= sizes[scope[at]]
    return 0


@inlined
def write_places(places: Integers, scope: Integers, other: Integers, sizes: Integers) -> None:
    """For each entry of a table over `scope`, where its states lie in a table over `other`."""
    places[0], count = 0, 1
    for at in range(len(scope) - 1, -1, -1):
        stride, more = stride_in(other, scope[at], sizes), count * (sizes[scope[at]] - 1)
        for entry in range(more):
            places[count + entry] = places[entry] + stride
        count += more


@inlined
def holds(scope: Integers, part: Integers) -> bool:
    """Whether one sorted scope holds all of another."""
    found = 0
    for variable in scope:
        found += found < len(part) and part[found] == variable
    return found == len(part)
