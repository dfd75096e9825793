"""Lay a schedule's tables out in one buffer, and turn each step into code for its kernel."""

from collections.abc import Callable
from math import log2
from typing import NamedTuple

import numpy as np

from sumout.engine.dense import Groups, Pause, layouts
from sumout.engine.max_product import max_product
from sumout.engine.potential import Potential
from sumout.engine.sparse import DENSE, STEP, TABLE, Records
from sumout.engine.strides import offsets_of, strides_of
from sumout.engine.support import Support
from sumout.engine.transpose import transposition
from sumout.model.arrays import Floats, Integers, Scope
from sumout.planning.schedule import Schedule, Step

_SECONDS_PER_LISTED_PRODUCT = 8e-10
_SECONDS_PER_BLAS_CALL = 6e-6
_SECONDS_PER_BLAS_MATRIX = 6e-8
_SECONDS_PER_BLAS_PRODUCT = 7e-11
_SECONDS_PER_MAX_PRODUCT = 2.5e-10
_SECONDS_PER_BLAS_ENTRY = 7e-10
_BYTES_PER_LISTED_PRODUCT = 24  # at most, while the code is put together
_TERMS_AT_ONCE = 2**18
_SPARE_ENTRIES = 2


class View(NamedTuple):
    """Part of the buffer as an array. Strides count entries."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class DenseStep(NamedTuple):
    """A function of parts of the buffer, which writes into the last."""

    function: Callable[..., object]
    views: tuple[View, ...]


class Kernels:
    """For each step, whether its products are listed or left to the dense kernel."""

    def __init__(self, schedule: Schedule, support: Support, all_listed: bool) -> None:
        self.dense: set[int] = set()  # by result
        self.seconds = listed = 0.0
        for step, products in zip(schedule.steps, schedule.products, strict=True):
            dense_seconds = _dense_seconds(schedule, step, products)
            if products * _SECONDS_PER_LISTED_PRODUCT > _SECONDS_PER_BLAS_CALL:
                products = support.products(step)
            listed_seconds = products * _SECONDS_PER_LISTED_PRODUCT
            if all_listed or listed_seconds < dense_seconds:
                self.seconds, listed = self.seconds + listed_seconds, listed + products
            else:
                self.seconds += dense_seconds
                self.dense.add(step.result)
        self.code_bytes = listed * _BYTES_PER_LISTED_PRODUCT


def _dense_seconds(schedule: Schedule, step: Step, products: float) -> float:
    result, left, right = (schedule.scopes[table] for table in step[:3])
    return (
        _SECONDS_PER_BLAS_CALL
        + _SECONDS_PER_BLAS_MATRIX * schedule.tree.problem.size(result & left & right)
        + (_SECONDS_PER_MAX_PRODUCT if step.maximises else _SECONDS_PER_BLAS_PRODUCT) * products
        + _SECONDS_PER_BLAS_ENTRY * sum([schedule.sizes[table] for table in step[:3]])
    )


class Assembly:
    """The arrays of a program.

    A table that only listed steps touch stores just its live entries. The others are stored in
    full, in an order of axes that spares the dense kernel a transposition where it can.
    """

    def __init__(
        self,
        schedule: Schedule,
        leaves: list[Potential],
        support: Support,
        dense: set[int],
        inputs: range,
        pause: Pause,
    ) -> None:
        self._schedule, self._support = schedule, support
        self._sizes = schedule.tree.problem.sizes
        self.orders = self._full_tables(dense, inputs)
        self._copies: dict[int, list[int]] = {}
        self._tables: list[tuple[int, int]] = []  # address, size
        self._end = _SPARE_ENTRIES
        for table, mask in enumerate(support.masks):
            self._allocate(mask.size if table in self.orders else int(np.count_nonzero(mask)))
        self.unit = self._allocate(1)

        self._steps: list[tuple[int, int, int, bool, int, float]] = []
        self._code: list[Integers] = [np.zeros(0, np.uint32)]
        self._words = 0
        self.dense_steps: dict[int, DenseStep] = {}
        for step, products in zip(schedule.steps, schedule.products, strict=True):
            growth = 0 if step.maximises else log2(products / schedule.sizes[step.result])
            (self._add_dense if step.result in dense else self._add_listed)(step, growth)
            pause()
        self.steps: Records = np.array(self._steps, STEP)
        self.code: Integers = np.concatenate(self._code, dtype=np.uint32, casting="unsafe")
        self.tables, self.values = self._initial_state(leaves)

    def _full_tables(self, dense: set[int], inputs: range) -> dict[int, Scope]:
        """The order of axes of each table that is stored in full."""
        schedule = self._schedule
        orders, steps = {}, [step for step in schedule.steps if step.result in dense]
        for step in steps:
            batch, rows, _, columns = self._groups(step)
            orders[step.result] = batch + rows + columns
        for step in steps:
            batch, rows, inner, columns = self._groups(step)
            orders.setdefault(step.left, batch + inner + rows)
            orders.setdefault(step.right, batch + inner + columns)
        walked = [table for step in schedule.upward if step.maximises for table in step[1:3]]
        for table in (*inputs, *walked, *schedule.outputs):
            orders.setdefault(table, self._support.scopes[table])
        return orders

    def _groups(self, step: Step) -> Groups:
        result, left, right = (self._support.scopes[table] for table in step[:3])
        return Groups.of(left, right, result, self._schedule.ranks)

    def _allocate(self, size: int) -> int:
        self._tables.append((self._end + 1, size))
        self._end += 1 + size
        return len(self._tables) - 1

    def _strides(self, table: int) -> dict[int, int]:
        return strides_of(self.orders[table], self._sizes)

    def _addresses(self, table: int) -> Integers:
        """The address of each entry, flat and with axes in ascending order; 0 if it is not live."""
        address, live = self._tables[table][0], self._support.masks[table].ravel()
        if table not in self.orders:
            return (live.cumsum(dtype=np.uint32) + np.uint32(address - 1)) * live
        return (
            address + offsets_of(self._support.scopes[table], self._strides(table), self._sizes)
        ) * live

    def _add_listed(self, step: Step, growth: float) -> None:
        scopes, sizes = self._support.scopes, self._sizes
        outer = scopes[step.result]
        inner = tuple([variable for variable in scopes[step.left] if variable not in outer])
        targets = self._addresses(step.result)
        rows = np.flatnonzero(targets)
        operands = []
        for table in (step.left, step.right):
            strides = strides_of(scopes[table], sizes)
            offsets = offsets_of(outer, strides, sizes)[rows], offsets_of(inner, strides, sizes)
            operands.append((self._addresses(table), *offsets))
        self._steps.append((*step, self._words, growth))
        length = max(1, _TERMS_AT_ONCE // len(operands[0][2]))
        for start in range(0, len(rows), length):
            part = slice(start, start + length)
            left, right = (at[outer[part, None] + inner] for at, outer, inner in operands)
            self._emit(*_groups_of_rows(targets[rows[part]], left, right))
        self._emit(np.zeros(1, np.uint32))

    def _emit(self, *words: Integers) -> None:
        self._code += words
        self._words += sum(map(len, words))

    def _add_dense(self, step: Step, growth: float) -> None:
        batch, rows, inner, columns = self._groups(step)
        left = self._arranged(step.left, batch, rows, inner)
        right = self._arranged(step.right, batch, inner, columns)
        operands = self._view(left, batch, rows, inner), self._view(right, batch, inner, columns)
        result = self._view(step.result, batch, rows, columns)
        function = np.multiply if not inner else max_product if step.maximises else np.matmul
        self.dense_steps[len(self._steps)] = DenseStep(function, (*operands, result))
        self._steps.append((step.result, left, right, step.maximises, DENSE, growth))

    def _arranged(self, table: int, batch: Scope, rows: Scope, columns: Scope) -> int:
        """The table, or a copy of it, in which these groups make a stack of matrices for BLAS."""
        copies = self._copies.setdefault(table, [])
        suitable = layouts(batch, rows, columns)
        for candidate in (table, *copies):
            if self.orders[candidate] in suitable:
                return candidate
        copy = self._allocate(self._tables[table][1])
        order = self.orders[copy] = suitable[self.orders[table][-1] in rows]
        copies.append(copy)
        function = transposition(self.orders[table], order, self._sizes)
        views = (
            View(self._tables[each][0], self._tables[each][1:], (1,)) for each in (table, copy)
        )
        self.dense_steps[len(self._steps)] = DenseStep(function, tuple(views))
        self._steps.append((copy, table, self.unit, False, DENSE, 0))
        return copy

    def _view(self, table: int, *axes: Scope) -> View:
        """A table with an axis for each group of adjacent variables."""
        strides, size = self._strides(table), self._schedule.tree.problem.size
        shape = tuple([int(size(group)) for group in axes])
        return View(
            self._tables[table][0],
            shape,
            tuple([strides[group[-1]] if group else 1 for group in axes]),
        )

    def _initial_state(self, leaves: list[Potential]) -> tuple[Records, Floats]:
        """The tables' records and the buffer, with only the leaves filled in."""
        tables = np.array([(*place, 0, 0, 0) for place in self._tables], TABLE)
        values = np.zeros(self._end)
        for table, leaf in enumerate(leaves):
            values[self._addresses(table)] = leaf.values.transpose(np.argsort(leaf.scope)).ravel()
            values[self._tables[table][0] - 1] = leaf.exponent
            tables[table] = (*self._tables[table], leaf.floor, leaf.ceiling, 1)
        values[self._tables[self.unit][0]] = 1
        clock = np.array([(0, 0, 0, 0, 1)], TABLE)
        return np.concatenate([tables, clock]), values

    def walk(self) -> Integers:
        """The rows from which the kernel decodes the maximising states."""
        rows: list[tuple[int, ...]] = []
        for result, left, right, maximises in reversed(self._schedule.upward):
            if maximises:
                one, other = self._strides(left), self._strides(right)
                chosen = self._support.scopes[result]
                others = [variable for variable in one if variable not in chosen]
                rows.append(
                    (self._tables[left][0], self._tables[right][0], len(chosen), len(others))
                )
                rows += [
                    (one.get(v, 0), other.get(v, 0), v, self._sizes[v]) for v in (*chosen, *others)
                ]
        return np.array(rows, np.int64).reshape(-1, 4)


def _groups_of_rows(targets: Integers, left: Integers, right: Integers) -> list[Integers]:
    """Code for the live terms of each row, with rows of equal length together."""
    live = np.logical_and(left, right)
    lengths = live.sum(axis=1)
    code = []
    for terms in np.flatnonzero(np.bincount(lengths)).tolist():
        rows = lengths == terms
        words = np.empty((np.count_nonzero(rows), 1 + 2 * terms), np.uint32)
        chosen = live & rows[:, None] if len(words) < len(rows) else live
        words[:, 0] = targets[rows]
        words[:, 1::2], words[:, 2::2] = (each[chosen].reshape(-1, terms) for each in (left, right))
        code += [np.array([terms, len(words)]), words.ravel()]
    return code
