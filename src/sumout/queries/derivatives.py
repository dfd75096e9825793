"""How P(target, e) depends on every table entry and finding, from one batched downward pass."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats
from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Cases, Query
from sumout.model.table import NoisyMax, Table
from sumout.planning.costs import BYTES_PER_ENTRY
from sumout.runtime.amounts import bytes_text
from sumout.runtime.watch import Watch
from sumout.solver.solver import Solver

_WORKING_COPIES = 3


class Derivatives(NamedTuple):
    """Natural logarithms, each array with a first axis for the states t of the target."""

    joint: Floats  # P(t, e)
    tables: dict[int, Floats]  # ∂P(t, e)/∂θ, by position among the plain tables; none if barren
    findings: dict[int, Floats]  # by variable v: P(t, v, e less the findings on v)


def derivatives(solver: Solver, evidence: Evidence, target: int) -> Derivatives:
    """Exact at zeros too, since nothing is divided and no state is ruled out beforehand.

    The `findings` lack the noisy gates that are absent, whose retraction this pass cannot see.
    """
    _check_size(solver, evidence, target)
    if absent := absent_gates(solver.model, evidence):
        return _with_chains_cut(solver, evidence, target, absent)
    return _by_one_pass(solver, evidence, target)


def absent_gates(model: Model, evidence: Evidence) -> dict[int, int]:
    """The noisy gates that are known to be absent, with no soft finding, and that state of each."""
    soft, found = {each.variable for each in evidence.weighted}, {}
    for slot in evidence.observed:
        gate = model.tables[at] if (at := model.owners[slot]) in model.hidden_variables else None
        if isinstance(gate, NoisyMax) and slot - model.offsets[at] == gate.ranking[0]:
            found[at] = gate.ranking[0]
    return {at: state for at, state in found.items() if at not in soft}


def _by_one_pass(solver: Solver, evidence: Evidence, target: int) -> Derivatives:
    cases = Cases((target,), np.arange(solver.model.sizes[target])[None])
    with Watch(solver.settings) as watch:
        answer = solver.solve_cases(Query(derivatives=True), evidence, cases, watch)
    return Derivatives(answer.log_total, *(answer.logs or ({}, {})))


def _with_chains_cut(
    solver: Solver, evidence: Evidence, target: int, absent: dict[int, int]
) -> Derivatives:
    """All the partial results of an absent gate are absent too, so they join none of its causes."""
    model, hidden = solver.model.unfolded, solver.model.hidden_variables
    tables, slots, links = list(model.plain_tables), list(evidence.observed), {}
    for gate, state in absent.items():
        slots += [model.offsets[at] + state for at in hidden[gate]]
        for link in (*hidden[gate], gate)[1:]:
            tables[link] = Table(tables[link].scope[1:], tables[link].values[state])
            links[link] = state
    cut = Solver(
        model.changed(tables=tuple(tables)), solver.settings, solver.cache.for_another_model()
    )
    found = _by_one_pass(cut, evidence._replace(observed=tuple(slots)), target)
    for link in links.keys() & found.tables:
        logs = np.full((len(found.joint), *model.plain_tables[link].values.shape), -np.inf)
        logs[:, links[link]] = found.tables[link]
        found.tables[link] = logs
    kept = found.findings.keys() & evidence.variables(model).difference(absent)
    return found._replace(findings={at: found.findings[at] for at in kept})


def _check_size(solver: Solver, evidence: Evidence, target: int) -> None:
    model, budget = solver.model, solver.settings.memory_budget
    tables, observed = model.plain_tables, evidence.variables(model)
    relevant: Iterable[int] = range(len(tables))
    if model.directed:
        relevant = ancestors([target, *observed], model.unfolded.parents)
    entries = sum([tables[at].values.size for at in relevant])
    entries += sum([model.sizes[at] for at in observed])
    if (needed := entries * model.sizes[target] * BYTES_PER_ENTRY * _WORKING_COPIES) > budget:
        raise BudgetError(
            f"the derivatives for the {model.sizes[target]:,} states of "
            f"{model.variables[target].name!r} need {bytes_text(needed)} of a budget of "
            f"{bytes_text(budget)}: allow more memory, or explain a variable with fewer states"
        )
