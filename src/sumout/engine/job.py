"""Run one plan on dense tables, slice by slice."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from sumout.engine.dense import contract
from sumout.engine.device import device_namespace
from sumout.engine.layout import Groups, arranged
from sumout.engine.potential import CASES, Potential
from sumout.engine.workers import spread
from sumout.model.arrays import Floats, Scope
from sumout.model.errors import BudgetError
from sumout.model.settings import Settings
from sumout.model.watch import Watch
from sumout.planning.plan import Plan

Result = TypeVar("Result")
States = dict[int, int]

_SECONDS_PER_CHUNK = 0.25
_SECONDS_WORTH_A_THREAD = 2e-4  # for each step; shorter steps only wait for the GIL


class Job:
    """A plan that fits, and the leaves to run it on."""

    def __init__(
        self, plan: Plan, leaves: list[Potential], settings: Settings, watch: Watch
    ) -> None:
        if not plan.fits:
            raise BudgetError(plan.refusal())
        self.plan, self.leaves, self.settings, self.watch = plan, leaves, settings, watch
        self.add = np.maximum if plan.schedule.tree.problem.maximised else np.logaddexp
        self.cases = max(len(leaf.values) if CASES in leaf.scope else 1 for leaf in leaves)

    def __reduce__(self) -> tuple[Any, ...]:
        settings = self.settings.plain().changed(progress=False, time_limit=None)
        return Job, (self.plan, self.leaves, settings, Watch(settings))

    def spread(self, function: Callable[["Job", range], Result]) -> Iterator[Result]:
        """`function(self, chunk)` for chunks of slices that do not depend on the workers."""
        plan, settings = self.plan, self.settings
        self.watch.begin("solving", plan.operations)
        if plan.slices == 1:
            return iter([function(self, range(1))])
        seconds = plan.seconds / plan.slices
        length = max(1, int(_SECONDS_PER_CHUNK / seconds))
        chunks = (range(at, min(at + length, plan.slices)) for at in range(0, plan.slices, length))
        threads = min(settings.threads, int(plan.memory_budget // plan.peak_bytes))
        if seconds < _SECONDS_WORTH_A_THREAD * len(plan.schedule.steps):
            threads = 1
        return spread(function, self, chunks, threads, settings.executor, self.watch)

    def passes(self, slices: Iterable[int]) -> Iterator[tuple[States, list[Potential]]]:
        """For each slice, the states of the cutset and the tables that are left at its end."""
        schedule, xp = self.plan.schedule, device_namespace(self.settings.device)
        leaves, watch, ranks = self.leaves, self.watch, schedule.ranks | {CASES: -1}
        if xp is not np:
            leaves = [leaf._replace(values=xp.asarray(leaf.values)) for leaf in leaves]
        for number in slices:
            states = self._cutset_states(number)
            tables: list[Any] = [leaf.fixed(states) for leaf in leaves] if states else list(leaves)
            for step, products, released in zip(
                schedule.steps, schedule.products, schedule.releases, strict=True
            ):
                result, left, right, maximises = step
                groups = Groups.of(
                    tables[left].scope, tables[right].scope, schedule.scopes[result], ranks
                )
                batch, rows, inner, columns = groups
                tables[left] = arranged(tables[left], batch, rows, inner)
                tables[right] = arranged(tables[right], batch, inner, columns)
                tables.append(
                    contract(tables[left], tables[right], groups, maximises, watch.advance)
                )
                for table in released:
                    tables[table] = None
                watch.advance(products)
            yield states, tables
            tables.clear()  # The caller may still hold the list.

    def _cutset_states(self, number: int) -> States:
        states = {}
        for variable, size in self.plan.cutset.items():
            number, states[variable] = divmod(number, size)
        return states

    def outputs(self, scopes: list[Scope]) -> list[tuple[Floats, Floats]]:
        """The schedule's outputs, summed over the slices, as `Potential.read` gives them."""
        if not self.plan.cutset:
            self.watch.begin("solving", self.plan.operations)
            _, tables = next(self.passes([0]))
            outputs = self.plan.schedule.outputs
            return [tables[at].read(scope) for at, scope in zip(outputs, scopes, strict=True)]
        parts = self.spread(partial(_sum_of_slices, scopes))
        totals = reduce(lambda totals, part: list(map(self.add, totals, part)), parts)
        return [(total, np.zeros(())) for total in totals]


def _sum_of_slices(scopes: list[Scope], job: Job, slices: range) -> list[Floats]:
    """The logarithms of the outputs' sums. A slice fills the part that has its cutset's states."""
    schedule = job.plan.schedule
    sizes = {**dict(enumerate(schedule.tree.problem.sizes)), **job.plan.cutset, CASES: job.cases}
    totals = [np.full([sizes[variable] for variable in scope], -np.inf) for scope in scopes]
    for states, tables in job.passes(slices):
        for total, scope, output in zip(totals, scopes, schedule.outputs, strict=True):
            logs, scale = tables[output].read(tuple([v for v in scope if v not in states]))
            part = total[(*(states.get(variable, slice(None)) for variable in scope), ...)]
            job.add(part, logs + scale, out=part)
    return totals
