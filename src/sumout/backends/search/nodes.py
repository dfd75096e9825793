"""One node of the search for an MPE.

It shrinks its problem, raises a lower bound, and reads off an explanation. States that cannot beat
the best one known are dropped. What remains falls into parts, or is split on one state. A node is
a generator that yields its children, so the search has no limit on depth and can pause.
"""

import math
from collections.abc import Generator
from typing import Any

import numpy as np

from sumout.backends.search.ascent import ascend
from sumout.backends.search.branching import branching, drop_dominated, some_components
from sumout.backends.search.found import Found, nothing
from sumout.backends.search.graph import CostGraph, table_costs
from sumout.backends.search.links import Links, links_of
from sumout.backends.search.pool import Pool, pool_for
from sumout.backends.search.rounding import excesses, rounded
from sumout.backends.search.shrinking import extended, shrunk
from sumout.model.arrays import Floats, Integers, Mask
from sumout.planning.costs import SEARCH

Node = Generator[Any, Any, Found]

_ROUNDING = 1e-12  # of a bound, which must never rule out a tie
_TIED = 1e-9  # Within this of the best, only handicaps and unfinished ascent are left to win.
_WORTH_SHRINKING = 0.85  # the share of states that are left
_STALLED = 0.05  # the share of the gap that a round of ascent closes
_WIDEST_GAP = 10.0  # by which a variable's doubt is judged
_FIRST_SWEEPS, _MOST_SWEEPS = 2, 200
_TIE_SECONDS, _TIE_SHARE = 0.015, 0.25  # that a search may spend on choosing among ties
_GUESSES_AT_A_NODE, _MOST_GUESSES = 16, 160
_NOISE = 1e-6  # of a guess: far above the handicaps, and far below most differences in cost


