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
from sumout.planning.forecast import Forecast
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted
from sumout.queries.parts import last_targets, parts

_WORTH_SPLITTING_SECONDS = 2.0
_WORTH_SPLITTING_SHARE = 0.1  # Each part must also be prepared and planned, twice.


def log_evidence(engine: Engine, evidence: Evidence) -> float:
    if not evidence and engine.model.directed:
        return 0.0
    program = engine.programs.quickest("marginals", evidence, ())
    if program and (answer := program.solve(evidence, ())):
        return answer[0]
    with Watch(engine.settings) as watch:
        try:
            leaves, plan = plan_marginals(engine, evidence, (), watch)
        except ImpossibleEvidenceError:
            return -math.inf
        log_total, _ = beliefs(engine.job(plan, leaves, watch), leaves, ())
    engine.programs.charge("marginals", evidence, (), plan)
    return float(log_total)


def marginals(engine: Engine, evidence: Evidence, targets: Scope | None) -> Floats:
    program = engine.programs.quickest("marginals", evidence, targets)
    if program and (answer := program.solve(evidence, targets)):
        if answer[0] == -math.inf:
            raise ImpossibleEvidenceError
        return answer[1]
    asked = engine.everything if targets is None else targets
    with Watch(engine.settings) as watch:
        leaves, plan = plan_marginals(engine, evidence, asked, watch)
        if forecast_in_parts(engine, evidence, asked, plan, watch):
            return _part_by_part(engine, evidence, asked, watch)
        posteriors = _posteriors(engine.job(plan, leaves, watch), leaves, asked)
    engine.programs.charge("marginals", evidence, targets, plan)
    return posteriors


def plan_marginals(
    engine: Engine, evidence: Evidence, targets: Scope, watch: Watch
) -> tuple[Leaves, Plan]:
    """With no targets, the plan for P(e). Posteriors alone can do without constant factors."""
    leaves = absorb(engine.model, evidence, targets, to_scale=not targets)
    return leaves, engine.plan(leaves.problem(), Wanted(leaves.free(targets)), watch)


def forecast_in_parts(
    engine: Engine, evidence: Evidence, targets: Scope, whole: Plan, watch: Watch
) -> Forecast | None:
    """The cost of asking for the targets part by part, if that is much less than the whole's."""
    if whole.fits and whole.seconds < _WORTH_SPLITTING_SECONDS:
        return None
    last = last_targets(engine.model, evidence, targets)
    if len(last) < 2:
        return None
    limit = whole.seconds * _WORTH_SPLITTING_SHARE if whole.fits else whole.time_budget
    total: Forecast | None = None
    cheapest = math.inf
    for done, part in enumerate(parts(engine.model, evidence, targets, last), 1):
        plan = plan_marginals(engine, evidence, part, watch)[1]
        total, cheapest = total.then(plan) if total else plan, min(cheapest, plan.seconds)
        if not total.fits or total.seconds + cheapest * (len(last) - done) > limit:
            return None
    return total


def _part_by_part(engine: Engine, evidence: Evidence, targets: Scope, watch: Watch) -> Floats:
    model, found = engine.model, dict[int, Floats]()
    for part in parts(model, evidence, targets, last_targets(model, evidence, targets)):
        leaves, plan = plan_marginals(engine, evidence, part, watch)
        posteriors = _posteriors(engine.job(plan, leaves, watch), leaves, part)
        ends = np.cumsum([model.sizes[each] for each in part])
        found.update(zip(part, np.split(posteriors, ends[:-1]), strict=True))
    return np.concatenate([found[each] for each in targets])


def _posteriors(job: Job, leaves: Leaves, targets: Scope) -> Floats:
    log_total, logs = beliefs(job, leaves, targets)
    if log_total == -math.inf:
        raise ImpossibleEvidenceError
    return normalised(logs, [leaves.model.sizes[each] for each in targets])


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
