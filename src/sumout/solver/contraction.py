"""The usual route: improve the tree, slice it, and run it on the back end that is quickest."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

from sumout.model.errors import BudgetError
from sumout.model.query import Answer, Cases, Query
from sumout.planning import costs
from sumout.planning.plan import Budget, Plan
from sumout.planning.planner import Pause, Planner
from sumout.planning.schedule import Wanted
from sumout.planning.slicing import sliced_plan
from sumout.runtime import kernels
from sumout.runtime.device import Device, device_of
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Watch
from sumout.solver.cache import Cache, Tactics
from sumout.solver.outline import Outline

if TYPE_CHECKING:
    from sumout.backends.compiled.program import Program
    from sumout.planning.forecast import Forecast

DENSE, KERNEL, GPU = "dense", "kernel", "gpu"

LONGEST_PLANNING = 8.0
_LARGEST_BUFFER = 2.5e8  # bytes. The kernel keeps every table, and the dense back end frees them.
_MOST_COPIES = 3  # of one table in the kernel, each with another order of axes
_BYTES_PER_PLANNED_STEP = 500


class Placement:
    """A plan, the back end that will run it, and the seconds that this takes. It has no numbers."""

    def __init__(
        self, plan: Plan, route: str, seconds: float, kinds: tuple[list[int], float] = ([], 0.0)
    ) -> None:
        self.plan, self.route, self.seconds, self.kinds = plan, route, seconds, kinds
        self.program: Program | None = None

    @property
    def buffer_bytes(self) -> float:
        """What the kernel keeps. BLAS needs most of its operands in another order too."""
        schedule = self.plan.schedule
        if self.route != KERNEL:
            return 0
        entries = sum(schedule.sizes)
        if costs.BLAS in self.kinds[0]:
            steps = zip(schedule.lefts, schedule.rights, self.kinds[0], strict=True)
            operands = {table for *pair, kind in steps if kind == costs.BLAS for table in pair}
            entries += sum(map(schedule.sizes.__getitem__, operands))
        return entries * costs.BYTES_PER_ENTRY

    @property
    def kept_bytes(self) -> float:
        return self.buffer_bytes + len(self.plan.schedule.lefts) * _BYTES_PER_PLANNED_STEP


class Contraction:
    """One query on its way through the planner. It may be run for many `cases`.

    On the host, so many `sharers` would divide those among them.
    """

    def __init__(
        self,
        outline: Outline,
        settings: Settings,
        cache: Cache,
        pause: Pause,
        cases: int = 0,
        sharers: int = 1,
    ) -> None:
        self.outline, self._settings, self._cache, self._pause = outline, settings, cache, pause
        self._cases, self._sharers = cases, sharers
        # Samples depend on the tree, so their tree must not depend on whether numba is loaded.
        self._startup = costs.startup_seconds()
        if outline.query.random and not kernels.status.broken:
            self._startup = costs.IMPORTING_NUMBA + costs.LOADING_KERNELS
        self._placement: Placement | None = None

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.outline.tree, costs.ENTRY_WEIGHT, self._startup, self._pause)

    def placed(self, most_planning: float = LONGEST_PLANNING) -> Placement:
        """The best plan found in so many seconds, and where to run it. Check that it fits."""
        if self._placement is None:
            budget, most_planning, key = self._terms(most_planning)
            if not (placement := self._cache.placements.get(key)) or self._is_crowded(placement):
                placement = self._place(budget, most_planning)
                room = max(min(budget.memory / 2, 2 * _LARGEST_BUFFER), 1e7)
                self._cache.placements.put(key, placement, placement.kept_bytes, room)
            self._placement = placement
        return self._placement

    def planning_rounds(self) -> Iterator[float]:
        """Yield the seconds of each of the first rounds of `placed`, and run it when resumed."""
        _, most_planning, key = self._terms(LONGEST_PLANNING)
        prices = costs.HOST if self._settings.device == "cpu" else costs.GPU
        while not self._cache.placements.get(key) and self.planner.pays(
            prices.product, most_planning
        ):
            yield self.planner.next_round
            self.planner.run_round()

    def _is_crowded(self, placement: Placement) -> bool:
        """Whether others have since taken the GPU's memory that a placement counts on."""
        device = device_of(self._settings.device) if placement.route == GPU else None
        return bool(device and placement.plan.peak_bytes > device.usable_bytes())

    def _terms(self, most_planning: float) -> tuple[Budget, float, Hashable]:
        """The budget, the time for planning, and the key of a placement made on those terms."""
        settings, leaves = self._settings, self.outline.leaves
        budget = host_budget(settings)
        most_planning = min(most_planning, LONGEST_PLANNING, budget.seconds / 4)
        effort = math.frexp(most_planning)[1], self._cases.bit_length(), self._startup
        key = leaves.problem, leaves.wanted, budget, settings.device, self._sharers, effort
        return budget, most_planning, key

    def seconds(self) -> float:
        """For the whole route. A query that was just asked finds most of its work done."""
        placement = self.placed()
        share = self.outline.redone if placement.route == KERNEL else 1
        return max(costs.QUERY, share * (self.outline.preparing_seconds + placement.seconds))

    def forecast(self) -> Forecast:
        from sumout.planning.forecast import Forecast

        placement = self.placed()
        found = Forecast.of(
            placement.plan, placement.route, "cuda" if placement.route == GPU else "cpu"
        )
        if placement.route != KERNEL:
            return found
        return found.by(KERNEL, seconds=placement.seconds, peak_bytes=placement.buffer_bytes)

    def run(self, query: Query, watch: Watch, cases: Cases | None = None) -> Answer:
        placement, reduced = self.placed(), self.outline.reduced_query(query)
        route, answer = placement.route, None
        if route == KERNEL:
            answer = self._run_kernel(placement, reduced, watch)
        if answer is None:  # The kernel gives up on numbers that floats cannot hold.
            route = DENSE if route == KERNEL else route
            answer = self._run_densely(placement, reduced, watch, cases)
        self._cache.last_route = route
        if not cases and answer.log_total == -math.inf:
            return answer
        answer = self.outline.restored(query, answer)
        if query.random:
            from sumout.backends.dense.sampling import sample_forward

            reduction, memory = self.outline.reduction, self._settings.memory_budget
            sample_forward(reduction, answer.states, query.random, memory, watch)
        return answer

    def _place(self, budget: Budget, most_planning: float) -> Placement:
        runs, on_device = self.outline.leaves.wanted.passes * max(1, self._cases), None
        if device := self._promising_device():
            memory = min(device.usable_bytes(), self._settings.memory or math.inf)
            self.planner.improve(runs * costs.GPU.product, most_planning)
            plan = self._plan(Budget(memory, budget.seconds, prices=costs.GPU))
            if self._cache.tactics.route == GPU:
                return Placement(plan, GPU, self._seconds(plan))
            if plan.fits:
                on_device = Placement(plan, GPU, self._seconds(plan) + _starting(device))
                most_planning = min(most_planning, on_device.seconds)
        self.planner.improve(runs * costs.HOST.product, most_planning)
        on_host = self._on_host(self._plan(budget), self._cache.tactics)
        if on_device is None:
            return on_host
        quicker = on_device.seconds * costs.GPU_MARGIN < on_host.seconds / self._sharers
        return on_device if quicker or not on_host.plan.fits else on_host

    def _promising_device(self) -> Device | None:
        """The GPU, unless even its calls alone would take longer than the host needs."""
        device, tree = device_of(self._settings.device), self.outline.tree
        if not device or self._cache.tactics.route == GPU:
            return device
        calls = _starting(device) + len(tree.merges) * costs.GPU.step
        slow = self.outline.seconds * max(1, self._cases) > calls * costs.GPU_MARGIN
        return device if slow else None

    def _plan(self, budget: Budget) -> Plan:
        problem, cuts = self.outline.leaves.problem, self._cache.tactics.cuts
        plan = sliced_plan(self.planner, self.outline.leaves.wanted, budget, cuts)
        if problem.blocks and not self._cases and (plan.cutset or not plan.fits):
            # Only maximised variables could be cut. Their joint table can be sliced in any way.
            entries = math.prod(map(problem.sizes.__getitem__, problem.maximised))
            if entries * costs.BYTES_PER_JOINT_ENTRY < budget.memory:
                whole = self._joint_plan(budget)
                if whole.fits and (whole.seconds < plan.seconds or not plan.fits):
                    return whole
        return plan

    def _joint_plan(self, budget: Budget) -> Plan:
        from sumout.planning.planner import greedy_tree

        problem = self.outline.leaves.problem
        problem = problem._replace(kept=problem.maximised, maximised=frozenset(), blocks=())
        first = greedy_tree(problem, self._pause)
        planner = Planner(first, costs.ENTRY_WEIGHT, self._startup, self._pause)
        planner.improve(budget.prices.product, self.planner.spent)
        return sliced_plan(planner, Wanted(), budget, self._cache.tactics.cuts)

    def _seconds(self, plan: Plan) -> float:
        """On dense tables, for all the cases, with all the workers."""
        at_once = cases_at_once(plan, self._cases)
        each = costs.dense_seconds(plan.schedule, plan.budget.prices, at_once) * plan.slices
        return each * max(1, self._cases / at_once) / plan.workers

    def _on_host(self, plan: Plan, tactics: Tactics) -> Placement:
        schedule, query = plan.schedule, self.outline.query
        buffer = sum(schedule.sizes) * costs.BYTES_PER_ENTRY
        too_large = buffer > min(plan.budget.memory / _MOST_COPIES, _LARGEST_BUFFER)
        reads_tables = query.random or (query.count and schedule.problem.kept)
        if too_large or reads_tables or self._cases or plan.cutset or tactics.route in (DENSE, GPU):
            return Placement(plan, DENSE, self._seconds(plan))
        dense, startup = self._seconds(plan), costs.startup_seconds()
        if dense > startup or (tactics.route and startup < math.inf):
            kinds = costs.kernel_steps(schedule, tactics.prices)
            seconds = kinds[1] + costs.laying_out_seconds(schedule, tactics.prices)
            if (seconds + startup < dense and seconds < plan.budget.seconds) or tactics.route:
                return Placement(plan, KERNEL, seconds, kinds)
        return Placement(plan, DENSE, dense)

    def _run_kernel(self, placement: Placement, query: Query, watch: Watch) -> Answer | None:
        leaves, schedule = self.outline.leaves, placement.plan.schedule
        if placement.program is None:
            from sumout.backends.compiled.assembly import assembled
            from sumout.backends.compiled.program import Program

            placement.program = Program(schedule, assembled(schedule, *placement.kinds), leaves)
        watch.begin("solving", 0)
        watch.advance()
        return placement.program.run(leaves, query, pause=watch.advance)

    def _run_densely(
        self, placement: Placement, query: Query, watch: Watch, cases: Cases | None
    ) -> Answer:
        from sumout.backends.dense.answers import answer, job_of

        if not placement.plan.fits:
            raise BudgetError(self.forecast().refusal())
        leaves, settings = self.outline.leaves, self._settings
        device = device_of(settings.device) if placement.route == GPU else None
        settings = settings._replace(executor=None) if device else settings._replace(device="cpu")
        with device.in_use() if device else nullcontext():
            job = job_of(placement.plan, leaves, settings, watch, cases)
            if query.random:
                from sumout.backends.dense.sampling import sample

                return sample(
                    job, query.count, self.outline.reduction.model.state_type, query.random
                )
            return answer(job, leaves, query)


def _starting(device: Device) -> float:
    return 0.0 if device.started else costs.STARTING_A_GPU


def host_budget(settings: Settings) -> Budget:
    memory, seconds = settings.memory_budget, settings.time_budget
    if settings.executor is None:
        return Budget(memory, seconds, settings.threads)
    from sumout.runtime.workers import worker_count

    return Budget(memory, seconds, worker_count(settings), remote=True)


def cases_at_once(plan: Plan, cases: int) -> int:
    """How many cases go side by side through the dense back end."""
    if cases <= 1:
        return 1
    roomy = costs.HOST_BATCH_BYTES if plan.budget.prices == costs.HOST else costs.GPU_BATCH_BYTES
    return max(1, min(cases, int(min(roomy, plan.budget.memory) // plan.peak_bytes)))
