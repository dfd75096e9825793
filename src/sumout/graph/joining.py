"""Joining variables into compound ones."""

import math
from itertools import groupby

from sumout.graph.greedy import Adjacency
from sumout.graph.loops import factor_graph
from sumout.graph.partition import Partition
from sumout.graph.scopes import compound_name
from sumout.graph.structure import DAG, Graph, Names, OneOrMore, Structure
from sumout.model.errors import ModelError, QueryError, listing

_NODES_VISITED = 20_000  # over all the starting points tried


def join(graph: Structure, names: OneOrMore) -> DAG | Graph:
    """The graph with these variables as one, named "A+B", in the place of the earliest."""
    parts = graph.known(names)
    compound = compound_name(parts)
    if len(parts) < 2:
        raise QueryError("name at least two variables to join")
    if compound in graph.sizes:
        raise QueryError(f"cannot join {listing(parts)}: the name {compound!r} is taken")
    renamed = {name: compound if name in parts else name for name in graph.nodes}
    sizes = {renamed[name]: size for name, size in graph.sizes.items()}
    sizes[compound] = graph.entries(parts)
    if not isinstance(graph, DAG):
        return Graph([[renamed[name] for name in scope] for scope in graph.scopes], sizes)
    edges = [(renamed[parent], renamed[child]) for parent, child in graph.edges]
    try:
        return DAG([(parent, child) for parent, child in edges if parent != child], sizes)
    except ModelError as error:
        raise QueryError(f"cannot join {listing(parts)} alone, or {error}") from None


def loop_free_groups(graph: Structure) -> tuple[Names, ...]:
    """Groups of variables that, each joined into one, leave the moral graph free of loops."""
    links, sizes = factor_graph(graph), list(graph.sizes.values())

    def entries(groups: list[list[int]]) -> int:
        """Of all the tables, after joining."""
        group_of = {variable: at for at, group in enumerate(groups) for variable in group}
        states = [math.prod([sizes[variable] for variable in group]) for group in groups]
        tables = [{group_of[at] for at in links[node]} for node in range(len(sizes), len(links))]
        return sum(math.prod([states[group] for group in scope]) for scope in tables)

    starts = range(min(len(sizes), 1 + _NODES_VISITED // (len(links) + 1)))
    trials = [_grouped(links, len(sizes), start) for start in starts]
    return tuple(graph.named(group) for group in min(trials, key=entries, default=[]) if group[1:])


def _grouped(links: Adjacency, count: int, start: int) -> list[list[int]]:
    """Nodes equally far from `start` that connect further out lie on a loop.

    Such variables are joined, and so are all the variables just beyond such tables.
    """
    depths = _depths(links, start)
    outer = {node: [at for at in links[node] if depths[at] > depths[node]] for node in links}
    connected, joined = Partition(len(links)), Partition(count)
    for depth, nodes in groupby(sorted(links, key=lambda at: -depths[at]), depths.__getitem__):
        layer = list(nodes)
        for node in layer:
            for other in outer[node]:
                connected.unite(other, node)
        for block in connected.groups(layer):
            if len(block) > 1:
                variables = [at for node in block for at in outer[node]] if depth % 2 else block
                for variable in variables:
                    joined.unite(variable, variables[0])
    return joined.groups(range(count))


def _depths(links: Adjacency, start: int) -> dict[int, int]:
    """Each node's distance from `start`, or else from the first node of its own part."""
    depths: dict[int, int] = {}
    for root in (start, *links):
        queue = [] if root in depths else [root]
        depths.setdefault(root, 0)
        for node in queue:
            found = [other for other in links[node] if other not in depths]
            depths.update(dict.fromkeys(found, depths[node] + 1))
            queue += found
    return depths
