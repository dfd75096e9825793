"""Steps that cannot spoil an order of a given width."""

from collections import Counter

from sumout.graph.greedy import Adjacency, eliminate


def simplify(graph: Adjacency, width: int) -> list[int]:
    """Apply both rules below, in place, until neither applies. Return what was eliminated."""
    order = eliminate_safely(graph, width)
    while _add_forced_edges(graph, width):
        order += eliminate_safely(graph, width)
    return order


def eliminate_safely(graph: Adjacency, width: int) -> list[int]:
    """Eliminate, in place, simplicial and almost simplicial variables of degree up to `width`.

    What is left is a minor of the graph, so it has an order of this width if the graph has.
    """
    order = []
    pending = dict.fromkeys(graph)
    while pending:
        variable, _ = pending.popitem()
        if len(graph[variable]) <= width and _almost_simplicial(graph, variable):
            order.append(variable)
            pending |= dict.fromkeys(eliminate(graph, variable))
    return order


def _add_forced_edges(graph: Adjacency, width: int) -> bool:
    """Join variables with over `width` common neighbours, as every such order does. Any new?"""
    crowded = {variable for variable, neighbours in graph.items() if len(neighbours) > width}
    added = False
    for variable in crowded:
        apart = crowded - graph[variable] - {variable}
        common = Counter(other for between in graph[variable] for other in graph[between] & apart)
        for other, count in common.items():
            if count > width:
                graph[variable].add(other)
                graph[other].add(variable)
                added = True
    return added


def _almost_simplicial(graph: Adjacency, variable: int) -> bool:
    """Whether all its neighbours, or all but one, form a clique."""
    neighbours = graph[variable]
    missing = [len(neighbours - graph[neighbour]) - 1 for neighbour in neighbours]
    return sum(missing) == 2 * max(missing, default=0)
