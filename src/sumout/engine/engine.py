"""Chooses between answering a query directly and compiling a program for its kind."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable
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
    def _room_for_programs(self) -> int:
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
        """A program that answers this query, if there is one or one has now earned its cost."""
        program = self.cache.programs.get(task)
        if program and program.bytes <= self._room_for_programs:
            return program
        return self.earned(*self._account(task, evidence, variables))

    def charge(self, task: Task, evidence: Evidence, variables: Scope | None, plan: Plan) -> None:
        """Note the work of a query that had no program."""
        preparing = _SECONDS_TO_PREPARE_A_TABLE * len(plan.schedule.tree.problem.scopes)
        self.spend(self._account(task, evidence, variables)[0], plan.seconds + preparing + 2e-4)

    def spend(self, key: Hashable, seconds: float) -> None:
        account = key, self._room_for_programs
        self.cache.spent.put(account, self.cache.spent.get(account, 0.0) + seconds)

    def compile(self) -> None:
        self.cache.eager = True
        if program := self.program("marginals", Evidence(), None):
            program.solve(Evidence(), None)  # loads the kernel, and does what no evidence reaches

    def earned(self, key: Hashable, request: Request, insist: bool = False) -> Program | None:
        """The program under `key`, compiled now if the work spent without it exceeds its cost."""
        room = self._room_for_programs
        if program := self.cache.programs.get(key):
            return program if program.bytes <= room else None
        spent = self.cache.spent.get((key, room), 0.0)
        cost = _SECONDS_TO_COMPILE_A_TABLE * len(self.model.plain_tables)
        cost += _SECONDS_TO_LOAD_NUMBA * ("sumout.engine.sparse" not in sys.modules)
        if insist or (self.cache.eager and key in _GENERAL_TASKS):
            spent += cost
        if not room or spent < cost or cost > self.settings.time_budget / 4:
            return None
        from sumout.engine.compiler import compile_request

        with self.cache.compiling, Watch(self.settings.changed(time_limit=None)) as watch:
            if self._is_refused(key) or self.cache.programs.get(key):  # by another thread
                return self.cache.programs.get(key)
            watch.begin("compiling", 0)
            if program := compile_request(self.model, request, room, watch):
                self.cache.programs.put(key, program, program.bytes, room)
            self.cache.spent.put((key, room), 0.0 if program else -math.inf)
        return program

    def _is_refused(self, key: Hashable) -> bool:
        return self.cache.spent.get((key, self._room_for_programs)) == -math.inf

    def _account(
        self, task: Task, evidence: Evidence, variables: Scope | None
    ) -> tuple[Hashable, Request]:
        """The program for any evidence or, failing that, for findings on these variables."""
        general = task in _GENERAL_TASKS and not (task == "marginals" and self._is_refused(task))
        inputs = self.everything if general else tuple(sorted(evidence.variables(self.model)))
        asked = self.everything if general or variables is None else variables
        request = Request(
            inputs,
            targets=asked if task in ("marginals", "max-marginals") else (),
            maximised=asked if task in ("mpe", "max-marginals", "map") else (),
            kept=asked if task == "joint" else (),
        )
        return task if general else request, request
