"""The best explanations by branch and reduce: a series of tries, each a tree of `nodes`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sumout.backends.search.found import Found, nothing
from sumout.backends.search.graph import CostGraph, handicap_spread, hardened, usual_penalty
from sumout.backends.search.nodes import Node, Nodes
from sumout.backends.search.pool import pool_for

_FIRST_NODES = 3  # Most problems are done by then, so nothing else is looked at before.
_FIRST_TRY = 0.01  # seconds
_LATER_TRIES = 2.0  # times what all before took
_HOPEFUL_TRIES = 4.0  # times a plain one
_SETTLING = 0.25  # times what finding the best cost took


class BranchAndReduce:
    """`clusters` are the most entries that an elimination may have, try by try."""

    def __init__(self, graph: CostGraph, wanted: int, clusters: Sequence[int], spare: int) -> None:
        self._graph, self._wanted, self._clusters = graph, wanted, clusters
        self.nodes = Nodes(pool_for(graph, spare, clusters[-1]), wanted, handicap_spread(graph))
        self._found = nothing(len(graph.sizes), missed=-math.inf)
        self._stack: list[Node] = []
        self._result: Found | None = None  # of the node that has just ended
        self._hope = math.inf  # the cost up to which the present try looks

    def steps(self) -> Iterator[None]:
        """Search, a little at a time. The best comes first: its neighbours bound the others."""
        yield from self._tries(self._clusters)
        if self._wanted > 1 and len(self._found.costs):
            self._found, self.nodes.rank = self.result(), self._wanted
            yield from self._tries([n for n in self._clusters if n >= self.nodes.largest_cluster])
        elif self.nodes.ties_are_open and self.nodes.drops_ties:
            yield from self._settle_ties()

    def result(self) -> Found:
        """Stop, and give the best so far. They are complete if nothing can have been missed."""
        self.nodes.ties_are_open |= bool(self._stack)
        self._stop()
        found = self._found
        if self.nodes.rank < self._wanted:
            return found._replace(missed=found.cutoff(1, found.missed))
        return found

    def _tries(self, clusters: Sequence[int]) -> Iterator[None]:
        """Each try starts afresh, with larger clusters."""
        nodes = self.nodes
        nodes.largest_cluster = clusters[0]
        self._begin(self._graph)
        yield from self._until(0, nodes.count + _FIRST_NODES)
        floor, penalty = usual_penalty(self._graph) if self._stack else (0, math.inf)
        if penalty < math.inf:
            self._stop()
        for nodes.largest_cluster in clusters:
            end = nodes.seconds * (1 + _LATER_TRIES) + _FIRST_TRY
            if floor + penalty < self._found.cutoff(nodes.rank) and self._found.missed < math.inf:
                # Hope that no penalty need be paid. Then they all act as zeros, and prune well.
                nodes.drops_ties = True
                self._begin(hardened(self._graph, penalty / 2), floor + penalty / 2)
                yield from self._until(end := _HOPEFUL_TRIES * end)
                penalty = penalty if self._stack else math.inf  # It need not be tried again.
                self._stop()
            if self._found.missed == math.inf:
                return
            if not self._stack:
                self._begin(self._graph)
            yield from self._until(end if nodes.largest_cluster < clusters[-1] else math.inf)
            if not self._stack:
                return
            self._stop()
            nodes.drops_ties = True

    def _settle_ties(self) -> Iterator[None]:
        """A short try that drops no tie. With the best cost known, it often ends at once."""
        self.nodes.drops_ties = False
        self._begin(self._graph)
        yield from self._until(self.nodes.seconds * (1 + _SETTLING) + _FIRST_TRY)

    def _begin(self, graph: CostGraph, hope: float = math.inf) -> None:
        alive, cutoff = np.ones(len(graph.unary), bool), self._found.cutoff(self.nodes.rank, hope)
        self._stack.append(self.nodes.node(graph, alive, cutoff, tidy=False))
        self._result, self._hope, self.nodes.ties_are_open = None, hope, False

    def _until(self, seconds: float, count: int = 0) -> Iterator[None]:
        """Go on until the try is done, or it has had both these seconds and so many nodes."""
        while self._stack and (self.nodes.seconds <= seconds or self.nodes.count < count):
            self._resume()
            yield

    def _stop(self) -> None:
        """End the try, and gather what its open nodes have found so far."""
        self.nodes.stopping = True
        while self._stack:
            self._resume()
        self.nodes.stopping = False

    def _resume(self) -> None:
        try:
            if child := self._stack[-1].send(self._result):
                self._stack.append(child)
            self._result = None
        except StopIteration as finished:
            self._stack.pop()
            found = self._result = finished.value
            if not self._stack:
                enough = found.cutoff(self.nodes.rank) <= self._hope
                missed = found.missed if enough else min(found.missed, self._hope)
                both = self._found.merged(found, self._wanted)
                self._found = both._replace(missed=max(self._found.missed, missed))
