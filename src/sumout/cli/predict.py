"""`sumout predict`"""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

import typer

from sumout.cli import options
from sumout.model.errors import QueryError, require

_SECONDS_TO_CONNECT = 10


def predict(
    model: options.ModelArgument,
    cases: Annotated[
        str,
        typer.Argument(
            metavar="CASES",
            help="CSV, TSV, Netica .cas or Parquet, with a column for each observed variable. "
            "Text may be gzipped, and - is standard input.",
        ),
    ],
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            "-t",
            metavar="VARIABLE",
            help="Repeatable. Its own column is not evidence. Default: all that have no column.",
        ),
    ] = None,
    destination: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="CSV, or by its extension .tsv, .csv.gz or .parquet. Default: standard output.",
            show_default=False,
        ),
    ] = "-",
    states: Annotated[
        bool, typer.Option("--states", help="Give each target's most probable state.")
    ] = False,
    mpe: Annotated[
        bool, typer.Option("--mpe", help="Give each row's most probable explanation.")
    ] = False,
    evidence: options.EvidenceOption = None,
    do: options.DoOption = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Of a text file.")] = "UTF-8",
    method: options.MethodOption = None,
    memory: options.MemoryOption = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
) -> None:
    """Score a table of cases: each row, followed by its posteriors and log_evidence.

    Example: sumout predict asia patients.csv -t lung -o scored.csv
    """
    from sumout.cases.files import predict_file
    from sumout.engine.cache import Cache
    from sumout.engine.engine import Engine

    if states and mpe:
        raise QueryError("give either --states or --mpe")
    output = "mpe" if mpe else "states" if states else "posteriors"
    network = options.open_network(
        model,
        evidence,
        do,
        method=method,
        memory=memory,
        time_limit=time_limit,
        workers=workers,
        progress=destination != "-" or not sys.stdout.isatty(),  # A bar would garble the rows.
    )
    scope = network.model.scope(targets) if targets else None
    with _cluster(scheduler) as client:
        engine = Engine(network.model, network.settings.changed(executor=client), Cache())
        predict_file(engine, network.evidence, cases, destination, scope, output, encoding)


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if not address:
        return nullcontext()
    distributed = require("distributed", "cluster")
    try:
        distributed.comm.resolve_address(address)  # A Client would hang on a mistyped one.
        return distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise QueryError(f"cannot reach a Dask scheduler at {address}: {error}") from None
