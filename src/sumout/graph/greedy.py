"""Greedy elimination orders, in time near linear on large thin graphs."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations

Adjacency = dict[int, set[int]]
Sizes = Sequence[int] | Mapping[int, int]
Heuristic = Callable[[Adjacency, Sizes, int], float]

_HUB_DEGREE = 64  # Scoring a hub takes long, and it would not be chosen anyway.
_HUB_SCORE = 1e200


def interaction_graph(scopes: Iterable[Collection[int]]) -> Adjacency:
    """Join every two variables that share a scope. Of a Bayesian network, the moral graph."""
    graph: Adjacency = {}
    for scope in scopes:
        for variable in scope:
            graph.setdefault(variable, set()).update(scope)
    for variable, neighbours in graph.items():
        neighbours.discard(variable)
    return graph


def eliminate(graph: Adjacency, variable: int) -> set[int]:
    """Remove a variable in place, joining its neighbours to each other, and return them."""
    neighbours = graph.pop(variable)
    for neighbour in neighbours:
        adjacent = graph[neighbour]
        adjacent |= neighbours
        adjacent.discard(neighbour)
        adjacent.discard(variable)
    return neighbours


def min_degree(graph: Adjacency, sizes: Sizes, variable: int) -> float:
    return len(graph[variable])


def min_size(graph: Adjacency, sizes: Sizes, variable: int) -> float:
    return math.prod([sizes[neighbour] for neighbour in graph[variable]])


def min_fill(graph: Adjacency, sizes: Sizes, variable: int) -> float:
    neighbours = graph[variable]
    return sum([len(neighbours - graph[neighbour]) - 1 for neighbour in neighbours]) // 2


def weighted_min_fill(graph: Adjacency, sizes: Sizes, variable: int) -> float:
    later, size, weight = set(graph[variable]), sizes.__getitem__, 0
    for neighbour in graph[variable]:
        later.remove(neighbour)
        weight += size(neighbour) * sum(map(size, later - graph[neighbour]))
    return weight


def greedy_order(
    graph: Adjacency,
    sizes: Sizes,
    heuristic: Heuristic,
    last: Collection[int] = (),
    noise: Mapping[int, float] | None = None,
    widest: float = math.inf,
) -> list[int]:
    """Repeatedly eliminate the variable that the heuristic scores lowest, those in `last` last.

    Ties go to the lower number. `noise` multiplies each variable's score, for another try. Once
    the best variable has more than `widest` neighbours, the rest follow by their current scores.
    """
    graph = {variable: set(neighbours) for variable, neighbours in graph.items()}
    counts_fill = heuristic in (min_fill, weighted_min_fill)

    def entry(variable: int) -> tuple[bool, float, int]:
        degree = len(graph[variable])
        score = _HUB_SCORE * degree if degree > _HUB_DEGREE else heuristic(graph, sizes, variable)
        return variable in last, score * noise[variable] if noise else score, variable

    current = {variable: entry(variable) for variable in graph}
    heap = sorted(current.values())
    order = []
    while heap:
        best = heapq.heappop(heap)
        variable = best[2]
        if current.get(variable) is not best:
            continue
        if len(graph[variable]) > widest:
            break
        order.append(variable)
        del current[variable]
        affected = _sharing_new_edges(graph, variable) if counts_fill and best[1] else set()
        for other in (affected | eliminate(graph, variable)) - {variable}:
            current[other] = entry(other)
            heapq.heappush(heap, current[other])
    return order + [variable for *_, variable in sorted(current.values())]


def _sharing_new_edges(graph: Adjacency, variable: int) -> set[int]:
    """The variables next to both ends of an edge that eliminating `variable` would add."""
    affected: set[int] = set()
    for one, other in combinations(graph[variable], 2):
        if other not in graph[one]:
            affected |= graph[one] & graph[other]
    return affected
