"""Finds the header and the separator of a text file, by the model's own names."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sumout.cases.names import UNKNOWN, Names
from sumout.model.errors import EvidenceError, listing
from sumout.model.model import Model

SPACES = " "
"""The separator that stands for any run of spaces and tabs."""
_SEPARATORS = ",", "\t", ";", "|", SPACES


class Layout(NamedTuple):
    header: list[str]
    separator: str
    padded: bool  # whether spaces follow the separators
    titles: int  # the rows above the header that are not empty
    lines: int  # up to the end of the header


def records(lines: Iterable[str], separator: str, padded: bool) -> Iterator[tuple[int, list[str]]]:
    """The number of each row's last line, and its cells."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
    return ((reader.line_num, cells) for cells in reader)


def find_layout(model: Model, lines: Sequence[str]) -> Layout:
    """The header is the row that names variables and stands nearest above the first case.

    A title may name a variable too, but the header below it is no case.
    """
    variables = Names(model.positions)
    found = [each for mark in _SEPARATORS for each in _candidates(model, variables, lines, mark)]
    if found:
        return min(found, key=lambda candidate: candidate.rank).layout
    if not (first := next(filter(str.strip, lines), "")):
        raise EvidenceError("the file is empty")
    raise EvidenceError(
        f"no column is named after a variable: the file begins with {first.strip()!r:.100}, "
        f"and the variables are {listing(model.positions)}"
    )


class _Candidate(NamedTuple):
    rank: tuple[int, ...]  # the lowest is the best
    layout: Layout


def _candidates(
    model: Model, variables: Names, lines: Sequence[str], separator: str
) -> Iterator[_Candidate]:
    """The rows that name variables, down to the first row that is a case under one of them."""
    rows = [row for row in records(lines, separator, True) if any(map(str.strip, row[1]))]
    headers: list[tuple[Layout, dict[int, Names]]] = []
    state_names: set[str] = set()
    for above, (end, cells) in enumerate(rows):
        for layout, states in reversed(headers):
            if len(cells) == len(layout.header) and any(
                names.state(cells[at]) != UNKNOWN for at, names in states.items()
            ):
                yield _Candidate((0, end, -len(states)), layout)
                return
        # Where variables and states are both numbers, a faulty case must not pass for a header.
        states = {
            at: Names(model.variables[variable].states)
            for at, variable in enumerate(map(variables.find, cells))
            if variable is not None and cells[at].strip() not in state_names
        }
        state_names.update(*(names.exact for names in states.values()))
        if states:
            padded = separator == SPACES or f"{separator} " in lines[end - 1]
            headers.append((Layout(cells, separator, padded, above, end), states))
            yield _Candidate((1, -len(states), end), headers[-1][0])
