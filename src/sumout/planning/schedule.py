"""Turn a tree into steps: the upward pass, and as much of the downward pass as is wanted."""

from functools import cached_property
from itertools import chain
from typing import NamedTuple

from sumout.planning.tree import Tree, Variables


class Wanted(NamedTuple):
    """What is to be read from a tree besides its root."""

    beliefs: tuple[int, ...] = ()  # variables, for their unnormalised posteriors
    gradients: tuple[int, ...] = ()  # leaves, for the derivative of the root by each entry
    decoded: bool = False  # whether states will be chosen by a walk down the tree


class Step(NamedTuple):
    """Multiply two tables, and sum or maximise what the result's scope does not hold."""

    result: int
    left: int
    right: int
    maximises: bool = False


class Schedule:
    """Steps over numbered tables: first the tree's nodes, then those of the downward pass.

    The derivative of the root by a node is that by its parent, contracted with its sibling.
    A node times its derivative is the belief in its scope; if all is maximised, the max-marginal.
    """

    def __init__(self, tree: Tree, wanted: Wanted) -> None:
        self.tree, self.wanted = tree, wanted
        self.scopes: list[Variables] = list(tree.scopes)
        self.sizes = list(map(tree.problem.size, tree.scopes))
        self.root = len(tree.scopes) - 1
        leaves, maximised = len(tree.problem.scopes), tree.problem.maximised
        self.upward = []
        for node, (merge, cluster) in enumerate(
            zip(tree.merges, tree.clusters, strict=True), leaves
        ):
            maximises = not maximised.isdisjoint(cluster - tree.scopes[node])
            self.upward.append(self._step(node, *merge, maximises))
        self.steps = list(self.upward)
        self.beliefs: dict[int, int] = {}  # by variable
        self.gradients: dict[int, int] = {}  # by node
        if wanted.beliefs or wanted.gradients:
            self._add_downward_pass()
        self.outputs = [
            self.root,
            *(self.beliefs[variable] for variable in wanted.beliefs),
            *(self.gradients[leaf] for leaf in wanted.gradients),
        ]

    def _add_downward_pass(self) -> None:
        readings = self._smallest_holders()
        needed = {*readings, *self.wanted.gradients}
        for node, left, right, _ in self.upward:
            if left in needed or right in needed:
                needed.add(node)
        for node, left, right, _ in reversed(self.upward):
            for child, sibling in ((left, right), (right, left)):
                if child not in needed:
                    continue
                gradient = sibling
                if node != self.root:
                    gradient = self._add(self.gradients[node], sibling, self.scopes[child])
                self.gradients[child] = gradient
                for variable in readings.get(child, ()):
                    self.beliefs[variable] = self._add(child, gradient, frozenset([variable]))

    def _smallest_holders(self) -> dict[int, list[int]]:
        """For each node, the wanted variables whose beliefs are cheapest to read there."""
        smallest: dict[int, int] = {}
        for node in sorted(range(self.root), key=self.sizes.__getitem__, reverse=True):
            smallest.update(dict.fromkeys(self.scopes[node], node))
        readings: dict[int, list[int]] = {}
        for variable in self.wanted.beliefs:
            readings.setdefault(smallest[variable], []).append(variable)
        return readings

    def _step(self, result: int, one: int, other: int, maximises: bool) -> Step:
        """The larger operand goes on the right, where its axes make the kernels' inner loops."""
        if self.sizes[one] > self.sizes[other]:
            one, other = other, one
        return Step(result, one, other, maximises)

    def _add(self, left: int, right: int, scope: Variables) -> int:
        self.steps.append(
            self._step(len(self.scopes), left, right, bool(self.tree.problem.maximised))
        )
        self.scopes.append(scope)
        self.sizes.append(self.tree.problem.size(scope))
        return len(self.scopes) - 1

    @cached_property
    def ranks(self) -> dict[int, int]:
        """The variables by when they are eliminated. Axes in this order seldom have to move far."""
        leaving = [self.scopes[left] - self.scopes[result] for result, left, _, _ in self.upward]
        order = chain.from_iterable([*leaving, self.scopes[self.root]])
        return {variable: rank for rank, variable in enumerate(order)}

    @cached_property
    def products(self) -> list[float]:
        """The multiplications of each step."""
        size, scopes = self.tree.problem.size, self.scopes
        return [size(scopes[left] | scopes[right]) for _, left, right, _ in self.steps]

    @cached_property
    def releases(self) -> list[list[int]]:
        """For each step, the operands that nothing needs after it."""
        needed = set(self.outputs)
        if self.wanted.decoded:
            for _, left, right, maximises in self.upward:
                if maximises or not self.tree.problem.maximised:
                    needed |= {left, right}
        releases = []
        for _, left, right, _ in reversed(self.steps):
            releases.append([table for table in (left, right) if table not in needed])
            needed |= {left, right}
        return releases[::-1]

    @cached_property
    def peak_entries(self) -> float:
        """The most entries in memory at once, with a step's working copies of its tables."""
        sizes, leaves = self.sizes, len(self.tree.problem.scopes)
        live = peak = 0.0
        for (result, left, right, _), released in zip(self.steps, self.releases, strict=True):
            live += sizes[result]
            peak = max(peak, live + sizes[left] + sizes[right])
            live -= sum([sizes[table] for table in released if table >= leaves])
        return peak
