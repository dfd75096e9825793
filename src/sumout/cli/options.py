"""Arguments that several commands share, and the network that they describe."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sumout
from sumout.model.errors import EvidenceError, ModelError, listing

if TYPE_CHECKING:
    from sumout.network import Network

ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A model file, or an example: asia, burglary, cancer, sprinkler."
    ),
]
EvidenceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--evidence",
        "-e",
        metavar="FINDING",
        help="Repeatable. A state: X=a. One of: X=a,b. None of: X!=a,b. "
        "Likelihood: X=a:4,b:1. Stated posterior (Jeffrey's rule): X~a:0.8,b:0.2.",
    ),
]
DoOption = Annotated[
    list[str] | None, typer.Option("--do", metavar="X=a", help="Repeatable. An intervention.")
]
MethodOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="A textbook algorithm instead of the engine: enumeration, variable-elimination, "
        "factor-elimination, belief-propagation, cutset-conditioning, node-joining, "
        "lauritzen-spiegelhalter, shenoy-shafer or hugin.",
    ),
]
OrderOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|A,B,...",
        help="For --method or --trace: a heuristic such as min-fill, or an elimination order.",
    ),
]
TraceOption = Annotated[
    bool,
    typer.Option(
        "--trace", help="First print a textbook algorithm's steps (with --json, to standard error)."
    ),
]
MemoryOption = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="Such as 500MB or 2GB. Default: half of what is allowed."),
]
TimeLimitOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Refuse or stop work that takes longer.")
]
WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", help="Threads for large work. Default: all cores.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_network(
    model: str,
    evidence: list[str] | None = None,
    do: list[str] | None = None,
    order: str | None = None,
    **settings: Any,
) -> Network:
    """The network that the arguments describe, with its interventions, findings and settings."""
    from sumout.cli.findings import parse_finding

    network = _load(model)
    if do:
        states = dict(item for text in do for item in parse_finding(network.model, text).items())
        if len(states) < len(do):
            raise EvidenceError("--do sets each variable once")
        network = network.do(states)
    for text in evidence or ():
        network = network.given(parse_finding(network.model, text))
    if order and ("," in order or order in network.variables):
        return network.using(order=[name.strip() for name in order.split(",")], **settings)
    return network.using(order=order, **settings)


def _load(model: str) -> Network:
    from sumout.formats.examples import EXAMPLES

    if model in EXAMPLES and not os.path.isfile(model):
        return sumout.example(model)
    if not os.path.exists(model):
        raise ModelError(f"there is no file {model!r}, and the examples are {listing(EXAMPLES)}")
    return sumout.load(model)
