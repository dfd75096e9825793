"""Choose states by a walk down the tree: the best ones, or at random."""

from __future__ import annotations  # NumPy loads its random module only when it is named

from collections.abc import Callable, Mapping
from math import prod

import numpy as np

from sumout.engine.device import to_host
from sumout.engine.potential import CASES, Potential
from sumout.model.arrays import Floats, Integers, Scope
from sumout.planning.schedule import Schedule

Chosen = dict[int, Integers]
"""For each variable, a state in each of several walks."""

Picker = Callable[[Floats, Integers], Integers]
"""Picks a column of the weights in each of the given rows."""

_WEIGHTS_AT_ONCE = 2**16


def walk_down(
    schedule: Schedule, tables: list[Potential], chosen: Chosen, walks: int, choose: Picker
) -> None:
    """Add to `chosen` the variables that each step maximised or, if none does, summed."""
    for step in reversed(schedule.upward):
        if schedule.tree.problem.maximised and not step.maximises:
            continue
        left, right = tables[step.left], tables[step.right]
        sizes = dict(
            zip(left.scope + right.scope, left.values.shape + right.values.shape, strict=True)
        )
        inner = tuple(
            [v for v in left.scope if v not in schedule.scopes[step.result] and v != CASES]
        )
        if not inner:
            continue
        outer = tuple([variable for variable in sizes if variable not in inner])
        inner_shape, outer_shape = ([sizes[v] for v in scope] for scope in (inner, outer))
        left, right = (each._replace(values=to_host(each.values)) for each in (left, right))
        if prod(sizes.values()) <= min(walks * prod(inner_shape), _WEIGHTS_AT_ONCE):
            # There are fewer rows than walks, so work each row out once.
            rows = dict(
                zip(
                    outer,
                    np.indices(outer_shape).reshape(len(outer), prod(outer_shape)),
                    strict=True,
                )
            )
            picks = choose(
                _weights(left, right, inner, rows), row_numbers(chosen, outer, outer_shape, walks)
            )
        else:
            picks = np.empty(walks, np.intp)
            length = max(1, _WEIGHTS_AT_ONCE // prod(inner_shape))
            for start in range(0, walks, length):
                part = slice(start, start + length)
                weights = _weights(left, right, inner, {v: chosen[v][part] for v in outer})
                picks[part] = choose(weights, np.arange(len(picks[part])) % len(weights))
        chosen.update(
            zip(
                inner,
                np.unravel_index(picks, inner_shape) if len(inner) > 1 else [picks],
                strict=True,
            )
        )


def row_numbers(chosen: Chosen, scope: Scope, shape: list[int], walks: int) -> Integers:
    """Where each walk stands in a table over `scope`."""
    rows = np.zeros(walks, np.intp)
    for variable, size in zip(scope, shape, strict=True):
        rows *= size
        rows += chosen[variable]
    return rows


def _weights(
    left: Potential, right: Potential, inner: Scope, rows: Mapping[int, Integers]
) -> Floats:
    """The product of two tables over `inner`, for each row of states of their other variables."""
    parts = []
    for table in (left, right):
        outer = [variable for variable in table.scope if variable not in inner]
        values = table.values.transpose([table.scope.index(each) for each in (*outer, *inner)])
        part = values[tuple([rows[variable] for variable in outer])]
        parts.append(part.reshape(len(part) if outer else 1, -1))
    if left.multiplies_safely(right):
        return parts[0] * parts[1]
    logs = left.as_logs(parts[0]) + right.as_logs(parts[1])
    return np.exp(logs - np.nan_to_num(logs.max(axis=1, keepdims=True), neginf=0))


def best(weights: Floats, rows: Integers) -> Integers:
    return weights.argmax(axis=1)[rows]


def draw(random: np.random.Generator, weights: Floats, rows: Integers) -> Integers:
    """Pick in proportion to the weights, by bisecting their running sums in all rows at once."""
    columns = weights.shape[1]
    stride = 1 << (columns - 1).bit_length()
    sums = weights.cumsum(axis=1)
    bounds = np.ones((len(weights), stride))
    np.divide(sums, sums[:, -1:], out=bounds[:, :columns], where=sums[:, -1:] > 0)
    uniform, flat = random.random(len(rows)), bounds.ravel()
    places, step = rows * stride, stride // 2
    while step:
        passed = flat[step - 1 :].take(places) <= uniform
        places += passed * step if step > 1 else passed
        step //= 2
    return places & (stride - 1)
