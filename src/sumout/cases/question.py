"""What is asked of a table: which columns are evidence, and which columns answer."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sumout.cases.cells import CellReader
from sumout.cases.names import match_columns
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import QueryError, SumoutWarning, listing, suggestion
from sumout.model.model import Model

OUTPUTS = "posteriors", "states", "mpe"
_BOOKKEEPING = {"", "idnum", "numcases"}  # A column with no title, and Netica's own two.
_USERS_FRAME = 5


class Answers(NamedTuple):
    """Arrays with a row for each column of the result, and a column for each case."""

    states: Integers  # -1 if the case is impossible
    posteriors: Floats
    logs: Floats  # the last row is ln P(e)


@dataclass(frozen=True)
class Question:
    model: Model
    header: Sequence[str]
    places: dict[int, int]  # for each variable whose column is evidence, where that column is
    targets: Scope
    output: str

    def cell_reader(self, first_row: int) -> CellReader:
        variables = [self.model.variables[variable] for variable in self.places]
        return CellReader(variables, [self.header[at] for at in self.places.values()], first_row)

    def state_titles(self) -> list[str]:
        if self.output == "posteriors":
            return []
        prefix = "mpe" if self.output == "mpe" else "predicted"
        return [f"{prefix}_{self.model.variables[target].name}" for target in self.targets]

    def number_titles(self) -> list[str]:
        if self.output != "posteriors":
            return ["log_joint"] * (self.output == "mpe") + ["log_evidence"]
        variables = [self.model.variables[target] for target in self.targets]
        titles = [f"{each.name}={state}" for each in variables for state in each.states]
        return [*titles, "log_evidence"]

    def titles(self) -> list[str]:
        return self.state_titles() + self.number_titles()

    def state_columns(self, states: Integers) -> list[pa.Array]:
        return [
            pa.DictionaryArray.from_arrays(
                pa.array(row, pa.int32(), mask=row < 0), self.model.variables[target].states
            )
            for target, row in zip(self.targets, states, strict=False)
        ]


def pose(model: Model, header: Sequence[str], targets: Scope | None, output: str) -> Question:
    """The question for a table with this header. A target's own column is never evidence."""
    if output not in OUTPUTS:
        raise QueryError(f"there is no output {output!r}: {suggestion(output, OUTPUTS)}")
    places = match_columns(model, header)
    matched = set(places.values())
    others = (title for place, title in enumerate(header) if place not in matched)
    if ignored := [title for title in others if title.strip().lower() not in _BOOKKEEPING]:
        warn(f"these columns name no variable, so they are not evidence: {listing(ignored)}")
    for target in targets or ():
        places.pop(target, None)
    if targets is None:
        everything = range(len(model.variables))
        targets = tuple(each for each in everything if output == "mpe" or each not in places)
    question = Question(model, header, dict(sorted(places.items())), targets, output)
    if repeated := [title for title, count in Counter(question.titles()).items() if count > 1]:
        raise QueryError(f"two results would be named {listing(repeated)}: ask for them apart")
    return question


def warn(message: str) -> None:
    warnings.warn(message, SumoutWarning, stacklevel=_USERS_FRAME)
