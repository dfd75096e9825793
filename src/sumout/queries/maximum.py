"""MPE and MAP: the upward pass with maxima for sums, and a walk down to the winning states."""

import math
from functools import partial, reduce
from itertools import starmap

import numpy as np

from sumout.engine.absorb import absorb
from sumout.engine.decode import Chosen, best, walk_down
from sumout.engine.engine import Engine
from sumout.engine.job import Job
from sumout.engine.leaves import Leaves
from sumout.engine.potential import CASES, Potential
from sumout.engine.programs import Task
from sumout.model.arrays import Floats, Integers, Scope, log
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.ties import handicaps
from sumout.model.watch import Watch
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted
from sumout.queries.marginals import beliefs

Winner = tuple[Floats, Integers]
"""For each case a log value, and a column of states."""


def maximise(
    engine: Engine, evidence: Evidence, variables: Scope | None
) -> tuple[list[int], float]:
    task: Task = "mpe" if variables is None else "map"
    program = engine.programs.quickest(task, evidence, variables)
    if not (answer := program.maximise(evidence) if program else None):
        asked = engine.everything if variables is None else variables
        with Watch(engine.settings) as watch:
            leaves, plan = plan_maximum(engine, evidence, asked, watch)
            values, states = winner(engine.job(plan, leaves, watch), leaves, asked)
        engine.programs.charge(task, evidence, variables, plan)
        answer = states[:, 0].tolist(), float(values[0])
    if answer[1] == -math.inf:
        raise ImpossibleEvidenceError
    return answer


def plan_maximum(
    engine: Engine, evidence: Evidence, variables: Scope, watch: Watch
) -> tuple[Leaves, Plan]:
    leaves = absorb(engine.model, evidence, variables)
    add_handicaps(leaves, variables)
    free = leaves.free(variables)
    problem = leaves.problem(maximised=free)
    plan = engine.plan(problem, Wanted(decoded=bool(free)), watch)
    if problem.mixed and (plan.cutset or not plan.fits):
        # Only maximised variables could be cut. Their joint table can be sliced in any way.
        whole = engine.plan(leaves.problem(kept=free), Wanted(), watch)
        if whole.fits and (whole.seconds < plan.seconds or not plan.fits):
            return leaves, whole
    return leaves, plan


def add_handicaps(leaves: Leaves, variables: Scope) -> None:
    """Multiply in the weights that break ties."""
    weights, offsets = handicaps(leaves.model), leaves.model.offsets
    for variable in leaves.free(variables):
        vector = np.exp(weights[offsets[variable] + leaves.possible(variable)])
        leaves.potentials.append(Potential((variable,), vector, floor=-1e-9))


def winner(job: Job, leaves: Leaves, variables: Scope) -> Winner:
    """Run a job for ln P(x, e) and the best states x, with a row for each variable."""
    free = leaves.free(variables)
    if job.plan.schedule.wanted.decoded:
        values, choices = reduce(_better, job.spread(partial(_best_of_slices, free)))
    else:
        cases = (CASES,) * any(CASES in leaf.scope for leaf in job.leaves)
        [(logs, scale)] = job.outputs([(*free, *cases)])
        table = (logs + scale).reshape(-1, job.cases)
        shape = logs.shape[: len(free)]
        values = table.max(axis=0)
        choices = np.array(np.unravel_index(table.argmax(axis=0), shape) if free else ())
    chosen = dict(zip(free, choices, strict=True))
    weights, offsets = handicaps(leaves.model), leaves.model.offsets
    states = np.empty((len(variables), job.cases), np.int32)
    for row, variable in enumerate(variables):
        states[row] = leaves.possible(variable)[chosen.get(variable, 0)]
        if variable in chosen:
            values = values - weights[offsets[variable] + states[row]]
    return values + leaves.log_constant, states


def _best_of_slices(variables: Scope, job: Job, slices: range) -> Winner:
    def decoded(fixed: dict[int, int], tables: list[Potential]) -> Winner:
        schedule = job.plan.schedule
        chosen: Chosen = {variable: np.full(job.cases, state) for variable, state in fixed.items()}
        chosen[CASES] = np.arange(job.cases)
        walk_down(schedule, tables, chosen, job.cases, best)
        logs, scale = tables[schedule.root].read(tables[schedule.root].scope)
        return np.atleast_1d(logs + scale), np.array([chosen[variable] for variable in variables])

    return reduce(_better, starmap(decoded, job.passes(slices)))


def _better(one: Winner, other: Winner) -> Winner:
    return np.maximum(one[0], other[0]), np.where(other[0] > one[0], other[1], one[1])


def max_marginals(engine: Engine, evidence: Evidence, compiled: bool) -> Floats:
    """For each slot, the log of the best explanation that has it, to a scale for each variable.

    A `compiled` program is quick, but gives -inf for what lies very far below the best.
    """
    program = engine.programs.quickest("max-marginals", evidence, None) if compiled else None
    if program and (answer := program.solve(evidence, None)):
        return log(answer[1])
    with Watch(engine.settings) as watch:
        leaves = absorb(engine.model, evidence, engine.everything)
        add_handicaps(leaves, engine.everything)
        free = leaves.free(engine.everything)
        plan = engine.plan(leaves.problem(maximised=free), Wanted(free), watch)
        _, logs = beliefs(engine.job(plan, leaves, watch), leaves, engine.everything)
    engine.programs.charge("max-marginals", evidence, None, plan)
    return logs
