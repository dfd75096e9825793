"""`sumout plan`"""

from typing import Annotated

import typer

from sumout.cli import options
from sumout.cli.output import print_json


def plan(
    model: options.ModelArgument,
    variables: Annotated[
        list[str] | None,
        typer.Argument(metavar="[VARIABLE]...", help="For marginals, joint or map."),
    ] = None,
    task: Annotated[
        str, typer.Option(metavar="NAME", help="marginals, evidence, joint, mpe, map or sample.")
    ] = "marginals",
    evidence: options.EvidenceOption = None,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Forecast what a query would cost, without running it.

    Example: sumout plan asia --task mpe --memory 64MB
    """
    case = options.open_network(model, evidence, memory=memory, time_limit=time_limit)
    found = case.plan(task.lower(), variables or None)
    if as_json:
        fields = "width", "operations", "peak_bytes", "slices", "seconds", "fits"
        print_json({name: getattr(found, name) for name in fields})
    else:
        print(found)
