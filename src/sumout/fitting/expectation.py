"""The E-step: how often the cases are expected to have used each entry of each table."""

import math
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sumout.cases.chunked import Chunking, for_one_worker
from sumout.cases.header import match_columns, warn
from sumout.fitting.dataset import Block, Counter, Dataset
from sumout.fitting.families import Families
from sumout.fitting.source import opened
from sumout.formats.writing import MOST_EXPANDED_ENTRIES
from sumout.model.arrays import Floats, log
from sumout.model.checks import MOST_AXES
from sumout.model.errors import QueryError, listing
from sumout.model.evidence import Evidence
from sumout.model.factor import Factor
from sumout.model.fit_report import cases_text
from sumout.model.model import Model
from sumout.model.query import Query, Workload
from sumout.model.table import NoisyMax, Table
from sumout.runtime.watch import Subwatch, Watch
from sumout.runtime.workers import spread, worker_count
from sumout.solver.batches import Batch
from sumout.solver.solver import Solver

_SAMPLED_ROWS = 32
_CELLS_PER_FINDING = 4  # about as `predict` counts them: the cell, and a number for each state


class Expected(NamedTuple):
    counts: Floats  # for each entry of the families, end to end
    log_likelihood: float
    left_out: float  # the weight of the impossible cases, which are in neither of the above


class Expectation:
    """E-steps over one dataset, each under other entries. One plan serves all the `rounds`."""

    def __init__(
        self,
        solver: Solver,
        evidence: Evidence,
        families: Families,
        dataset: Dataset,
        rounds: int,
        watch: Watch,
    ) -> None:
        self._families, self._dataset, self._watch = families, dataset, watch
        self._settings, self._evidence, self._rounds = solver.settings, evidence, rounds
        # Without its gates the model has another structure, which the cached plans do not fit.
        gates = solver.model.hidden_variables
        self._cache = solver.cache.for_another_model() if gates else solver.cache

    def __call__(self, entries: Floats, label: str) -> Expected:
        """The `label` names this work in the progress bar."""
        counts, log_likelihood, left_out = np.zeros(len(entries)), 0.0, 0.0
        if (complete := self._dataset.counts) is not None:
            counts += complete
            log_likelihood += float(complete[complete > 0] @ log(entries[complete > 0]))
        for part, rows in self._parts(entries, label) if self._dataset.rows else ():
            counts += part.counts  # The order is fixed, so the sums do not depend on the workers.
            log_likelihood, left_out = (
                log_likelihood + part.log_likelihood,
                left_out + part.left_out,
            )
            self._watch.advance(rows)
        return Expected(counts, log_likelihood, left_out)

    @cached_property
    def _route(self) -> tuple[Batch, Families]:
        dataset, families, cache = self._dataset, self._families, self._cache
        observed = dataset.observed | self._evidence.variables(families.model)
        if (cut := families.cut(dataset.complete, observed)).copied:
            families, cache = cut, cache.for_another_model()
        few = families.with_copies(next(dataset.blocks(_SAMPLED_ROWS)).cases)
        workers = 1 if self._settings.device == "cpu" else worker_count(self._settings)
        workload = Workload(few.variables, dataset.rows, lambda: few, workers, self._rounds)
        solver = Solver(families.model, for_one_worker(self._settings), cache)
        self._watch.begin("planning", 0)
        query = Query(families=families.positions)
        return solver.batch(query, self._evidence, workload, self._watch), families

    def _parts(self, entries: Floats, label: str) -> Iterator[tuple[Expected, int]]:
        (batch, families), watch, rows = self._route, self._watch, self._dataset.rows
        cells = _CELLS_PER_FINDING * (len(self._dataset.variables) + len(families.copied))
        chunking = Chunking(self._settings, [batch], rows, cells)
        blocks, threads = self._dataset.blocks(chunking.length), chunking.threads
        watch.begin(label, rows)
        if executor := self._settings.executor:
            # Workers keep their program while what is shared stays the same, as entries do not.
            chunks = ((entries, block) for block in blocks)
            return spread(_elsewhere, (batch, families), chunks, threads, executor, watch)
        shared = batch.rebound(families.with_entries(entries)), families, Subwatch(watch)
        return spread(_expected, shared, blocks, threads, None, watch)


def _expected(shared: tuple[Batch, Families, Watch], block: Block) -> tuple[Expected, int]:
    (batch, families, watch), (cases, weights) = shared, block
    logs, counts, *_ = batch(families.with_copies(cases), watch, weights)
    possible = logs > -math.inf
    log_likelihood = float((np.where(possible, logs, 0) * weights).sum())
    return Expected(counts, log_likelihood, float(weights[~possible].sum())), len(weights)


def _elsewhere(shared: tuple[Batch, Families], chunk: tuple[Floats, Block]) -> tuple[Expected, int]:
    (batch, families), (entries, block) = shared, chunk
    watch = Watch(batch.solver.settings)
    return _expected((batch.rebound(families.with_entries(entries)), families, watch), block)


def check_can_count(model: Model, evidence: Evidence) -> None:
    if not model.directed:
        raise QueryError("only a Bayesian network has conditional tables to count and to fit")
    if evidence.stated:
        name = model.variables[evidence.stated.variable].name
        raise QueryError(
            f"the stated posterior of {name!r} is no observation, so it cannot be counted: "
            "retract it, or give a likelihood"
        )


def expected_counts(
    solver: Solver, evidence: Evidence, cases: Any, weights: Any
) -> dict[str, Factor]:
    """For each variable, the sum over the cases of the posterior of it and its parents."""
    check_can_count(solver.model, evidence)
    model = _with_gates_in_full(solver.model)
    positions = tuple([at for at, table in enumerate(model.tables) if isinstance(table, Table)])
    families = Families(model.unfolded, positions)
    with Watch(solver.settings) as watch:
        with opened(model, cases, weights) as source:
            places = match_columns(model, source.header)
            countable = len(places) == len(model.plain_tables) and not evidence
            counter = Counter(model.plain_tables, possible_only=True) if countable else None
            dataset = Dataset.of(source, model, places, counter, solver.settings.threads, watch)
        with closing(dataset):
            expectation = Expectation(solver, evidence, families, dataset, 1, watch)
            counts, _, left_out = expectation(families.entries(), "counting")
    if left_out:
        warn(f"left out {cases_text(left_out)} that the model calls impossible")
    tables = families.with_entries(counts).plain_tables
    return {
        model.variables[scope[-1]].name: Factor([model.variables[at] for at in scope], values)
        for scope, values in map(tables.__getitem__, positions)
    }


def _with_gates_in_full(model: Model) -> Model:
    tables, too_large = list(model.tables), []
    for at, gate in enumerate(model.tables):
        if isinstance(gate, NoisyMax):
            entries = math.prod(map(model.sizes.__getitem__, gate.scope))
            if entries <= MOST_EXPANDED_ENTRIES and len(gate.scope) <= MOST_AXES:
                tables[at] = Table(gate.scope, gate.entries())
            else:
                too_large.append(model.variables[at].name)
    if too_large:
        warn(f"{listing(too_large)} have no counts, as their noisy tables are too large in full")
    return model.changed(tables=tuple(tables))
