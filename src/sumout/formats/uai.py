"""The model, evidence and query files of the UAI competitions."""

from os import PathLike
from pathlib import Path

import numpy as np

from sumout.model.checks import checked_model
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable


def parse(text: str) -> Model:
    kind, *rest = text.split()
    words = iter(rest)

    def counted() -> list[str]:
        return [next(words) for _ in range(int(next(words)))]

    variables = [
        Variable(str(at), tuple(map(str, range(int(size))))) for at, size in enumerate(counted())
    ]
    scopes = [tuple(map(int, counted())) for _ in range(int(next(words)))]
    tables = [Table(scope, np.array(counted(), float)) for scope in scopes]
    if kind == "BAYES":
        tables.sort(key=lambda table: table.scope[-1])
    return checked_model(variables, tables, directed=kind == "BAYES")


def read_evidence(path: str | PathLike[str], model: Model) -> list[tuple[str, str]]:
    numbers = list(map(int, Path(path).read_text().split()))
    pairs = numbers[2 - len(numbers) % 2 :]
    observed = zip((model.variables[at] for at in pairs[::2]), pairs[1::2], strict=True)
    return [(variable.name, variable.states[state]) for variable, state in observed]


def read_query(path: str | PathLike[str], model: Model) -> list[str]:
    return [model.variables[int(at)].name for at in Path(path).read_text().split()[1:]]
