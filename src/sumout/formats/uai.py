"""The model, evidence and query files of the UAI competitions."""

import math
import re
from collections.abc import Iterator

from sumout.formats.counted import Words, numbered_variables
from sumout.formats.numbers import unexpected, written_rows
from sumout.formats.source import FilePath, LineError, naming, read_text, warn
from sumout.formats.writing import expanded
from sumout.model.arrays import Scope
from sumout.model.checks import MOST_AXES, MOST_ENTRIES, TableError, check_limit, checked_model
from sumout.model.errors import ModelError, listing
from sumout.model.findings import ROUNDING_ALLOWED
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.variable import Variable


def parse(text: str) -> Model:
    with Words(text) as words:
        kind = words.take(1)[0].upper()
        if kind not in ("BAYES", "MARKOV"):
            raise unexpected(kind, "'BAYES' or 'MARKOV'")
        sizes = words.wholes(words.whole())
        variables = numbered_variables(range(len(sizes)), sizes)
        scopes = [tuple(_positions(words, len(sizes))) for _ in range(words.whole())]
        tables, starts = _tables(words, scopes, sizes)
        words.finish()
    directed = kind == "BAYES" and not _holds_evidence(tables, sizes)
    order = _by_child(tables, len(sizes)) if directed else range(len(tables))
    if directed:
        _refuse_agrum_order(text, tables)
    try:
        return checked_model(variables, [tables[at] for at in order], directed)
    except TableError as error:
        raise LineError(str(error), words.line(starts[order[error.position]])) from None


def _positions(words: Words, variable_count: int) -> list[int]:
    """A count, and then so many variables."""
    positions = words.wholes(words.whole())
    if positions and max(positions) >= variable_count:
        raise unexpected(str(max(positions)), f"a variable below {variable_count}")
    return positions


def _tables(words: Words, scopes: list[Scope], sizes: list[int]) -> tuple[list[Table], list[int]]:
    """The table of each scope, and the position of its first word."""
    check_limit(max(map(len, scopes), default=0), MOST_AXES, "variables in a table")
    first, start, tables, starts = words.position, 0, [], []
    entries = words.numbers(words.remaining)  # At once, since there may be many tiny tables.
    for scope in scopes:
        needed = math.prod(map(sizes.__getitem__, scope))
        end = start + 1 + needed
        if end > len(entries) or entries[start] != needed:
            check_limit(needed, MOST_ENTRIES, f"entries in the table over {scope}")
            found = "the file ends too soon" if end > len(entries) else f"not {entries[start]:g}"
            message = f"the table over {scope} needs {needed:,} numbers: {found}"
            raise LineError(message, words.line(first + start))
        tables.append(Table(scope, entries[start + 1 : end]))
        starts.append(first + start)
        start = end
    words.position = first + start
    return tables, starts


def _by_child(tables: list[Table], variable_count: int) -> list[int]:
    """The position of each variable's conditional table."""
    owned = {table.scope[-1]: at for at, table in enumerate(tables) if table.scope}
    if missing := [str(child) for child in range(variable_count) if child not in owned]:
        raise ModelError(
            f"in a BAYES file each variable ends one scope, but not {listing(missing)}"
        )
    if len(tables) > variable_count:
        raise ModelError(f"a BAYES file has {len(tables)} tables for {variable_count} variables")
    return [owned[child] for child in range(variable_count)]


def _holds_evidence(tables: list[Table], sizes: list[int]) -> bool:
    """Whether evidence was multiplied into the tables, as in the pedigree problems.

    That leaves rows which sum to less than one, some to zero, and none to more.
    """
    if not all(table.scope and table.values.size for table in tables):
        return False
    if all(table.values.all() for table in tables):
        return False
    sums = [
        each.values.clip(0, 2).reshape(-1, sizes[each.scope[-1]]).sum(axis=1) for each in tables
    ]
    if all(each.all() for each in sums) or max(each.max() for each in sums) > 1 + ROUNDING_ALLOWED:
        return False
    warn("some rows of this BAYES file are all zero, so it was read as a Markov network")
    return True


def _refuse_agrum_order(text: str, tables: list[Table]) -> None:
    # aGrUM is known by the name that it writes after every scope, behind three spaces.
    named_scopes = len(re.findall(r"\d   # \S", text)) if "#" in text else 0
    if named_scopes == len(tables) and any(len(table.scope) > 2 for table in tables):
        raise ModelError(
            "aGrUM wrote this file, and its order of parents is not that of the UAI format: "
            "save it there as BIF, or delete the comments if the tables do follow the format"
        )


def read_evidence(path: FilePath, model: Model) -> list[tuple[str, str]]:
    """The (variable, state) pairs of an evidence file, with or without a count of samples."""
    with naming(path), Words(read_text(path)) as words:
        if not words.remaining:
            return []
        if words.remaining % 2 == 0 and (samples := words.whole()) != 1:
            raise ModelError(
                "expected a count and that many pairs of variable and state, or one such sample, "
                f"but the file starts with {samples} and has {words.remaining} more numbers"
            )
        findings = []
        for _ in range(words.whole()):
            variable = _variable(words, model)
            if (state := words.whole()) >= variable.size:
                raise unexpected(str(state), f"a state of {variable.name!r} below {variable.size}")
            findings.append((variable.name, variable.states[state]))
        words.finish()
    return findings


def read_query(path: FilePath, model: Model) -> list[str]:
    """The variables of a query file, in its order."""
    with naming(path), Words(read_text(path)) as words:
        names = [_variable(words, model).name for _ in range(words.whole())]
        words.finish()
    return names


def _variable(words: Words, model: Model) -> Variable:
    if (position := words.whole()) >= len(model.variables):
        raise unexpected(str(position), f"a variable below {len(model.variables)}")
    return model.variables[position]


def lines(model: Model) -> Iterator[str]:
    if list(model.variables) != numbered_variables(range(len(model.sizes)), model.sizes):
        warn("UAI has no names: variables and states become 0, 1, ... in their present order")
    yield "BAYES" if model.directed else "MARKOV"
    yield f"{len(model.sizes)}\n{' '.join(map(str, model.sizes))}\n{len(model.tables)}"
    for table in model.tables:
        yield " ".join(map(str, (len(table.scope), *table.scope)))
    for position in range(len(model.tables)):
        values = expanded(model, position)
        yield f"\n{values.size}"
        yield from written_rows(values)
