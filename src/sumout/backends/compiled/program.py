"""A schedule laid out for the kernel. It holds no probabilities: each run names its leaves."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sumout.backends.compiled import kernel
from sumout.backends.compiled.assembly import Assembly
from sumout.backends.compiled.walk import ranked_walk
from sumout.backends.compiled.workspace import Workspace
from sumout.backends.ranking import best_first, explanations
from sumout.model.arrays import Floats, Integers
from sumout.model.query import Answer, Cases, Query
from sumout.model.variable import BLANK
from sumout.planning.costs import LANES
from sumout.planning.leaves import Leaves
from sumout.planning.planner import Pause
from sumout.planning.schedule import Schedule
from sumout.runtime.lru import LRU

_REMEMBERED_STEPS = 4_000_000
_NO_FLOATS, _NO_INTEGERS = np.zeros(0), np.zeros(0, np.int32)


class Selection(NamedTuple):
    """The steps that some targets need, where to read their posteriors, and how long those are."""

    order: Integers
    outputs: Integers
    length: int


class Program:
    """Threads can share one. An answer is None if floats cannot hold its numbers."""

    def __init__(
        self, schedule: Schedule, assembly: Assembly, leaves: Leaves, lanes: int = 1
    ) -> None:
        self.schedule, self._assembly, self._lanes = schedule, assembly, lanes
        self.seconds = assembly.seconds
        entries = assembly.entries * (lanes + bool(assembly.matrix_steps))
        self.bytes = assembly.code.nbytes + entries * _NO_FLOATS.itemsize
        self._inputs = np.array(
            [(leaf, leaves.offsets[v]) for v, leaf in leaves.inputs.items()], kernel.PORT
        )
        self._findings = _findings(leaves)
        self._decoded = np.array(
            schedule.decoded_steps if schedule.wanted.decoded else (), np.int32
        )
        self._selections: LRU[Selection] = LRU(
            min(4096, 4 + _REMEMBERED_STEPS // len(schedule.lefts))
        )
        self._idle: list[Workspace] = []

    def run(
        self,
        leaves: Leaves,
        query: Query,
        observed: Sequence[int] = (),
        log_weights: Mapping[int, Floats] = {},
        pause: Pause | None = None,
    ) -> Answer | None:
        """Answer a query, with findings on the inputs: observed slots, and weights by variable."""
        weights, log_scale = _weights(leaves, log_weights) if log_weights else (leaves.weights, 0.0)
        workspace = self._take(leaves)
        order, outputs, length = self._selections.get(query.targets) or self._select(query.targets)
        machine, posteriors = workspace.machine, np.empty(length)
        arguments = weights, np.array(observed, np.intp), self._findings, outputs, posteriors
        solve = kernel.solve.unchecked or kernel.solve.fix_types(machine, order, -1, *arguments)
        place, log_root = solve(machine, order, -1, *arguments)
        while place >= 0:
            workspace.matrix_steps[order[place]]()
            if pause:
                pause()
            place, log_root = solve(machine, order, place, *arguments)
        log_total, answer = log_root + log_scale + leaves.log_constant, None
        if place == kernel.DONE:
            answer = Answer(log_total, posteriors)
            if query.count and log_total > -math.inf:
                answer = self._explain(workspace, leaves, log_total, query.count, pause)
            elif query.kept:
                answer = Answer(log_total, logs=self._root_logs(workspace, query.kept))
        self._idle.append(workspace)
        return answer

    def run_many(self, leaves: Leaves, query: Query, cases: Cases, counts: Floats | None) -> Answer:
        """Answer for each case, with a log total of NaN where the range was lost.

        With `counts`, the cases' posteriors are added up, each so many times.
        """
        count = cases.codes.shape[1]
        padded = -(-count // LANES) * LANES
        codes, soft = (
            np.full((len(leaves.inputs), padded), BLANK, np.int32),
            np.full(len(leaves.inputs), -1),
        )
        weights, log_scale = leaves.weights, leaves.log_constant
        rows = dict(zip(cases.variables, cases.codes, strict=True))
        for port, variable in enumerate(leaves.inputs):
            codes[port, :count] = rows[variable]
            if variable in cases.soft:
                logs, soft[port] = cases.soft[variable], len(weights)
                weights, size = np.append(weights, np.ones(logs.size)), logs.shape[1]
                starts = range(soft[port], len(weights), size)
                tops = map(partial(kernel.weigh, weights), starts, logs)
                by_code = np.array([*[0.0] * size, *tops, 0.0])  # The last is BLANK's.
                log_scale = log_scale + by_code[rows[variable]]
        order, outputs, length = self._selections.get(query.targets) or self._select(query.targets)
        batch = kernel.Batch(
            codes,
            soft,
            _NO_FLOATS if counts is None else np.append(counts, np.zeros(padded - count)),
            np.empty((length, padded)) if counts is None else np.zeros((length, LANES)),
            np.full(padded, np.nan),
            np.zeros((len(leaves.problem.sizes) * bool(query.count), padded), np.int32),
        )
        workspace = self._take(leaves)
        kernel.solve_many(
            workspace.machine, order, self._decoded, weights, leaves.handicaps, outputs, batch
        )
        self._idle.append(workspace)
        posteriors = batch.posteriors[:, :count] if counts is None else batch.posteriors.sum(axis=1)
        return Answer(batch.log_roots[:count] + log_scale, posteriors, batch.best[:, :count])

    def _take(self, leaves: Leaves) -> Workspace:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self.schedule, self._assembly, self._inputs, self._lanes)
        if workspace.leaves is not leaves:
            workspace.bind(leaves)
        return workspace

    def _select(self, targets: Sequence[int]) -> Selection:
        schedule = self.schedule
        read, certain = schedule.outputs, len(schedule.sizes)
        if not schedule.wanted.families:
            beliefs = dict(zip(schedule.wanted.beliefs, read, strict=True))
            read = [beliefs.get(target, certain) for target in targets]
        sizes = [schedule.sizes[table] if table < certain else 1 for table in read]
        order = np.array(schedule.steps_toward(read), np.uint32)
        selection = Selection(order, np.array(read, np.uint32), sum(sizes))
        self._selections.put(targets, selection)
        return selection

    def _explain(
        self, workspace: Workspace, leaves: Leaves, score: float, count: int, pause: Pause | None
    ) -> Answer:
        one_walk = partial(self._walk, workspace, leaves, pause)
        if count > 1:
            return explanations(best_first(one_walk, len(self._decoded), score, count))
        states, handicap, _ = one_walk(_NO_INTEGERS)
        return Answer(score - handicap, None, states[:, None], (score - handicap,))

    def _walk(
        self, workspace: Workspace, leaves: Leaves, pause: Pause | None, ranks: Integers
    ) -> tuple[Integers, float, Floats]:
        if pause:
            pause()
        best, losses = np.zeros((len(leaves.problem.sizes), 1), np.int32), np.empty(len(ranks))
        arguments = workspace.machine, self._decoded, ranks, leaves.handicaps, best, losses
        handicap = (ranked_walk.unchecked or ranked_walk.fix_types(*arguments))(*arguments)
        return best[:, 0], handicap, losses

    def _root_logs(self, workspace: Workspace, kept: Sequence[int]) -> Floats:
        order, sizes = list(self._assembly.orders[self.schedule.root]), self.schedule.problem.sizes
        table = workspace.flat(self.schedule.root).reshape([sizes[each] for each in order])
        with np.errstate(divide="ignore"):
            return np.log(table.transpose([order.index(each) for each in kept if each in order]))


def _findings(leaves: Leaves) -> Integers:
    """For each slot, the number of its variable's input or -1, and its state."""
    if not leaves.offsets:
        return np.zeros((0, 2), np.int32)
    sizes, ports = leaves.problem.sizes, np.full(len(leaves.problem.sizes), -1)
    ports[list(leaves.inputs)] = range(len(leaves.inputs))
    states = np.arange(leaves.offsets[-1]) - np.repeat(leaves.offsets[:-1], sizes)
    return np.column_stack([ports.repeat(sizes), states]).astype(np.int32)


def _weights(leaves: Leaves, log_weights: Mapping[int, Floats]) -> tuple[Floats, float]:
    """A weight of at most one for each slot, and the logarithm of what was divided out."""
    weights, log_scale = leaves.weights.copy(), 0.0
    for variable, logs in log_weights.items():
        log_scale += kernel.weigh(weights, leaves.offsets[variable], logs)
    return weights, log_scale
