"""Plan a query, fixing variables one by one until it fits the memory: cutset conditioning."""

from collections import defaultdict
from collections.abc import Callable
from math import log

import numpy as np

from sumout.planning.core import Core
from sumout.planning.plan import SECONDS_PER_ENTRY, SECONDS_PER_PRODUCT, Plan
from sumout.planning.schedule import Schedule, Wanted
from sumout.planning.search import Effort, search
from sumout.planning.tree import Problem, Tree

_ENTRY_WEIGHT = 2 * SECONDS_PER_ENTRY / SECONDS_PER_PRODUCT
_LONGEST_SEARCH = 8.0
_COMFORTABLE_BYTES = 5e8  # Smaller slices stop sooner on Ctrl-C, and leave room for threads.
_FREE_OVERHEAD = 1.1
_WORTH_ANNEALING_SECONDS = 0.3
_REPAIR_MOVES = 400_000


def make_plan(
    problem: Problem,
    wanted: Wanted,
    memory: int,
    seconds: float,
    pause: Callable[[], None],
    runs: int = 1,
) -> Plan:
    """The best plan found for a query to be run `runs` times. Check that it `fits`."""
    passes = runs * (3 if wanted.beliefs or wanted.gradients else 1)
    effort = Effort(passes * SECONDS_PER_PRODUCT, _ENTRY_WEIGHT, min(_LONGEST_SEARCH, seconds / 4))
    core = Core(problem)
    tree = search(core.problem, effort, pause)
    plan = Plan.of(Schedule(core.expand(tree), wanted), {}, memory, seconds)
    while plan.peak_bytes > min(memory, _COMFORTABLE_BYTES) and plan.seconds <= seconds:
        variable = _best_cut(plan.schedule)
        if variable is None:
            break
        tree = Tree(tree.problem.conditioned_on(variable), tree.merges, tree.scopes)
        if plan.seconds > _WORTH_ANNEALING_SECONDS:
            tree = _repaired(tree, pause)
        cutset = {**plan.cutset, variable: problem.sizes[variable]}
        sliced = Plan.of(Schedule(core.expand(tree), wanted), cutset, memory, seconds)
        if plan.fits and (sliced.seconds > plan.seconds * _FREE_OVERHEAD or not sliced.fits):
            break
        plan = sliced
        pause()
    return plan


def _best_cut(schedule: Schedule) -> int | None:
    """The variable that frees the most memory for the work that it repeats."""
    problem = schedule.tree.problem
    memory: dict[int, float] = defaultdict(float)
    work: dict[int, float] = defaultdict(float)
    for step, products in zip(schedule.steps, schedule.products, strict=True):
        tables = step.result, step.left, step.right
        cost = products + _ENTRY_WEIGHT * schedule.sizes[step.result]
        work[-1] += cost
        for variable in schedule.scopes[step.left] | schedule.scopes[step.right]:
            work[variable] += cost
        for table in tables:
            weight = schedule.sizes[table] ** 1.5  # The peak is made of the largest tables.
            memory[-1] += weight
            for variable in schedule.scopes[table]:
                memory[variable] += weight

    def merit(variable: int) -> float:
        states = problem.sizes[variable]
        saved = memory[variable] / memory[-1] * (1 - states**-1.5)
        repeated = (1 - work[variable] / work[-1]) * (states - 1)
        return -log(1 - saved) / (log(1 + repeated) + 0.02 * log(states))

    # The maximum of a sum cannot be had from the maxima of its terms.
    candidates = problem.maximised or memory.keys() - {-1}
    cuttable = [variable for variable in sorted(candidates) if problem.sizes[variable] > 1]
    return max(cuttable, key=merit, default=None)


def _repaired(tree: Tree, pause: Callable[[], None]) -> Tree:
    """Anneal again, gently: with a variable fixed, other rotations pay."""
    from sumout.planning.anneal import anneal

    coldness = np.geomspace(3, 20, max(20, _REPAIR_MOVES // len(tree.scopes)))
    found = anneal(tree, _ENTRY_WEIGHT, coldness, 0, pause)
    return min(tree, found, key=lambda each: each.cost(_ENTRY_WEIGHT))
