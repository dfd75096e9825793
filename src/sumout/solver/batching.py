"""Chooses how to answer many cases. What is cheap to find out comes first."""

import math
from contextlib import suppress

from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.query import Query, Workload
from sumout.planning import costs
from sumout.planning.schedule import Schedule
from sumout.runtime import kernels
from sumout.runtime.watch import Watch
from sumout.solver.batches import ROWS, Batch, InLanes, RowByRow, Together, evidence_in
from sumout.solver.contraction import GPU, Placement
from sumout.solver.programs import COMPILED, MANY_RUNS, Request, allowance
from sumout.solver.solver import Solver

_ROWS_TRIED = 3
_MOMENT = 0.01  # seconds: too few for a device to gain anything, or to be missed
_WORTH_PLANNING_AGAIN = 1.0  # seconds
_OUTGROWN = 16
_HOPELESS = 1e9  # No planning improves a first tree by such a factor.
# Seconds of planning for dense tables, tried before a full effort. A rough plan often shows that a
# compiled program will win, and a program makes its own plan.
_GLANCES = 0.01, 0.08
_LIVE_SHARE = 0.5  # a guess at the products that zeros will leave in a program


def quickest_batch(
    solver: Solver, query: Query, evidence: Evidence, cases: Workload, watch: Watch
) -> Batch:
    """A program that is at hand; else the best of row by row, one plan, and a new program."""
    forced, programs = solver.cache.tactics.route, solver.programs
    count = max(1, cases.length) * cases.rounds
    request = Request(query, cases.variables, evidence, lanes=True, runs=count)
    may_compile = forced in (None, COMPILED) and not query.derivatives
    lanes = _lanes_at_hand(solver, request, watch, build=bool(forced)) if may_compile else None
    if lanes and (solver.settings.device == "cpu" or lanes.seconds_per_case * count < _MOMENT):
        return lanes

    best: Batch = RowByRow(solver, query, evidence, math.inf)
    if forced in (None, ROWS) and not query.derivatives:
        best = _rows_judged_by_a_few(solver, query, evidence, cases, watch)
        if forced:
            return best
    seconds = by_rows = best.seconds_per_case * count
    planning, sliced = _planning_seconds(solver, cases), False
    for effort in (*_GLANCES, math.inf) if may_compile else (math.inf,):
        if seconds <= planning:
            break
        together = Together(solver, request, min(effort, by_rows / 4), cases.workers)
        try:
            if by_rows < math.inf and together.rough_seconds(watch) * count > _HOPELESS * by_rows:
                return best
            placement = together.planned(watch)
        except ImpossibleEvidenceError:
            return RowByRow(solver, query, evidence, costs.QUERY)
        own = _together_seconds(placement, cases)
        if (placement.plan.fits and own < seconds) or (seconds == effort == math.inf):
            best, seconds = together, own
        sliced = bool(placement.plan.cutset)
        may_build = may_compile and not (lanes or sliced)
        if may_build and planning + _lane_seconds(placement.plan.schedule, count) < seconds:
            lanes = _lanes_at_hand(solver, request, watch, build=True)
        if (lanes and lanes.seconds_per_case * count < seconds) or effort >= by_rows / 4:
            break
    if lanes:
        return lanes if lanes.seconds_per_case * count < seconds else best
    if may_compile and not sliced:  # Many short tables earn a program as one long table does.
        kernels.status.seconds_without += seconds
        many = request._replace(runs=MANY_RUNS)
        programs.credit(request.key, many, seconds, allowance(seconds, watch.seconds_left()))
    return best


def _lanes_at_hand(solver: Solver, request: Request, watch: Watch, build: bool) -> InLanes | None:
    compiled = solver.programs.find(request.key)
    long = compiled and request.runs * compiled.program.seconds > _WORTH_PLANNING_AGAIN
    if compiled and long and request.runs > _OUTGROWN * compiled.request.runs:
        solver.cache.programs.pop(request.key)  # So many cases deserve a better plan.
        compiled = None
    if build and not compiled:
        compiled = solver.programs.built(request.key, request, watch)
    return InLanes(solver, request, compiled.program) if compiled else None


def _rows_judged_by_a_few(
    solver: Solver, query: Query, evidence: Evidence, cases: Workload, watch: Watch
) -> RowByRow:
    rows, sample, seconds = RowByRow(solver, query, evidence, costs.QUERY), cases.sample(), []
    count = sample.codes.shape[1]
    for place in range(0, count, max(1, math.ceil(count / _ROWS_TRIED))):
        findings = evidence_in(solver.model, evidence, sample, sample.codes[:, place].tolist())
        with suppress(ImpossibleEvidenceError):
            seconds.append(solver.seconds(query, findings, watch) + costs.CALL)
    if seconds:
        rows.seconds_per_case = sum(seconds) / len(seconds)
    return rows


def _planning_seconds(solver: Solver, cases: Workload) -> float:
    """The least that one plan for all the cases takes to make and to run."""
    tables = len(solver.model.unfolded_sizes) + len(cases.variables)
    return tables * (costs.FIRST_TREE + 3 * costs.HOST.step)


def _together_seconds(placement: Placement, cases: Workload) -> float:
    """On one core, as all times here are. So a GPU must beat all the workers together."""
    plan, margin = placement.plan, cases.workers * costs.GPU_MARGIN if placement.route == GPU else 1
    # Cases of different rounds cannot go side by side, so each round pays for every step.
    steps = costs.dense_seconds(plan.schedule, cases=0) * plan.slices
    return placement.seconds * margin + (cases.rounds - 1) * steps


def _lane_seconds(schedule: Schedule, count: int) -> float:
    """To compile a schedule for lanes, and to run so many cases."""
    each = costs.kernel_steps(schedule, costs.KERNEL, lanes=True)[1] * costs.KERNEL.in_lanes
    compiling = costs.startup_seconds() + costs.specialising_seconds(schedule, costs.KERNEL)
    return compiling + each * count * _LIVE_SHARE
