"""Loops, and the cutsets that break them.

A network is singly connected when its factor graph, which links each table to its variables, is a
forest. Instantiating a variable takes it out of that graph.
"""

import math
from collections.abc import Iterable

from sumout.graph.greedy import Adjacency
from sumout.graph.partition import Partition
from sumout.graph.scopes import maximal
from sumout.graph.structure import DAG, Graph, Names, OneOrMore, Structure
from sumout.graph.tree import Jointree


def factor_graph(graph: Structure) -> Adjacency:
    """The variables by position, then a node for each family, or for each maximal scope."""
    scopes = graph.scopes if isinstance(graph, DAG) else maximal(graph.scopes)
    links: Adjacency = {at: set() for at in range(len(graph.nodes))}
    for node, scope in enumerate([scope for scope in scopes if len(scope) > 1], len(links)):
        links[node] = {graph.positions[name] for name in scope}
        for variable in links[node]:
            links[variable].add(node)
    return links


def factor_tree(graph: Structure) -> Jointree:
    """The factor graph of a singly connected network, as a jointree."""
    links, count = factor_graph(graph), len(graph.nodes)
    clusters = [graph.named([node] if node < count else links[node]) for node in links]
    edges = [(variable, node) for variable in range(count) for node in sorted(links[variable])]
    parts = Partition(len(links))
    for variable, node in edges:
        parts.unite(variable, node)
    edges += [(0, part[0]) for part in parts.groups(range(count))[1:]]
    return Jointree(clusters, edges, graph.sizes)


def find_loop(graph: Structure, given: OneOrMore = ()) -> Names:
    """The variables around one loop that instantiating `given` leaves, or () if none is left."""
    cut = set(graph.known(given))
    if isinstance(graph, DAG):
        uncut = [edge for edge in graph.edges if edge[0] not in cut]
        core = _core(Graph(uncut, graph.nodes).adjacency)
    else:
        core = _core(factor_graph(graph), [graph.positions[name] for name in cut])
    if not core:
        return ()
    # Every node of the core has two neighbours, so a walk that never turns back meets itself.
    visits: dict[int, int] = {}
    previous, node = -1, min(core)
    while node not in visits:
        visits[node] = len(visits)
        previous, node = node, min(core[node] - {previous})
    return graph.named(at for at in list(visits)[visits[node] :] if at < len(graph.nodes))


def loop_cutset(graph: Structure) -> Names:
    """A small set of variables, none to spare, whose instantiation leaves no loop.

    Variables join a forest unless they would close a loop; those that cut least for their number
    of states go first.
    """
    links = factor_graph(graph)
    core, sizes = _core(links), list(graph.sizes.values())
    variables = [at for at in core if at < len(sizes)]
    variables.sort(key=lambda at: ((len(core[at]) - 1) / math.log(sizes[at] + 0.01), -at))
    forest, cutset = Partition(len(links)), []
    for variable in variables:
        if len({forest.find(node) for node in core[variable]}) < len(core[variable]):
            cutset.append(variable)
        else:
            for node in core[variable]:
                forest.unite(node, variable)
    return graph.named(sorted(cutset))


def _core(links: Adjacency, removed: Iterable[int] = ()) -> Adjacency:
    """What is left of a graph when leaves are stripped until there are none."""
    core = {node: set(adjacent) for node, adjacent in links.items()}
    pending = [*removed, *(node for node in core if len(core[node]) < 2)]
    while pending:
        node = pending.pop()
        for other in core.pop(node, ()):
            core[other].remove(node)
            if len(core[other]) < 2:
                pending.append(other)
    return core
