"""Exact inference in Bayesian and Markov networks."""

from sumout.model.errors import (
    BudgetError,
    EvidenceError,
    ImpossibleEvidenceError,
    ModelError,
    QueryError,
    SumoutError,
    SumoutWarning,
)
from sumout.model.factor import Factor
from sumout.model.findings import jeffrey, likelihood, none_of, one_of
from sumout.network import Network, example, load

__all__ = [
    "BudgetError",
    "EvidenceError",
    "Factor",
    "ImpossibleEvidenceError",
    "ModelError",
    "Network",
    "QueryError",
    "SumoutError",
    "SumoutWarning",
    "example",
    "jeffrey",
    "likelihood",
    "load",
    "none_of",
    "one_of",
]
