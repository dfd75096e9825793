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
