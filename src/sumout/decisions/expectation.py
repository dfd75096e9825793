"""The expected utilities of one stage, from a small model of just the tables that it needs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sumout.decisions.stages import Stage
from sumout.decisions.totals import ROUNDING, chain_order, pairs_in, with_total
from sumout.model.arrays import Floats, Integers, Scope, log
from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Cases, Query
from sumout.model.table import Table
from sumout.planning.costs import BYTES_PER_JOINT_ENTRY
from sumout.runtime.amounts import bytes_text
from sumout.runtime.lru import LRU
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Watch
from sumout.solver.cache import Cache
from sumout.solver.solver import Solver

if TYPE_CHECKING:
    from sumout.planning.forecast import Forecast

Pairs = Mapping[int, Floats]
"""The numbers of each term, by its key."""

_SMALL_JOINT, _MOST_AXES = 4096, 32
_REMEMBERED_ENTRIES = 2**15
# This times a pair gives the least and the most that its gain less its loss may truly be.
_BOUNDS = np.array([[1 - ROUNDING, -1 - ROUNDING], [1 + ROUNDING, -1 + ROUNDING]])


class Optimum(NamedTuple):
    """For each situation: the best option, and the pair that it is expected to bring."""

    choices: Integers
    pairs: Floats
    sources: list[Floats]  # The cache knows these by their identities, so they must stay alive.


class Expectation:
    """A small stage gets its variables' joint table. A large one sums its terms in the model."""

    def __init__(self, whole: Model, stage: Stage, cache: Cache) -> None:
        self.stage, self._whole, self._cache = stage, whole, cache
        decided = () if stage.decision is None else (stage.decision,)
        scopes = [stage.situation, decided, *[scope for _, scope in stage.terms]]
        variables = dict.fromkeys(chain(*scopes))
        self._sizes = [whole.sizes[at] for at in variables]
        self._small = math.prod(self._sizes) <= _SMALL_JOINT and len(variables) < _MOST_AXES
        self._kept = tuple(range(len(variables) if self._small else len(stage.situation + decided)))
        families = [whole.plain_tables[at].scope for at in stage.tables]
        variables = dict.fromkeys(chain(variables, stage.findings, *families))
        self._numbers = dict(zip(variables, range(len(variables)), strict=True))
        self._scopes = [self._local(scope) for _, scope in stage.terms]
        self._shape = self._sizes[: len(stage.situation)]
        self._options = whole.sizes[decided[0]] if decided else 1
        self._optima: LRU[Optimum] = LRU(64)
        self._solvers: dict[bool, tuple[list[Floats], Solver]] = {}

    def best(self, terms: Pairs, evidence: Evidence, settings: Settings) -> Optimum:
        sources, evidence = [terms[key] for key, _ in self.stage.terms], self._own(evidence)
        key = evidence.key(), *map(id, sources)
        if not (optimum := self._optima.get(key)):
            pairs = self._expected(sources, evidence, settings)
            choices, best = chosen(pairs.reshape(-1, self._options, 2))
            optimum = Optimum(choices.reshape(self._shape), best.reshape(*self._shape, 2), sources)
            entries = best.size + sum([each.size for each in sources])
            self._optima.put(key, optimum, entries, max(entries, _REMEMBERED_ENTRIES))
        return optimum

    def for_cases(
        self, terms: Pairs, evidence: Evidence, cases: Cases, settings: Settings, watch: Watch
    ) -> tuple[Floats, Floats]:
        """Of the last stage: each case's pair, and its ln P(e)."""
        solver = self._solver([terms[key] for key, _ in self.stage.terms], settings, summing=True)
        soft = {self._numbers[variable]: logs for variable, logs in cases.soft.items()}
        cases = Cases(self._local(cases.variables), cases.codes, soft)
        total = len(solver.model.sizes)
        answer = solver.solve_cases(Query((total - 1,)), self._own(evidence), cases, watch)
        logs = log(np.nan_to_num(answer.posteriors.T))
        return pairs_in(logs), answer.log_total + logs[:, 0]

    def forecast(self, terms: Pairs, evidence: Evidence, settings: Settings) -> Forecast:
        """An earlier stage's numbers are not yet known, so they are taken to have no pattern."""
        random, sizes = np.random.default_rng(0), self._whole.sizes
        sources = [
            terms[key] if key in terms else random.random([*map(sizes.__getitem__, scope), 2])
            for key, scope in self.stage.terms
        ]
        solver, query = self._posed(sources, settings)
        return solver.forecast(query, self._own(evidence))

    def _expected(self, sources: list[Floats], evidence: Evidence, settings: Settings) -> Floats:
        """The pair of each situation and option."""
        if self._small and not (self.stage.tables or evidence):  # Nothing is left to chance.
            return self._summed(sources)
        solver, query = self._posed(sources, settings)
        logs = solver.solve(query, evidence).logs
        if not query.kept:  # The only question was whether the findings are possible.
            return self._summed(sources)
        if not self._small:
            return pairs_in(logs.reshape(-1, 3))
        rows = logs.reshape(math.prod(self._shape) * self._options, 1, -1)
        with np.errstate(invalid="ignore"):
            weights = np.exp(rows - rows.max(axis=2, keepdims=True))
        weights /= weights.sum(axis=2, keepdims=True)
        return weights @ self._summed(sources).reshape(len(rows), -1, 2)

    def _posed(self, sources: list[Floats], settings: Settings) -> tuple[Solver, Query]:
        needed = math.prod(self._shape) * self._options * 3 * BYTES_PER_JOINT_ENTRY
        if needed > settings.memory_budget and self.stage.decision is not None:
            raise BudgetError(
                f"the policy of {self._whole.variables[self.stage.decision].name!r} depends on "
                f"{len(self._shape)} variables, and needs {bytes_text(min(needed, 1e300))} of a "
                f"budget of {bytes_text(settings.memory_budget)}: allow more, or give findings"
            )
        solver = self._solver(sources, settings, summing=not self._small)
        total = () if self._small else (len(solver.model.sizes) - 1,)
        return solver, Query(kept=self._kept + total, relative=True)

    def _solver(self, sources: list[Floats], settings: Settings, summing: bool) -> Solver:
        known, solver = self._solvers.get(summing, ([], None))
        if not solver or (summing and list(map(id, known)) != list(map(id, sources))):
            model, cache = self._model, solver.cache if solver else self._cache.for_another_model()
            if summing:
                terms = [(self._scopes[at], sources[at]) for at in self._chain_order]
                model = with_total(model, terms)
            solver = Solver(model, settings, cache)
            self._solvers[summing] = sources, solver
        return solver if solver.settings is settings else solver.under(settings)

    @cached_property
    def _chain_order(self) -> list[int]:
        return chain_order(self._model, self._scopes)

    @cached_property
    def _model(self) -> Model:
        tables = map(self._whole.plain_tables.__getitem__, self.stage.tables)
        return Model(
            tuple(map(self._whole.variables.__getitem__, self._numbers)),
            tuple([Table(self._local(scope), values) for scope, values in tables]),
            directed=False,
        )

    def _summed(self, sources: list[Floats]) -> Floats:
        """The sum of the terms' pairs, for each entry of the joint table."""
        total, axes = np.zeros((*self._sizes, 2)), range(len(self._sizes))
        for pairs, scope in zip(sources, self._scopes, strict=True):
            others = [axis for axis in axes if axis not in scope]
            view = total.transpose(*others, *scope, -1)
            view += pairs
        return total

    def _own(self, evidence: Evidence) -> Evidence:
        """The findings that this stage needs, on its own model."""
        if not (needed := self.stage.findings):
            return Evidence()
        owners, old, new = self._whole.owners, self._whole.offsets, self._model.offsets
        seen = [(slot, owners[slot]) for slot in evidence.observed if owners[slot] in needed]
        weighted = [each for each in evidence.weighted if each.variable in needed]
        return Evidence(
            tuple([slot - old[at] + new[self._numbers[at]] for slot, at in seen]),
            tuple([each._replace(variable=self._numbers[each.variable]) for each in weighted]),
        )

    def _local(self, scope: Scope) -> Scope:
        return tuple([self._numbers[at] for at in scope])


def chosen(pairs: Floats) -> tuple[Integers, Floats]:
    """In each row of pairs, the first option that is as good as any, and its pair.

    NaN marks an option that cannot occur. A row with no other gets the first, and a pair of zeros.
    """
    rows, options, _ = pairs.shape
    if options == 1:
        return np.zeros(rows, np.intp), np.fmax(pairs[:, 0], 0)
    # NumPy is far quicker with the long axis last.
    least, most = np.fmax(_BOUNDS @ pairs.T.reshape(2, -1), -np.inf).reshape(2, options, rows)
    choices = (most >= least.max(axis=0)).argmax(axis=0)
    places = np.arange(0, rows * options, options) + choices
    return choices, np.fmax(pairs.reshape(-1, 2).take(places, axis=0), 0)
