"""For a tiny model, the whole joint table takes less time than any plan for it would."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from sumout.model.arrays import Floats, log
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Answer, Query

JOINT = "joint"

_MOST_VARIABLES, _MOST_TABLES = 12, 24
_LARGEST_JOINT, _LARGEST_FOR_POSTERIORS = 4096, 512  # entries
_SMALLEST_ENTRY = 1e-12  # So many tables of such entries, or their inverses, stay within floats.


def is_tiny(model: Model, query: Query) -> bool:
    """Whether its joint table is small, and no product in that can leave the floats."""
    if not (0 < len(model.sizes) <= _MOST_VARIABLES and 0 < len(model.tables) <= _MOST_TABLES):
        return False
    largest = _LARGEST_JOINT if query.kept else _LARGEST_FOR_POSTERIORS
    if model.hidden_variables or math.prod(model.sizes) > largest:
        return False
    entries = np.concatenate([table.values for table in model.plain_tables], axis=None)
    return bool(
        entries.max() * _SMALLEST_ENTRY < 1 and not entries[entries < _SMALLEST_ENTRY].any()
    )


def from_joint(model: Model, query: Query, evidence: Evidence) -> Answer:
    """P(e), and posteriors or a joint table, under observed states alone."""
    axes, offsets = range(len(model.sizes)), model.offsets
    operands: list[Any] = [np.ones(model.sizes), axes]
    for scope, values in model.plain_tables:
        operands += values, scope
    operands.append(axes)
    joint = np.einsum(*operands)
    for slot in evidence.observed:
        variable = model.owners[slot]
        by_state, state = joint.swapaxes(0, variable), slot - offsets[variable]
        by_state[:state] = by_state[state + 1 :] = 0
    if not (total := joint.sum()):
        return Answer(-math.inf)
    if query.kept:
        return Answer(math.log(total), logs=log(np.einsum(joint, axes, query.kept)))
    posteriors = _has_state(model.sizes) @ joint.ravel()
    posteriors /= np.add.reduceat(posteriors, offsets[:-1]).repeat(model.sizes)
    if query.targets != axes:
        slots = [slot for at in query.targets for slot in range(offsets[at], offsets[at + 1])]
        posteriors = posteriors[slots]
    return Answer(math.log(total), posteriors)


@lru_cache(64)
def _has_state(sizes: tuple[int, ...]) -> Floats:
    """For each slot, ones at the entries of the joint that have its state."""
    states = np.indices(sizes).reshape(len(sizes), -1).repeat(sizes, axis=0)
    return (states == np.array([[state] for size in sizes for state in range(size)])).astype(float)
