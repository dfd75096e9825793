"""The one solver: every query that the engine answers comes through `solve` or `batch`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Protocol, Self

from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Answer, Cases, Query, Workload
from sumout.planning import costs
from sumout.runtime.kernels import KernelError, give_up, status
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Watch
from sumout.solver.cache import Cache
from sumout.solver.contraction import Contraction
from sumout.solver.outline import Outline, outlined
from sumout.solver.programs import COMPILED, Programs
from sumout.solver.tiny import JOINT, from_joint, is_tiny

if TYPE_CHECKING:
    from sumout.planning.forecast import Forecast
    from sumout.solver.batches import Batch

_MANY_GATES = 50  # noisy ones, with which even a first look at the whole model takes long
_FEW_STATES = 80  # A model with no more is looked at first, and seldom needs a search.


class AnySolver(Protocol):
    """What the engine's solver and each textbook method can do. Threads can share one."""

    @property
    def model(self) -> Model: ...
    @property
    def settings(self) -> Settings: ...

    def solve(self, query: Query, evidence: Evidence, watch: Watch | None = None) -> Answer:
        """Under impossible evidence, it raises an `ImpossibleEvidenceError` that names nothing."""

    def under(self, settings: Settings) -> Self:
        """The same solver, with all that it remembers, under other settings."""


class Route(Protocol):
    """A way to answer one query."""

    def seconds(self) -> float: ...
    def forecast(self) -> Forecast: ...
    def run(self, query: Query, watch: Watch) -> Answer: ...


class Solver:
    def __init__(self, model: Model, settings: Settings, cache: Cache) -> None:
        self.model, self.settings, self.cache = model, settings, cache
        self.programs = Programs(model, settings, cache)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.model, self.settings.portable(), self.cache)

    def under(self, settings: Settings) -> Solver:
        return Solver(self.model, settings, self.cache)

    def cache_for(self, model: Model) -> Cache:
        """This cache, if another model has the same structure: plans hold no numbers."""
        pairs = zip(self.model.tables, model.tables, strict=True)
        alike = all(
            old is new or (old.scope, type(old)) == (new.scope, type(new)) for old, new in pairs
        )
        return self.cache if alike else Cache(self.cache.tactics)

    def solve(self, query: Query, evidence: Evidence, watch: Watch | None = None) -> Answer:
        """Answer by a compiled program if a quick one is at hand, and otherwise directly."""
        try:
            compiled = self.programs.quickest(query, evidence)
            if compiled and (answer := compiled.run(query, evidence)):
                self.cache.last_route = COMPILED
            elif self._needs_no_plan(query, evidence):
                answer, self.cache.last_route = from_joint(self.model, query, evidence), JOINT
                self.programs.credit_query(query, evidence, costs.QUERY, self.settings.time_budget)
            elif watch:
                answer = self._route(query, evidence, watch).run(query, watch)
            else:
                answer = self._solve_directly(query, evidence)
        except KernelError as error:
            give_up(error)
            return self.solve(query, evidence, watch)
        if answer.log_total == -math.inf:
            raise ImpossibleEvidenceError
        return answer

    def forecast(self, query: Query, evidence: Evidence) -> Forecast:
        """What `solve` would do, if it were called now."""
        try:
            if compiled := self.programs.quickest(query, evidence):
                return compiled.forecast(self.settings)
            with Watch(self.settings) as watch:
                found = self._route(query, evidence, watch).forecast()
            return found.by(JOINT) if self._needs_no_plan(query, evidence) else found
        except KernelError as error:
            give_up(error)
            return self.forecast(query, evidence)

    def batch(self, query: Query, evidence: Evidence, cases: Workload, watch: Watch) -> Batch:
        """The quickest way to answer one query for many cases."""
        from sumout.solver.batching import quickest_batch

        try:
            return quickest_batch(self, query, evidence, cases, watch)
        except KernelError as error:
            give_up(error)
            return self.batch(query, evidence, cases, watch)

    def solve_cases(self, query: Query, evidence: Evidence, cases: Cases, watch: Watch) -> Answer:
        """A batch for cases that are all at hand, and its answer."""
        workload = Workload(cases.variables, cases.codes.shape[1], lambda: cases)
        return self.batch(query, evidence, workload, watch)(cases, watch)

    def seconds(self, query: Query, evidence: Evidence, watch: Watch) -> float:
        """What `solve` would take."""
        if compiled := self.programs.quickest(query, evidence):
            return compiled.program.seconds + costs.CALL
        return self._route(query, evidence, watch).seconds()

    def seems_slow(self, query: Query, evidence: Evidence) -> bool:
        """A rough judgement that costs little, and no more than the query itself would."""
        if self.programs.quickest(query, evidence):
            return False
        with Watch(self.settings) as watch:
            return self.contraction(query, evidence, watch).outline.seconds > costs.SLOW

    def compile(self) -> None:
        """Prepare now for many queries."""
        try:
            self.programs.expect_many()
        except KernelError as error:
            give_up(error)

    def contraction(
        self, query: Query, evidence: Evidence, watch: Watch, rough: Outline | None = None
    ) -> Contraction:
        outline = outlined(self.model, query, evidence, self.cache, watch.advance, rough=rough)
        return Contraction(outline, self.settings, self.cache, watch.advance)

    def _needs_no_plan(self, query: Query, evidence: Evidence) -> bool:
        if evidence.weighted or self.cache.tactics.route not in (None, JOINT):
            return False
        return bool(query.only_sums or query.kept) and is_tiny(self.model, query)

    def _solve_directly(self, query: Query, evidence: Evidence) -> Answer:
        with Watch(self.settings) as watch:
            route = self._route(query, evidence, watch)
            answer = route.run(query, watch)
        self.programs.credit_query(query, evidence, route.seconds(), watch.seconds_left())
        return answer

    def _route(self, query: Query, evidence: Evidence, watch: Watch) -> Route:
        """Contraction of the whole, unless a search or a query for each part may be quicker."""
        forced, whole = self.cache.tactics.route, None
        if query.count and not query.random and forced in (None, "search") and not status.broken:
            if self.model.offsets[-1] <= _FEW_STATES and not forced:
                whole = self.contraction(query, evidence, watch)
            if whole and whole.outline.seconds <= costs.SLOW:
                return whole
            from sumout.solver.race import Race

            return Race(self, query, evidence, watch)
        if len(query.targets) > 1 and self.model.directed and forced in (None, "parts"):
            if len(self.model.hidden_variables) < _MANY_GATES and not forced:
                whole = self.contraction(query, evidence, watch)
            if whole and whole.outline.seconds <= costs.SLOW:
                return whole
            from sumout.solver.parts import whole_or_parts

            return whole_or_parts(self, query, evidence, watch, whole)
        return self.contraction(query, evidence, watch)
