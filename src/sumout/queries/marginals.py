"""P(e) and posterior marginals: one pass up the tree, and one down toward the targets."""

import math
from dataclasses import replace

import numpy as np

from sumout.engine.absorb import absorb
from sumout.engine.engine import Engine
from sumout.engine.job import Job
from sumout.engine.leaves import Leaves
from sumout.model.arrays import Floats, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted
from sumout.queries.parts import last_targets, parts

_WORTH_SPLITTING_SECONDS = 2.0
_SPLITTING_MARGIN = 4  # Each part is planned anew, and the first may not be the dearest.


def log_evidence(engine: Engine, evidence: Evidence) -> float:
    if not evidence and engine.model.directed:
        return 0.0
    program = engine.program("marginals", evidence, ())
    if program and (answer := program.solve(evidence, ())):
        return answer[0]
    try:
        return _directly(engine, evidence, ())[0]
    except ImpossibleEvidenceError:
        return -math.inf


def marginals(engine: Engine, evidence: Evidence, targets: Scope | None) -> Floats:
    program = engine.program("marginals", evidence, targets)
    answer = program.solve(evidence, targets) if program else None
    log_total, posteriors = answer or _directly(engine, evidence, targets)
    if log_total == -math.inf:
        raise ImpossibleEvidenceError
    return posteriors


def plan_marginals(
    engine: Engine, evidence: Evidence, targets: Scope, watch: Watch
) -> tuple[Leaves, Plan]:
    """The plan for all targets at once or, if that is far slower, for the first of its parts."""
    leaves, whole = _plan_together(engine, evidence, targets, watch)
    if whole.fits and whole.seconds < _WORTH_SPLITTING_SECONDS:
        return leaves, whole
    if len(last := last_targets(engine.model, evidence, targets)) > 1:
        first = next(parts(engine.model, evidence, targets, last))
        split = replace(_plan_together(engine, evidence, first, watch)[1], parts=len(last))
        if split.fits and (not whole.fits or split.seconds * _SPLITTING_MARGIN < whole.seconds):
            return leaves, split
    return leaves, whole


def _plan_together(
    engine: Engine, evidence: Evidence, targets: Scope, watch: Watch
) -> tuple[Leaves, Plan]:
    leaves = absorb(engine.model, evidence, targets, to_scale=not targets)
    return leaves, engine.plan(leaves.problem(), Wanted(leaves.free(targets)), watch)


def _directly(engine: Engine, evidence: Evidence, targets: Scope | None) -> tuple[float, Floats]:
    """ln P(e) and the posteriors. With targets, the first only tells whether e is possible."""
    model, asked = engine.model, engine.everything if targets is None else targets
    with Watch(engine.settings) as watch:
        leaves, plan = plan_marginals(engine, evidence, asked, watch)
        if plan.parts == 1:
            log_total, logs = beliefs(engine.job(plan, leaves, watch), leaves, asked)
        else:
            log_total, logs = _part_by_part(engine, evidence, asked, watch)
    engine.charge("marginals", evidence, targets, plan)
    return float(log_total), normalised(logs, [model.sizes[each] for each in asked])


def _part_by_part(
    engine: Engine, evidence: Evidence, targets: Scope, watch: Watch
) -> tuple[Floats, Floats]:
    model, found = engine.model, dict[int, Floats]()
    for part in parts(model, evidence, targets, last_targets(model, evidence, targets)):
        leaves, plan = _plan_together(engine, evidence, part, watch)
        log_total, logs = beliefs(engine.job(plan, leaves, watch), leaves, part)
        ends = np.cumsum([model.sizes[each] for each in part])
        found.update(zip(part, np.split(logs, ends[:-1]), strict=True))
    return log_total, np.concatenate([found[each] for each in targets])


def beliefs(job: Job, leaves: Leaves, targets: Scope, cases: Scope = ()) -> tuple[Floats, Floats]:
    """Run a job for ln P(e) and the targets' log beliefs, end to end and each to its own scale.

    With `cases=(CASES,)`, both have a last axis for the cases.
    """
    free = job.plan.schedule.wanted.beliefs
    (root, scale), *outputs = job.outputs([cases, *((variable, *cases) for variable in free)])
    found = {variable: logs for variable, (logs, _) in zip(free, outputs, strict=True)}
    sizes = leaves.model.sizes
    logs, start = np.full((sum([sizes[each] for each in targets]), *root.shape), -np.inf), 0
    for variable in targets:
        logs[start + leaves.possible(variable)] = found.get(variable, 0.0)
        start += sizes[variable]
    return root + scale + leaves.log_constant, logs


def normalised(logs: Floats, sizes: list[int]) -> Floats:
    """Distributions from log beliefs laid end to end along the first axis; NaN where all are 0."""
    if not sizes:
        return logs
    starts = np.cumsum(sizes) - sizes
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - np.maximum.reduceat(logs, starts).repeat(sizes, axis=0))
    return weights / np.add.reduceat(weights, starts).repeat(sizes, axis=0)
