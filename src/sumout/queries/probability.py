"""The probability of an event: the ratio of two probabilities of evidence."""

import math
from collections.abc import Mapping
from typing import Any

from sumout.model.errors import EvidenceError, ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.findings import Likelihood
from sumout.model.model import Model
from sumout.model.solver import Solver


def log_probability(
    model: Model, solver: Solver, evidence: Evidence, event: Mapping[Any, Any]
) -> float:
    both = evidence.plus(model, event)
    for name, finding in event.items():
        if isinstance(finding, Likelihood):
            raise EvidenceError(f"{name}={finding} is no event: name a state, or use one_of")
    log_evidence = solver.log_evidence(evidence)
    if log_evidence == -math.inf:
        raise ImpossibleEvidenceError
    return min(solver.log_evidence(both) - log_evidence, 0.0)
