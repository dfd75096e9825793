"""The cases, read once. Complete rows are counted, and the others are kept for each round."""

import math
import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sumout.cases.cells import CellReader, Chunk
from sumout.fitting.source import Source
from sumout.model.arrays import Floats, Integers, Mask
from sumout.model.errors import EvidenceError
from sumout.model.model import Model
from sumout.model.query import Cases
from sumout.model.table import Table
from sumout.runtime.watch import Watch
from sumout.runtime.workers import spread

_BLOCK_CELLS = 2**21
_FEWEST_ROWS, _MOST_ROWS = 2**10, 2**16  # of a block
_MOST_READERS = 4  # More threads would only wait for the one that merges the rows.
_BYTES_IN_MEMORY = 2**26  # Beyond that, the rows go to a temporary file.


class Block(NamedTuple):
    """Some cases, and how often each occurs."""

    cases: Cases
    weights: Floats

    def part(self, rows: slice | Integers) -> "Block":
        codes = (
            self.cases.codes
        )  # `take` is the quicker, and leaves each variable's row contiguous.
        codes = codes[:, rows] if isinstance(rows, slice) else codes.take(rows, axis=1)
        return Block(self.cases._replace(codes=codes), self.weights[rows])


class Counter:
    """Counts the entries of some tables in the rows that observe all their variables.

    With `possible_only`, a row that meets a zero is not counted.
    """

    def __init__(self, tables: Sequence[Table], possible_only: bool = False) -> None:
        self.tables = tables
        self._with_zeros = [table for table in tables if possible_only and not table.values.all()]

    def __call__(self, block: Block) -> tuple[Floats | None, Block]:
        """The counts, end to end, and the rows that were not counted."""
        cases = block.cases
        complete = cases.codes.min(axis=0) >= 0
        for variable, findings in cases.soft.items():
            complete &= cases.codes[cases.variables.index(variable)] < findings.shape[1]
        rows = np.flatnonzero(complete)
        if len(rows) and self._with_zeros:
            rows = rows[self._possible(block.part(rows).cases)]
        if not len(rows):
            return None, block
        counted = block if len(rows) == len(complete) else block.part(rows)
        columns = dict(zip(cases.variables, counted.cases.codes, strict=True))
        weights = None if (counted.weights == 1).all() else counted.weights
        counts = [
            np.bincount(_entries(table, columns), weights, table.values.size)
            for table in self.tables
        ]
        others = np.delete(np.arange(len(complete)), rows)
        return np.concatenate(counts, dtype=np.float64), block.part(others)

    def _possible(self, cases: Cases) -> Mask:
        columns = dict(zip(cases.variables, cases.codes, strict=True))
        chances = (table.values.take(_entries(table, columns)) for table in self._with_zeros)
        return np.logical_and.reduce([each > 0 for each in chances])


def _entries(table: Table, columns: dict[int, Integers]) -> Integers:
    """The place of each row's entry in the flattened table."""
    places = columns[table.scope[0]].astype(np.min_scalar_type(-table.values.size - 1))
    for variable, size in zip(table.scope[1:], table.values.shape[1:], strict=True):
        places *= size
        places += columns[variable]
    return places


