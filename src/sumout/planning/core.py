"""Shrink a problem to the core that is worth searching, and put a tree for it back in place."""

from collections import deque
from itertools import islice

from sumout.planning.tree import Forest, Merge, Problem, Tree, Variables, depth_first

_HOSTS_TRIED = 40  # A hub's thousands of holders are not all worth a look.


class Core:
    """What is left once every table whose scope lies in another's has been absorbed.

    A vector is only set aside, to be multiplied later into the smallest table that suits it.
    """

    def __init__(self, whole: Problem) -> None:
        self._forest = Forest(whole)
        self._vectors: dict[int, list[int]] = {}  # in the order that they were last added to
        self._absorb()
        self._roots = sorted(self._forest.roots)
        self.problem = whole._replace(scopes=tuple(self._forest.scopes[at] for at in self._roots))

    def _absorb(self) -> None:
        forest, whole = self._forest, self._forest.problem
        # While its own vector holds a variable, no merge can maximise it too early.
        held_back = {frozenset([each]) for each in whole.maximised} if whole.mixed else set()
        by_scope: dict[Variables, int] = {}
        pending = deque(sorted(forest.roots, key=forest.size))
        while pending:
            node = pending.popleft()
            scope = forest.scopes[node]
            if node not in forest.roots or scope in held_back:
                continue
            twin = by_scope.get(scope)
            if twin in forest.roots:
                pending.append(forest.merge(twin, node))
            elif len(scope) == 1 and len(forest.holders[min(scope)]) > 2:
                forest.remove(node)
                vectors = self._vectors[min(scope)] = self._vectors.pop(min(scope), [])
                vectors.append(node)
            elif (host := self._host(node)) is not None:
                pending.append(forest.merge(host, node))
            else:
                by_scope[scope] = node

    def _host(self, node: int) -> int | None:
        """The smallest other root whose scope holds this one's."""
        forest, scope = self._forest, self._forest.scopes[node]
        candidates = min((forest.holders[variable] for variable in scope), key=len, default=())
        hosts = [
            other
            for other in islice(candidates, _HOSTS_TRIED)
            if other != node and scope <= forest.scopes[other]
        ]
        return min(hosts, key=forest.size, default=None)

    def expand(self, tree: Tree) -> Tree:
        """The tree for the whole problem that has `tree` at its core."""
        whole = self._forest.problem._replace(sizes=tree.problem.sizes)
        leaves = len(whole.scopes)
        scopes = self._forest.scopes + tree.scopes[len(self._roots) :]
        number = [*self._roots, *range(len(self._forest.scopes), len(scopes))]
        merges = self._forest.merges + [
            (number[left], number[right]) for left, right in tree.merges
        ]
        children = dict(enumerate(merges, leaves))
        guests = self._place_vectors(children, scopes, number[-1])

        def with_guests(node: int) -> int:
            for vectors in guests.get(node, ()):
                product, *others = vectors
                for other in others:
                    product = joined(product, other)
                node = joined(node, product)
            return node

        def joined(left: int, right: int) -> int:
            children[leaves + len(children)] = left, right
            return leaves + len(children) - 1

        for node, (left, right) in enumerate(merges, leaves):
            children[node] = with_guests(left), with_guests(right)
        root = with_guests(number[-1])
        return Tree.of(whole, depth_first(leaves, children, root))

    def _place_vectors(
        self, children: dict[int, Merge], scopes: list[Variables], root: int
    ) -> dict[int, list[list[int]]]:
        """For each node, the vectors for which it is the smallest table with their variable."""
        size = self._forest.problem.size
        smallest: dict[int, tuple[float, int]] = {}

        def survey(pending: list[int]) -> None:
            for node in pending:
                pending += children.get(node, ())
                offer = size(scopes[node]), node
                for variable in scopes[node]:
                    if offer < smallest.setdefault(variable, offer):
                        smallest[variable] = offer

        survey([root])
        guests: dict[int, list[list[int]]] = {}
        # A vector's host may lie below a vector that was set aside after it.
        for variable, vectors in reversed(self._vectors.items()):
            guests.setdefault(smallest[variable][1], []).append(vectors)
            survey(list(vectors))
        return guests
