"""Chooses between answering a query directly and compiling a program for its kind."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from sumout.engine.cache import Cache
from sumout.engine.device import device_namespace
from sumout.engine.job import Job
from sumout.engine.leaves import Leaves
from sumout.engine.request import Request
from sumout.engine.workers import check_executor
from sumout.model.arrays import Scope
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.settings import Settings
from sumout.model.watch import Watch
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted
from sumout.planning.slicing import make_plan
from sumout.planning.tree import Problem

if TYPE_CHECKING:
    from sumout.engine.program import Program

Task = Literal["marginals", "mpe", "max-marginals", "map", "joint"]
_GENERAL_TASKS = "marginals", "mpe", "max-marginals"  # One program serves any evidence.

_REMEMBERED_STEPS = 100_000
_SECONDS_TO_LOAD_NUMBA = 0.6
_SECONDS_TO_COMPILE_A_TABLE = 1.5e-3
_SECONDS_TO_PREPARE_A_TABLE = 8e-5
_SECONDS_PER_QUERY = 2e-4
_REFUSED = -math.inf  # as the work spent: no more of it can earn a program that cannot be built


class Engine:
    """A model, its settings and its cache. The queries are functions of these."""

    def __init__(self, model: Model, settings: Settings, cache: Cache) -> None:
        device_namespace(settings.device)
        check_executor(settings.executor)
        self.model, self.settings, self.cache = model, settings, cache

    @cached_property
    def everything(self) -> Scope:
        return tuple(range(len(self.model.variables)))

    @cached_property
    def _surely_quick(self) -> float:
        """A program that takes no longer is always used."""
        return _SECONDS_TO_PREPARE_A_TABLE * len(self.model.plain_tables) + _SECONDS_PER_QUERY

    @cached_property
    def _room(self) -> int:
        """The memory for programs, which run only on the CPU."""
        return self.settings.memory_budget if self.settings.device == "cpu" else 0

    def plan(
        self, problem: Problem, wanted: Wanted, watch: Watch, runs: int = 1, at_once: int = 1
    ) -> Plan:
        """The plan for a problem, to be run for so many cases, and so many of them at once."""
        budget = self.settings.memory_budget // at_once, self.settings.time_budget
        key = problem, wanted, budget, runs
        if not (plan := self.cache.plans.get(key)):
            plan = make_plan(problem, wanted, *budget, watch.advance, runs)
            self.cache.plans.put(key, plan, len(plan.schedule.steps), _REMEMBERED_STEPS)
        return plan

    def job(self, plan: Plan, leaves: Leaves, watch: Watch) -> Job:
        return Job(plan, leaves.potentials, self.settings, watch)

    def program(self, task: Task, evidence: Evidence, variables: Scope | None) -> Program | None:
        """A program that is quicker than answering directly, if there is or should now be one."""
        program = self.cache.programs.get(task)
        if program and program.bytes <= self._room and program.seconds <= self._surely_quick:
            return program
        # A program for any evidence cannot prune, so a slow one may lose to a small query.
        direct = self.cache.direct.get(
            (task, variables is None), math.inf if variables is None else 0.0
        )
        to_beat = max(self._surely_quick, direct)
        for key, request in self._candidates(task, evidence, variables):
            if (program := self.earned(key, request)) and program.seconds <= to_beat:
                return program
        return None

    def charge(self, task: Task, evidence: Evidence, variables: Scope | None, plan: Plan) -> None:
        """Note the work of a query that was answered directly."""
        tables = len(plan.schedule.tree.problem.scopes)
        seconds = plan.seconds + _SECONDS_TO_PREPARE_A_TABLE * tables + _SECONDS_PER_QUERY
        self.cache.direct.put((task, variables is None), seconds)
        for key, _ in self._candidates(task, evidence, variables):
            self.spend(key, seconds)

    def spend(self, key: Hashable, seconds: float) -> None:
        account = key, self._room
        self.cache.spent.put(account, self.cache.spent.get(account, 0.0) + seconds)

    def compile(self) -> None:
        self.cache.eager = True
        if program := self.earned("marginals", Request(self.everything, self.everything)):
            program.solve(Evidence(), None)  # does the steps that no evidence will reach

    def earned(self, key: Hashable, request: Request, insist: bool = False) -> Program | None:
        """The program under `key`, compiled now if the work spent without it exceeds its cost."""
        cache, account = self.cache, (key, self._room)
        if program := cache.programs.get(key):
            return program if program.bytes <= self._room else None
        cost = _SECONDS_TO_COMPILE_A_TABLE * len(self.model.plain_tables)
        cost += _SECONDS_TO_LOAD_NUMBA * ("sumout.engine.sparse" not in sys.modules)
        credit = cost if insist or (cache.eager and key in _GENERAL_TASKS) else 0
        affordable = self._room > 0 and cost < self.settings.time_budget / 4
        if not affordable or cache.spent.get(account, 0.0) + credit < cost:
            return None
        from sumout.engine.compiler import compile_request

        with cache.compiling, Watch(self.settings.changed(time_limit=None)) as watch:
            if cache.programs.get(key) or cache.spent.get(account) == _REFUSED:
                return cache.programs.get(key)  # Another thread has just dealt with it.
            watch.begin("compiling", 0)
            if program := compile_request(self.model, request, self._room, watch):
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
            yield task, request(self.everything, self.everything)
        if variables is not None:
            pruned = request(tuple(sorted(evidence.variables(self.model))), variables)
            yield pruned, pruned
