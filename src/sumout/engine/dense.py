"""One step on dense tables: a transposition and a batched matrix product."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from sumout.engine.device import namespace
from sumout.engine.potential import CASES, COMFORTABLE_RANGE, LOWEST_FLOOR, Potential
from sumout.model.arrays import Scope

Pause = Callable[[], None]

_PRODUCTS_PER_PIECE = 2**29  # Between pieces, Ctrl-C and the time limit get their turn.
_PRODUCTS_PER_BLOCK = 2**15  # What is multiplied out in full stays in the cache.
_WORTH_LOADING_NUMBA = 2**22


class Groups(NamedTuple):
    """A step's variables, by their part in (batch, rows, inner) @ (batch, inner, columns)."""

    batch: Scope
    rows: Scope
    inner: Scope
    columns: Scope

    @classmethod
    def of(cls, left: Scope, right: Scope, result: Collection[int]) -> "Groups":
        """Keep the order of `right`, which should be the larger, so that it is copied least."""
        batch, inner, columns = [], [], []
        for variable in right:
            if variable not in left:
                columns.append(variable)
            elif variable in result or variable == CASES:
                batch.append(variable)
            else:
                inner.append(variable)
        rows = [variable for variable in left if variable not in right]
        return cls(tuple(batch), tuple(rows), tuple(inner), tuple(columns))


def contract(
    left: Potential, right: Potential, result: Collection[int], maximise: bool, pause: Pause
) -> Potential:
    """Multiply two tables, and sum or maximise the variables that are not in `result`."""
    if left.values.size > right.values.size:
        left, right = right, left
    xp = namespace(left.values)
    batch, rows, inner, columns = Groups.of(left.scope, right.scope, result)
    first = matrices(xp, left.values, left.scope, batch, rows, inner)
    second = matrices(xp, right.values, right.scope, batch, inner, columns)
    sizes = dict(zip(left.scope + right.scope, left.values.shape + right.values.shape, strict=True))
    scope = batch + rows + columns
    shape = tuple([sizes[variable] for variable in scope])
    exponent, floor = left.exponent + right.exponent, left.floor + right.floor

    if floor < LOWEST_FLOOR:

        def in_log_space(one: Any, other: Any) -> Any:
            terms = left.as_logs(one)[..., None] + right.as_logs(other)[:, None, ...]
            return xp.max(terms, axis=2) if maximise else _log_sum(xp, terms)

        logs = _in_pieces(in_log_space, first, second, _PRODUCTS_PER_BLOCK, pause)
        return Potential.of_logs(scope, xp.reshape(logs, shape), exponent)

    values = xp.reshape(multiply(xp, first, second, maximise, pause), shape)
    ceiling = left.ceiling + right.ceiling + math.log2(first.shape[2])
    if floor < -COMFORTABLE_RANGE or ceiling > COMFORTABLE_RANGE:
        return Potential.of(scope, values, exponent)
    return Potential(scope, values, exponent, floor, ceiling)


def matrices(xp: Any, values: Any, scope: Scope, batch: Scope, rows: Scope, columns: Scope) -> Any:
    """A table as a stack of matrices: a view if its layout allows, else a copy."""
    flipped = bool(scope) and scope[-1] in rows  # Copying is quick if the last axis stays last.
    if flipped:
        rows, columns = columns, rows
    values = xp.permute_dims(values, tuple(map(scope.index, batch + rows + columns)))
    shape, middle = values.shape, len(batch) + len(rows)
    values = xp.reshape(values, (math.prod(shape[: len(batch)]), -1, math.prod(shape[middle:])))
    return values.mT if flipped else values


def multiply(xp: Any, first: Any, second: Any, maximise: bool, pause: Pause) -> Any:
    """The batched matrix product, with the maximum in place of the sum if asked."""
    if first.shape[2] == 1:
        return first * second
    if not maximise:
        return _in_pieces(xp.matmul, first, second, _PRODUCTS_PER_PIECE, pause)
    if xp is np and first.size * second.shape[2] > _WORTH_LOADING_NUMBA:
        from sumout.engine.max_product import max_product

        return _in_pieces(max_product, first, second, _PRODUCTS_PER_PIECE // 4, pause)

    def largest(one: Any, other: Any) -> Any:
        return xp.max(one[..., None] * other[:, None, ...], axis=2)

    return _in_pieces(largest, first, second, _PRODUCTS_PER_BLOCK, pause)


def _in_pieces(
    product: Callable[[Any, Any], Any], first: Any, second: Any, most: int, pause: Pause
) -> Any:
    """Apply `product` to parts of the result that take about `most` multiplications each."""
    if first.size * second.shape[2] <= most:
        return product(first, second)
    shape = (*first.shape[:2], second.shape[2])
    result = namespace(first).empty(shape, dtype=first.dtype)
    for batch, rows, columns in _pieces(shape, max(1, most // first.shape[2])):
        result[batch, rows, columns] = product(first[batch, rows, :], second[batch, :, columns])
        pause()
    return result


def _pieces(shape: tuple[int, ...], most: int) -> Iterator[tuple[slice, ...]]:
    """Tile an array with blocks of at most `most` entries, as square as may be in the matrices."""
    block = list(shape)
    while math.prod(block) > most:
        axis = 0 if block[0] > 1 else 1 if block[1] > block[2] else 2
        block[axis] = (block[axis] + 1) // 2
    cuts = [
        [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(shape, block, strict=True)
    ]
    return itertools.product(*cuts)


def _log_sum(xp: Any, terms: Any) -> Any:
    top = xp.max(terms, axis=2, keepdims=True)
    top = xp.where(top > -math.inf, top, 0.0)
    with np.errstate(divide="ignore"):
        return xp.log(xp.sum(xp.exp(terms - top), axis=2)) + top[:, :, 0, :]
