"""The tables whose entries the E-step counts, and the model in which it counts them."""

from collections.abc import Collection
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Scope
from sumout.model.model import Model
from sumout.model.query import Cases
from sumout.model.table import Table
from sumout.model.variable import Variable


class Families(NamedTuple):
    """Some tables of a model that has no noisy gates. Their entries lie end to end."""

    model: Model
    positions: Scope
    copied: Scope = ()  # after `cut`, the variables of which the model's last ones are copies

    def starts(self) -> list[int]:
        sizes = [self.model.plain_tables[at].values.size for at in self.positions]
        return list(accumulate(sizes, initial=0))

    def entries(self) -> Floats:
        return np.concatenate([self.model.plain_tables[at].values for at in self.positions], None)

    def with_entries(self, entries: Floats) -> Model:
        tables, end = list(self.model.plain_tables), 0
        for at in self.positions:
            scope, old = tables[at]
            tables[at] = Table(scope, entries[end : (end := end + old.size)].reshape(old.shape))
        return self.model.changed(tables=tuple(tables))

    def cut(self, complete: Collection[int], observed: Collection[int]) -> "Families":
        """Without the edges out of `complete` variables, whose state every case holds.

        Each child reads a copy of such a parent, which `with_copies` observes alike, so no loop
        runs through it. The copies have no tables, which makes the model a Markov network. That
        would not prune what lies below all families and `observed` variables, so it is done here.
        """
        model, copied, tables = self.model, list[int](), list[Table]()
        needed = ancestors({*self.positions, *observed}, model.parents)
        for child, ((*parents, _), values) in enumerate(model.plain_tables):
            if child not in needed:
                parents, values = [], np.full(model.sizes[child], 1 / model.sizes[child])
            for axis, parent in enumerate(parents):
                if parent in complete:
                    parents[axis] = len(model.variables) + len(copied)
                    copied.append(parent)
            tables.append(Table((*parents, child), values))
        originals = map(model.variables.__getitem__, copied)
        copies = [Variable(f"{each.name}⟦{at}⟧", each.states) for at, each in enumerate(originals)]
        cut = Model((*model.variables, *copies), tuple(tables), directed=False)
        return Families(cut, self.positions, tuple(copied))

    def with_copies(self, cases: Cases) -> Cases:
        """The same cases, in which each copy has the state of its original."""
        if not self.copied:
            return cases
        rows, end = {at: row for row, at in enumerate(cases.variables)}, len(self.model.variables)
        codes = cases.codes[[*rows.values(), *map(rows.__getitem__, self.copied)]]
        return Cases((*cases.variables, *range(end - len(self.copied), end)), codes, cases.soft)
