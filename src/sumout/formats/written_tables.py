"""Tables as users write them in Python: by state names, as arrays, or as functions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sumout.formats.draft import Family
from sumout.formats.long_form import is_long_form, long_form_entries, long_form_rows
from sumout.model.arrays import Floats
from sumout.model.checks import row_name, with_checked_table
from sumout.model.errors import EvidenceError, ModelError, QueryError, listing
from sumout.model.factor import Factor
from sumout.model.labels import (
    by_label,
    entries_by_states,
    in_order,
    is_pandas,
    level_count,
    require_positions,
)
from sumout.model.model import Model
from sumout.model.table import NoisyMax, Table
from sumout.model.variable import Variable

Row = Mapping[Any, float] | ArrayLike


class Gate(ABC):
    """A table in compact form, which names its own parents."""

    parents: tuple[str, ...]

    @abstractmethod
    def table(self, family: Family) -> NoisyMax:
        """The table, with its effects in the order of the family's parents."""


WrittenTable = Mapping[Any, Any] | ArrayLike | Factor | Gate | Callable[..., object]


def conditional_table(
    family: Family, written: WrittenTable, labels: Sequence[Sequence[object]]
) -> Table | NoisyMax:
    """The table of a family. A function is called with the `labels` of each parent's states."""
    variables = (*family.parents, family.child)
    title = f"the table of {family.child.name!r}"
    if is_long_form(written, family):
        written = long_form_rows(written, family, title)
    written = _rows_by_label(written, [variable.name for variable in variables], title)
    if isinstance(written, Gate):
        return written.table(family)
    if callable(written):
        rows = zip(range(family.row_count()), product(*labels), strict=True)
        return family.deterministic([_outcome(family, at, written(*row)) for at, row in rows])
    if not isinstance(written, Mapping):
        return Table(family.scope, array_over(variables, written, title))
    if not family.parents:
        return Table(family.scope, row_of(family.child, written, title))
    by_states, default = {}, None
    for key, row in written.items():
        if key is ...:
            default = row_of(family.child, row, f"the default row in {title}").tolist()
            continue
        states = _states(family.parents, key, title)
        if states in by_states:
            raise family.fault(f"has more than one row for {states}")
        by_states[states] = row_of(family.child, row, f"the row for {key!r} in {title}").tolist()
    return family.assembled(by_states, default)


def _rows_by_label(written: Any, names: Sequence[str], title: str) -> Any:
    """A pandas series or frame as `{parents' states: row}`; anything else as it is."""
    *parents, _ = names
    if not is_pandas(written) or not parents:
        return by_label(written, ModelError)
    if level_count(written) == len(names):
        rows: dict[Any, dict[object, float]] = {}
        for (*states, state), entry in entries_by_states(written, names, title).items():
            rows.setdefault(tuple(states), {})[state] = entry
    elif written.ndim == 1 and level_count(written) == len(parents):  # Each entry is a row.
        rows = entries_by_states(written, parents, title)
    else:
        rows = by_label(written, ModelError)
    return {... if key == (...,) else key: row for key, row in rows.items()}


def factor_values(variables: Sequence[Variable], written: Any, title: str = "") -> Floats:
    """A Markov factor from an array, a `Factor`, or `{states: weight}`, with `...` for the rest."""
    names = [variable.name for variable in variables]
    title = title or f"the factor over {listing(names)}"
    written = long_form_entries(written, names, title)
    if level_count(written) == len(variables) > 0:
        written = entries_by_states(written, names, title)
    written = by_label(written, ModelError)
    if not isinstance(written, Mapping):
        return array_over(variables, written, title)
    weights = {_states(variables, key, title): x for key, x in written.items() if key is not ...}
    if len(weights) + (... in written) < len(written):
        raise ModelError(f"{title} gives one entry twice")
    entries: list[object] = []
    for states in product(*(variable.states for variable in variables)):
        if states not in weights and ... not in written:
            raise ModelError(f"{title} has no entry{row_name(variables, len(entries))}")
        entries.append(weights.get(states, written.get(...)))
    return _array(entries, (len(entries),), title, "a single number for each entry")


def array_over(variables: Sequence[Variable], written: Any, title: str) -> Floats:
    """An array with an axis for each variable. A `Factor` is matched by its names."""
    if isinstance(written, Factor):
        return aligned(variables, written.variables, written.values, title)
    shape = tuple(variable.size for variable in variables)
    axes = listing(variable.name for variable in variables)
    return _array(written, shape, title, f"the shape {shape}, with the axes {axes}")


