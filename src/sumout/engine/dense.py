"""One step on dense tables: a transposition and a batched matrix product."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from sumout.engine.device import namespace
from sumout.engine.layout import Groups, worth_numba
from sumout.engine.potential import COMFORTABLE_RANGE, Potential
from sumout.model.arrays import Scope

Pause = Callable[[], None]

_PRODUCTS_PER_PIECE = 2**29  # Between pieces, Ctrl-C and the time limit get their turn.
_PRODUCTS_PER_BLOCK = 2**15  # What is multiplied out in full stays in the cache.


def contract(
    left: Potential, right: Potential, groups: Groups, maximise: bool, pause: Pause
) -> Potential:
    """Multiply two tables, and sum or maximise the inner variables."""
    xp = namespace(left.values)
    batch, rows, inner, columns = groups
    first, first_shape = _matrices(xp, left, batch, rows, inner)
    second, second_shape = _matrices(xp, right, batch, inner, columns)
    scope = batch + rows + columns
    shape = first_shape[: len(batch + rows)] + second_shape[len(batch + inner) :]
    exponent = left.exponent + right.exponent

    if not left.multiplies_safely(right):

        def in_log_space(one: Any, other: Any) -> Any:
            terms = left.as_logs(one)[..., None] + right.as_logs(other)[:, None, ...]
            return xp.max(terms, axis=2) if maximise else _log_sum(xp, terms)

        logs = _in_pieces(in_log_space, first, second, _PRODUCTS_PER_BLOCK, pause)
        return Potential.of_logs(scope, xp.reshape(logs, shape), exponent)

    values = xp.reshape(_multiply(xp, first, second, maximise, pause), shape)
    floor = left.floor + right.floor
    ceiling = left.ceiling + right.ceiling + math.log2(first.shape[2])
    if floor < -COMFORTABLE_RANGE or ceiling > COMFORTABLE_RANGE:
        return Potential.of(scope, values, exponent)
    return Potential(scope, values, exponent, floor, ceiling)


def _matrices(
    xp: Any, table: Potential, batch: Scope, rows: Scope, columns: Scope
) -> tuple[Any, tuple[int, ...]]:
    """A table as a stack of matrices, and its shape with the axes in that order."""
    values = xp.permute_dims(table.values, tuple(map(table.scope.index, batch + rows + columns)))
    shape = values.shape
    stacked = math.prod(shape[: len(batch)]), -1, math.prod(shape[len(batch) + len(rows) :])
    return xp.reshape(values, stacked), shape


def _multiply(xp: Any, first: Any, second: Any, maximise: bool, pause: Pause) -> Any:
    """The batched matrix product, with the maximum in place of the sum if asked."""
    if first.shape[2] == 1:
        return first * second
    if not maximise:
        return _in_pieces(xp.matmul, first, second, _PRODUCTS_PER_PIECE, pause)
    if xp is np and worth_numba(first.size * second.shape[2]):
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
