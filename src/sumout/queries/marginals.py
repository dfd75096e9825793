"""P(e) and posterior marginals: one pass up the tree, and one down toward the targets."""

import math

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
    leaves = absorb(engine.model, evidence, targets, to_scale=not targets)
    return leaves, engine.plan(leaves.problem(), Wanted(leaves.free(targets)), watch)


def _directly(engine: Engine, evidence: Evidence, targets: Scope | None) -> tuple[float, Floats]:
    asked = engine.everything if targets is None else targets
    with Watch(engine.settings) as watch:
        leaves, plan = plan_marginals(engine, evidence, asked, watch)
        log_total, log_beliefs = beliefs(engine.job(plan, leaves, watch), leaves, asked)
    engine.charge("marginals", evidence, targets, plan)
    return float(log_total), normalised(log_beliefs, [engine.model.sizes[each] for each in asked])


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