def aligned(
    variables: Sequence[Variable], axes: Sequence[Variable], values: Floats, title: str
) -> Floats:
    """The values over `axes`, with axes and states put in the order of `variables`."""
    names, wanted = [axis.name for axis in axes], [variable.name for variable in variables]
    if sorted(names) != sorted(wanted):
        raise ModelError(f"{title} must be over {listing(wanted)}, not {listing(names)}")
    order = list(map(names.index, wanted))
    values = np.transpose(values, order)
    for at, variable in enumerate(variables):
        states = axes[order[at]].states
        if sorted(states) != sorted(variable.states):
            raise ModelError(
                f"{title} gives {variable.name!r} the states {listing(states)}, "
                f"not {listing(variable.states)}"
            )
        if states != variable.states:
            values = values.take(list(map(states.index, variable.states)), axis=at)
    return values


def row_of(child: Variable, row: Row, title: str) -> Floats:
    """A number for each state: in order, or by name, where a state that is left out gets 0."""
    if isinstance(row, Factor):
        return array_over([child], row, title)
    row = by_label(row, ModelError)
    if isinstance(row, Mapping):
        named = {position(child, state, title): chance for state, chance in row.items()}
        if len(named) < len(row):
            raise ModelError(f"{title} names one state twice")
        row = [named.get(state, 0) for state in range(child.size)]
    return _array(row, (child.size,), title, f"a number for each of {listing(child.states)}")


def position(variable: Variable, label: object, title: str) -> int:
    try:
        return variable.index(label)
    except EvidenceError as error:
        raise ModelError(f"in {title}, {error}") from None


def with_table(model: Model, name: Any, table: WrittenTable) -> Model:
    """The model with another table for one variable or, if it is Markov, for one scope."""
    if model.directed:
        child = model.index(name)
        parents = model.scope(table.parents) if isinstance(table, Gate) else model.parents(child)
        above = tuple(model.variables[parent] for parent in parents)
        if callable(table):
            refuse_misleading_names(above)
        family = Family((*parents, child), above, model.variables[child])
        labels = [parent.states for parent in above]
        return _replaced(model, child, conditional_table(family, table, labels))
    if isinstance(name, set | frozenset) and not isinstance(table, Factor):
        in_order(name, "a factor's variables")
    scope = model.scope(name)
    matches = [at for at, each in enumerate(model.tables) if set(each.scope) == set(scope)]
    if len(matches) != 1:
        raise QueryError(f"{len(matches)} factors are over {name!r}, so none can be replaced")
    variables = [model.variables[at] for at in scope]
    return _replaced(model, matches[0], Table(scope, factor_values(variables, table)))


def _replaced(model: Model, position: int, table: Table | NoisyMax) -> Model:
    uncut = model.uncut and _replaced(model.uncut, position, table)
    return (
        with_checked_table(model, position, table).changed(uncut=uncut).with_rows_given([position])
    )


def refuse_misleading_names(parents: Iterable[Variable]) -> None:
    # A model keeps only the names of states, and the name "False" is true to Python.
    for parent in parents:
        if any(name == "False" or name.lstrip("-").isdecimal() for name in parent.states):
            raise ModelError(
                f"a function would get the states of {parent.name!r} as text, and not as truth "
                "values or numbers: give this table as rows"
            )


def _outcome(family: Family, row: int, result: object) -> int:
    matches = family.child.matches(result)
    if not matches and isinstance(result, bool | np.bool_):  # As `not a` gives, for states 0 and 1.
        matches = family.child.matches(int(result))
    if len(matches) != 1:
        raise family.fault(
            f"is a function that gives {result!r}{row_name(family.parents, row)}, "
            f"but the states are {listing(family.child.states)}"
        )
    return matches[0]


def _states(variables: Sequence[Variable], key: object, title: str) -> tuple[str, ...]:
    labels = key if isinstance(key, tuple) else (key,)
    if len(labels) != len(variables):
        names = listing(variable.name for variable in variables)
        raise ModelError(f"in {title}, the key {key!r} needs a state for each of {names}")
    pairs = zip(variables, labels, strict=True)
    return tuple(variable.states[position(variable, label, title)] for variable, label in pairs)


def _array(written: Any, shape: tuple[int, ...], title: str, needed: str) -> Floats:
    require_positions(written, title, ModelError)
    try:
        values = np.array(written, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"{title} needs {needed}, but is no array of numbers") from None
    if values.shape != shape:
        raise ModelError(f"{title} needs {needed}, but has the shape {values.shape}")
    return values
