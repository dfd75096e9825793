"""Decides when a kind of query has earned a compiled program, and whether to use it.

Each direct query is charged, in modelled seconds, to the programs that could have answered it. A
program is compiled once that account passes the cost of compiling.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Literal

from sumout.engine.cache import Cache
from sumout.engine.layout import numba_is_loaded
from sumout.engine.request import Request
from sumout.model.arrays import Scope
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.settings import Settings
from sumout.model.watch import Watch
from sumout.planning.plan import SECONDS_TO_LOAD_NUMBA, Plan

if TYPE_CHECKING:
    from sumout.engine.program import Program

Task = Literal["marginals", "mpe", "max-marginals", "map", "joint"]
_GENERAL_TASKS = "marginals", "mpe", "max-marginals"

_SECONDS_TO_COMPILE_A_TABLE = 1.5e-3
_REFUSED = -math.inf  # as an account: no more work can earn a program that cannot be built


def _preparing_seconds(tables: int) -> float:
    """What a direct query takes to absorb its evidence and to plan."""
    return 2e-4 + 8e-5 * tables


class Programs:
    """A general program serves any evidence, and its key is its task. Another's is its request."""

    def __init__(self, model: Model, settings: Settings, cache: Cache) -> None:
        self._model, self._settings, self._cache = model, settings, cache
        self._everything = tuple(range(len(model.variables)))
        self._room = settings.memory_budget if settings.device == "cpu" else 0
        self._surely_quick = _preparing_seconds(len(model.plain_tables))

    def quickest(self, task: Task, evidence: Evidence, variables: Scope | None) -> Program | None:
        """A program that is quicker than answering directly, if there is or should now be one."""
        program = self._cache.programs.get(task)
        if program and program.bytes <= self._room and program.seconds <= self._surely_quick:
            return program
        # A program for any evidence cannot prune, so a slow one may lose to a small query.
        direct = self._cache.direct.get(
            (task, variables is None), math.inf if variables is None else 0.0
        )
        to_beat = max(self._surely_quick, direct)
        for key, request in self._candidates(task, evidence, variables):
            if (program := self.earned(key, request)) and program.seconds <= to_beat:
                return program
        return None

    def charge(self, task: Task, evidence: Evidence, variables: Scope | None, plan: Plan) -> None:
        """Note the work of a query that was answered directly."""
        seconds = plan.seconds + _preparing_seconds(len(plan.schedule.tree.problem.scopes))
        self._cache.direct.put((task, variables is None), seconds)
        for key, _ in self._candidates(task, evidence, variables):
            self.spend(key, seconds)

    def spend(self, key: Hashable, seconds: float) -> None:
        account = key, self._room
        self._cache.spent.put(account, self._cache.spent.get(account, 0.0) + seconds)

    def expect_many(self) -> None:
        self._cache.eager = True
        if program := self.earned("marginals", Request(self._everything, self._everything)):
            program.solve(Evidence(), None)  # does the steps that no evidence will reach

    def earned(self, key: Hashable, request: Request, insist: bool = False) -> Program | None:
        """The program under `key`, compiled now if the work spent without it exceeds its cost."""
        cache, account = self._cache, (key, self._room)
        if program := cache.programs.get(key):
            return program if program.bytes <= self._room else None
        cost = _SECONDS_TO_COMPILE_A_TABLE * len(self._model.plain_tables)
        cost += 0 if numba_is_loaded() else SECONDS_TO_LOAD_NUMBA
        credit = cost if insist or (cache.eager and key in _GENERAL_TASKS) else 0
        affordable = self._room > 0 and cost < self._settings.time_budget / 4
        if not affordable or cache.spent.get(account, 0.0) + credit < cost:
            return None
        from sumout.engine.compiler import compile_request

        with cache.compiling, Watch(self._settings.changed(time_limit=None)) as watch:
            if cache.programs.get(key) or cache.spent.get(account) == _REFUSED:
                return cache.programs.get(key)  # Another thread has just dealt with it.
            watch.begin("compiling", 0)
            if program := compile_request(self._model, request, self._room, watch):
                cache.programs.put(key, program, program.bytes, self._room)
            cache.spent.put(account, 0.0 if program else _REFUSED)
        return program

    def _candidates(
        self, task: Task, evidence: Evidence, variables: Scope | None
    ) -> Iterator[tuple[Hashable, Request]]:
        """The programs that could answer: for any evidence, or for findings on these variables."""

        def request(inputs: Scope, asked: Scope) -> Request:
            return Request(
                inputs,
                targets=asked if task in ("marginals", "max-marginals") else (),
                maximised=asked if task in ("mpe", "max-marginals", "map") else (),
                kept=asked if task == "joint" else (),
            )

        if task in _GENERAL_TASKS:
            yield task, request(self._everything, self._everything)
        if variables is not None:
            pruned = request(tuple(sorted(evidence.variables(self._model))), variables)
            yield pruned, pruned
