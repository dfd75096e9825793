"""Turn each step of a schedule into work for its kernel."""

from collections.abc import Callable
from math import log2
from typing import NamedTuple

import numpy as np

from sumout.engine.dense import Pause
from sumout.engine.layout import layouts, nearest_layout
from sumout.engine.listing import listed_products
from sumout.engine.max_product import max_product
from sumout.engine.potential import Potential
from sumout.engine.sparse import DENSE, STEP, Records
from sumout.engine.storage import Storage, View
from sumout.engine.support import Support
from sumout.engine.transpose import transposition
from sumout.model.arrays import Floats, Integers, Scope
from sumout.planning.schedule import Schedule, Step


class DenseStep(NamedTuple):
    """A function of parts of the buffer, which writes into the last."""

    function: Callable[..., object]
    views: tuple[View, ...]


class Assembly(NamedTuple):
    """The arrays of a program, in the forms that `sparse` describes."""

    steps: Records
    code: Integers
    dense_steps: dict[int, DenseStep]
    tables: Records
    values: Floats
    root: int
    root_order: Scope
    beliefs: dict[int, int]
    unit: int


class Assembler:
    def __init__(self, schedule: Schedule, support: Support, storage: Storage) -> None:
        self._schedule, self._scopes, self._storage = schedule, support.scopes, storage
        self._steps: list[tuple[int, int, int, bool, int, float]] = []
        self._dense_steps: dict[int, DenseStep] = {}
        self._copies: dict[int, list[int]] = {}

    def assemble(self, leaves: list[Potential], dense: set[int], pause: Pause) -> Assembly:
        schedule, storage = self._schedule, self._storage
        code: list[Integers] = [np.zeros(0, np.uint32)]
        words = 0
        for step, products in zip(schedule.steps, schedule.products, strict=True):
            growth = 0 if step.maximises else log2(products / schedule.sizes[step.result])
            if step.result in dense:
                self._add_product(step, growth)
            else:
                self._steps.append((*step, words, growth))
                pieces = list(listed_products(step, self._scopes, storage))
                code += pieces
                words += sum(map(len, pieces))
            pause()
        tables, values = storage.initial_state(leaves)
        return Assembly(
            np.array(self._steps, STEP),
            np.concatenate(code),
            self._dense_steps,
            tables,
            values,
            schedule.root,
            storage.orders[schedule.root],
            schedule.beliefs,
            storage.unit,
        )

    def _add_product(self, step: Step, growth: float) -> None:
        batch, rows, inner, columns = self._storage.groups(step)
        left = self._arranged(step.left, batch, rows, inner)
        right = self._arranged(step.right, batch, inner, columns)
        views = (
            self._storage.view(left, batch, rows, inner),
            self._storage.view(right, batch, inner, columns),
            self._storage.view(step.result, batch, rows, columns),
        )
        function = np.multiply if not inner else max_product if step.maximises else np.matmul
        self._add_dense(step._replace(left=left, right=right), growth, DenseStep(function, views))

    def _arranged(self, table: int, batch: Scope, rows: Scope, columns: Scope) -> int:
        """The table, or a copy of it, in which these groups make a stack of matrices for BLAS."""
        storage, copies = self._storage, self._copies.setdefault(table, [])
        for candidate in (table, *copies):
            if storage.orders[candidate] in layouts(batch, rows, columns):
                return candidate
        copy = storage.allocate(*storage.places[table].shape)
        copies.append(copy)
        storage.orders[copy] = nearest_layout(storage.orders[table], batch, rows, columns)
        function = transposition(storage.orders[table], storage.orders[copy], storage.sizes)
        views = storage.places[table], storage.places[copy]
        self._add_dense(Step(copy, table, storage.unit), 0, DenseStep(function, views))
        return copy

    def _add_dense(self, step: Step, growth: float, work: DenseStep) -> None:
        self._dense_steps[len(self._steps)] = work
        self._steps.append((*step, DENSE, growth))
