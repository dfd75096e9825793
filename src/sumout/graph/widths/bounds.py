"""Lower bounds on treewidth."""

import heapq
from collections.abc import Iterator

from sumout.graph.greedy import Adjacency
from sumout.graph.structure import Names, Structure
from sumout.model.arrays import Scope


def largest_clique(graph: Structure) -> Names:
    """A largest set of mutual neighbours. Every order has a cluster that holds it."""
    adjacency = graph.adjacency
    best: Scope = ()
    pending: list[tuple[Scope, set[int]]] = [
        ((at,), later) for at, later in peel(copied(adjacency), contract=False)
    ]
    while pending:
        clique, candidates = pending.pop()
        best = max(best, clique, key=len)
        while len(clique) + len(candidates) > len(best):
            member = candidates.pop()
            pending.append(((*clique, member), candidates & adjacency[member]))
    return graph.named(sorted(best))


def max_min_degree(graph: Structure) -> int:
    """The largest minimum degree of any subgraph. No order is narrower."""
    return max((len(left) for _, left in peel(copied(graph.adjacency), contract=False)), default=0)


def minor_min_degree(graph: Adjacency) -> int:
    """The largest minimum degree met while contracting edges, which never raises treewidth."""
    return max((len(left) for _, left in peel(copied(graph), contract=True)), default=0)


def copied(graph: Adjacency) -> Adjacency:
    return {variable: set(neighbours) for variable, neighbours in graph.items()}


def peel(graph: Adjacency, contract: bool) -> Iterator[tuple[int, set[int]]]:
    """Take out a variable of least degree, again and again, and yield it with its neighbours.

    If `contract`, its edges pass to the neighbour that has fewest of them already.
    """
    heap = sorted((len(neighbours), variable) for variable, neighbours in graph.items())
    while heap:
        degree, variable = heapq.heappop(heap)
        if variable not in graph or len(graph[variable]) != degree:
            continue
        neighbours = graph.pop(variable)
        if contract and neighbours:
            heir = min(neighbours, key=lambda at: (len(graph[at] & neighbours), len(graph[at])))
            for other in neighbours - {heir}:
                graph[heir].add(other)
                graph[other].add(heir)
        for other in neighbours:
            graph[other].remove(variable)
            heapq.heappush(heap, (len(graph[other]), other))
        yield variable, neighbours
