"""Exact posterior samples: a random walk down the tree, then forward through the barren tables."""

from __future__ import annotations  # NumPy loads its random module only when it is named

from functools import partial
from graphlib import TopologicalSorter

import numpy as np

from sumout.engine.absorb import absorb
from sumout.engine.decode import Chosen, draw, row_numbers, walk_down
from sumout.engine.engine import Engine
from sumout.engine.job import Job
from sumout.engine.leaves import Leaves
from sumout.model.amounts import bytes_text
from sumout.model.arrays import Floats, Integers
from sumout.model.errors import BudgetError, ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch
from sumout.planning.plan import Plan
from sumout.planning.schedule import Wanted

_STATES_AT_ONCE = 2**20
_FEWEST_AT_ONCE = 256


def sample(engine: Engine, evidence: Evidence, count: int, random: np.random.Generator) -> Integers:
    model = engine.model.unfolded
    dtype = np.min_scalar_type(-max(model.sizes, default=1))
    needed = count * len(model.variables) * dtype.itemsize
    if needed > engine.settings.memory_budget:
        raise BudgetError(
            f"{count:,} samples need {bytes_text(needed)}, and the budget is "
            f"{bytes_text(engine.settings.memory_budget)}: draw them in several calls"
        )
    samples = np.zeros((len(model.variables), count), dtype)
    with Watch(engine.settings) as watch:
        leaves, plan = plan_samples(engine, evidence, watch)
        _sample_ancestors(engine.job(plan, leaves, watch), leaves, samples, random)
        _sample_barren(leaves, samples, random, watch)
    return samples[: len(engine.model.variables)]


def plan_samples(engine: Engine, evidence: Evidence, watch: Watch) -> tuple[Leaves, Plan]:
    leaves = absorb(engine.model, evidence, ())
    return leaves, engine.plan(leaves.problem(), Wanted(decoded=True), watch)


def _sample_ancestors(
    job: Job, leaves: Leaves, samples: Integers, random: np.random.Generator
) -> None:
    """Share the samples among the slices by their weights, and walk down each slice's tree."""
    count, schedule = samples.shape[1], job.plan.schedule
    slices: Integers = np.zeros(count, np.intp)
    if job.plan.cutset:
        logs = np.concatenate(list(job.spread(_log_totals)))
        _require_possible(logs.max())
        slices = draw(random, np.exp(logs - logs.max())[None], slices)
    used = np.unique(slices).tolist() if job.plan.cutset else [0]
    job.watch.begin("sampling", job.plan.operations * len(used) / job.plan.slices)
    for number, (fixed, tables) in zip(used, job.passes(used), strict=True):
        _require_possible(tables[schedule.root].read(())[0])
        members = np.flatnonzero(slices == number)
        for part in _parts(len(members), len(leaves.variables)):
            chosen: Chosen = {}
            walk_down(schedule, tables, chosen, len(members[part]), partial(draw, random))
            columns = members[part] if job.plan.cutset else part
            for variable in leaves.variables:
                states = chosen.get(variable, fixed.get(variable, 0))
                narrowed = variable in leaves.states
                samples[variable, columns] = leaves.states[variable][states] if narrowed else states
            job.watch.advance()


def _sample_barren(
    leaves: Leaves, samples: Integers, random: np.random.Generator, watch: Watch
) -> None:
    model = leaves.model
    barren = set(range(len(model.variables))).difference(leaves.variables)
    parents = {variable: model.parents(variable) for variable in sorted(barren)}
    for variable in TopologicalSorter(parents).static_order():
        if variable in barren:
            table = model.plain_tables[variable].values
            rows_of_table = table.reshape(-1, table.shape[-1])
            for part in _parts(samples.shape[1], 32):
                known = {parent: samples[parent, part] for parent in parents[variable]}
                walks = len(samples[variable, part])
                rows = row_numbers(known, parents[variable], list(table.shape[:-1]), walks)
                samples[variable, part] = draw(random, rows_of_table, rows)
                watch.advance()


def _parts(count: int, variables: int) -> list[slice]:
    length = max(_FEWEST_AT_ONCE, _STATES_AT_ONCE // max(variables, 1))
    return [slice(start, start + length) for start in range(0, count, length)]


def _log_totals(job: Job, slices: range) -> Floats:
    root = job.plan.schedule.root
    return np.array([sum(tables[root].read(())) for _, tables in job.passes(slices)])


def _require_possible(log_total: Floats) -> None:
    if log_total == -np.inf:
        raise ImpossibleEvidenceError
