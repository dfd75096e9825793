"""Networks from Python code, and from the objects of other libraries."""

from sumout.build.networks import bayesian, from_pgmpy, from_pyagrum, markov, node
from sumout.formats.written_gates import noisy_max, noisy_or

__all__ = ["bayesian", "from_pgmpy", "from_pyagrum", "markov", "node", "noisy_max", "noisy_or"]
