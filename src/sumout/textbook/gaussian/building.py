"""Writing a linear-Gaussian network in code."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from sumout.graph.structure import DAG
from sumout.model.checks import repeated
from sumout.model.errors import (
    ModelError,
    listing,
)
from sumout.textbook.gaussian.factor import GaussianFactor
from sumout.textbook.gaussian.guards import finite, within_range
from sumout.textbook.gaussian.network import GaussianNetwork


def normal(
    name: str, mean: float = 0, variance: float = 1, parents: Mapping[str, float] | None = None
) -> GaussianFactor:
    """A variable that is normal about `mean` plus each parent times its weight."""
    if not isinstance(parents, Mapping | None):
        raise ModelError(f"the parents of {name!r} must map names to weights, as in {{'x': 0.5}}")
    weights = {str(parent): weight for parent, weight in (parents or {}).items()}
    terms = [
        finite(each, f"a weight or the mean of {name!r}") for each in (*weights.values(), mean)
    ]
    if finite(variance, f"the variance of {name!r}") <= 0:
        raise ModelError(f"the variance of {name!r} must be above zero, not {variance!r}")
    with within_range():
        row = np.array([-1, *terms]) / math.sqrt(variance)
    return GaussianFactor.density((str(name), *weights), row)


def linear_gaussian(*nodes: GaussianFactor | Iterable[GaussianFactor]) -> GaussianNetwork:
    """A network of `normal` variables, in any order, given singly or in lists."""
    listed = [each for node in nodes for each in (node if isinstance(node, Iterable) else [node])]
    if not listed or not all(isinstance(each, GaussianFactor) for each in listed):
        raise ModelError("a linear-Gaussian network needs variables, each made by normal()")
    if twice := repeated([each.scope[0] for each in listed]):
        raise ModelError(f"more than one variable is named {listing(twice)}")
    densities = {each.scope[0]: each for each in listed}
    edges = [(parent, name) for name, each in densities.items() for parent in each.scope[1:]]
    for parent, name in edges:
        if parent not in densities:
            raise ModelError(f"{name!r} has the parent {parent!r}, which is no variable")
    return GaussianNetwork(DAG(edges, list(densities)), densities)
