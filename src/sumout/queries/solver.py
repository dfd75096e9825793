"""The engine as a `Solver`."""

from sumout.engine.engine import Engine
from sumout.queries.joint import joint
from sumout.queries.marginals import log_evidence, marginals
from sumout.queries.maximum import maximise
from sumout.queries.samples import sample


class EngineSolver(Engine):
    log_evidence = log_evidence
    marginals = marginals
    joint = joint
    maximise = maximise
    sample = sample
