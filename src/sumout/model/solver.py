"""What the engine and every textbook method can be asked."""

from __future__ import annotations  # NumPy loads its random module only when it is named

from typing import Protocol

import numpy as np

from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.evidence import Evidence
from sumout.model.factor import Factor


class Solver(Protocol):
    """Inference on one model under fixed settings, safe to share between threads.

    Under impossible evidence `log_evidence` is -inf, and the others raise a bare
    `ImpossibleEvidenceError`. No result holds a hidden variable.
    """

    def log_evidence(self, evidence: Evidence) -> float:
        """ln P(e), or ln Z(e)."""

    def marginals(self, evidence: Evidence, targets: Scope | None) -> Floats:
        """The posteriors of the targets (None: of every variable), end to end."""

    def joint(self, evidence: Evidence, variables: Scope) -> Factor:
        """The joint posterior, with its axes in the order given."""

    def maximise(self, evidence: Evidence, variables: Scope | None) -> tuple[list[int], float]:
        """The most probable states of the variables (None: of all), and ln P(x, e)."""

    def sample(self, evidence: Evidence, count: int, random: np.random.Generator) -> Integers:
        """Posterior samples as positions of states, a row for each variable."""
