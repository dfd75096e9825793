"""How P(target, e) depends on every table entry and finding, from one batched downward pass."""

from typing import NamedTuple

import numpy as np

from sumout.engine.engine import Engine
from sumout.engine.leaves import relevant, untouched
from sumout.engine.potential import CASES
from sumout.model.arrays import Floats
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch
from sumout.planning.schedule import Wanted


class Derivatives(NamedTuple):
    """Natural logarithms, each array with a first axis for the states t of the target."""

    joint: Floats  # P(t, e)
    tables: dict[int, Floats]  # ∂P(t, e)/∂θ, by position among the plain tables; none if barren
    findings: dict[int, Floats]  # by variable v: P(t, v, e less the findings on v)


def derivatives(engine: Engine, evidence: Evidence, target: int) -> Derivatives:
    """Exact at zeros too, since nothing is divided and no state is ruled out beforehand."""
    model, weights = engine.model.unfolded, evidence.log_weights(engine.model)
    variables = relevant(model, [target, *weights])
    positions = variables if model.directed else range(len(model.tables))
    leaves = untouched(model, variables)
    for variable, vector in weights.items():
        leaves.add(variable, vector)
    scopes = [(CASES, *leaf.scope) for leaf in leaves.potentials]
    states = model.sizes[target]
    leaves.potentials.append(leaves.findings(target, np.arange(states)))
    with Watch(engine.settings) as watch:
        plan = engine.plan(
            leaves.problem(), Wanted(gradients=tuple(range(len(scopes)))), watch, states, states
        )
        outputs = engine.job(plan, leaves, watch).outputs([(CASES,), *scopes])
    joint, *gradients = [logs + scale for logs, scale in outputs]
    tables = {
        at: gradient.reshape(states, *model.plain_tables[at].values.shape)
        for at, gradient in zip(positions, gradients, strict=False)
    }
    vectors = [gradient.reshape(states, -1) for gradient in gradients[len(positions) :]]
    return Derivatives(joint, tables, dict(zip(weights, vectors, strict=True)))
