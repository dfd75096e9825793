"""Linear-Gaussian networks, solved by the same variable elimination as discrete ones."""

from sumout.textbook.gaussian.building import linear_gaussian, normal
from sumout.textbook.gaussian.network import GaussianNetwork

__all__ = ["GaussianNetwork", "linear_gaussian", "normal"]
