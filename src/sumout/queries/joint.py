"""The joint posterior of any variables: they are kept all the way to the root."""

import math

import numpy as np

from sumout.engine.absorb import absorb
from sumout.engine.engine import Engine
from sumout.engine.leaves import Leaves
from sumout.model.amounts import bytes_text
from sumout.model.arrays import Floats, Scope
from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.factor import Factor
from sumout.model.watch import Watch
from sumout.planning.plan import BYTES_PER_JOINT_ENTRY, Plan
from sumout.planning.schedule import Wanted

_MOST_AXES = 64  # NumPy's limit


def joint(engine: Engine, evidence: Evidence, variables: Scope) -> Factor:
    named = [engine.model.variables[variable] for variable in variables]
    shape = [variable.size for variable in named]
    needed = math.prod(shape, start=float(BYTES_PER_JOINT_ENTRY))
    if needed > engine.settings.memory_budget or len(shape) > _MOST_AXES:
        raise BudgetError(
            f"the joint table of these {len(shape)} variables needs {bytes_text(needed)} of a "
            f"budget of {bytes_text(engine.settings.memory_budget)}, and can have {_MOST_AXES} "
            "axes at most. Ask for fewer variables, or for their marginals or samples"
        )
    program = engine.programs.quickest("joint", evidence, variables)
    if program and (table := program.root(evidence)) is not None:
        return Factor(named, table.reshape(shape)).normalise()
    with Watch(engine.settings) as watch:
        leaves, plan = plan_joint(engine, evidence, variables, watch)
        [(logs, _)] = engine.job(plan, leaves, watch).outputs([leaves.free(variables)])
    engine.programs.charge("joint", evidence, variables, plan)
    return Factor.from_logs(named, _over_all_states(logs, leaves, variables)).normalise()


def plan_joint(
    engine: Engine, evidence: Evidence, variables: Scope, watch: Watch
) -> tuple[Leaves, Plan]:
    leaves = absorb(engine.model, evidence, variables, to_scale=False)
    return leaves, engine.plan(leaves.problem(kept=leaves.free(variables)), Wanted(), watch)


def _over_all_states(logs: Floats, leaves: Leaves, variables: Scope) -> Floats:
    """Put back the states that were ruled out."""
    possible = [leaves.possible(variable) for variable in variables]
    table = np.full([leaves.model.sizes[variable] for variable in variables], -np.inf)
    table[np.ix_(*possible)] = logs.reshape([len(states) for states in possible])
    return table
