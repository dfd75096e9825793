"""Exact posterior samples: a random walk down the tree, then forward through the barren tables."""

from __future__ import annotations  # NumPy loads its random module only when it is named

from collections.abc import Iterator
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

_WORKING_BYTES = 2**23
_ARRAYS_PER_DRAW = 8
_FEWEST_AT_ONCE, _MOST_AT_ONCE = 256, 2**15


def sample(engine: Engine, evidence: Evidence, count: int, random: np.random.Generator) -> Integers:
    model = engine.model.unfolded
    dtype = np.min_scalar_type(-max(model.sizes, default=1))
    needed = count * len(model.variables) * dtype.itemsize
    if needed > engine.settings.memory_budget / 2:
        raise BudgetError(
            f"{count:,} samples need {bytes_text(needed)}, more than half the budget of "
            f"{bytes_text(engine.settings.memory_budget)}: draw them in several calls"
        )
    samples = np.zeros((len(model.variables), count), dtype)
    with Watch(engine.settings) as watch:
        leaves, plan = plan_samples(engine, evidence, watch)
        _sample_ancestors(engine.job(plan, leaves, watch), leaves, samples, random)
        _sample_barren(leaves, samples, random, plan.memory_budget, watch)
    return samples[: len(engine.model.variables)]


def plan_samples(engine: Engine, evidence: Evidence, watch: Watch) -> tuple[Leaves, Plan]:
    leaves = absorb(engine.model, evidence, ())
    return leaves, engine.plan(leaves.problem(), Wanted(decoded=True), watch)


def _sample_ancestors(
    job: Job, leaves: Leaves, samples: Integers, random: np.random.Generator
) -> None:
    """Share the samples among the slices by their weights, and walk down each slice's tree."""
    shares, schedule = {0: samples.shape[1]}, job.plan.schedule
    if job.plan.cutset:
        logs = np.concatenate(list(job.spread(_log_totals)))
        _require_possible(logs.max())
        weights = np.exp(logs - logs.max())
        possible = np.flatnonzero(weights)
        counts = random.multinomial(samples.shape[1], weights[possible] / weights.sum())
        shares = dict(zip(possible[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True))
    job.watch.begin("sampling", job.plan.operations * len(shares) / job.plan.slices)
    rest = samples
    for share, (fixed, tables) in zip(shares.values(), job.passes(shares), strict=True):
        _require_possible(tables[schedule.root].read(())[0])
        for batch in _batches(rest[:, :share], len(leaves.variables), job.plan.memory_budget):
            chosen: Chosen = {}
            walk_down(schedule, tables, chosen, batch.shape[1], partial(draw, random))
            for variable in leaves.variables:
                states = chosen.get(variable, fixed.get(variable, 0))
                batch[variable] = (
                    leaves.states[variable][states] if variable in leaves.states else states
                )
            job.watch.advance()
        rest = rest[:, share:]
    if len(shares) > 1:  # Mix the slices' samples, every row alike.
        seed = random.integers(2**63)
        for variable in leaves.variables:
            np.random.default_rng(seed).shuffle(samples[variable])


def _sample_barren(
    leaves: Leaves, samples: Integers, random: np.random.Generator, memory: int, watch: Watch
) -> None:
    model = leaves.model
    barren = set(range(len(model.variables))).difference(leaves.variables)
    parents = {variable: model.parents(variable) for variable in sorted(barren)}
    for variable in TopologicalSorter(parents).static_order():
        if variable in barren:
            table = model.plain_tables[variable].values
            rows_of_table = table.reshape(-1, table.shape[-1])
            for batch in _batches(samples, 0, memory):
                known = {parent: batch[parent] for parent in parents[variable]}
                rows = row_numbers(known, parents[variable], list(table.shape[:-1]), batch.shape[1])
                batch[variable] = draw(random, rows_of_table, rows)
                watch.advance()


def _batches(samples: Integers, kept: int, memory: int) -> Iterator[Integers]:
    """Runs of samples that take little memory to draw, with so many variables kept meanwhile."""
    length = min(_MOST_AT_ONCE, min(memory // 8, _WORKING_BYTES) // (8 * (kept + _ARRAYS_PER_DRAW)))
    length = max(length, _FEWEST_AT_ONCE)
    return (samples[:, start : start + length] for start in range(0, samples.shape[1], length))


def _log_totals(job: Job, slices: range) -> Floats:
    root = job.plan.schedule.root
    return np.array([sum(tables[root].read(())) for _, tables in job.passes(slices)])


def _require_possible(log_total: Floats) -> None:
    if log_total == -np.inf:
        raise ImpossibleEvidenceError
