"""Binary contraction trees, stored flat."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

Variables = frozenset[int]
Merge = tuple[int, int]


class Problem(NamedTuple):
    """Multiply tables with these scopes, and sum out all variables but the kept and maximised.

    A variable that is not kept occurs in two scopes at least, and a maximised one is alone in one.
    """

    sizes: tuple[int, ...]
    scopes: tuple[Variables, ...]
    kept: Variables = frozenset()
    maximised: Variables = frozenset()

    def size(self, scope: Iterable[int]) -> float:
        """The number of entries in a table over `scope`."""
        return prod(map(self.sizes.__getitem__, scope), start=1.0)

    @property
    def mixed(self) -> bool:
        """Whether sums must be taken before maxima, as in MAP."""
        return bool(self.maximised) and not all(scope <= self.maximised for scope in self.scopes)

    def conditioned_on(self, variable: int) -> "Problem":
        """The problem that remains once a variable is fixed."""
        return self._replace(sizes=(*self.sizes[:variable], 1, *self.sizes[variable + 1 :]))


class Forest:
    """A tree under construction. Nodes are numbered as they are made, the leaves first."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.scopes = list(problem.scopes)
        self.merges: list[Merge] = []
        self.roots = set(range(len(self.scopes)))
        self.holders: dict[int, set[int]] = {}  # the roots that hold each variable
        for leaf, scope in enumerate(self.scopes):
            for variable in scope:
                self.holders.setdefault(variable, set()).add(leaf)

    def size(self, node: int) -> float:
        return self.problem.size(self.scopes[node])

    def remove(self, root: int) -> None:
        self.roots.remove(root)
        for variable in self.scopes[root]:
            self.holders[variable].remove(root)

    def merge(self, left: int, right: int) -> int:
        """Join two roots, eliminating the variables that occur nowhere else."""
        self.remove(left)
        self.remove(right)
        node, holders, kept = len(self.scopes), self.holders, self.problem.kept
        union = self.scopes[left] | self.scopes[right]
        scope = frozenset([variable for variable in union if holders[variable] or variable in kept])
        for variable in scope:
            holders[variable].add(node)
        self.scopes.append(scope)
        self.merges.append((left, right))
        self.roots.add(node)
        return node

    def merge_all(self, roots: Iterable[int]) -> None:
        """Join roots one after another."""
        first, *others = roots
        for other in others:
            first = self.merge(first, other)

    def tree(self) -> "Tree":
        """Join the remaining roots, the smallest first."""
        self.merge_all(sorted(self.roots, key=self.size))
        return Tree(self.problem, self.merges, self.scopes)


@dataclass(frozen=True)
class Tree:
    """Merge k makes node `len(problem.scopes) + k` of two earlier nodes. The last is the root."""

    problem: Problem
    merges: list[Merge]
    scopes: list[Variables]

    @classmethod
    def of(cls, problem: Problem, merges: Iterable[Merge]) -> "Tree":
        forest = Forest(problem)
        for left, right in merges:
            forest.merge(left, right)
        return forest.tree()

    @cached_property
    def clusters(self) -> list[Variables]:
        """The variables that each merge runs over."""
        return [self.scopes[left] | self.scopes[right] for left, right in self.merges]

    @cached_property
    def products(self) -> float:
        return sum(map(self.problem.size, self.clusters))

    @cached_property
    def entries(self) -> float:
        return sum(map(self.problem.size, self.scopes))

    def cost(self, entry_weight: float) -> float:
        """The work of an upward pass, if writing and reading an entry costs so many products."""
        return self.products + entry_weight * self.entries


def depth_first(leaves: int, children: dict[int, Merge], root: int) -> list[Merge]:
    """Renumber a tree's inner nodes so that each subtree is finished before the next is begun."""
    order, pending = [], [root]
    while pending:
        node = pending.pop()
        if node >= leaves:
            order.append(node)
            pending += children[node]
    order.reverse()
    number = dict(zip(order, range(leaves, leaves + len(order)), strict=True))
    merges = map(children.__getitem__, order)
    return [(number.get(left, left), number.get(right, right)) for left, right in merges]
