"""The k best explanations, by splitting the space of states in two for each one found.

A cell is some extra evidence, and holds exactly one explanation that has been returned. The next
explanation is the best runner-up of any cell (Yanover and Weiss, 2003).
"""

import heapq
import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from sumout.engine.engine import Engine
from sumout.model.arrays import Integers, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.results import Explanation
from sumout.model.solver import Solver
from sumout.model.ties import handicaps
from sumout.queries.maximum import max_marginals

_TRUSTED_GAP = -500.0  # A compiled program sees every runner-up within this of the best.


def explanations(
    model: Model, solver: Solver, evidence: Evidence, variables: Scope | None
) -> Iterator[Explanation]:
    """Every possible explanation over the variables (None: the unobserved), the best first."""
    states, log_joint = solver.maximise(evidence, variables)
    log_evidence = solver.log_evidence(evidence)
    yield _named(model, evidence, variables, states, log_joint, log_evidence)

    search = _Search(model, solver, variables)
    search.add_cell(evidence, states, log_joint)
    while search.cells:
        _, _, slot, cell, old_states, old_log_joint = heapq.heappop(search.cells)
        inside = cell._replace(observed=(*cell.observed, slot))
        states, exact = solver.maximise(inside, variables)
        log_joint = min(log_joint, exact)  # Rounding must not put a tie out of order.
        yield _named(model, evidence, variables, states, log_joint, log_evidence)
        search.add_cell(inside, states, exact)
        search.add_cell(search.excluding(cell, slot), old_states, old_log_joint)


class _Search:
    def __init__(self, model: Model, solver: Solver, variables: Scope | None) -> None:
        self._model, self._solver, self._variables = model, solver, variables
        asked = range(len(model.variables)) if variables is None else variables
        self._offsets = np.array([model.offsets[variable] for variable in asked], np.intp)
        self._handicaps = handicaps(model)
        self._serial = count()
        self.cells: list[tuple[float, int, int, Evidence, list[int], float]] = []

    def add_cell(self, cell: Evidence, states: list[int], log_joint: float) -> None:
        """Queue a cell by its runner-up, with a slot that the runner-up has and its best lacks."""
        slots = self._offsets + np.array(states, np.intp)
        if (
            isinstance(self._solver, Engine)
            and self._variables is None
            and self._model.unfolded is self._model
        ):
            gap, slot = self._runner_up_at_once(self._solver, cell, slots)
            rank = self._rank(slots, log_joint) + gap
        else:
            rivals = (self._best_without(cell, slot) for slot in slots.tolist())
            rank, slot = max(rivals, default=(-math.inf, 0))
        if rank > -math.inf:
            heapq.heappush(self.cells, (-rank, next(self._serial), slot, cell, states, log_joint))

    def excluding(self, cell: Evidence, slot: int) -> Evidence:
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
        try:
            states, log_joint = self._solver.maximise(self.excluding(cell, slot), self._variables)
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
