"""The list of commands."""

from typing import Annotated

import typer

from sumout.cli import (
    convert,
    draw,
    explain,
    explanations,
    plan,
    predict,
    query,
    solve,
    treewidth,
    view,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sumout {version('sumout')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Exact inference in Bayesian and Markov networks.

    Try: sumout query asia lung -e xray=yes

    Exit status: 0 done, 2 bad input, 3 impossible evidence, 4 over budget.
    """


app.command()(query.query)
app.command()(explanations.mpe)
app.command("map")(explanations.map_)
app.command()(predict.predict)
app.command()(solve.solve)
app.command()(plan.plan)
app.command()(treewidth.treewidth)
app.command()(convert.convert)
app.command()(explain.explain)
app.command()(draw.draw)
app.command()(view.view)
