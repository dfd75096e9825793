"""The distribution of the total utility."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sumout.decisions.totals import ROUNDING, chain_order
from sumout.model.arrays import Floats, Integers
from sumout.model.checks import MOST_ENTRIES
from sumout.model.diagram import Utility
from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.model.tabular import Row, Tabular
from sumout.model.variable import Variable
from sumout.planning.costs import BYTES_PER_JOINT_ENTRY
from sumout.queries.marginals import marginals
from sumout.solver.solver import Solver


class UtilityDistribution(Tabular, Mapping[float, float]):
    """The probability of each total utility that can occur, in rising order."""

    def __init__(self, totals: Floats, probabilities: Floats) -> None:
        self._chances = dict(zip(totals.tolist(), probabilities.tolist(), strict=True))
        self.mean = math.fsum(totals * probabilities)
        self.std = math.hypot(*(totals - self.mean) * np.sqrt(probabilities))

    def __getitem__(self, total: float) -> float:
        """A total may be off by rounding, as 0.1 + 0.2 is."""
        if total in self._chances:
            return self._chances[total]
        near = [each for each in self._chances if math.isclose(each, total, rel_tol=1e-12)]
        return self._chances[near[0] if near else total]

    def __iter__(self) -> Iterator[float]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"mean": self.mean, "std": self.std}

    def _header(self) -> Sequence[str]:
        return "utility", "probability"

    def _rows(self) -> Iterator[Row]:
        return iter(self._chances.items())


def utility_distribution(
    solver: Solver, evidence: Evidence, utilities: Sequence[Utility]
) -> UtilityDistribution:
    """By a chain of variables, whose states are the sums that the utilities so far can have."""
    model, settings = solver.model.unfolded, solver.settings
    variables, tables = list(model.variables), list(model.tables)
    room = settings.memory_budget / BYTES_PER_JOINT_ENTRY

    def add(parents: tuple[int, ...], states: Integers, count: int) -> int:
        nonlocal room
        room -= states.size * count
        if room < 0 or states.size * count > MOST_ENTRIES:
            raise BudgetError(
                "the total utility can take too many values for its distribution to be listed: "
                "round the utilities, or draw samples from the strategy's network"
            )
        variables.append(Variable("sum", tuple(map(str, range(count)))))
        tables.append(Table((*parents, len(tables)), np.equal.outer(states, range(count)) * 1.0))
        return len(tables) - 1

    totals, last = np.zeros(1), add((), np.array(0), 1)
    for at in chain_order(model, [utility.scope for utility in utilities]):
        values, places = np.unique(utilities[at].values, return_inverse=True)
        own = add(utilities[at].scope, places.reshape(utilities[at].values.shape), len(values))
        totals, states = _distinct_sums(totals, values)
        last = add((last, own), states, len(totals))
    model = Model(tuple(variables), tuple(tables), directed=True)
    chances = marginals(
        Solver(model, settings, solver.cache.for_another_model()), evidence, (last,)
    )
    return UtilityDistribution(totals[chances > 0], chances[chances > 0])


def _distinct_sums(totals: Floats, values: Floats) -> tuple[Floats, Integers]:
    """The sums that differ by more than rounding, and which of them each pair gives."""
    sums = np.add.outer(totals, values)
    sums[abs(sums) < ROUNDING * abs(values)] = 0
    distinct, places = np.unique(sums, return_inverse=True)
    new = np.append(True, np.diff(distinct) > 4 * np.spacing(abs(distinct[1:])))
    return distinct[new], (new.cumsum() - 1)[places].reshape(sums.shape)
