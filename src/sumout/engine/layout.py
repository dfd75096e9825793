"""Orders of axes in which a step is a batched matrix product."""

import sys
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from sumout.engine.device import namespace
from sumout.engine.potential import CASES, Potential
from sumout.model.arrays import Scope

_WORTH_ARRANGING = 2**10
_WORTH_CALLING_NUMBA = 2**15
_WORTH_LOADING_NUMBA = 2**24


class Groups(NamedTuple):
    """A step's variables, by their part in (batch, rows, inner) @ (batch, inner, columns)."""

    batch: Scope
    rows: Scope
    inner: Scope
    columns: Scope

    @classmethod
    def of(
        cls, left: Scope, right: Scope, result: Collection[int], ranks: Mapping[int, int]
    ) -> "Groups":
        rank, batch, inner, columns = ranks.__getitem__, [], [], []
        for variable in sorted(right, key=rank):
            if variable not in left:
                columns.append(variable)
            elif variable in result or variable == CASES:
                batch.append(variable)
            else:
                inner.append(variable)
        rows = sorted([variable for variable in left if variable not in right], key=rank)
        return cls(tuple(batch), tuple(rows), tuple(inner), tuple(columns))


def layouts(batch: Scope, rows: Scope, columns: Scope) -> list[Scope]:
    """The orders of axes in which BLAS can take a table as a stack of matrices."""
    between = [rows + batch + columns] * bool(columns) + [columns + batch + rows] * bool(rows)
    return [batch + rows + columns, batch + columns + rows, *between]


def nearest_layout(order: Scope, batch: Scope, rows: Scope, columns: Scope) -> Scope:
    """`order` if BLAS can take it. Otherwise one that it can, with the last axis kept last."""
    suitable = layouts(batch, rows, columns)
    return order if order in suitable else suitable[order[-1] in rows]


def arranged(table: Potential, batch: Scope, rows: Scope, columns: Scope) -> Potential:
    """A large table in such an order. Kept so, it also suits the steps of the downward pass."""
    values = table.values
    if values.size < _WORTH_ARRANGING:
        return table
    scope = nearest_layout(table.scope, batch, rows, columns)
    if scope == table.scope:
        return table
    xp, axes = namespace(values), tuple(map(table.scope.index, scope))
    if xp is np and worth_numba(values.size) and values.flags.carray:
        from sumout.engine.transpose import transposition

        copy = np.empty(values.size)
        transposition(tuple(range(len(axes))), axes, values.shape)(values.ravel(), copy)
    else:
        copy = xp.reshape(xp.permute_dims(values, axes), (-1,))
    shape = tuple([values.shape[axis] for axis in axes])
    return table._replace(scope=scope, values=xp.reshape(copy, shape))


def numba_is_loaded() -> bool:
    return "sumout.model.jit" in sys.modules


def worth_numba(work: int) -> bool:
    return work > (_WORTH_CALLING_NUMBA if numba_is_loaded() else _WORTH_LOADING_NUMBA)
