"""List the live products of a step, as code for the sparse kernel."""

from collections.abc import Iterator

import numpy as np

from sumout.engine.storage import Storage
from sumout.engine.strides import offsets_of, strides_of
from sumout.model.arrays import Integers, Scope
from sumout.planning.schedule import Step

_TERMS_AT_ONCE = 2**18
_END = np.zeros(1, np.uint32)


def listed_products(step: Step, scopes: list[Scope], storage: Storage) -> Iterator[Integers]:
    """The step's code, in pieces."""
    outer, sizes = scopes[step.result], storage.sizes
    inner = [variable for variable in scopes[step.left] if variable not in outer]
    results = storage.addresses(step.result)
    rows = np.flatnonzero(results)
    operands = []
    for table in (step.left, step.right):
        strides = strides_of(scopes[table], sizes)
        by_row, by_term = offsets_of(outer, strides, sizes)[rows], offsets_of(inner, strides, sizes)
        operands.append((storage.addresses(table), by_row[:, None], by_term))
    length = max(1, _TERMS_AT_ONCE // len(by_term))
    for start in range(0, len(rows), length):
        part = slice(start, start + length)
        left, right = (addresses[by_row[part] + by_term] for addresses, by_row, by_term in operands)
        yield from _groups(results[rows[part]], left, right)
    yield _END


def _groups(results: Integers, left: Integers, right: Integers) -> Iterator[Integers]:
    """The live terms of each row, with rows of equal length together so that loops are regular."""
    live = np.logical_and(left, right)
    lengths = live.sum(axis=1)
    for terms in np.flatnonzero(np.bincount(lengths)).tolist():
        rows = np.flatnonzero(lengths == terms)
        words = np.empty((len(rows), 1 + 2 * terms), np.uint32)
        words[:, 0], chosen = results[rows], live[rows]
        words[:, 1::2] = left[rows][chosen].reshape(-1, terms)
        words[:, 2::2] = right[rows][chosen].reshape(-1, terms)
        yield np.array([terms, len(rows)], np.uint32)
        yield words.ravel()
