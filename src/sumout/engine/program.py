"""A query compiled for any evidence on some variables."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from sumout.engine import sparse
from sumout.engine.assemble import Assembly, DenseStep, View
from sumout.engine.potential import COMFORTABLE_RANGE, LN2
from sumout.engine.request import LANES, Request
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.ties import handicaps
from sumout.planning.schedule import Schedule

_REMEMBERED_STEPS = 4_000_000
_CACHE_LINE = 8  # entries


class Workspace(NamedTuple):
    """One caller's buffer, and the dense steps bound to it."""

    machine: sparse.Machine
    dense_steps: dict[int, Callable[[], object]]


class Selection(NamedTuple):
    """The steps that some targets need, where to read their posteriors, and how long those are."""

    order: Integers
    outputs: sparse.Records
    length: int


class Program:
    """Answers come as None when floats cannot hold the numbers; the dense kernels then take over."""

    def __init__(
        self,
        model: Model,
        request: Request,
        schedule: Schedule,
        assembly: Assembly,
        inputs: dict[int, int],
        seconds: float,
    ) -> None:
        self._model, self._request, self._inputs = model, request, inputs
        self._beliefs, self._root = schedule.beliefs, schedule.root
        self._steps, self._code, self._unit = assembly.steps, assembly.code, assembly.unit
        self._tables, self._values = assembly.tables, assembly.values
        self._dense_steps, self._walk = assembly.dense_steps, assembly.walk()
        self._root_order = assembly.orders[schedule.root]
        self._lanes = LANES if request.many_cases else 1
        self.seconds = seconds
        self.bytes = self._code.nbytes + self._values.nbytes * (1 + self._lanes)

        self._ports = np.array(
            [(table, model.offsets[v]) for v, table in inputs.items()], sparse.PORT
        )
        ports = np.full(len(model.variables), -1)
        ports[list(inputs)] = range(len(inputs))
        owners = np.array(model.owners, np.intp)
        self._offsets = np.array(model.offsets[:-1], np.intp)
        states = np.arange(len(owners)) - self._offsets[owners]
        self._findings = np.column_stack([ports[owners], states]).astype(np.int32)
        self._handicaps = handicaps(model) * np.isin(
            owners, [v for v in request.maximised if v in inputs]
        )
        self._plain_weights = np.exp(self._handicaps)
        self._maximised = np.array(request.maximised, np.intp)

        self._idle: list[Workspace] = []
        self._producers = {table: step for step, table in enumerate(self._steps["result"].tolist())}
        self._upward = self._producers[self._root] + 1
        self._select = lru_cache(max(4, min(4096, _REMEMBERED_STEPS // len(self._steps))))(
            self._selection
        )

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
        best = np.zeros((len(self._offsets), 1), np.int32)
        sparse.decode(workspace.machine.values, self._walk, best)
        self._idle.append(workspace)
        if answer is None:
            return None
        states = best[:, 0]
        return states[self._maximised].tolist(), answer[0] - self._handicaps[
            self._offsets + states
        ].sum()

    def root(self, evidence: Evidence) -> Floats | None:
        """The table over the kept variables that have several states, to an unknown scale."""
        workspace = self._take()
        answer = self._run(workspace, evidence, ())
        address, size, floor, *_ = workspace.machine.tables[self._root].item()
        table = workspace.machine.values[address : address + size].copy()
        self._idle.append(workspace)
        if answer is None or floor == -math.inf:
            return None
        order = self._root_order
        table = table.reshape([self._model.sizes[variable] for variable in order])
        return table.transpose([order.index(each) for each in self._request.kept if each in order])

    def _run(
        self, workspace: Workspace, evidence: Evidence, targets: Scope | None
    ) -> tuple[float, Floats] | None:
        weights, log_scale = (
            self._weights(evidence) if evidence.weighted else (self._plain_weights, 0.0)
        )
        if weights is None:
            return None
        machine, dense_steps = workspace
        order, outputs, length = self._select(targets)
        observed, posteriors = np.array(evidence.observed, np.intp), np.empty(length)
        place, log_root = sparse.solve(machine, order, -1, weights, observed, outputs, posteriors)
        while place >= 0:
            dense_steps[order[place]]()
            place, log_root = sparse.solve(
                machine, order, place, weights, observed, outputs, posteriors
            )
        return (log_root + log_scale, posteriors) if place == sparse.DONE else None

    def solve_many(
        self, evidence: Evidence, cases: dict[int, Integers], count: int
    ) -> tuple[Floats, Floats, Integers]:
        """For each case ln P(e), or NaN if its range was lost; its posteriors; its best states."""
        padded = -(-count // LANES) * LANES
        states = np.full((len(self._inputs), padded), sparse.UNOBSERVED, np.int32)
        for port, variable in enumerate(self._inputs):
            if variable in cases:
                states[port, :count] = cases[variable]
        order, outputs, length = self._select(None)
        log_roots, posteriors = np.full(padded, np.nan), np.empty((length, padded))
        best = np.zeros((len(self._offsets) if len(self._maximised) else 0, padded), np.int32)
        weights, log_scale = self._weights(evidence)
        if weights is not None:
            workspace = self._take()
            sparse.solve_many(
                workspace.machine,
                order,
                weights,
                states,
                outputs,
                posteriors,
                log_roots,
                self._walk,
                best,
            )
            self._idle.append(workspace)
        for variable in self._maximised:
            log_roots -= self._handicaps[self._offsets[variable] + best[variable]]
        return log_roots[:count] + log_scale, posteriors[:, :count], best[self._maximised, :count]

    def _weights(self, evidence: Evidence) -> tuple[Floats | None, float]:
        """A weight of at most one for each slot, and the logarithm of what was divided out."""
        weights, log_scale = self._plain_weights.copy(), 0.0
        if not self._request.many_cases:
            evidence = evidence._replace(observed=())  # The kernel applies these faster.
        for variable, logs in evidence.log_weights(self._model).items():
            top, start = logs.max(), self._model.offsets[variable]
            if logs.min(where=logs > -math.inf, initial=top) < top - COMFORTABLE_RANGE * LN2:
                return None, 0.0
            weights[start : start + len(logs)] *= np.exp(logs - top) if top > -math.inf else 0
            log_scale += float(top)
        return weights, log_scale

    def _selection(self, targets: Scope | None) -> Selection:
        outputs, length = [], 0
        for variable in self._request.targets if targets is None else targets:
            outputs.append((self._beliefs.get(variable, self._unit), length))
            length += self._model.sizes[variable]
        downward, pending = set(), [table for table, _ in outputs]
        for table in pending:
            step = self._producers.get(table, 0)
            if step >= self._upward and step not in downward:
                downward.add(step)
                pending += self._steps[step].item()[1:3]
        order = np.concatenate([np.arange(self._upward), sorted(downward)]).astype(np.uint32)
        return Selection(order, np.array(outputs, sparse.PORT), length)

    def _take(self) -> Workspace:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        size = self._values.size * self._lanes
        values = np.empty(size + _CACHE_LINE)
        values = values[-values.ctypes.data // values.itemsize % _CACHE_LINE :][:size]
        values.reshape(-1, self._lanes)[:] = self._values[:, None]
        machine = sparse.Machine(
            self._steps,
            self._code,
            self._ports,
            self._findings,
            self._tables.copy(),
            values,
            self._root,
            (0,) * self._lanes,
        )
        return Workspace(
            machine, {at: _bind(step, values) for at, step in self._dense_steps.items()}
        )


def _bind(step: DenseStep, values: Floats) -> Callable[[], Any]:
    def array(view: View) -> Floats:
        strides = [stride * values.itemsize for stride in view.strides]
        return np.lib.stride_tricks.as_strided(values[view.address :], view.shape, strides)

    return partial(step.function, *map(array, step.views))
