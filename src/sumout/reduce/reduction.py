"""The tables that a query still needs, and the record by which its answer is mapped back."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.model import Model
from sumout.model.query import Derivatives
from sumout.model.table import Table
from sumout.model.ties import handicaps

DERIVED = -1
"""The source of a table that is not simply a part of one of the model's."""

WIDEST_LOG_RANGE = 600
"""A float can hold e to the minus this power."""

_WHOLE_AXIS = slice(None)


class Reduction(NamedTuple):
    """Tables whose product, times a constant, serves the query as the model and evidence do.

    A variable's states are renumbered as it loses some. One with a single state is in no scope.
    A variable that another one determines has given way to it, as its stand-in.
    """

    model: Model
    variables: Sequence[int]  # those that were not left out as barren or separated
    sizes: tuple[int, ...]  # how many states each variable has left
    tables: list[Table]
    sources: list[int]  # for each table, its position among the model's plain tables
    states: Mapping[int, Scope]  # where they differ: the model's state for each that is left
    log_constant: float = 0.0
    stand_ins: Mapping[int, int] = {}  # Such a variable has a state for each of its stand-in's.
    witnesses: frozenset[int] = frozenset()  # the sources whose zeros have ruled states out
    separated: frozenset[int] = frozenset()  # variables that these numbers leave with no bearing
    findings: Mapping[int, tuple[int, Floats]] = {}  # a variable's table; what that lacks, in logs
    lone_posteriors: Floats | None = None  # by slot, of variables that are done; NaN for others

    def free(self, variables: Iterable[int]) -> Scope:
        """The variables that stand for these and have several states, each once."""
        sizes = self.sizes
        return tuple(
            [each for each in dict.fromkeys(self.standing_for(variables)) if sizes[each] > 1]
        )

    def standing_for(self, variables: Iterable[int]) -> Iterable[int]:
        return (
            [self.stand_ins.get(each, each) for each in variables] if self.stand_ins else variables
        )

    def states_of(self, variable: int) -> Sequence[int]:
        return self.states.get(variable) or range(self.sizes[variable])

    def handicaps(self, maximised: Sequence[int]) -> Floats:
        """For each state that is left, end to end, the log weight that breaks ties."""
        offsets, own = list(accumulate(self.sizes, initial=0)), self.model.offsets
        places: list[int] = []
        slots: list[int] = []
        for variable, stand_in in zip(maximised, self.standing_for(maximised), strict=True):
            if self.sizes[stand_in] > 1:
                places += range(offsets[stand_in], offsets[stand_in + 1])
                slots += map(own[variable].__add__, self.states_of(variable))
        weights = handicaps(self.model, len(maximised))[slots]
        return _scattered(weights, np.array(places, np.intp), offsets[-1])

    def posteriors(self, targets: Sequence[int], found: Floats) -> Floats:
        """The targets' posteriors over all their states, from those of their stand-ins."""
        if self.states.keys().isdisjoint(targets):
            return found
        places: list[int] = []
        start, sizes = 0, self.model.sizes
        for target in targets:
            if (states := self.states.get(target)) is None:
                places += range(start, start + sizes[target])
            else:
                places += map(start.__add__, states)
            start += sizes[target]
        found = _scattered(found, places, start)
        if self.lone_posteriors is None:
            return found
        known = self.lone_posteriors[self.model.slots_of(targets)]
        return np.where(np.isnan(known), found.T, known).T  # There may be an axis for cases.

    def families(self, sources: Sequence[int], found: Floats) -> Floats:
        """The posteriors over some tables' scopes in full, from those over the states left."""
        if not self.states:
            return found
        places, start = [], 0
        for table in map(self.model.plain_tables.__getitem__, sources):
            entries: Any = np.arange(start, start + table.values.size).reshape(table.values.shape)
            places.append(restricted(Table(table.scope, entries), self.states).values)
            start += entries.size
        return _scattered(found, np.concatenate(places, axis=None), start)

    def joint(self, kept: Scope, logs: Floats) -> Floats:
        """A table of logarithms over all states, from one over those that are left."""
        if self.states.keys().isdisjoint(kept):
            return logs
        states = list(map(self.states_of, kept))
        table = np.full([self.model.sizes[variable] for variable in kept], -np.inf)
        table[np.ix_(*states)] = logs.reshape(list(map(len, states)))
        return table

    def derivatives(self, gradients: list[Floats], log_constant: float) -> Derivatives:
        """From the log gradients of these tables, which each have a last axis for the cases."""
        model, tables, findings = self.model, {}, {}
        for source, logs in zip(self.sources, gradients, strict=True):
            if source != DERIVED:
                shape = model.plain_tables[source].values.shape
                tables[source] = np.moveaxis(logs, -1, 0).reshape(-1, *shape) + log_constant
        for variable, (table, lacking) in self.findings.items():
            logs = gradients[table].T.reshape(-1, model.sizes[variable])
            findings[variable] = logs + (log_constant - lacking)
        return Derivatives(tables, findings)

    def restore_states(self, found: Integers) -> None:
        """Turn states that are left into the model's, in an array with a row for each variable."""
        for variable, stand_in in self.stand_ins.items():
            found[variable] = found[stand_in]
        for variable, states in self.states.items():
            found[variable] = np.take(states, found[variable]) if len(states) > 1 else states[0]

    def rebound(self, model: Model) -> "Reduction | None":
        """The same for a model with other numbers, or None if it has to be worked out afresh."""
        tables = self.tables.copy()
        places = dict(zip(self.sources, range(len(tables)), strict=True))
        for source, (old, new) in enumerate(zip(self.model.tables, model.tables, strict=True)):
            if old is new:
                continue
            if not (isinstance(old, Table) and isinstance(new, Table)):
                return None
            if source in self.witnesses and loses_zeros(old.values, new.values):
                return None
            if source in places:
                tables[places[source]] = restricted(new, self.states) if self.states else new
            elif not model.directed or source in self.variables or source in self.separated:
                return None  # Only the table of a barren variable cannot matter.
        return self._replace(model=model, tables=tables)


def restricted(table: Table, states: Mapping[int, Scope]) -> Table:
    """The table over the states that are left, without the axes that have only one."""
    index: list[Any] = []
    scope, values = [], table.values
    for variable in table.scope:
        left = states.get(variable)
        if left is not None and len(left) == 1:
            index.append(left[0])
            continue
        if left is not None:
            values = values.take(left, len(index))
        index.append(_WHOLE_AXIS)
        scope.append(variable)
    return Table(tuple(scope), values[(*index, ...)])


def loses_zeros(old: Floats, new: Floats) -> bool:
    return bool(new[old == 0].any())


def _scattered(numbers: Floats, places: Any, length: int) -> Floats:
    """An array with each number, or row of numbers, added in at its place."""
    if numbers.ndim == 1:
        return np.bincount(places, numbers, length).astype(float, copy=False)
    result = np.zeros((length, *numbers.shape[1:]))
    np.add.at(result, places, numbers)
    return result
