"""`sumout query`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from sumout.cli import options
from sumout.cli.output import print_json, print_probabilities, print_trace
from sumout.model.errors import QueryError


def query(
    model: options.ModelArgument,
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[TARGET]...", help="Default: every variable.")
    ] = None,
    evidence: options.EvidenceOption = None,
    joint: Annotated[bool, typer.Option("--joint", help="One table over all targets.")] = False,
    do: options.DoOption = None,
    method: options.MethodOption = None,
    order: options.OrderOption = None,
    trace: options.TraceOption = False,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Posterior probabilities, and the probability of the evidence.

    Example: sumout query asia lung tub -e xray=yes -e smoke=no
    """
    from sumout.model.factor import exp_text

    if joint and not targets:
        raise QueryError("--joint needs the targets to be named")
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
    data: dict[str, object]
    header: Sequence[str]
    if joint and targets:
        table = case.joint(targets)
        data = {
            "variables": {name: case.variables[name] for name in targets},
            "joint": table.values.tolist(),
        }
        header, rows = [*targets, "probability"], table.as_table()[1]
    else:
        marginals = case.marginals(targets or None)
        data = {"marginals": {name: dict(each) for name, each in marginals.items()}}
        header, rows = marginals.as_table()
    log_evidence = case.log_evidence
    if trace:
        print_trace(case.trace("joint" if joint else "marginals", targets or None), as_json)
    if as_json:
        print_json({"log_evidence": log_evidence, **data})
    else:
        print_probabilities(header, rows)
        symbol = "P(e)" if case.model.directed else "Z(e)"
        print(f"\n{symbol} = {exp_text(log_evidence)}   ln {symbol} = {log_evidence:.10g}")