class Nodes:
    """What all the nodes of a search share. Its driver sets the first group of attributes."""

    def __init__(self, pool: Pool, wanted: int, spread: float) -> None:
        """Handicaps can part two equal explanations by up to their `spread`."""
        self.rank = 1  # of the explanation whose cost is the cutoff
        self.largest_cluster = 0
        self.drops_ties = False  # whether a state that is only as good as a rival may go
        self.stopping = False

        self.count, self.seconds, self.bytes = 0, 0.0, 0.0  # Seconds are modelled.
        self.ties_are_open = False  # whether an equal explanation may have a better handicap

        self._pool, self._wanted, self._tie_seconds = pool, wanted, 0.0
        self._tied, self._guesses = max(_TIED, spread), 0
        self._failures = np.ones(len(pool.sizes))  # how often a branch on each has failed at once

    def node(self, graph: CostGraph, alive: Mask, cutoff: float, tidy: bool = True) -> Node:
        """The best explanations within the `alive` states that cost no more than `cutoff`."""
        ceiling = cutoff + _ROUNDING if tidy else math.inf  # Only ascent leaves no cost below 0.
        arguments = self.largest_cluster, ceiling, tidy, self._pool
        core, constant, record = shrunk(graph, alive, *arguments)
        entries = len(graph.costs) + 3 * len(record.eliminated.costs)
        self.count += 1
        self._spend(
            SEARCH.call + len(graph.starts) * SEARCH.table + entries * SEARCH.entry, ceiling
        )
        if constant == math.inf:
            return nothing(len(graph.sizes))
        if len(core.sizes):
            held = core.costs.nbytes + sum([each.nbytes for each in (*core, *record.eliminated)])
            self.bytes += held
            found = yield from self._solve(core, cutoff - constant)
            self.bytes -= held
        else:
            found = Found(np.zeros(1), np.zeros((1, 0), np.int64))
        if not len(found.costs):
            return nothing(len(graph.sizes), found.missed + constant)
        costs, states = extended(record, found.costs, found.states, self._wanted)
        return Found(costs, states, found.missed).plus(constant)

    def _solve(self, graph: CostGraph, cutoff: float) -> Node:
        """Raise the bound until the graph can shrink, or else split it. Costs move to `bound`."""
        links, found, bound = links_of(graph), nothing(len(graph.sizes)), 0.0
        linked_entries = float((links.links["end"] - links.links["start"]).sum())
        sweep = len(links.links) * SEARCH.link + linked_entries * SEARCH.linked_entry
        sweeps, first = _FIRST_SWEEPS, True
        while True:
            gain = ascend(graph, links, sweeps)
            self._spend(SEARCH.call + sweep * (2 * sweeps + 3 + 2 * first), cutoff)
            if gain == math.inf or cutoff - gain < -_ROUNDING:
                return found.plus(bound)
            bound, cutoff, found = bound + gain, cutoff - gain, found.plus(-gain)
            cost, states, changes = rounded(graph, links)
            if cost == cutoff == math.inf and not first:
                cost, states, changes = *self._guess(graph, links, sweep), changes[:0]
            if cost <= cutoff + _ROUNDING and cost < math.inf:
                found = found.merged(Found(np.array([cost]), states[None]), self._wanted)
                cutoff = found.cutoff(self.rank, cutoff)
                if 1 < self.rank <= len(changes):  # Single changes give enough runners-up.
                    last = cost + np.partition(changes, self.rank - 2)[self.rank - 2]
                    cutoff = min(cutoff, last + 2 * self._tied * (1 + last))
            if self.stopping:
                return found._replace(missed=0.0).plus(bound)
            excess = excesses(graph)
            alive = _within(excess, cutoff)
            if self.rank == 1:
                margin = -_TIED / 10 if self.drops_ties else _ROUNDING
                self.ties_are_open |= drop_dominated(graph, links, excess, alive, margin)
                excess[~alive] = math.inf
            if not _each_has_a_state(graph, alive):
                return found.plus(bound)
            choices = np.count_nonzero(alive) - len(graph.sizes)
            stalled = (gain < _STALLED * cutoff and not first) or sweeps > _MOST_SWEEPS
            if first and (part := some_components(graph)).any():
                more = yield from self._parts(graph, alive, part, cutoff)
            elif choices < _WORTH_SHRINKING * (len(alive) - len(graph.sizes)):
                del links  # The child has no use for them, and may need the memory.
                more = yield from self._child(graph, alive, cutoff)
            elif stalled or cutoff < self._tied:
                if cutoff < self._tied and not self._may_break_ties():
                    return found.plus(bound)
                gap = min(max(cutoff, _TIED), _WIDEST_GAP)
                choice = branching(graph, links, excess, gap, self._failures)
                del links
                return (yield from self._split(graph, excess, choice, found, cutoff)).plus(bound)
            else:
                sweeps, first = sweeps if first else sweeps * 3 // 2, False
                yield None
                continue
            return found.merged(more, self._wanted).plus(bound)

    def _guess(self, graph: CostGraph, links: Links, seconds: float) -> tuple[float, Integers]:
        """Read off again, breaking ties at random, in the hope of meeting no zero."""
        states: Integers = np.zeros(len(graph.sizes), np.int64)
        for _ in range(min(_GUESSES_AT_A_NODE, _MOST_GUESSES - self._guesses)):
            self._guesses, self.seconds = self._guesses + 1, self.seconds + seconds
            noise = _NOISE * np.random.default_rng(self._guesses).random(len(graph.unary))
            cost, states, _ = rounded(graph._replace(unary=graph.unary + noise), links)
            if cost < math.inf:
                own = graph.unary[graph.offsets[:-1] + states]
                return table_costs(graph, states).sum() + own.sum(), states
        return math.inf, states

    def _split(
        self, graph: CostGraph, excess: Floats, choice: tuple[int, int], found: Found, cutoff: float
    ) -> Node:
        """First the explanations in which a variable has one state, and then the others."""
        variable, state = choice
        chosen = np.arange(graph.sizes[variable]) == state
        for side in (chosen, ~chosen):
            if self.stopping:
                return found._replace(missed=0.0)
            if cutoff < self._tied and not self._may_break_ties():
                break
            alive, before = _within(excess, cutoff), self.count
            alive[graph.offsets[variable] : graph.offsets[variable + 1]] &= side
            if _each_has_a_state(graph, alive):
                found = found.merged((yield from self._child(graph, alive, cutoff)), self._wanted)
                cutoff = found.cutoff(self.rank, cutoff)
                self._failures[graph.labels[variable]] += self.count == before + 1
        return found

    def _parts(self, graph: CostGraph, alive: Mask, part: Mask, cutoff: float) -> Node:
        """Two parts that share no table. No cost is below zero, so neither may pass the cutoff."""
        part = ~part if 2 * np.count_nonzero(part) > len(part) else part
        inside = part.repeat(graph.sizes)
        one = yield from self._child(graph, alive & inside, cutoff)
        if not len(one.costs):
            return one
        other = yield from self._child(graph, alive & ~inside, cutoff - one.costs[0])
        return one.combined(other, part, self._wanted)

    def _child(self, graph: CostGraph, alive: Mask, cutoff: float) -> Node:
        found = yield self.node(graph, alive, cutoff)
        return found._replace(missed=0.0) if found.missed < 0 else found

    def _spend(self, seconds: float, cutoff: float) -> None:
        self.seconds += seconds
        if abs(cutoff) < self._tied:
            self._tie_seconds += seconds

    def _may_break_ties(self) -> bool:
        allowed = self._tie_seconds <= _TIE_SECONDS + _TIE_SHARE * self.seconds
        self.ties_are_open |= not allowed
        return allowed


def load_kernels() -> None:
    """Call each once, so that no search stops halfway to load one."""
    one, two = np.arange(2), np.arange(2) * 2
    graph = CostGraph(two[1:], one[:1], two, np.zeros(2), one, one[:1], two, np.zeros(2))
    links, alive = links_of(graph), np.ones(2, bool)
    record = shrunk(graph, alive, 8, math.inf, False, pool_for(graph, 16, 8))[2]
    extended(record, np.zeros(1), np.zeros((1, 0), np.int64), 1)
    ascend(graph, links, 1)
    table_costs(graph, rounded(graph, links)[1])
    branching(graph, links, excess := excesses(graph), 1.0, np.ones(1))
    drop_dominated(graph, links, excess, alive, 0.0)
    some_components(graph)


def _within(excess: Floats, cutoff: float) -> Mask:
    return excess <= min(cutoff + _ROUNDING, np.finfo(float).max)


def _each_has_a_state(graph: CostGraph, alive: Mask) -> bool:
    return bool(np.logical_or.reduceat(alive, graph.offsets[:-1]).all())
