"""The numbers behind a model's tables as one vector, and the M-step on it.

The E-step sees plain tables, in which a noisy gate is a chain. Each of their entries is a sum of
*terms*, and each term is a parameter. An ordinary entry has one term, and the steps of a temporal
model use the same parameters. So one rule shares out the counts for every kind of table.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sumout.fitting.families import Families
from sumout.model.arrays import Floats, Integers, Mask, Scope, frozen
from sumout.model.model import Model
from sumout.model.table import NoisyMax, Table


def shared_tables(model: Model) -> list[Scope]:
    """The variables, grouped by table. The steps of a temporal model hold the same arrays."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for at, table in enumerate(model.tables):
        groups.setdefault(tuple(map(id, table.arrays)), []).append(at)
    return list(map(tuple, groups.values()))


class Span(NamedTuple):
    """Where the parameters of one table lie, and the variables that share it."""

    variables: Scope
    table: Table | NoisyMax
    part: slice

    def arrays(self, numbers: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """Views of its part of a vector, in the shapes of the table's arrays."""
        end = self.part.start
        for array in self.table.arrays:
            yield numbers[end : (end := end + array.size)].reshape(array.shape)


class Parameters:
    """Those of some `groups` of variables. Only those of the `fitted` groups are `free`."""

    def __init__(
        self, model: Model, families: Families, groups: Iterable[Scope], fitted: Collection[Scope]
    ) -> None:
        self.model, self.spans, end = model, list[Span](), 0
        for group in groups:
            table = model.tables[group[0]]
            size = sum(array.size for array in table.arrays)
            self.spans.append(Span(group, table, slice(end, end := end + size)))
        self.fitted = [span for span in self.spans if span.variables in fitted]
        self.fitted_variables = {at for span in self.fitted for at in span.variables}
        self.counted_variables = [at for at in families.positions if at < len(model.variables)]
        arrays = [array for span in self.spans for array in span.table.arrays]
        self.present = np.concatenate(arrays, axis=None)
        lengths = [array.shape[-1] for array in arrays]
        self._row_lengths = np.repeat(lengths, [each.size // each.shape[-1] for each in arrays])
        self._row_starts = self._row_lengths.cumsum() - self._row_lengths
        self.free = np.zeros(end, bool)
        for span in self.fitted:
            self.free[span.part] = _free_entries(span.table)
        *starts, self._entry_count = families.starts()
        terms = self._terms(dict(zip(families.positions, starts, strict=True)))
        self._entry_of, self._parameter_of = map(np.concatenate, zip(*terms, strict=True))

    def entries(self, numbers: Floats) -> Floats:
        """The entries of the plain tables under these parameters."""
        terms = numbers[self._parameter_of]
        return np.bincount(self._entry_of, terms, self._entry_count).astype(float, copy=False)

    def counts(self, numbers: Floats, entries: Floats, entry_counts: Floats) -> Floats:
        """The count of each parameter. An entry's count goes to its terms in proportion."""
        shares = numbers[self._parameter_of] / np.where(entries > 0, entries, 1)[self._entry_of]
        terms = shares * entry_counts[self._entry_of]
        return np.bincount(self._parameter_of, terms, len(numbers)).astype(float, copy=False)

    def normalised(self, weights: Floats, others: Floats) -> Floats:
        """Free rows in proportion to the weights, or even if those are all 0; else `others`."""
        sums = np.add.reduceat(weights, self._row_starts)
        even = (sums == 0).repeat(self._row_lengths)
        rows = (weights + even) / np.where(sums > 0, sums, self._row_lengths).repeat(
            self._row_lengths
        )
        return np.where(self.free, rows, others)

    def model_with(self, numbers: Floats) -> Model:
        """The model with these free parameters. Gates stay gates, and shared tables stay shared."""
        tables = list(self.model.tables)
        numbers = frozen(np.where(self.free, numbers, self.present))
        for span in self.fitted:
            first, *effects = span.arrays(numbers)
            for at in span.variables:
                old = tables[at]
                if isinstance(old, Table):
                    tables[at] = Table(old.scope, first)
                else:
                    tables[at] = old._replace(leak=first, effects=tuple(effects))
        return self.model.changed(tables=tuple(tables))

    def _terms(self, starts: dict[int, int]) -> Iterator[tuple[Integers, Integers]]:
        """For each plain table that has a start: the entry and the parameter of each term."""
        for span in self.spans:
            patterns = list(_patterns(span))
            for child in filter(starts.__contains__, span.variables):
                chain = *self.model.hidden_variables.get(child, ()), child
                for position, (entries, parameters) in zip(chain, patterns, strict=True):
                    yield starts[position] + entries, parameters


def _patterns(span: Span) -> Iterator[tuple[Integers, Integers]]:
    """The terms of a plain table or, for a gate, of each link of its chain."""
    table, start = span.table, span.part.start
    end = start + table.arrays[0].size
    yield np.arange(end - start), np.arange(start, end)
    if isinstance(table, NoisyMax):
        for effect in table.effects:
            causes, states = effect.shape
            so_far, cause, caused = np.indices((states, causes, states)).reshape(3, -1)
            result = table.stronger()[so_far, caused]
            yield (so_far * causes + cause) * states + result, end + cause * states + caused
            end += effect.size


def _free_entries(table: Table | NoisyMax) -> Mask | bool:
    """All, except that a parent's state that has no effect in a gate goes on having none."""
    if isinstance(table, Table):
        return True
    active = [effect[:, table.ranking[0]] < 1 for effect in table.effects]
    return np.concatenate([[True], *active]).repeat(len(table.leak))
