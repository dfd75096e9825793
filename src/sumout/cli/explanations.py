"""`sumout mpe` and `sumout map`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from sumout.cli import options
from sumout.cli.output import print_json, print_trace
from sumout.model.tabular import Row, text_table

if TYPE_CHECKING:
    from sumout.network import Network

TopOption = Annotated[int, typer.Option(metavar="K", min=1, help="Show the K best, in order.")]


def mpe(
    model: options.ModelArgument,
    evidence: options.EvidenceOption = None,
    top: TopOption = 1,
    do: options.DoOption = None,
    method: options.MethodOption = None,
    order: options.OrderOption = None,
    trace: options.TraceOption = False,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """The most probable states of all unobserved variables together.

    Example: sumout mpe asia -e dysp=yes --top 3
    """
    case = options.open_network(
        model,
        evidence,
        do,
        order,
        method=method,
        memory=memory,
        time_limit=time_limit,
        workers=workers,
    )
    _report(case, None, top, trace, as_json)


def map_(
    model: options.ModelArgument,
    variables: Annotated[list[str], typer.Argument(metavar="VARIABLE...", help="To be explained.")],
    evidence: options.EvidenceOption = None,
    top: TopOption = 1,
    do: options.DoOption = None,
    method: options.MethodOption = None,
    order: options.OrderOption = None,
    trace: options.TraceOption = False,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """The most probable states of some variables together, the others summed out.

    Example: sumout map asia lung tub bronc -e dysp=yes
    """
    case = options.open_network(
        model,
        evidence,
        do,
        order,
        method=method,
        memory=memory,
        time_limit=time_limit,
        workers=workers,
    )
    _report(case, variables, top, trace, as_json)


def _report(
    case: Network, variables: list[str] | None, top: int, trace: bool, as_json: bool
) -> None:
    from sumout.model.factor import exp_text

    found = case.explanations(top, variables)
    if trace:
        print_trace(case.trace("map" if variables else "mpe", variables), as_json)
    if as_json:
        fields = "states", "log_joint", "probability"
        print_json(
            {"explanations": [{name: getattr(each, name) for name in fields} for each in found]}
        )
        return
    rows: list[Row] = [[name, *(each.states[name] for each in found)] for name in found[0].states]
    rows.append([""] * (1 + len(found)))
    rows.append(["P(x | e)", *(exp_text(each.log_probability) for each in found)])
    rows.append(["ln P(x, e)", *(f"{each.log_joint:.10g}" for each in found)])
    titles = [f"#{rank}" for rank in range(1, len(found) + 1)] if top > 1 else ["state"]
    print(text_table(["variable", *titles], rows))
