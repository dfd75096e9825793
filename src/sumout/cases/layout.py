"""Finds the header and the separator of a text file, by the model's own names."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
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
    """The header is the first row that names a variable and has a case below it.

    A title may name a variable too, but what stands below it is no state.
    """
    variables, ranked = Names(model.positions), []
    for separator in _SEPARATORS:
        rows = [row for row in records(lines, separator, True) if any(map(str.strip, row[1]))]
        for above, ((end, header), (_, below)) in enumerate(pairwise([*rows, (0, [])])):
            found = enumerate(map(variables.find, header))
            if named := {variable: at for at, variable in found if variable is not None}:
                confirmed = len(below) == len(header) and any(
                    Names(model.variables[variable].states).state(below[at]) != UNKNOWN
                    for variable, at in named.items()
                )
                padded = separator == SPACES or f"{separator} " in lines[end - 1]
                rank = (0, end, -len(named)) if confirmed else (1, -len(named), end)
                ranked.append((rank, Layout(header, separator, padded, above, end)))
                if confirmed:
                    break
    if ranked:
        return min(ranked, key=lambda candidate: candidate[0])[1]
    if not (first := next(filter(str.strip, lines), "")):
        raise EvidenceError("the file is empty")
    raise EvidenceError(
        f"no column is named after a variable: the file begins with {first.strip()!r:.100}, "
        f"and the variables are {listing(model.positions)}"
    )
