"""`sumout draw`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sumout.cli import options

AroundOption = Annotated[
    list[str] | None,
    typer.Option(metavar="X", help="Repeatable. Show only the neighbourhood of these variables."),
]
StepsOption = Annotated[
    int, typer.Option(metavar="N", min=0, help="How many edges the neighbourhood reaches.")
]


def draw(
    model: options.ModelArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help=".svg or .dot. Default: DOT, to standard output."
        ),
    ] = None,
    evidence: options.EvidenceOption = None,
    kind: Annotated[
        str, typer.Option(metavar="NAME", help="beliefs, structure, moral or jointree.")
    ] = "beliefs",
    around: AroundOption = None,
    steps: StepsOption = 1,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|A,B,...",
            help="For moral and jointree: a heuristic such as min-fill, or an elimination order.",
        ),
    ] = None,
    do: options.DoOption = None,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
) -> None:
    """Draw a network with its posteriors, its moral graph or its jointree.

    Example: sumout draw asia -e xray=yes -o asia.svg
    """
    from sumout.show.picture import format_of

    if output:
        format_of(output)  # A wrong extension is refused before any work.
    case = options.open_network(model, evidence, do, order, memory=memory, time_limit=time_limit)
    picture = case.draw(kind, around or None, steps)
    if output:
        picture.save(output)
    else:
        sys.stdout.buffer.write(picture.dot.encode())  # DOT is UTF-8 in any locale.
