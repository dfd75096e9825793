"""A query compiled for any evidence on some variables."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sumout.engine import sparse
from sumout.engine.assemble import Assembly
from sumout.engine.inputs import Inputs
from sumout.engine.request import LANES, Request
from sumout.engine.workspace import Workspace
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.jit import specialised
from sumout.model.model import Model

_REMEMBERED_STEPS = 4_000_000


class Selection(NamedTuple):
    """The steps that some targets need, where to read their posteriors, and how long those are."""

    order: Integers
    outputs: sparse.Records
    length: int


class Program:
    """An answer is None if floats cannot hold its numbers. The dense kernels then take over."""

    def __init__(
        self,
        model: Model,
        request: Request,
        assembly: Assembly,
        inputs: Inputs,
        walk: sparse.Walk,
        seconds: float,
    ) -> None:
        self._model, self._request, self._assembly, self._inputs = model, request, assembly, inputs
        self._lanes = LANES if request.many_cases else 1
        self._walk = walk
        self._producers = {
            table: step for step, table in enumerate(assembly.steps["result"].tolist())
        }
        self._select = lru_cache(min(4096, 4 + _REMEMBERED_STEPS // len(assembly.steps)))(
            self._selection
        )
        self._idle = [Workspace.of(assembly, inputs, self._lanes)]
        self.seconds = seconds
        self.bytes = assembly.code.nbytes + assembly.values.nbytes * (1 + self._lanes)
        if not request.many_cases:
            order, outputs, _ = self._select(())
            machine, floats, slots = self._idle[0].machine, np.empty(0), np.empty(0, np.intp)
            self._kernel = specialised(
                sparse.solve, machine, order, 0, floats, slots, outputs, floats
            )
            best = np.empty((0, 1), np.int32)
            self._decode = specialised(sparse.decode, machine, walk, best)

    def solve(self, evidence: Evidence, targets: Scope | None) -> tuple[float, Floats] | None:
        """ln P(e) and the posteriors of the targets (None: all of the request's), end to end."""
        workspace = self._take()
        answer = self._run(workspace, evidence, targets)
        self._idle.append(workspace)
        return answer

    def maximise(self, evidence: Evidence) -> tuple[list[int], float] | None:
        """The best states of the maximised variables, and ln P(x, e)."""
        workspace = self._take()
        answer = self._run(workspace, evidence, ())
        best = np.zeros((len(self._request.maximised), 1), np.int32)
        handicap = self._decode(workspace.machine, self._walk, best)
        self._idle.append(workspace)
        return None if answer is None else (best.ravel().tolist(), answer[0] - handicap)

    def root(self, evidence: Evidence) -> Floats | None:
        """The table over the kept variables that have several states, to an unknown scale."""
        workspace = self._take()
        answer = self._run(workspace, evidence, ())
        address, size, *_ = self._assembly.tables[self._assembly.root].item()
        table = workspace.machine.values[address : address + size].copy()
        self._idle.append(workspace)
        if answer is None:
            return None
        if answer[0] == -math.inf:
            raise ImpossibleEvidenceError
        order = self._assembly.root_order
        axes = [order.index(variable) for variable in self._request.kept if variable in order]
        return table.reshape([self._model.sizes[each] for each in order]).transpose(axes)

    def solve_many(
        self, evidence: Evidence, cases: dict[int, Integers], count: int
    ) -> tuple[Floats, Floats, Integers]:
        """For each case ln P(e), or NaN if its range was lost; its posteriors; its best states."""
        padded = -(-count // LANES) * LANES
        order, outputs, length = self._select(None)
        log_roots, posteriors = np.full(padded, np.nan), np.empty((length, padded))
        best = np.zeros((len(self._request.maximised), padded), np.int32)
        if weighted := self._inputs.weights(evidence):
            workspace, states = self._take(), self._inputs.states(cases, count, padded)
            answers = outputs, posteriors, log_roots, best
            sparse.solve_many(workspace.machine, order, self._walk, weighted[0], states, *answers)
            self._idle.append(workspace)
            log_roots += weighted[1]
        return log_roots[:count], posteriors[:, :count], best[:, :count]

    def _run(
        self, workspace: Workspace, evidence: Evidence, targets: Scope | None
    ) -> tuple[float, Floats] | None:
        weights, log_scale = self._inputs.plain_weights, 0.0
        if evidence.weighted:
            if not (weighted := self._inputs.weights(Evidence(weighted=evidence.weighted))):
                return None
            weights, log_scale = weighted
        (machine, dense_steps), kernel = workspace, self._kernel
        order, outputs, length = self._select(targets)
        observed, posteriors = np.array(evidence.observed, np.intp), np.empty(length)
        place, log_root = kernel(machine, order, -1, weights, observed, outputs, posteriors)
        while place >= 0:
            dense_steps[order[place]]()
            place, log_root = kernel(machine, order, place, weights, observed, outputs, posteriors)
        return (log_root + log_scale, posteriors) if place == sparse.DONE else None

    def _selection(self, targets: Scope | None) -> Selection:
        """All of the upward pass, and of the downward pass what leads to the targets."""
        assembly, outputs, length = self._assembly, [], 0
        for variable in self._request.targets if targets is None else targets:
            outputs.append((assembly.beliefs.get(variable, assembly.unit), length))
            length += self._model.sizes[variable]
        upward, downward = self._producers[assembly.root] + 1, set()
        pending = [table for table, _ in outputs]
        for table in pending:
            step = self._producers.get(table, 0)
            if step >= upward and step not in downward:
                downward.add(step)
                pending += assembly.steps[step].item()[1:3]
        order = np.concatenate([np.arange(upward), sorted(downward)]).astype(np.uint32)
        return Selection(order, np.array(outputs, sparse.PORT), length)

    def _take(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            return Workspace.of(self._assembly, self._inputs, self._lanes)
