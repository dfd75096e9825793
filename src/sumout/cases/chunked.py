"""Chooses the length of chunks, and has the workers read, predict and finish each of them."""

import math
import operator
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np

from sumout.cases.cells import Chunk
from sumout.cases.frames.base import Faults
from sumout.cases.header import warn
from sumout.cases.outputs import Columns, Predictions
from sumout.cases.predictor import Predictor
from sumout.model.errors import QueryError
from sumout.model.evidence import Evidence
from sumout.model.query import Cases, Workload
from sumout.planning.costs import LANES
from sumout.runtime.settings import Settings
from sumout.runtime.watch import Subwatch, Watch
from sumout.runtime.workers import spread, worker_count
from sumout.solver.batches import Batch
from sumout.solver.solver import AnySolver

Result = TypeVar("Result")

_CHUNK_SECONDS = 0.2
_CHUNK_CELLS = 2**20
_CHUNK_ROWS = 2**14
_FEWEST_ROWS = 256  # Each column of a chunk costs microseconds, however short it is.
_STREAMED_CHUNK_CELLS = 200_000
_STREAMED_CELLS = 1_200_000  # at work at once: about what one reading thread can supply
_SECONDS_PER_CELL = 2e-9
_BYTES_PER_CELL = 32  # as a number, a copy of that, and text
_COARSER_ELSEWHERE = 8  # Sending a chunk to another process or a device costs a millisecond.


class Chunking:
    """The `length` of chunks, which does not depend on the workers, and the `threads` for them."""

    def __init__(
        self,
        settings: Settings,
        batches: Sequence[Batch],
        rows: int,
        cells_per_row: int,
        streamed: bool = False,
    ) -> None:
        self._settings, self._batches = settings, batches
        self._on_device = any(batch.on_device for batch in batches)
        longest = self._rows_per_chunk(
            cells_per_row, _STREAMED_CHUNK_CELLS if streamed else _CHUNK_CELLS
        )
        self.length = _even_length(rows, longest)
        fitting = self._chunks_that_fit(self.length * cells_per_row, streamed)
        self.threads = max(1, min(settings.threads, fitting, math.ceil(rows / self.length)))

    def _rows_per_chunk(self, cells_per_row: int, cells: int) -> int:
        """Few enough to stay in the cache, to fit the memory and to be done in a moment."""
        rows = min(_CHUNK_ROWS, max(_FEWEST_ROWS, cells / cells_per_row))
        if self._settings.executor or self._on_device:
            rows *= _COARSER_ELSEWHERE
        rows = min(rows, self._settings.memory_budget / (cells_per_row * _BYTES_PER_CELL))
        if not self._on_device:
            solving = sum(each.seconds_per_case for each in self._batches)
            rows = min(rows, _CHUNK_SECONDS / (solving + cells_per_row * _SECONDS_PER_CELL))
        return int(rows // LANES * LANES) or math.ceil(rows)

    def _chunks_that_fit(self, cells: int, streamed: bool) -> int:
        """How many chunks of so many cells may be at work together."""
        if self._on_device:
            return 1
        each_needs = cells * _BYTES_PER_CELL + max(each.peak_bytes for each in self._batches)
        fitting = int(self._settings.memory_budget // each_needs)
        return min(fitting, max(2, _STREAMED_CELLS // cells)) if streamed else fitting


def _even_length(rows: int, longest: int) -> int:
    """Chunks of equal length keep all threads busy, where a long and a short one would not."""
    if rows <= longest:
        return longest
    return min(longest, math.ceil(rows / math.ceil(rows / longest) / LANES) * LANES)


def for_one_worker(settings: Settings) -> Settings:
    """The settings under which a chunk is solved."""
    return settings._replace(executor=None, workers=1, progress=False)


class ChunkedRun:
    """One run over all the cases."""

    def __init__(
        self,
        solver: AnySolver,
        evidence: Evidence,
        columns: Columns,
        cases: Workload,
        watch: Watch,
        streamed: bool = False,
    ) -> None:
        settings = solver.settings
        self._executor, self._error_title = settings.executor, columns.error_title
        if cases.length == 1:  # There are no rows to share out, but there may be slices.
            self._executor = None
        else:
            solver = solver.under(for_one_worker(settings))
            if settings.device != "cpu":
                cases = cases._replace(workers=worker_count(settings))
        self._predictor = Predictor(solver, evidence, columns, cases, watch)
        cells = columns.width + sum(solver.model.sizes[at] for at in columns.targets)
        chunking = Chunking(settings, self._predictor.batches, cases.length, cells, streamed)
        self.chunk_length, self._threads = chunking.length, chunking.threads

    def results(
        self,
        chunks: Iterable[Chunk],
        read: Callable[[Chunk], tuple[Cases, Faults]],
        finish: Callable[[Chunk, Predictions], Result],
        watch: Watch,
    ) -> Generator[Result, None, None]:
        """What `finish` makes of each chunk's predictions, in order."""
        quiet = Subwatch(watch)

        def finished(chunk: Chunk, unread: Faults, found: Predictions) -> tuple[Result, int, int]:
            if self._error_title:
                found = _marked(found, unread)
            elif found.faults:
                first = min(found.faults)
                raise QueryError(f"{chunk.row_name(first)}: {found.faults[first]}")
            unanswered = len(found.faults) or int(np.count_nonzero(found.logs[-1] == -math.inf))
            return finish(chunk, found), len(chunk.rows), unanswered

        def here(predictor: Predictor, chunk: Chunk) -> tuple[Result, int, int]:
            cases, unread = read(chunk)
            return finished(chunk, unread, predictor(cases, quiet))

        def remotely() -> Generator[tuple[Result, int, int], None, None]:
            """Only positions and numbers travel; the table itself stays here."""
            away: deque[tuple[Chunk, Faults]] = deque()

            def sent(chunk: Chunk) -> Cases:
                cases, unread = read(chunk)
                away.append((chunk, unread))
                return cases

            cases, executor = map(sent, chunks), self._executor
            for each in spread(
                operator.call, self._predictor, cases, self._threads, executor, watch
            ):
                yield finished(*away.popleft(), each)

        if self._executor:
            results = remotely()
        else:
            results = spread(here, self._predictor, chunks, self._threads, None, watch)
        count = 0
        with closing(results):
            for result, cases, unanswered in results:
                count += unanswered
                watch.advance(cases)
                yield result
        rows = "1 row is" if count == 1 else f"{count:,} rows are"
        if count and self._error_title:
            warn(f"{rows} marked: the column {self._error_title!r} says why there is no answer")
        elif count:
            warn(f"{rows} impossible under the model: log_evidence is -inf, and there is no answer")


def _marked(found: Predictions, unread: Faults) -> Predictions:
    """No answers for the rows that could not be read, and a cause for each row that lacks any."""
    rows = list(unread)
    found.states[:, rows], found.numbers[:, rows], found.logs[:, rows] = -1, math.nan, math.nan
    impossible = np.flatnonzero(found.logs[-1] == -math.inf).tolist()
    cause = "the findings are impossible under the model"
    return found._replace(faults=found.faults | dict.fromkeys(impossible, cause) | unread)
