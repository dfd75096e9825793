"""Findings as they are typed on the command line. A name that matches exactly always wins."""

import re
from collections.abc import Callable
from itertools import chain

from sumout.model.errors import EvidenceError
from sumout.model.findings import jeffrey, likelihood, none_of, one_of
from sumout.model.model import Model

_SIGN = re.compile("!=|=|~")
_NUMBER_WITH_COMMA = re.compile(r"\s*[+-]?[0-9.]+(?:,[0-9.]+)+\s*")


def parse_finding(model: Model, text: str) -> dict[str, object]:
    signs = list(_SIGN.finditer(text))
    if not signs:
        raise EvidenceError(f"write a finding as VARIABLE=STATE, not {text!r}")
    names = {sign: text[: sign.start()].strip() for sign in signs}
    exact = (sign for sign in signs if names[sign] in model.positions)
    close = (sign for sign in reversed(signs) if model.matches(names[sign]))  # the longest first
    sign = next(chain(exact, close), signs[0])
    variable, value = model.variables[model.index(names[sign])], text[sign.end() :]
    name, is_state = variable.name, variable.matches
    if not value.strip() and not is_state(value):  # More likely an unset shell variable than meant.
        raise EvidenceError(f"write a finding as VARIABLE=STATE, not {text!r}")
    if variable.takes_numbers and _NUMBER_WITH_COMMA.fullmatch(value) and not is_state(value):
        pieces = value.strip().split(",")
        if not all(map(variable.names.matches, pieces)):
            raise EvidenceError(
                f"in {text!r} the comma is unclear: write one number with a point and no commas, "
                f"or several with spaces, as in '{', '.join(pieces)}'"
            )
    items = (
        [value]
        if value in variable.states
        else _items(value, lambda item: bool(is_state(item) or is_state(item.rpartition(":")[0])))
    )
    if sign[0] == "!=":
        return {name: none_of(*items)}
    if sign[0] == "~":
        return {name: jeffrey(_weights(text, items))}
    if any(":" in item and not is_state(item) for item in items):
        return {name: likelihood(_weights(text, items))}
    return {name: items[0] if len(items) == 1 else one_of(*items)}


def _items(value: str, is_known: Callable[[str], bool]) -> list[str]:
    """Split at commas, except those inside a state's name."""
    pieces, items = value.split(","), []
    while pieces:
        lengths = range(1, len(pieces) + 1)
        length = next((n for n in lengths if is_known(",".join(pieces[:n]).strip())), 1)
        items.append(",".join(pieces[:length]).strip())
        del pieces[:length]
    return items


def _weights(text: str, items: list[str]) -> dict[str, float]:
    pairs = [item.rpartition(":") for item in items]
    try:
        weights = {state.strip(): float(number) for state, _, number in pairs}
    except ValueError:
        weights = {}
    if len(weights) < len(items) or "" in weights:
        raise EvidenceError(f"in {text!r}, give each state once with a number, as in a:4,b:1")
    return weights
