"""How evidence enters a program: a vector of weights for each variable that may have findings."""

import math

import numpy as np

from sumout.engine.potential import COMFORTABLE_RANGE, LN2
from sumout.engine.sparse import PORT, UNOBSERVED
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.ties import handicaps


class Inputs:
    def __init__(self, model: Model, tables: dict[int, int], maximised: Scope) -> None:
        """`tables` gives the leaf that holds each variable's vector."""
        self._model, self._variables = model, list(tables)
        self.ports = np.array([(table, model.offsets[v]) for v, table in tables.items()], PORT)
        offsets, owners = np.array(model.offsets), np.array(model.owners, np.intp)
        port_of = np.full(len(model.variables), -1)
        port_of[self._variables] = range(len(tables))
        states = np.arange(len(owners)) - offsets[owners]
        self.findings = np.column_stack([port_of[owners], states]).astype(np.int32)

        self.plain_weights = np.exp(
            handicaps(model) * np.isin(owners, [v for v in maximised if v in tables])
        )

    def weights(self, evidence: Evidence) -> tuple[Floats, float] | None:
        """A weight of at most one for each slot, and the logarithm of what was divided out."""
        weights, log_scale = self.plain_weights.copy(), 0.0
        for variable, logs in evidence.log_weights(self._model).items():
            top, start = logs.max(), self._model.offsets[variable]
            if logs.min(where=logs > -math.inf, initial=top) < top - COMFORTABLE_RANGE * LN2:
                return None
            weights[start : start + len(logs)] *= np.exp(logs - top) if top > -math.inf else 0
            log_scale += float(top)
        return weights, log_scale

    def states(self, cases: dict[int, Integers], count: int, padded: int) -> Integers:
        """A row of states for each port."""
        states = np.full((len(self._variables), padded), UNOBSERVED, np.int32)
        for port, variable in enumerate(self._variables):
            if variable in cases:
                states[port, :count] = cases[variable]
        return states
