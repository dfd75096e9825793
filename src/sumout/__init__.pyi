from . import graph
from .build import bayesian, from_pgmpy, from_pyagrum, markov, node, noisy_max, noisy_or
from .model.errors import (
    BudgetError,
    EvidenceError,
    ImpossibleEvidenceError,
    ModelError,
    QueryError,
    SumoutError,
    SumoutWarning,
)
from .model.factor import Factor
from .model.findings import jeffrey, likelihood, none_of, one_of
from .model.results import Distribution, Explanation, Marginals, Samples
from .network import Network, example, load
from .planning.plan import Plan

__all__ = [
    "BudgetError",
    "Distribution",
    "EvidenceError",
    "Explanation",
    "Factor",
    "ImpossibleEvidenceError",
    "Marginals",
    "ModelError",
    "Network",
    "Plan",
    "QueryError",
    "Samples",
    "SumoutError",
    "SumoutWarning",
    "bayesian",
    "example",
    "from_pgmpy",
    "from_pyagrum",
    "graph",
    "jeffrey",
    "likelihood",
    "load",
    "markov",
    "node",
    "noisy_max",
    "noisy_or",
    "none_of",
    "one_of",
]
