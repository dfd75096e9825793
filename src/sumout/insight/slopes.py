"""The one downward pass that impact, conflict and sensitivity all read."""

import numpy as np

from sumout.engine.engine import Engine
from sumout.model.errors import ImpossibleEvidenceError, QueryError
from sumout.model.evidence import Evidence
from sumout.model.findings import Jeffrey
from sumout.queries.derivatives import Derivatives, derivatives


def slopes_for(engine: Engine, evidence: Evidence, target: int) -> Derivatives:
    """The derivatives of P(t, e), if the evidence is possible and each finding stands alone."""
    for variable, finding in evidence.findings(engine.model):
        if isinstance(finding, Jeffrey):
            raise QueryError(
                f"the stated posterior of {engine.model.variables[variable].name!r} changes its "
                "weight with every other finding and table entry, so their effects cannot be "
                "told apart. Give it as a likelihood instead"
            )
    found = derivatives(engine, evidence, target)
    if found.joint.max() == -np.inf:
        raise ImpossibleEvidenceError
    return found
