"""`sumout convert`"""

from typing import Annotated

import typer

from sumout.cli import options


def convert(
    model: options.ModelArgument,
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUT", help="Ends in .bif, .xml, .net, .xdsl or .uai, and perhaps then in .gz."
        ),
    ],
) -> None:
    """Save a model in another format.

    Reads BIF, XMLBIF, NET, XDSL, DNE, DSC, UAI and libDAI files, and says what OUT cannot hold.

    Example: sumout convert asia asia.xdsl
    """
    options.open_network(model).save(output)
