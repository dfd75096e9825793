"""`sumout explain`"""

from typing import Annotated

import typer

from sumout.cli import options
from sumout.cli.output import print_json, print_probabilities
from sumout.model.errors import QueryError


def explain(
    model: options.ModelArgument,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The variable to explain.")],
    evidence: options.EvidenceOption = None,
    state: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The state for sensitivity. Default: the most probable."),
    ] = None,
    cost: Annotated[
        list[str] | None,
        typer.Option(metavar="X=NUMBER", help="Repeatable. The cost of observing X. Default: 1."),
    ] = None,
    among: Annotated[
        list[str] | None,
        typer.Option(metavar="X", help="Repeatable. What can be observed. Default: everything."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, help="Rows of each ranking.")] = 8,
    do: options.DoOption = None,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Why a posterior is what it is, and what to observe next.

    Example: sumout explain asia lung -e xray=yes -e smoke=no
    """
    costs = dict(map(_parse_cost, cost or ()))
    case = options.open_network(
        model, evidence, do, memory=memory, time_limit=time_limit, workers=workers
    )
    report = case.explain(target, state, costs, among or None)
    if as_json:
        print_json(report.as_dict(top))
        return
    print_probabilities(*report.posterior.as_table())
    for section in report.sections(top):
        print(f"\n{section}")


def _parse_cost(text: str) -> tuple[str, float]:
    try:
        name, number = text.rsplit("=", 1)
        return name.strip(), float(number)
    except ValueError:
        raise QueryError(f"write a cost as VARIABLE=NUMBER, not {text!r}") from None
