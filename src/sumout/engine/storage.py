"""Lay a program's tables out in one flat buffer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sumout.engine.layout import Groups
from sumout.engine.potential import Potential
from sumout.engine.sparse import SPARE_ENTRIES, TABLE, Records
from sumout.engine.strides import offsets_of, strides_of
from sumout.engine.support import Support
from sumout.model.arrays import Floats, Integers, Scope
from sumout.planning.schedule import Schedule, Step


class View(NamedTuple):
    """Part of the buffer as an array. Strides count entries."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Storage:
    """The place of each table.

    A table that only listed steps touch stores just its live entries. The others are stored in
    full, in an order of axes that spares the dense kernel a transposition where it can.
    """

    def __init__(
        self, schedule: Schedule, support: Support, dense: set[int], inputs: Iterable[int]
    ) -> None:
        self._schedule, self._support = schedule, support
        self.sizes = schedule.tree.problem.sizes
        self.orders = self._orders_of_full_tables(dense, inputs)
        self.places: list[View] = []
        self._end = SPARE_ENTRIES
        for table, mask in enumerate(support.masks):
            self.allocate(mask.size if table in self.orders else int(np.count_nonzero(mask)))
        self.unit = self.allocate(1)  # holds the number one

    def _orders_of_full_tables(self, dense: set[int], inputs: Iterable[int]) -> dict[int, Scope]:
        schedule, orders = self._schedule, {}
        steps = {step: self.groups(step) for step in schedule.steps if step.result in dense}
        for step, (batch, rows, _, columns) in steps.items():
            orders[step.result] = batch + rows + columns
        for step, (batch, rows, inner, columns) in steps.items():
            orders.setdefault(step.left, batch + inner + rows)
            orders.setdefault(step.right, batch + inner + columns)
        decoded = [table for step in schedule.upward if step.maximises for table in step[1:3]]
        for table in (*inputs, *decoded, *schedule.outputs):
            orders.setdefault(table, self._support.scopes[table])
        return orders

    def groups(self, step: Step) -> Groups:
        result, left, right = (self._support.scopes[table] for table in step[:3])
        return Groups.of(left, right, result, self._schedule.ranks)

    def allocate(self, size: int) -> int:
        """Make room for an exponent and a table, and return the table's number."""
        self.places.append(View(self._end + 1, (size,), (1,)))
        self._end += 1 + size
        return len(self.places) - 1

    def strides(self, table: int) -> dict[int, int]:
        return strides_of(self.orders[table], self.sizes)

    def addresses(self, table: int) -> Integers:
        """The address of each entry, flat and with axes in ascending order; 0 if it is not live."""
        address, live = self.places[table].address, self._support.masks[table].ravel()
        if table not in self.orders:
            return (live.cumsum(dtype=np.uint32) + np.uint32(address - 1)) * live
        return (
            address + offsets_of(self._support.scopes[table], self.strides(table), self.sizes)
        ) * live

    def view(self, table: int, *axes: Scope) -> View:
        """A full table with an axis for each group of adjacent variables."""
        strides, size = self.strides(table), self._schedule.tree.problem.size
        shape = tuple([int(size(group)) for group in axes])
        return View(
            self.places[table].address,
            shape,
            tuple([strides[group[-1]] if group else 1 for group in axes]),
        )

    def initial_state(self, leaves: list[Potential]) -> tuple[Records, Floats]:
        """The tables' records, then the clock's; and the buffer, with only the leaves filled in."""
        records = [(address, size, 0.0, 0.0, 0) for address, (size,), _ in self.places]
        values = np.zeros(self._end)
        for table, leaf in enumerate(leaves):
            values[self.addresses(table)] = leaf.values.transpose(np.argsort(leaf.scope)).ravel()
            values[self.places[table].address - 1] = leaf.exponent
            records[table] = (*records[table][:2], leaf.floor, leaf.ceiling, 1)
        values[self.places[self.unit].address] = 1
        return np.array([*records, (0, 0, 0, 0, 1)], TABLE), values
