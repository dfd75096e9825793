"""Look for a cheap tree, for as long as looking costs less than it may save.

Effort is counted in modelled seconds, never read from a clock, so a problem always gets one tree.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from sumout.graph.greedy import (
    Heuristic,
    greedy_order,
    interaction_graph,
    min_fill,
    min_size,
    weighted_min_fill,
)
from sumout.planning.plan import SECONDS_TO_LOAD_NUMBA
from sumout.planning.tree import Forest, Problem, Tree

_WIDEST_SEARCHED = 100  # No search makes clusters wider than this affordable.
_HOPELESS_SECONDS = 1e6  # Nor, after the first rounds, work that takes this long.
_SECONDS_PER_FILL_NODE = 1e-4
_SECONDS_PER_MOVE = 1.2e-7
_FIRST_SWEEPS = 300
_MOST_SWEEPS = 12_000
_MOST_ROUNDS = 40
_HOT, _COLD = 0.5, 20.0


class Effort(NamedTuple):
    """What a tree will cost in use, and so what a better one is worth."""

    seconds_per_product: float
    entry_weight: float  # the cost of a table entry, in products
    most_seconds: float  # of search

    def seconds(self, tree: Tree) -> float:
        return tree.cost(self.entry_weight) * self.seconds_per_product


def search(problem: Problem, effort: Effort, pause: Callable[[], None]) -> Tree:
    """The best of some greedy trees and annealed ones. `pause` is called between pieces of work."""
    nodes = len(problem.scopes)
    best, spent = greedy_tree(problem, min_size), 0.0
    for heuristic in (weighted_min_fill, min_fill):
        spent += nodes * _SECONDS_PER_FILL_NODE
        if spent > min(effort.seconds(best) / 2, effort.most_seconds) or _too_wide(best):
            break
        pause()
        best = min(best, greedy_tree(problem, heuristic), key=effort.seconds)
    if nodes < 3 or _too_wide(best) or effort.seconds(best) < SECONDS_TO_LOAD_NUMBA:
        return best

    from sumout.planning.anneal import anneal

    for turn in count():
        sweeps = min(int(_FIRST_SWEEPS * 1.5**turn), _MOST_SWEEPS)
        spent += sweeps * nodes * _SECONDS_PER_MOVE
        hopeless = turn > 3 and effort.seconds(best) > _HOPELESS_SECONDS
        if (
            hopeless
            or turn > _MOST_ROUNDS
            or spent > min(effort.seconds(best) / 2, effort.most_seconds)
        ):
            break
        start = greedy_tree(problem, min_size, seed=turn) if turn % 2 else best
        found = anneal(start, effort.entry_weight, np.geomspace(_HOT, _COLD, sweeps), turn, pause)
        best = min(best, found, key=effort.seconds)
    return best


def greedy_tree(problem: Problem, heuristic: Heuristic, seed: int = 0) -> Tree:
    """Eliminate variables in a greedy order, the summed first. A seed above 0 adds noise."""
    graph = interaction_graph(problem.scopes)
    noise = None
    if seed:
        noise = dict(zip(graph, np.random.default_rng(seed).uniform(1, 2, len(graph)), strict=True))
    last = problem.kept | problem.maximised
    forest = Forest(problem)
    for variable in greedy_order(graph, problem.sizes, heuristic, last, noise, _WIDEST_SEARCHED):
        if forest.holders[variable] and variable not in problem.kept:
            forest.merge_all(sorted(forest.holders[variable], key=forest.size))
    return forest.tree()


def _too_wide(tree: Tree) -> bool:
    return max(map(len, tree.scopes)) > 2 * _WIDEST_SEARCHED
