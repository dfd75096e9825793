"""What is known so far of one graph's treewidth."""

from collections.abc import Iterable

from sumout.graph.orders import width
from sumout.graph.structure import Graph


class Bracket:
    """The searches narrow it from both sides. `upper` is always measured from `order`."""

    def __init__(self, graph: Graph, lower: int, order: Iterable[int]) -> None:
        self.graph = graph
        self.lower = lower
        self.order = graph.named(order)
        self.upper = width(graph, self.order)

    @property
    def closed(self) -> bool:
        return self.upper <= self.lower

    def offer(self, positions: Iterable[int]) -> None:
        order = self.graph.named(positions)
        if (measured := width(self.graph, order)) < self.upper:
            self.order, self.upper = order, measured
