"""What every query works with: plans and jobs to answer directly, or else compiled programs."""

from functools import cached_property

from sumout.engine.cache import Cache
from sumout.engine.device import device_namespace
from sumout.engine.job import Job
from sumout.engine.leaves import Leaves
from sumout.engine.programs import Programs
from sumout.engine.workers import check_executor
from sumout.model.arrays import Scope
from sumout.model.model import Model
from sumout.model.settings import Settings
from sumout.model.watch import Watch
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted
from sumout.planning.slicing import make_plan
from sumout.planning.tree import Problem

_REMEMBERED_STEPS = 100_000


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
    def programs(self) -> Programs:
        return Programs(self.model, self.settings, self.cache)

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
