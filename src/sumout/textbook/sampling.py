"""Exact posterior samples, drawn one variable at a time along a chain of factors."""

from collections.abc import Iterable

import numpy as np

from sumout.model.arrays import Integers
from sumout.model.factor import Factor


def draw(chain: Iterable[Factor], count: int, random: np.random.Generator) -> dict[str, Integers]:
    """For each variable, the position of its state in each of `count` samples."""
    drawn: dict[str, Integers] = {}
    for factor in chain:
        for name in [name for name in factor.scope if name not in drawn]:
            given = [other for other in factor.scope if other in drawn]
            table = factor.project(*given, name).conditional(name).values.cumsum(-1)
            rows = table[tuple(drawn[other] for other in given)]
            drawn[name] = (rows[..., :-1] <= rows[..., -1:] * random.random((count, 1))).sum(-1)
    return drawn
