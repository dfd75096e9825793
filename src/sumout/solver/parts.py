"""Ask for the marginals of a model that is too wide as a whole, a few at a time.

In a diagnosis model each unobserved symptom joins its causes, and all of them together make one
huge cluster. Asked one at a time, the others are barren. A noisy symptom need not join its causes
at all: the chance of each of its states is a sum of P(e) under other weights on those causes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, cast

import numpy as np

from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Scope, log
from sumout.model.errors import BudgetError, ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.query import Answer, Cases, Query, Workload
from sumout.model.table import NoisyMax
from sumout.model.variable import BLANK
from sumout.planning import costs
from sumout.planning.forecast import Forecast
from sumout.runtime.watch import Subwatch, Watch
from sumout.solver.contraction import Contraction

if TYPE_CHECKING:
    from sumout.solver.solver import Solver

PARTS = "parts"

_PARTS_TRIED = 3
_MOST_WEIGHTED_CAUSES = 50  # Its cases grow with the square of a gate's parents.
_GATES_AT_ONCE = 300
_PORTION, _FEWEST_CASES = 0.3, 8  # the seconds of one call for their cases, and its least length
_RUNS_FOR_GATES = 10  # Their cases go side by side, and take about as long as so many single runs.


def whole_or_parts(
    solver: Solver, query: Query, evidence: Evidence, watch: Watch, whole: Contraction | None
) -> Contraction | Parts:
    """Whichever looks quicker. The parts are tried first, to limit the whole's planning."""
    model, forced = solver.model, solver.cache.tactics.route == PARTS
    planning = whole and solver.cache.wholes.get(whole.outline.leaves.problem)
    if whole and planning and whole.placed(planning).plan.fits:
        return whole
    parents = [parent for target in query.targets for parent in model.parents(target)]
    above = ancestors([*evidence.variables(model), *parents], model.parents)
    last = [target for target in query.targets if target not in above and model.parents(target)]
    parts = Parts(solver, query, evidence, last, watch) if len(last) > 1 else None
    if parts and (forced or (not whole and parts.spare_reducing_the_whole())):
        return parts
    whole = whole or solver.contraction(query, evidence, watch)
    if not parts or whole.outline.seconds < max(parts.least_seconds, costs.SLOW):
        return whole
    placement = whole.placed(planning := parts.seconds() / 2)
    if not placement.plan.fits or placement.seconds > parts.seconds():
        return parts
    solver.cache.wholes.put(whole.outline.leaves.problem, planning)
    return whole


class Parts:
    """The `last` targets have no finding, and no other target, at or below them."""

    def __init__(
        self, solver: Solver, query: Query, evidence: Evidence, last: list[int], watch: Watch
    ) -> None:
        model = solver.model
        self._solver, self._evidence, self._watch = solver, evidence, watch
        self._targets = query.targets
        # Weights on variables that the evidence needs anyway, or on roots, widen nothing.
        needed = ancestors(evidence.variables(model), model.parents)
        cheap = needed | {each for each in range(len(model.variables)) if not model.parents(each)}
        self._gates = [
            target
            for target in last
            if target in model.hidden_variables
            and len(parents := model.parents(target)) <= _MOST_WEIGHTED_CAUSES
            and parents
            and cheap.issuperset(parents)
        ]
        self._alone = sorted(set(last).difference(self._gates, cheap))
        self._shared = tuple(sorted(cheap.intersection(self._targets)))
        self._links = sum(len(model.hidden_variables[gate]) for gate in self._gates)
        self.least_seconds = len(self._alone) * (costs.QUERY + len(needed) * costs.FIRST_TREE)
        self.least_seconds += self._links * costs.WEIGHTING_A_CAUSE
        self._trials: list[Contraction] = []

    def spare_reducing_the_whole(self) -> bool:
        """Whether they take less time than it would to simplify the gates among the targets."""
        reducing = self._links * costs.SIMPLIFYING
        return self.least_seconds < reducing and self.seconds() < reducing

    def seconds(self) -> float:
        """Judged by the parts with the most tables."""
        if not self._trials:
            shared, *alone = self._parts()
            largest = sorted(alone, key=lambda part: -len(part[1]))[:_PARTS_TRIED]
            for part, _ in (shared, *largest):
                query = Query(part, relative=True)
                self._trials.append(self._solver.contraction(query, self._evidence, self._watch))
        first, *others = [
            each.outline.preparing_seconds + each.placed().seconds for each in self._trials
        ]
        gates = self._links * costs.WEIGHTING_A_CAUSE + first * _RUNS_FOR_GATES
        rest = max(others, default=0) + min(others, default=0) * (len(self._alone) - 1)
        return first + gates * bool(self._gates) + rest

    def forecast(self) -> Forecast:
        seconds = self.seconds()
        found = reduce(Forecast.then, [trial.forecast() for trial in self._trials])
        return found.by(PARTS, seconds=max(seconds, found.seconds))

    def run(self, query: Query, watch: Watch) -> Answer:
        try:
            found = self._posteriors(watch)
        except BudgetError:  # A part that was not tried may be the one that is too wide.
            whole = self._solver.contraction(query, self._evidence, watch)
            if not whole.placed().plan.fits:
                raise
            return whole.run(query, watch)
        log_total = 0.0
        if not query.relative:
            log_total = self._solver.solve(Query(), self._evidence, watch).log_total
        self._solver.cache.last_route = PARTS
        return Answer(log_total, np.concatenate([found[target] for target in query.targets]))

    def _posteriors(self, watch: Watch) -> dict[int, Floats]:
        solver, found, inner = self._solver, dict[int, Floats](), Subwatch(watch)
        watch.begin("solving", len(self._targets))
        for part, _ in self._parts():
            route = solver.contraction(query := Query(part, relative=True), self._evidence, inner)
            if (answer := route.run(query, inner)).log_total == -math.inf:
                raise ImpossibleEvidenceError
            ends = np.cumsum([solver.model.sizes[each] for each in part])
            found.update(zip(part, np.split(answer.posteriors, ends), strict=False))
            watch.advance(len(part))
        for start in range(0, len(self._gates), _GATES_AT_ONCE):
            gates = self._gates[start : start + _GATES_AT_ONCE]
            posteriors = _gate_posteriors(solver, self._evidence, gates, inner)
            found.update(zip(gates, posteriors, strict=True))
            watch.advance(len(gates))
        return found

    def _parts(self) -> Iterator[tuple[Scope, set[int]]]:
        """The targets of each part, and the variables that it adds to those of the evidence."""
        model = self._solver.model
        pending = set(self._targets).difference(self._shared, self._gates)
        yield self._shared, set(self._shared)
        for target in self._alone:
            above = ancestors([target], model.parents)
            yield tuple(sorted(above & pending)), above
            pending -= above


