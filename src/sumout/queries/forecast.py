"""What a query would cost, without running it."""

from sumout.engine.engine import Engine
from sumout.model.arrays import Scope
from sumout.model.errors import QueryError, suggestion
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch
from sumout.planning.forecast import Forecast
from sumout.queries.joint import plan_joint
from sumout.queries.marginals import forecast_in_parts, plan_marginals
from sumout.queries.maximum import plan_maximum
from sumout.queries.samples import plan_samples

TASKS = "marginals", "evidence", "joint", "mpe", "map", "sample"


def forecast(engine: Engine, evidence: Evidence, task: str, variables: Scope | None) -> Forecast:
    if task not in TASKS:
        raise QueryError(f"there is no task {task!r}: {suggestion(task, TASKS)}")
    if task in ("joint", "map") and variables is None:
        raise QueryError(f"the task {task!r} needs variables")
    if task in ("evidence", "mpe", "sample") and variables is not None:
        raise QueryError(f"the task {task!r} takes no variables")
    asked = () if task == "evidence" else engine.everything if variables is None else variables
    with Watch(engine.settings) as watch:
        if task == "sample":
            return plan_samples(engine, evidence, watch)[1]
        if task in ("marginals", "evidence"):
            whole = plan_marginals(engine, evidence, asked, watch)[1]
            return forecast_in_parts(engine, evidence, asked, whole, watch) or whole
        planner = plan_joint if task == "joint" else plan_maximum
        return planner(engine, evidence, asked, watch)[1]
