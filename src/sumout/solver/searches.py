"""The two searches behind one face: each takes a reduction, and gives an answer for the model."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from sumout.backends.ranking import Ranked, explanations
from sumout.model.arrays import Integers
from sumout.model.query import Answer, Query
from sumout.planning import costs
from sumout.planning.leaves import leaves_of
from sumout.planning.planner import Pause, Planner, greedy_tree
from sumout.planning.relaxation import relaxed, unconstrained
from sumout.planning.schedule import Schedule, Wanted
from sumout.reduce.reduction import Reduction
from sumout.runtime import kernels

_MOST_SPARE_ENTRIES = 2**24
_CLUSTERS = 64, 256, 1024, 4096, 16384
_RELAXATIONS = (2**10, 0), (2**14, 2**10), (2**17, 2**10)  # the largest step, and of those settled
_LONGEST_PLANNING = 0.15
_RUNS_PLANNED_FOR = 1e4
_LONGEST_RUN = 1.0
_SHARE_REDONE = 0.2  # of a run, when one finding changes
_BOUNDS_IN_A_TRY = 6  # for each state of an early variable
_LATER_TRIES = 4.0  # times what all before took


class Search(Protocol):
    """`steps` ends when the search is finished, or when it cannot go on."""

    @property
    def seconds(self) -> float: ...
    def steps(self) -> Iterator[None]: ...

    def result(self) -> tuple[Answer, float]:
        """Stop. Give the best so far, and a bound on ln P(x, e) of any missed: -inf if none is."""

    def ties_are_open(self) -> bool:
        """Whether an equally probable explanation may have a better handicap."""


def has_sums(reduction: Reduction, query: Query) -> bool:
    """Whether some variable is left to be summed out, which makes the query a MAP."""
    maximised = set(reduction.free(query.maximised))
    return not maximised.issuperset(reduction.free(reduction.variables))


class MpeSearch:
    """For a reduction in which every variable is maximised."""

    def __init__(
        self, reduction: Reduction, query: Query, memory: float, largest: int | None
    ) -> None:
        from sumout.backends.search.graph import cost_graph
        from sumout.backends.search.mpe import BranchAndReduce
        from sumout.backends.search.nodes import load_kernels

        if not kernels.status.can_search:
            load_kernels()
            kernels.status.can_search = True
        if len(query.maximised) < len(reduction.sizes):  # Barren variables have no say.
            sizes = [1] * len(reduction.sizes)
            for variable in reduction.free(reduction.variables):
                sizes[variable] = reduction.sizes[variable]
            reduction = reduction._replace(sizes=tuple(sizes))
        self._reduction, self._room = reduction, memory / 2
        self._graph = cost_graph(reduction, reduction.handicaps(query.maximised))
        spare = int(min(_MOST_SPARE_ENTRIES, memory / 8 / costs.BYTES_PER_ENTRY))
        clusters = (largest, 2 * largest) if largest else _CLUSTERS
        self._search = BranchAndReduce(self._graph, query.count, clusters, spare)

    @property
    def seconds(self) -> float:
        return self._search.nodes.seconds

    def steps(self) -> Iterator[None]:
        for _ in self._search.steps():
            if self._search.nodes.bytes > self._room:
                return
            yield

    def result(self) -> tuple[Answer, float]:
        from sumout.backends.search.graph import table_costs

        constant, found = self._reduction.log_constant, self._search.result()
        # The search has moved costs about, so its own totals are a little less exact.
        logs = [constant - math.fsum(table_costs(self._graph, row)) for row in found.states]
        ranked = [Ranked(log, 0, row) for log, row in zip(logs, found.states, strict=True)]
        return _restored(self._reduction, ranked), constant - found.missed

    def ties_are_open(self) -> bool:
        return self._search.nodes.ties_are_open


class MapSearch:
    """Each try has a bound that is tighter and dearer than the last."""

    def __init__(
        self, reduction: Reduction, query: Query, memory: float, largest: int | None, pause: Pause
    ) -> None:
        from sumout.backends.search.map import BranchAndBound

        self._reduction, self._memory, self._pause = reduction, memory, pause
        self._leaves = leaves_of(reduction, query, query.maximised)
        self._search = BranchAndBound(self._leaves.offsets, query.count)
        self._relaxations = ((largest, 0), (2 * largest, largest)) if largest else _RELAXATIONS
        self.seconds = 0.0

    def steps(self) -> Iterator[None]:
        steps: Iterator[None] = iter(())
        for largest, settled in self._relaxations:
            try:
                steps, fair_try = self._begin(largest, settled) or (steps, 0.0)
                end = self.seconds * (1 + _LATER_TRIES) + fair_try
                yield
                while largest == self._relaxations[-1][0] or self.seconds < end:
                    yield next(steps)
            except StopIteration:
                if self._search.missed == -math.inf:
                    return
            except FloatingPointError:
                return

    def _begin(self, largest: int, settled: int) -> tuple[Iterator[None], float] | None:
        """The steps of one try, and the seconds that it deserves; None if its bound is too dear."""
        from sumout.backends.compiled.assembly import specialised
        from sumout.backends.compiled.program import Program

        leaves, pause, total = self._leaves, self._pause, Query()
        rest, completed = unconstrained(leaves.problem, leaves.inputs, settled, pause)
        planner = Planner(greedy_tree(rest, pause), costs.SPECIALISED_ENTRY_WEIGHT, 0, pause)
        planner.improve(_RUNS_PLANNED_FOR * costs.KERNEL.listed_product, _LONGEST_PLANNING)
        self.seconds += planner.spent + 3 * len(leaves.values) * costs.FIRST_TREE
        tree, early = relaxed(completed(planner.tree()), leaves.inputs, largest)
        schedule = Schedule(tree, Wanted())
        room = self._memory - 4 * sum(schedule.sizes) * costs.BYTES_PER_ENTRY
        if room < 0 or costs.dense_seconds(schedule) > _LONGEST_RUN:
            return None
        self.seconds += costs.specialising_seconds(schedule, costs.KERNEL)
        if not (assembly := specialised(schedule, leaves, costs.KERNEL, False, room, pause)):
            return None
        program = Program(schedule, assembly, leaves)
        each = costs.CALL + program.seconds * _SHARE_REDONE

        def bound(slots: list[int]) -> float:
            self.seconds += each
            if (answer := program.run(leaves, total, slots)) is None:
                raise FloatingPointError
            return answer.log_total

        others = sorted(leaves.inputs.keys() - set(early))
        states = sum(map(leaves.problem.sizes.__getitem__, leaves.inputs))
        return self._search.steps(bound, early, others), _BOUNDS_IN_A_TRY * states * each

    def result(self) -> tuple[Answer, float]:
        leaves, ranked = self._leaves, []
        variables = sorted(leaves.inputs)
        for score, slots in self._search.best:
            states: Integers = np.zeros(len(leaves.problem.sizes), np.int32)
            states[variables] = np.subtract(slots, np.take(leaves.offsets, variables))
            ranked.append(Ranked(score, float(leaves.handicaps[slots].sum()), states))
        return _restored(self._reduction, ranked), self._search.missed

    def ties_are_open(self) -> bool:
        return False


def _restored(reduction: Reduction, ranked: list[Ranked]) -> Answer:
    answer = explanations([each for each in ranked if each.score > -math.inf])
    if answer.states is not None:
        answer = answer._replace(states=answer.states.copy())
        reduction.restore_states(answer.states)
    return answer
