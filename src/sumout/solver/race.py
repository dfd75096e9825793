"""For MPE and MAP, search and contraction take turns, since nothing tells which will win.

Contraction goes in stages whose times are known. Before each, the search catches up to a share of
what contraction will then have taken. Those seconds are modelled, so the race can be repeated.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from sumout.model.errors import BudgetError
from sumout.model.evidence import Evidence
from sumout.model.query import Answer, Query
from sumout.planning import costs
from sumout.reduce.relevance import absorbed
from sumout.runtime import kernels
from sumout.runtime.amounts import duration_text
from sumout.runtime.watch import Watch, now
from sumout.solver.contraction import Contraction
from sumout.solver.outline import Outline, outlined
from sumout.solver.searches import MapSearch, MpeSearch, Search, has_sums

if TYPE_CHECKING:
    from sumout.planning.forecast import Forecast
    from sumout.solver.solver import Solver

SEARCH = "search"

LONGEST_SEARCH = 60.0
"""The seconds that a search gets, if there is no time limit and no contraction would fit."""

_EASY = 0.5  # seconds of contraction, which is about what loading the search takes
_TRIFLING = 0.02
_TRIAL = 0.2  # seconds of search by which a case is judged, before planning is
_HOPELESS = 1e10  # seconds by a first tree, from which planning seldom leads anywhere
_SHARE, _SHARE_IF_HOPELESS = 0.4, 3.0
_FEW = 20  # explanations. Contraction gets each further one for less than the search does.
_BYTES_PER_STATE = 32  # for each explanation that a search keeps
_DENSE = 30  # pairs of variables for each variable. The width is at least that.


class Race:
    def __init__(self, solver: Solver, query: Query, evidence: Evidence, watch: Watch) -> None:
        self._solver, self._query, self._evidence, self._watch = solver, query, evidence, watch
        self._reduction = absorbed(solver.model, evidence, query.asked, maximised=query.maximised)
        self._has_sums = has_sums(self._reduction, query)
        self._forced, self._spent = solver.cache.tactics.route == SEARCH, 0.0

    @cached_property
    def _rough(self) -> Outline:
        """Before any reduction that takes time."""
        solver, pause = self._solver, self._watch.advance
        return outlined(solver.model, self._query, self._evidence, solver.cache, pause, runs=0)

    @cached_property
    def _contraction(self) -> Contraction:
        return self._solver.contraction(self._query, self._evidence, self._watch, self._rough)

    def will_search(self) -> bool:
        status = kernels.status
        model, count = self._solver.model, self._query.count
        if count * model.offsets[-1] * _BYTES_PER_STATE > self._solver.settings.memory_budget:
            return False
        if self._forced or (status.can_search and not self._has_sums and count <= _FEW):
            return True
        if self._has_sums:
            return self._contraction.outline.seconds > _TRIFLING + costs.startup_seconds()
        return self._rough.seconds > max(_TRIFLING, _EASY - status.seconds_without_search)

    def seconds(self) -> float:
        """What it took. Before it has run: what a short search takes, or else contraction."""
        if self._spent:
            return self._spent
        if self.will_search() and self._rough.seconds > costs.SLOW:
            search, most = self._search(), min(self._rough.seconds * _SHARE, _TRIAL)
            for _ in search.steps():
                self._watch.advance()
                if search.seconds > most:
                    break
            if search.result()[1] == -math.inf:
                return search.seconds + len(self._reduction.tables) * costs.ABSORBING
        return self._contraction.seconds()

    def forecast(self) -> Forecast:
        found = self._contraction.forecast()
        if not self.will_search():
            return found
        seconds = found.seconds * (1 + _SHARE) if found.fits else math.inf
        return found.by(SEARCH, seconds=seconds)

    def run(self, query: Query, watch: Watch) -> Answer:
        if self.will_search():
            search = self._search()
            try:
                answer = self._search_first(search)
            except BudgetError as error:
                error.best, error.bound = search.result()
                raise
            self._spent += search.seconds
            if answer:
                self._solver.cache.last_route = SEARCH
                return answer
            reached = search.result()
            del search  # Contraction may need all the memory.
        else:
            reached = Answer(-math.inf), math.inf
            if not self._has_sums and self._rough.seconds > _TRIFLING:
                kernels.status.seconds_without_search += self._rough.seconds
        try:
            answer = self._contraction.run(query, watch)
        except BudgetError as error:
            error.best, error.bound = reached
            raise
        self._spent += self._contraction.seconds()
        return answer

    def _search(self) -> Search:
        if self._has_sums and self._solver.model.hidden_variables:
            from sumout.solver.gates import GateSearch, chained_gates

            if chained_gates(self._reduction, self._query):
                memory = self._solver.settings.memory_budget
                return GateSearch(self._reduction, self._query, memory, self._general_search)
        return self._general_search()

    def _general_search(self) -> Search:
        memory, reduction = self._solver.settings.memory_budget, self._reduction
        largest = self._solver.cache.tactics.largest_step
        if self._has_sums:
            reduction = self._contraction.outline.reduction
        if self._has_sums and has_sums(reduction, self._query):
            return MapSearch(reduction, self._query, memory, largest, self._watch.advance)
        return MpeSearch(reduction, self._query, memory, largest)

    def _search_first(self, search: Search) -> Answer | None:
        """The search's answer, or None if contraction is to give one."""
        watch, steps, start = self._watch, search.steps(), now()
        watch.begin("searching", 0)
        for turn, reserve in self._turns():
            while search.seconds < turn and watch.seconds_left() > reserve:
                watch.advance()
                if next(steps, True):
                    answer, missed = search.result()
                    open_ties = search.ties_are_open() and not self._forced and self._is_easy()
                    return None if missed > -math.inf or open_ties else answer
                if turn == math.inf == watch.seconds_left() and now() > start + LONGEST_SEARCH:
                    raise BudgetError(
                        f"no contraction fits the budget, and {duration_text(LONGEST_SEARCH)} of "
                        "search did not finish: a time limit can allow more"
                    )
        return None

    def _turns(self) -> Iterator[tuple[float, float]]:
        """How far the search may go before each stage, and the time that it must leave."""
        tables = len(self._reduction.tables)
        stages = tables * (costs.ABSORBING + costs.FIRST_TREE)
        if not self._forced:
            yield stages * _SHARE_IF_HOPELESS, -math.inf
            share = _SHARE_IF_HOPELESS if self._rough.seconds > _HOPELESS else _SHARE
            if not self._has_sums:
                stages += min(self._rough.seconds / 2, tables * costs.SIMPLIFYING)
                yield stages * share, -math.inf
            share = _SHARE_IF_HOPELESS if self._contraction.outline.seconds > _HOPELESS else _SHARE
            for seconds in self._contraction.planning_rounds():
                yield (stages := stages + seconds) * share, -math.inf
            if (placement := self._contraction.placed()).plan.fits:
                yield (stages + placement.seconds) * _SHARE, 2 * placement.seconds
                return
        yield math.inf, -math.inf

    def _is_easy(self) -> bool:
        pairs = {table.scope for table in self._reduction.tables if len(table.scope) == 2}
        dense = len(pairs) > _DENSE * len(self._reduction.variables)
        return not dense and self._rough.seconds <= _EASY and self._contraction.placed().plan.fits