class Dataset:
    """Its memory does not grow with the rows. Close it to free them."""

    def __init__(self, model: Model, places: dict[int, int], counter: Counter | None) -> None:
        self.variables = tuple(places)
        self.counts: Floats | None = None  # of the complete rows, if there are any
        self.rows = 0  # that are kept, after merging
        self.weight, self.lightest = 0.0, math.inf  # of all the cases, and of one
        self.seen = np.zeros(model.offsets[-1], bool)  # by slot: the states that some cell holds
        self.observed: set[int] = set()  # the variables that have a finding in some row
        self.complete = set(places)  # those whose state every kept row holds
        self._model, self._reader, self._counter = model, CellReader(model, places), counter
        self._block_rows = min(_MOST_ROWS, max(_FEWEST_ROWS, _BLOCK_CELLS // len(places)))
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._blocks = 0
        self._waiting: list[Block] = []

    @classmethod
    def of(
        cls,
        source: Source,
        model: Model,
        places: dict[int, int],
        counter: Counter | None,
        threads: int,
        watch: Watch,
    ) -> Self:
        """All the rows of a source, in which `places` has the column of each variable."""
        dataset = cls(model, places, counter)
        try:
            dataset._read(source, threads, watch)
        except BaseException:
            dataset.close()
            raise
        return dataset

    def close(self) -> None:
        self._file.close()

    def _read(self, source: Source, threads: int, watch: Watch) -> None:
        watch.begin("reading the cases", source.rows or 0)
        chunks = source.chunks(self._block_rows)
        several = source.rows is None or source.rows > self._block_rows
        threads = min(threads, _MOST_READERS) if several else 1
        with closing(spread(self._read_chunk, source, chunks, threads, None, watch)) as results:
            for weights, counts, block in results:
                with np.errstate(over="ignore"):
                    self.weight += float(weights.sum())
                if self.weight == math.inf:
                    raise EvidenceError("the weights add up to more than a float can hold")
                self.lightest = weights.min(where=weights > 0, initial=self.lightest)
                if counts is not None:
                    self.counts = counts if self.counts is None else self.counts + counts
                self._add(block)
                watch.advance(len(weights))
        if self._waiting:
            self._store(_merged(self._waiting))
        self._note_counted_states()

    def blocks(self, length: int) -> Iterator[Block]:
        """The rows that were not counted, at most so many at a time, always in the same order."""
        self._file.seek(0)
        for _ in range(self._blocks):
            block: Block = pickle.load(self._file)
            for start in range(0, len(block.weights), length):
                yield block.part(slice(start, start + length))

    def _read_chunk(self, source: Source, chunk: Chunk) -> tuple[Floats, Floats | None, Block]:
        block = Block(self._reader.cases(chunk), weights := source.weights.of(chunk))
        if not weights.all():
            block = block.part(np.flatnonzero(weights))
        counts, block = self._counter(block) if self._counter else (None, block)
        return weights, counts, block

    def _add(self, block: Block) -> None:
        if not len(block.weights):
            return
        if block.cases.soft:  # Its codes name soft findings of its own.
            self._store(_merged([block]))
            return
        self._waiting.append(block)
        if sum(len(each.weights) for each in self._waiting) >= self._block_rows:
            self._waiting = [_merged(self._waiting)]
            if 2 * len(self._waiting[0].weights) > self._block_rows:  # Few rows are repeats.
                self._store(self._waiting.pop())

    def _store(self, block: Block) -> None:
        pickle.dump(block, self._file, pickle.HIGHEST_PROTOCOL)
        self._blocks, self.rows = self._blocks + 1, self.rows + len(block.weights)
        for variable, codes in zip(self.variables, block.cases.codes, strict=True):
            size = self._model.sizes[variable]
            if variable in self.complete and not 0 <= codes.min() <= codes.max() < size:
                self.complete.remove(variable)
            if not (seen := self.seen_states(variable)).all() and codes.max() >= 0:
                self.observed.add(variable)
                seen[codes[(codes >= 0) & (codes < len(seen))]] = True

    def _note_counted_states(self) -> None:
        if self._counter and self.counts is not None:
            end = 0
            for scope, values in self._counter.tables:
                counts = self.counts[end : (end := end + values.size)]
                self.seen_states(scope[-1])[counts.reshape(-1, values.shape[-1]).any(axis=0)] = True
            self.observed.update(self.variables)

    def seen_states(self, variable: int) -> Mask:
        """Which of a variable's states some cell holds."""
        return self.seen[self._model.offsets[variable] : self._model.offsets[variable + 1]]


def _merged(blocks: list[Block]) -> Block:
    """One block in which no two rows are alike."""
    codes = np.concatenate([block.cases.codes for block in blocks], axis=1)
    rows = np.ascontiguousarray(codes.T)
    kind = pa.binary(rows[0].nbytes)
    encoded = pa.Array.from_buffers(kind, len(rows), [None, pa.py_buffer(rows)]).dictionary_encode()
    places = encoded.indices.to_numpy()
    weights = np.bincount(places, np.concatenate([block.weights for block in blocks]))
    examples = np.empty(len(weights), np.intp)
    examples[places] = np.arange(len(places))
    return Block(
        blocks[0].cases._replace(codes=codes.take(examples, axis=1)), weights.astype(float)
    )
