"""`sumout mpe` and `sumout map`"""

from __future__ import annotations

from collections.abc import Sequence

import click

import sumout
from sumout.cli import options
from sumout.cli.output import print_json
from sumout.cli.teaching import TraceOutput
from sumout.model.errors import QueryError
from sumout.model.tabular import text_table

_top = click.option(
    "--top",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    metavar="K",
    help="Show the K best, in order.",
)


@options.network_command(*options.FINDINGS, *options.METHOD, *options.RESOURCES)
@_top
@click.option(
    "--unusual",
    is_flag=True,
    help="List only the variables that are not in their usual state, the rarest first.",
)
@options.trace
@options.as_json
def mpe(
    case: sumout.Network, top: int, unusual: bool, trace: TraceOutput | None, as_json: bool
) -> None:
    """The most probable states of all unobserved variables together.

    Example: sumout mpe asia -e dysp=yes --top 3
    """
    if unusual and as_json:
        raise QueryError("--json always holds whole explanations: leave out --unusual")
    _report(case, None, top, trace, as_json, unusual)


@options.network_command(*options.FINDINGS, *options.METHOD, *options.RESOURCES)
@click.argument(
    "variables", metavar="VARIABLE...", nargs=-1, required=True, help="To be explained."
)
@_top
@options.trace
@options.as_json
def map_(
    case: sumout.Network,
    variables: Sequence[str],
    top: int,
    trace: TraceOutput | None,
    as_json: bool,
) -> None:
    """The most probable states of some variables together, the others summed out.

    Example: sumout map asia lung tub bronc -e dysp=yes
    """
    _report(case, variables, top, trace, as_json)


def _report(
    case: sumout.Network,
    variables: Sequence[str] | None,
    top: int,
    trace: TraceOutput | None,
    as_json: bool,
    unusual: bool = False,
) -> None:
    from sumout.model.factor import exp_text

    found = case.explanations(top, variables)
    if trace:
        trace.write(case.trace("map" if variables else "mpe", variables), as_json)
    if as_json:
        print_json({"explanations": [each.to_dict() for each in found]})
        return
    titles = [f"#{rank}" for rank in range(1, len(found) + 1)] if top > 1 else ["state"]
    rows = [[name, *(each.states[name] for each in found)] for name in found[0].states]
    if unusual:
        titles, rows = [*titles, "usually"], _unusual(case, rows)
    rows.append([""])
    if found[0].quick_log_probability() is not None:
        rows.append(["P(x | e)", *(exp_text(each.log_probability) for each in found)])
    rows.append(["ln P(x, e)", *(f"{each.log_joint:.10g}" for each in found)])
    header = ["variable", *titles]
    print(text_table(header, (row + [""] * (len(header) - len(row)) for row in rows)))


def _unusual(case: sumout.Network, rows: list[list[str]]) -> list[list[str]]:
    """The rows in which some explanation departs from the usual state, each with that state."""
    from sumout.insight.departures import departures
    from sumout.insight.wording import Wording

    priors = case.without(case.findings).marginals()
    by_name = {name: states for name, *states in rows}
    rarest = {name: min(states, key=priors[name].__getitem__) for name, states in by_name.items()}
    unusual = departures(rarest, priors, len(rows), Wording())[0].rows
    return [[str(name), *by_name[str(name)], str(usual)] for name, _, usual in unusual]
