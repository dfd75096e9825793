"""Simulated annealing of elimination orders."""

from collections.abc import Collection, Iterator, Mapping
from graphlib import TopologicalSorter
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from sumout.graph import greedy
from sumout.graph.orders import clusters
from sumout.graph.widths.bracket import Bracket
from sumout.graph.widths.rotations import NONE, Bits, rotate
from sumout.model.arrays import Floats, Integers

_STAGES = 30
_FIRST_SWEEPS = 30
_SWEEP_GROWTH = 1.08
_MOVES_AT_A_TIME = 200_000


class _Schedule(NamedTuple):
    """A cluster as wide as the best order costs one, times a weight that grows as the run cools.

    Each variable fewer divides that by `ratio`, and each one more adds `slope`.
    """

    ratio: float
    slope: float
    first_weight: float
    last_weight: float

    def costs(self, excess: Integers) -> Iterator[Floats]:
        shape = self.ratio ** np.minimum(excess, 0) + self.slope * np.maximum(excess, 0)
        for weight in np.geomspace(self.first_weight, self.last_weight, _STAGES):
            yield weight * shape


# No one schedule suits all graphs, so the runs take turns.
_SCHEDULES = [
    _Schedule(5.0, 1.0, 0.1, 5),
    _Schedule(3.0, 0.3, 0.05, 3),
    _Schedule(5.0, 8.0, 0.3, 10),
    _Schedule(20.0, 1.0, 0.1, 5),
    _Schedule(2.0, 1.0, 0.03, 4),
]


def lower_upper_bound(bracket: Bracket) -> Iterator[None]:
    """Ever longer runs, from the best order and from new greedy ones in turn. It never ends."""
    graph, random = bracket.graph, np.random.default_rng(0)
    size, adjacent = len(graph.nodes), _bits(graph.adjacency)
    for run, schedule in zip(count(), cycle(_SCHEDULES)):
        start = bracket.order
        if run % 3 == 2:
            noise = dict(enumerate(random.uniform(1, 3, size)))
            fresh = greedy.greedy_order(
                graph.adjacency, (), greedy.min_degree, (), noise, bracket.upper
            )
            start = graph.named(fresh)
        later = {
            graph.positions[name]: [graph.positions[other] for other in others]
            for name, *others in clusters(graph, start)
        }
        parents = np.array([next(iter(later[at]), NONE) for at in range(size)])
        sets = _bits(later)
        moves = int(size * _FIRST_SWEEPS * _SWEEP_GROWTH**run)
        for costs in schedule.costs(np.arange(size) - bracket.upper):
            for done in range(0, moves, _MOVES_AT_A_TIME):
                draws = random.random(2 * min(moves - done, _MOVES_AT_A_TIME))
                if rotate(adjacent, sets, parents, costs, draws, bracket.upper - 1) < bracket.upper:
                    bracket.offer(_children_first(parents))
                yield


def _bits(sets: Mapping[int, Collection[int]]) -> Bits:
    rows = np.zeros((len(sets), -(-len(sets) // 64)), np.uint64)
    for variable, members in sets.items():
        words, bits = np.divmod(np.array(list(members), np.uint64), 64)
        np.bitwise_or.at(rows[variable], words, 1 << bits)
    return rows


def _children_first(parents: Integers) -> list[int]:
    parents_first = TopologicalSorter(dict(enumerate(parents[:, None].tolist()))).static_order()
    return [variable for variable in parents_first if variable != NONE][::-1]
