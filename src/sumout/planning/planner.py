"""Look for a cheap tree, for as long as looking costs less than it may save.

Effort is counted in modelled seconds and moves are seeded, so a search can always be repeated.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sumout.graph import greedy
from sumout.planning import costs
from sumout.planning.tree import Problem, Tree

if TYPE_CHECKING:
    from sumout.planning.core import Core

Pause = Callable[[], None]
"""Called between pieces of long work, so that the time limit can stop it."""

_WIDEST_SEARCHED = 100  # No search makes clusters wider than this affordable.
_HOPELESS_COST = 10**16  # Nor, after the first rounds, a tree with this many products.
_FIRST_ROUNDS = 6
_FIRST_SWEEPS, _MOST_SWEEPS = 100, 12_000
_MOST_ROUNDS = 40
_HOT, _COLD = 0.5, 20.0


class Planner:
    """Starts from a greedy tree, and improves it round by round for as long as it is asked to.

    `startup` is the cost of loading the annealer. No round of annealing exceeds `longest_round`.
    """

    def __init__(
        self,
        first: Tree,
        entry_weight: int,
        startup: float,
        pause: Pause,
        longest_round: float = math.inf,
    ) -> None:
        self._first, self._entry_weight, self.pause = first, entry_weight, pause
        self.cost, self.spent = first.cost(entry_weight), 0.0
        self._best: Tree | None = None  # for the core
        self._rounds = self._search(startup, longest_round)
        self.next_round = next(self._rounds)  # its seconds; infinite once nothing is left to try

    def improve(self, seconds_per_product: float, most_seconds: float) -> None:
        while self.pays(seconds_per_product, most_seconds):
            self.run_round()

    def pays(self, seconds_per_product: float, most_seconds: float) -> bool:
        """Whether all rounds up to the next take at most half as long as running the best tree."""
        allowed = min(self.cost * seconds_per_product / 2, most_seconds)
        return self.spent + self.next_round <= allowed or not self.next_round

    def run_round(self) -> None:
        self.spent += self.next_round
        self.next_round = next(self._rounds, math.inf)

    def tree(self) -> Tree:
        """The best tree so far."""
        if self._best is None:
            return self._first
        return min(self.core.expand(self._best), self._first, key=self._cost_of)

    @cached_property
    def core(self) -> "Core":
        from sumout.planning.core import Core

        return Core(self._first.problem)

    def core_tree(self) -> Tree:
        """The best tree so far for the core, which is all that the rounds work on."""
        if self._best is None:
            self._best = greedy_tree(self.core.problem, self.pause)
            self.cost = min(self.cost, self._cost_of(self._best))
        return self._best

    def _search(self, startup: float, longest_round: float) -> Iterator[float]:
        """Yield the seconds of each round, and run it when resumed."""
        # The core alone gains little, so its price includes the first, short annealing.
        yield len(self._first.problem.scopes) * (costs.CORE + 2 * costs.FIRST_TREE)
        problem = self.core_tree().problem
        tables = len(problem.scopes)
        if tables < 3 or max(map(len, self.core_tree().scopes)) > 2 * _WIDEST_SEARCHED:
            return
        for turn in range(_MOST_ROUNDS):
            if turn == (0 if startup else 3):  # A short annealing does more for less.
                for heuristic in (greedy.weighted_min_fill, greedy.min_fill):
                    yield tables * costs.FILL_ORDER
                    self._offer(greedy_tree(problem, self.pause, heuristic))
            if turn >= _FIRST_ROUNDS and self.cost > _HOPELESS_COST:
                return
            sweep = tables * costs.ANNEALING_SWEEP
            sweeps = int(min(_FIRST_SWEEPS * 1.5**turn, _MOST_SWEEPS, 1 + longest_round / sweep))
            yield sweeps * sweep + tables * costs.FIRST_TREE if turn else startup
            from sumout.planning.anneal import anneal

            start = self.core_tree()
            if turn % 2 and turn > 2:
                start = greedy_tree(problem, self.pause, seed=turn)
            coldness = np.geomspace(_HOT, _COLD, sweeps)
            self._offer(anneal(start, self._entry_weight, coldness, turn, self.pause))

    def _offer(self, tree: Tree) -> None:
        self._best = min(self.core_tree(), tree, key=self._cost_of)
        self.cost = min(self.cost, self._cost_of(tree))

    def _cost_of(self, tree: Tree) -> int:
        return tree.cost(self._entry_weight)


def greedy_tree(
    problem: Problem, pause: Pause, heuristic: greedy.Heuristic = greedy.min_size, seed: int = 0
) -> Tree:
    """Eliminate the variables in a greedy order. A seed above 0 adds noise."""
    graph, noise = greedy.interaction_graph(problem.scopes), None
    if seed:
        noise = dict(zip(graph, np.random.default_rng(seed).uniform(1, 2, len(graph)), strict=True))
    blocks = *problem.blocks, problem.kept
    order = greedy.greedy_order(
        graph, problem.sizes, heuristic, blocks, noise, _WIDEST_SEARCHED, pause
    )
    return Tree.of_order(problem, order)
