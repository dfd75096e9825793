"""`sumout treewidth`"""

import os
from typing import Annotated

import typer

from sumout.cli import options
from sumout.cli.output import print_json
from sumout.model.tabular import printable


def treewidth(
    source: Annotated[
        str,
        typer.Argument(
            metavar="GRAPH_OR_MODEL", help="A PACE .gr file, a model file or an example's name."
        ),
    ],
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="Then stop, and give the bounds reached.")
    ] = 10,
    as_json: options.JsonOption = False,
) -> None:
    """The treewidth, or bounds on it, and the narrowest elimination order found.

    Example: sumout treewidth asia
    """
    from sumout import graph
    from sumout.formats import pace

    if os.path.isfile(source) and pace.holds_graph(source):
        found = graph.treewidth(pace.read_graph(source), time_limit)
    else:
        found = graph.treewidth(graph.of_model(options.open_network(source).model), time_limit)
    if as_json:
        print_json({name: getattr(found, name) for name in ("lower", "upper", "optimal", "order")})
        return
    if found.optimal:
        print(f"treewidth    {found.upper} (proved optimal)")
    else:
        print(f"treewidth    between {found.lower} and {found.upper} (stopped at {time_limit:g} s)")
    print(f"lower bound  {found.lower}\nupper bound  {found.upper}")
    print(f"order        {printable(','.join(found.order))}")
