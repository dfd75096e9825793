"""The k best explanations, by splitting the space of states in two for each one found.

A cell is some extra evidence, and holds exactly one explanation that has been returned. The next
explanation is the best runner-up of any cell (Yanover and Weiss, 2003).
"""

import heapq
import math
import sys
from itertools import count
from typing import NamedTuple

import numpy as np

from sumout.engine.engine import Engine
from sumout.model.arrays import Integers, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.results import Explanation
from sumout.model.solver import Solver
from sumout.model.ties import handicaps
from sumout.model.watch import Watch
from sumout.queries.maximum import max_marginals

_ROUNDING = 1e-12  # A tie may come out this much better than the one before it.
_TRUSTED_GAP = -500.0  # A compiled program sees every runner-up within this of the best.


def best_explanation(
    model: Model, solver: Solver, evidence: Evidence, variables: Scope | None
) -> Explanation:
    """The most probable states of the variables (None: the unobserved)."""
    states, log_joint = solver.maximise(evidence, variables)
    return _named(model, evidence, variables, states, log_joint, solver.log_evidence(evidence))


def explanations(
    model: Model,
    solver: Solver,
    evidence: Evidence,
    variables: Scope | None,
    wanted: int,
    watch: Watch,
) -> list[Explanation]:
    """So many of the best explanations, in order, or all that are possible."""
    search, found = _Search(model, solver, variables, watch), list[Explanation]()
    cell, (states, log_joint) = evidence, solver.maximise(evidence, variables)
    log_evidence = solver.log_evidence(evidence)
    watch.begin("explaining", min(wanted, sys.maxsize))
    while wanted:
        before = found[-1].log_joint if found else math.inf
        in_order = before if 0 < log_joint - before < _ROUNDING else log_joint
        found.append(_named(model, evidence, variables, states, in_order, log_evidence))
        watch.advance(1)
        if len(found) == wanted or (next_cell := search.split(cell, states, log_joint)) is None:
            break
        cell = next_cell
        states, log_joint = solver.maximise(cell, variables)
    return found


class _Cell(NamedTuple):
    """Some evidence and its best explanation, ordered by its runner-up."""

    priority: float
    serial: int
    slot: int  # a state that the runner-up has, and the best lacks
    evidence: Evidence
    states: list[int]
    log_joint: float


class _Search:
    def __init__(self, model: Model, solver: Solver, variables: Scope | None, watch: Watch) -> None:
        self._model, self._solver, self._variables, self._watch = model, solver, variables, watch
        asked = range(len(model.variables)) if variables is None else variables
        self._offsets = np.array([model.offsets[variable] for variable in asked], np.intp)
        self._handicaps = handicaps(model)
        self._serial = count()
        self._queue: list[_Cell] = []
        self._last: _Cell | None = None

    def split(self, evidence: Evidence, states: list[int], log_joint: float) -> Evidence | None:
        """Take in the newest cell, and give evidence whose best explanation is the next one."""
        self._add(evidence, states, log_joint)
        if old := self._last:
            self._add(self._excluding(old.evidence, old.slot), old.states, old.log_joint)
        if not self._queue:
            return None
        cell = self._last = heapq.heappop(self._queue)
        return cell.evidence._replace(observed=(*cell.evidence.observed, cell.slot))

    def _add(self, cell: Evidence, states: list[int], log_joint: float) -> None:
        slots = self._offsets + np.array(states, np.intp)
        nothing_summed = self._variables is None and self._model.unfolded is self._model
        if nothing_summed and isinstance(self._solver, Engine):
            gap, slot = self._runner_up_at_once(self._solver, cell, slots)
            rank = self._rank(slots, log_joint) + gap
        else:
            rivals = (self._best_without(cell, slot) for slot in slots.tolist())
            rank, slot = max(rivals, default=(-math.inf, 0))
        if rank > -math.inf:
            heapq.heappush(
                self._queue, _Cell(-rank, next(self._serial), slot, cell, states, log_joint)
            )

    def _excluding(self, cell: Evidence, slot: int) -> Evidence:
        variable = self._model.owners[slot]
        weights = np.zeros(self._model.sizes[variable])
        weights[slot - self._model.offsets[variable]] = -np.inf
        return cell.weighting(variable, weights)

    def _rank(self, slots: Integers, log_joint: float) -> float:
        return log_joint + float(self._handicaps[slots].sum())

    def _runner_up_at_once(
        self, engine: Engine, cell: Evidence, slots: Integers
    ) -> tuple[float, int]:
        for compiled in (True, False):
            logs = max_marginals(engine, cell, compiled)
            gaps = logs - logs[slots].repeat(self._model.sizes)
            gaps[slots] = -np.inf
            if gaps.max() > _TRUSTED_GAP:
                break
        return float(gaps.max()), int(gaps.argmax())

    def _best_without(self, cell: Evidence, slot: int) -> tuple[float, int]:
        self._watch.advance()
        try:
            states, log_joint = self._solver.maximise(self._excluding(cell, slot), self._variables)
        except ImpossibleEvidenceError:
            return -math.inf, 0
        slots = self._offsets + np.array(states, np.intp)
        start = self._model.offsets[self._model.owners[slot]]
        return self._rank(slots, log_joint), int(slots[self._offsets == start][0])


def _named(
    model: Model,
    evidence: Evidence,
    variables: Scope | None,
    states: list[int],
    log_joint: float,
    log_evidence: float,
) -> Explanation:
    asked = model.variables if variables is None else [model.variables[at] for at in variables]
    named = {variable.name: variable.states[at] for variable, at in zip(asked, states, strict=True)}
    if variables is None:
        for slot in evidence.observed:
            named.pop(model.variables[model.owners[slot]].name, None)
    return Explanation(named, log_joint, min(log_joint - log_evidence, 0.0))
