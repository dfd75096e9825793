"""The one downward pass that impact, conflict and sensitivity all read."""

import numpy as np

from sumout.model.arrays import Floats, log
from sumout.model.errors import ImpossibleEvidenceError, QueryError
from sumout.model.evidence import Evidence
from sumout.model.findings import Jeffrey
from sumout.model.query import Query
from sumout.queries.derivatives import Derivatives, absent_gates, derivatives
from sumout.runtime.watch import Subwatch, Watch
from sumout.solver.solver import Solver


def slopes_for(solver: Solver, evidence: Evidence, target: int) -> Derivatives:
    """The derivatives of P(t, e), if the evidence is possible and each finding stands alone."""
    for variable, finding in evidence.findings(solver.model):
        if isinstance(finding, Jeffrey):
            raise QueryError(
                f"the stated posterior of {solver.model.variables[variable].name!r} changes its "
                "weight with every other finding and table entry, so their effects cannot be "
                "told apart. Give it as a likelihood instead"
            )
    found = derivatives(solver, evidence, target)
    if found.joint.max() == -np.inf:
        raise ImpossibleEvidenceError
    with Watch(solver.settings) as watch:
        gates = absent_gates(solver.model, evidence)
        watch.begin("retracting", len(gates))
        for gate, absent in gates.items():
            logs = found.findings[gate] = np.empty((len(found.joint), solver.model.sizes[gate]))
            rest = evidence.without(solver.model, {gate})
            for state, slot in enumerate(range(*solver.model.offsets[gate : gate + 2])):
                other = rest._replace(observed=(*rest.observed, slot))
                logs[:, state] = (
                    found.joint if state == absent else _log_joint(solver, other, target, watch)
                )
            watch.advance(1)
    return found


def _log_joint(solver: Solver, evidence: Evidence, target: int, watch: Watch) -> Floats:
    """ln P(t, e) for each state of the target."""
    try:
        answer = solver.solve(Query((target,)), evidence, Subwatch(watch))
    except ImpossibleEvidenceError:
        return np.full(solver.model.sizes[target], -np.inf)
    return np.add(log(answer.posteriors), answer.log_total)
