"""P(t, e) as a straight line in each table entry (Castillo, Gutiérrez and Hadi, 1997).

As an entry of a conditional table moves, the rest of its row keeps its proportions; if the rest is
all zero, it shares alike. An entry of a Markov factor moves alone.
"""

import numpy as np

from sumout.insight.logs import difference, exceeds, total, total_of_others
from sumout.model.arrays import Floats, log


class Lines:
    """For each state t and entry θ, P(t, e) = outside + θ * own + (1 - θ) * rest, all in logs."""

    def __init__(self, values: Floats, gradient: Floats, directed: bool) -> None:
        rows = log(values).reshape(-1, values.shape[-1] if directed else 1)
        own = gradient.reshape(len(gradient), *rows.shape)
        parts = own + rows
        rest = _rest_of_row(rows, own, parts) if directed else np.full(own.shape, -np.inf)
        outside = total_of_others(total(parts, axis=2), axis=1).repeat(rows.shape[1], axis=1)
        self._directed, self._outside = directed, outside
        self._own, self._rest = own.reshape(outside.shape), rest.reshape(outside.shape)

    def derivatives(self, joint: Floats, state: int) -> Floats:
        """Of P(state | e) by each entry."""
        (this, others), (own, own_of_others), (rest, rest_of_others) = (
            (logs[state], total(np.delete(logs, state, axis=0)))
            for logs in (joint, self._own, self._rest)
        )
        # The quotient rule, with its positive and its negative terms gathered.
        gains = np.logaddexp(own + others, rest_of_others + this)
        losses = np.logaddexp(own_of_others + this, rest + others)
        return difference(gains, losses, 2 * total(joint))

    def crossings(self, leader: int) -> Floats:
        """For each state and entry, the value past which the state beats the leader, or inf."""
        own, rest = self._own, self._rest
        at_zero = np.logaddexp(self._outside, rest)
        at_top = np.logaddexp(self._outside, own) if self._directed else own
        wins = exceeds(at_zero, at_zero[leader]) | exceeds(at_top, at_top[leader])
        rivals, entries = np.nonzero(wins)
        gains = np.logaddexp(own[rivals, entries], rest[leader, entries])
        losses = np.logaddexp(own[leader, entries], rest[rivals, entries])
        unit = np.maximum(gains, losses)
        lead = difference(at_zero[leader, entries], at_zero[rivals, entries], unit)
        found = np.full(own.shape, np.inf)
        with np.errstate(all="ignore"):
            found[wins] = np.abs(lead / difference(gains, losses, unit))
        return np.where(found <= (1 if self._directed else np.inf), found, np.inf)


def _rest_of_row(rows: Floats, own: Floats, parts: Floats) -> Floats:
    """For each entry, the mean gradient of the others in its row, weighted as they stand."""
    if rows.shape[1] == 1:
        return own  # The entry must stay at 1, so its line is flat.
    mass = total_of_others(rows, axis=1)
    empty = mass == -np.inf
    rest = total_of_others(parts, axis=2) - np.where(empty, 0, mass)
    certain = empty.any(axis=1)
    alike = total_of_others(own[:, certain], axis=2) - np.log(rows.shape[1] - 1)
    rest[:, empty] = alike[:, empty[certain]]
    return rest
