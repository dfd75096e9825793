"""`sumout view`"""

import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from sumout.cli import options
from sumout.cli.draw import AroundOption, StepsOption


def view(
    model: options.ModelArgument,
    evidence: Annotated[
        list[str] | None,
        typer.Option(
            "--evidence", "-e", metavar="X=a", help="Repeatable. A finding to start with."
        ),
    ] = None,
    around: AroundOption = None,
    steps: StepsOption = 1,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="Default: 8642, or else any free port."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    do: options.DoOption = None,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
) -> None:
    """Explore a network on a local page: click findings and watch the bars move.

    Example: sumout view asia
    """
    import webbrowser

    from sumout.view.server import Viewer

    case = options.open_network(model, evidence, do, memory=memory, time_limit=time_limit)
    viewer = Viewer(case, port, around or None, steps, title=Path(model).name)
    with suppress(KeyboardInterrupt):
        print(viewer.address, flush=True)
        print("Press Ctrl-C to stop.", file=sys.stderr)
        if browser:  # Opening some browsers waits until they close.
            Thread(target=webbrowser.open, args=[viewer.address], daemon=True).start()
        viewer.serve()
