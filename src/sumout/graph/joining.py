"""Joining variables into compound ones."""

import math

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
    sizes[compound] = math.prod(graph.sizes[name] for name in parts)
    if not isinstance(graph, DAG):
        return Graph([[renamed[name] for name in scope] for scope in graph.scopes], sizes)
    edges = [(renamed[parent], renamed[child]) for parent, child in graph.edges]
    try:
        return DAG([(parent, child) for parent, child in edges if parent != child], sizes)
    except ModelError as error:
        raise QueryError(f"cannot join {listing(parts)} alone, or {error}") from None


def loop_free_groups(graph: Structure) -> tuple[Names, ...]:
    """Groups of variables that, each taken as one, leave the tables singly connected."""
    links, sizes = factor_graph(graph), list(graph.sizes.values())

    def log_largest_table(blocks: list[list[int]]) -> float:
        block_of = {node: at for at, block in enumerate(blocks) for node in block}
        logs = [sum(math.log(sizes[at]) for at in block if at < len(sizes)) for block in blocks]
        around = [{block_of[other] for node in block for other in links[node]} for block in blocks]
        return round(max(sum(logs[at] for at in adjacent) for adjacent in around), 6)

    starts = range(min(len(sizes), 1 + _NODES_VISITED // (len(links) + 1)))
    best = min((_layered(links, start) for start in starts), key=log_largest_table, default=[])
    return tuple(
        graph.named(block) for block in sorted(best) if block[0] < len(sizes) and block[1:]
    )


def _layered(links: Adjacency, start: int) -> list[list[int]]:
    """Blocks that form a tree: nodes equally far from `start` that connect further out."""
    depths: dict[int, int] = {}
    layers: dict[int, list[int]] = {}
    for root in (start, *links):
        queue = [] if root in depths else [root]
        depths.setdefault(root, 0)
        for node in queue:
            layers.setdefault(depths[node], []).append(node)
            found = [other for other in links[node] if other not in depths]
            depths.update(dict.fromkeys(found, depths[node] + 1))
            queue += found
    connected = Partition(len(links))
    blocks: dict[tuple[int, int], list[int]] = {}
    for depth, layer in reversed(layers.items()):
        for node in layer:
            for other in links[node]:
                if depths[other] > depth:
                    connected.unite(other, node)
        for node in sorted(layer):
            blocks.setdefault((depth, connected.find(node)), []).append(node)
    return list(blocks.values())
