"""An MPE through noisy-OR gates that have too many parents to be written out.

A gate's hidden chain must be summed, which makes the query a MAP. Here it gives way to a chain that
can be maximised: exact if the effect is absent or at most one cause acts, and otherwise as if the
effect were certain. That never lowers a probability. So the best explanations under those chains
are valued exactly, until the last of them shows that no other can do better.
"""

import math
from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from sumout.backends.ranking import Ranked, explanations
from sumout.model.arrays import Floats, Integers, log
from sumout.model.query import Answer, Query
from sumout.model.table import NoisyMax, Table
from sumout.model.ties import handicaps
from sumout.reduce.reduction import DERIVED, Reduction, restricted
from sumout.solver.searches import MpeSearch, Search

# What a chain knows so far. With FIRST a cause has acted and another must; with ONLY none may.
_ABSENT, _NONE, _ONLY, _FIRST, _SEVERAL = _STATES = range(5)

_CANDIDATES = 1, 8, 64, 512  # for each explanation that is wanted, try by try
_BYTES_PER_VARIABLE = 100  # of each candidate
_FIRST_TRIES = 3.0  # seconds


def chained_gates(reduction: Reduction, query: Query) -> list[int]:
    """The children of the chains, if all are binary and nothing else is summed; otherwise none."""
    model = reduction.model
    summed = set(reduction.free(reduction.variables)).difference(query.maximised)
    gates = [child for child, own in model.hidden_variables.items() if not summed.isdisjoint(own)]
    hidden = sum([len(model.hidden_variables[child]) for child in gates])
    return gates if hidden == len(summed) and {model.sizes[each] for each in gates} == {2} else []


class GateSearch:
    """For a reduction that has only absorbed the evidence. The `other` search is its fallback."""

    def __init__(
        self, reduction: Reduction, query: Query, memory: float, other: Callable[[], Search]
    ) -> None:
        model, children = reduction.model, chained_gates(reduction, query)
        self._gates = [cast(NoisyMax, model.tables[child]) for child in children]
        self._reduction = _relaxed(reduction, self._gates)
        self._query, self._memory, self._other = query, memory, other
        self._best, self._missed = Answer(-math.inf), math.inf
        room = memory / len(reduction.sizes) / _BYTES_PER_VARIABLE / query.count
        self._counts = [each * query.count for each in _CANDIDATES if each <= room]
        self._search: Search | None = None
        self._count, self._earlier_seconds = 0, 0.0  # of candidates; 0 for the other search

    @property
    def seconds(self) -> float:
        return self._earlier_seconds + (self._search.seconds if self._search else 0)

    def steps(self) -> Iterator[None]:
        """If the first tries take long, the other search gets its turn before they go on."""
        yield from self._tries(_FIRST_TRIES)
        if self._missed > -math.inf:
            yield from self._begin(self._other(), 0)
            self.result()
            yield from self._tries(math.inf)

    def result(self) -> tuple[Answer, float]:
        if self._search and self._missed > -math.inf:
            answer, missed = self._search.result()
            if self._count:
                answer, missed = self._valued(answer, missed)
            if missed == -math.inf or answer.log_total > self._best.log_total:
                self._best = answer
            self._missed = min(self._missed, missed)
        return self._best, self._missed

    def ties_are_open(self) -> bool:
        return bool(self._search and self._search.ties_are_open())

    def _tries(self, end: float) -> Iterator[None]:
        while self._counts and self._missed > -math.inf and self.seconds < end:
            query = self._query._replace(count=self._counts[0])
            search = MpeSearch(self._reduction, query, self._memory, None)
            for _ in self._begin(search, query.count):
                if self.seconds > end:
                    break
                yield
            else:
                del self._counts[0]
            self.result()

    def _begin(self, search: Search, count: int) -> Iterator[None]:
        self._earlier_seconds, self._search, self._count = self.seconds, search, count
        return search.steps()

    def _valued(self, candidates: Answer, missed: float) -> tuple[Answer, float]:
        """The best candidates by their true values, and a bound on all other explanations."""
        if candidates.states is None:
            return candidates, missed
        model, maximised = self._reduction.model, list(self._query.maximised)
        states, wanted = candidates.states, self._query.count
        slots = states[maximised].T + np.take(model.offsets, maximised)
        own = handicaps(model, len(maximised))[slots].sum(axis=1)
        bounds = candidates.logs + own
        scores = bounds + sum([_log_shortfall(gate, states) for gate in self._gates])
        best = np.argsort(-scores, kind="stable")[:wanted]
        if len(scores) == self._count and scores[best[-1]] < bounds.min():
            missed = max(missed, float(candidates.logs.min()))
        return explanations([Ranked(scores[at], own[at], states[:, at]) for at in best]), missed


def _relaxed(reduction: Reduction, gates: list[NoisyMax]) -> Reduction:
    model, sizes = reduction.model, list(reduction.sizes)
    tables = [t for t in reduction.tables if max(t.scope, default=-1) < len(model.variables)]
    for gate in gates:
        hidden = model.hidden_variables[gate.scope[-1]]
        sizes[hidden.start : hidden.stop] = [len(_STATES)] * len(hidden)
        tables += [restricted(link, reduction.states) for link in _chain(gate, hidden)]
    return reduction._replace(sizes=tuple(sizes), tables=tables, sources=[DERIVED] * len(tables))


def _chain(gate: NoisyMax, hidden: range) -> Iterator[Table]:
    """The gate's variables allow one path through it, so no explanation is found twice."""
    (absent, present), child = gate.ranking, gate.scope[-1]
    start, end = np.zeros(len(_STATES)), np.zeros((len(_STATES), 2))
    start[[_ABSENT, _NONE]] = gate.leak[absent], 1
    end[_ABSENT, absent], end[[_NONE, _ONLY, _SEVERAL], present] = 1, (gate.leak[present], 1, 1)
    yield Table((hidden[0],), start)
    for place, at in enumerate(np.argsort(gate.scope[:-1]).tolist()):
        effect = gate.effects[at]
        acts, link = effect[:, present] > 0, np.zeros((len(_STATES), len(effect), len(_STATES)))
        link[_STATES, :, _STATES] = ~acts
        link[_ABSENT, :, _ABSENT] = effect[:, absent]
        link[_NONE, acts, _ONLY] = gate.leak[present] + gate.leak[absent] * effect[acts, present]
        link[[_NONE, _FIRST, _SEVERAL], :, [_FIRST, _SEVERAL, _SEVERAL]] += acts
        if place + 1 < len(hidden):
            yield Table((hidden[place], gate.scope[at], hidden[place + 1]), link)
        else:
            yield Table((hidden[place], gate.scope[at], child), link @ end)


def _log_shortfall(gate: NoisyMax, states: Integers) -> Floats:
    """For each explanation, ln P(effect | causes) where its chain took that to be certain."""
    present, pairs = gate.ranking[1], zip(gate.scope, gate.effects, strict=False)
    chances = np.array([effect[states[parent], present] for parent, effect in pairs])
    with np.errstate(divide="ignore"):
        log_absent = np.log1p(-gate.leak[present]) + np.log1p(-chances).sum(axis=0)
    several = (states[gate.scope[-1]] == present) & (np.count_nonzero(chances, axis=0) > 1)
    return np.where(several, log(-np.expm1(log_absent)), 0)
