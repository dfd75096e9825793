"""Directed and undirected graphs over named variables."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import Any

from sumout.graph.greedy import Adjacency, interaction_graph
from sumout.model.errors import EvidenceError, ModelError, listing, require, suggestion
from sumout.model.model import Model

Names = tuple[str, ...]
OneOrMore = str | int | Iterable[object]
Nodes = Mapping[Any, int] | Iterable[object]

_DEFAULT_SIZE = 2


def names_of(names: OneOrMore) -> Names:
    """One name or several, as text and without repeats."""
    return tuple(dict.fromkeys(map(str, [names] if isinstance(names, str | int) else names)))


class Structure:
    """What both kinds of graph hold: each variable's number of states, and each table's scope."""

    scopes: tuple[Names, ...]
    edges: tuple[tuple[str, str], ...]

    def __init__(self, scopes: Iterable[Names], nodes: Nodes) -> None:
        if not isinstance(nodes, Mapping):
            nodes = dict.fromkeys(nodes, _DEFAULT_SIZE)
        self.sizes: dict[str, int] = {}
        for name, size in nodes.items():
            if not isinstance(size, (int, Integral)) or size < 1:
                raise ModelError(f"the size of {name!r} must be its number of states, not {size!r}")
            self.sizes[str(name)] = int(size)
        for scope in scopes:
            for name in scope:
                self.sizes.setdefault(name, _DEFAULT_SIZE)
        self.nodes = tuple(self.sizes)
        self.positions = {name: at for at, name in enumerate(self.nodes)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.nodes):,} nodes and {len(self.edges):,} edges>"

    @cached_property
    def adjacency(self) -> Adjacency:
        """The interaction graph, by position."""
        lone: Adjacency = {at: set() for at in range(len(self.nodes))}
        position = self.positions.__getitem__
        return lone | interaction_graph(list(map(position, scope)) for scope in self.scopes)

    def known(self, names: OneOrMore) -> Names:
        """The names, once each is found to be a node."""
        names = names_of(names)
        for name in names:
            if name not in self.sizes:
                advice = suggestion(name, self.nodes)
                raise EvidenceError(f"there is no variable {name!r}: {advice}")
        return names

    def entries(self, names: Iterable[str]) -> int:
        """The size of a table over these variables."""
        return math.prod([self.sizes[name] for name in names])

    def named(self, positions: Iterable[int]) -> Names:
        return tuple([self.nodes[at] for at in positions])

    def to_networkx(self) -> Any:
        """A NetworkX graph of the same kind, whose nodes have the attribute `size`."""
        networkx = require("networkx", "networkx")
        graph = networkx.DiGraph() if isinstance(self, DAG) else networkx.Graph()
        graph.add_nodes_from((name, {"size": size}) for name, size in self.sizes.items())
        graph.add_edges_from(self.edges)
        return graph


class Graph(Structure):
    """An undirected graph. An "edge" of more than two names is a scope: it joins them all.

    `nodes` may add lone nodes, fix their order, or map them to their numbers of states.
    """

    def __init__(self, edges: Iterable[Iterable[object]] = (), nodes: Nodes = ()) -> None:
        self.scopes = tuple([tuple(dict.fromkeys(map(str, scope))) for scope in edges])
        super().__init__(self.scopes, nodes)

    @cached_property
    def edges(self) -> tuple[tuple[str, str], ...]:  # type: ignore[override]
        return tuple(
            (self.nodes[one], self.nodes[other])
            for one, adjacent in self.adjacency.items()
            for other in sorted(adjacent)
            if one < other
        )

    def neighbours(self, name: str) -> Names:
        return self.named(sorted(self.adjacency[self.positions[self.known(name)[0]]]))


class DAG(Structure):
    """A directed acyclic graph, from (parent, child) pairs. Its scopes are the families."""

    def __init__(self, edges: Iterable[tuple[object, object]] = (), nodes: Nodes = ()) -> None:
        try:
            self.edges = tuple(dict.fromkeys((str(parent), str(child)) for parent, child in edges))
        except (TypeError, ValueError):
            raise ModelError("each edge of a DAG must be a pair of a parent and a child") from None
        super().__init__(self.edges, nodes)
        self._parents: dict[str, list[str]] = {name: [] for name in self.nodes}
        self._children: dict[str, list[str]] = {name: [] for name in self.nodes}
        for parent, child in self.edges:
            self._parents[child].append(parent)
            self._children[parent].append(child)
        self.scopes = tuple((*parents, child) for child, parents in self._parents.items())
        try:
            self.topological_order = tuple(TopologicalSorter(self._parents).static_order())
        except CycleError as error:
            raise ModelError(f"the arrows form a cycle: {listing(error.args[1])}") from None

    def parents(self, name: str) -> Names:
        return tuple(self._parents[self.known(name)[0]])

    def children(self, name: str) -> Names:
        return tuple(self._children[self.known(name)[0]])


def moral_graph(graph: Structure) -> Graph:
    """The interaction graph: parents of one child are married, and the arrows dropped."""
    return Graph(graph.scopes, graph.sizes)


def of_model(model: Model) -> DAG | Graph:
    """The DAG of a Bayesian network, or the interaction graph of a Markov network."""
    sizes = dict(zip(model.positions, model.sizes, strict=True))
    scopes = [[model.variables[at].name for at in table.scope] for table in model.tables]
    if model.directed:
        return DAG([(parent, child) for *parents, child in scopes for parent in parents], sizes)
    return Graph(scopes, sizes)


def from_networkx(graph: Any) -> DAG | Graph:
    """A DAG from a directed NetworkX graph, else a Graph. Node labels become text."""
    sizes = {str(node): size for node, size in graph.nodes(data="size", default=_DEFAULT_SIZE)}
    if len(sizes) < len(graph):
        raise ModelError("two nodes of the NetworkX graph have the same label as text")
    return (DAG if graph.is_directed() else Graph)(graph.edges(), sizes)