def _gate_posteriors(
    solver: Solver, evidence: Evidence, children: Sequence[int], watch: Watch
) -> list[Floats]:
    """By a batch with a case for each state of a gate, and each cause that is first to reach it.

    The causes before that one stay below the state, and those after it do not pass it. The leak is
    the first cause of all. Nothing is subtracted, so even a tiny probability keeps its digits.
    """
    model = solver.model
    gates = [cast(NoisyMax, model.tables[child]) for child in children]
    causes = tuple(sorted({parent for gate in gates for parent in gate.scope[:-1]}))
    starts = np.cumsum([0, *[len(gate.ranking) * len(gate.scope) for gate in gates]])
    codes = dict(zip(causes, np.full((len(causes), starts[-1]), BLANK, np.int32), strict=True))
    soft: dict[int, list[Floats]] = {cause: [] for cause in causes}
    leaks = np.empty(starts[-1])
    for gate, start, end in zip(gates, starts, starts[1:], strict=False):
        states, first = np.divmod(np.arange(end - start), len(gate.scope))
        # A cause's row is "below" before the first cause, "at" for it, and "up to" after it.
        rows = 3 * states + np.sign(np.arange(len(gate.scope))[:, None] - first) + 1
        leaks[start:end] = _below_at_and_up_to(gate.leak[None], gate.ranking)[rows[0], 0]
        for parent, effect, row in zip(gate.scope, gate.effects, rows[1:], strict=False):
            codes[parent][start:end] = model.sizes[parent] + len(soft[parent]) + row
            soft[parent].extend(_below_at_and_up_to(effect, gate.ranking))
    weights = {cause: log(soft[cause]) for cause in causes}
    cases = Cases(causes, np.array(list(codes.values())).reshape(len(causes), -1), weights)
    logs = _log_totals(solver, evidence, cases, watch) + log(leaks)
    posteriors = []
    for gate, ways in zip(gates, np.split(logs, starts[1:]), strict=False):
        chances = np.exp(ways - ways.max()).reshape(len(gate.ranking), -1).sum(axis=1)
        posteriors.append(chances[np.argsort(gate.ranking)] / chances.sum())
    return posteriors


def _log_totals(solver: Solver, evidence: Evidence, cases: Cases, watch: Watch) -> Floats:
    """In portions, since nothing can stop a compiled program among its cases."""
    count, totals = cases.codes.shape[1], []
    batch = solver.batch(Query(), evidence, Workload(cases.variables, count, lambda: cases), watch)
    length = max(_FEWEST_CASES, int(min(count, _PORTION / batch.seconds_per_case)))
    for start in range(0, count, length):
        watch.advance()
        totals.append(batch(cases.part(slice(start, start + length)), watch).log_total)
    return np.concatenate(totals)


def _below_at_and_up_to(effect: Floats, ranking: Scope) -> Floats:
    """Three rows for each of the child's states by rank, and a column for each of a cause's."""
    chances = effect.T[list(ranking)]
    rows = np.zeros((len(ranking), 3, len(effect)))
    rows[:, 1], rows[:, 2] = chances, chances.cumsum(axis=0)
    rows[1:, 0] = rows[:-1, 2]
    return rows.reshape(-1, len(effect))
