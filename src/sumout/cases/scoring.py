"""Cuts a table into chunks of rows, and has them read, answered and written by the workers."""

import math
import operator
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sumout.cases.answerer import Answerer
from sumout.cases.question import Answers, Question, warn
from sumout.engine.engine import Engine
from sumout.engine.request import LANES
from sumout.engine.workers import spread
from sumout.model.arrays import Integers
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch

Chunk = TypeVar("Chunk")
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


class Scoring:
    """One run over about so many `cases`. The length of its chunks does not depend on workers."""

    def __init__(
        self,
        engine: Engine,
        evidence: Evidence,
        question: Question,
        cases: int,
        streamed: bool = False,
    ) -> None:
        settings = engine.settings
        self._executor, self.impossible = settings.executor, 0
        if cases == 1:  # There are no rows to share out, but there may be slices.
            self._executor = None
        else:
            alone = replace(settings.plain(), workers=1, progress=False)
            engine = Engine(engine.model, alone, engine.cache)
        self._answerer = Answerer(engine, evidence, question, cases)
        cells = len(question.header) + sum(engine.model.sizes[at] for at in question.targets)
        self._length = self._rows_per_chunk(
            cells, _STREAMED_CHUNK_CELLS if streamed else _CHUNK_CELLS
        )
        fitting = self._chunks_that_fit(self._length * cells, streamed)
        self._threads = max(1, min(settings.threads, fitting, math.ceil(cases / self._length)))

    def _rows_per_chunk(self, cells_per_row: int, cells: int) -> int:
        """Few enough to stay in the cache, to fit the memory and to be done in a moment."""
        settings, scorers = self._answerer.settings, self._answerer.scorers
        rows = min(_CHUNK_ROWS, max(_FEWEST_ROWS, cells / cells_per_row))
        if self._executor or settings.device != "cpu":
            rows *= _COARSER_ELSEWHERE
        rows = min(rows, settings.memory_budget / (cells_per_row * _BYTES_PER_CELL))
        if settings.device == "cpu":
            solving = sum(each.seconds_per_case() for each in scorers)
            rows = min(rows, _CHUNK_SECONDS / (solving + cells_per_row * _SECONDS_PER_CELL))
        return int(rows // LANES * LANES) or math.ceil(rows)

    def _chunks_that_fit(self, cells: int, streamed: bool) -> int:
        """How many chunks of so many cells may be at work together."""
        settings, scorers = self._answerer.settings, self._answerer.scorers
        if settings.device != "cpu":
            return 1
        each_needs = cells * _BYTES_PER_CELL + max(each.peak_bytes() for each in scorers)
        fitting = int(settings.memory_budget // each_needs)
        return min(fitting, max(2, _STREAMED_CELLS // cells)) if streamed else fitting

    def parts(self, rows: int) -> Iterator[range]:
        return (range(at, min(at + self._length, rows)) for at in range(0, rows, self._length))

    def run(
        self,
        chunks: Iterable[Chunk],
        read: Callable[[Chunk], Integers],
        write: Callable[[Chunk, Answers], Result],
        watch: Watch,
    ) -> Generator[Result, None, None]:
        """What `write` makes of each chunk's answers, in order."""
        quiet = _Quiet(watch)

        def written(chunk: Chunk, answers: Answers) -> tuple[Result, int, int]:
            impossible = int(np.count_nonzero(answers.logs[-1] == -math.inf))
            return write(chunk, answers), answers.logs.shape[1], impossible

        def whole(answerer: Answerer, chunk: Chunk) -> tuple[Result, int, int]:
            return written(chunk, answerer(read(chunk), quiet))

        def remotely() -> Generator[tuple[Result, int, int], None, None]:
            """Only positions and numbers travel; the table itself stays here."""
            away: deque[Chunk] = deque()

            def sent(chunk: Chunk) -> Integers:
                away.append(chunk)
                return read(chunk)

            cases, executor = map(sent, chunks), self._executor
            for each in spread(
                operator.call, self._answerer, cases, self._threads, executor, watch
            ):
                yield written(away.popleft(), each)

        if self._executor:
            results = remotely()
        else:
            results = spread(whole, self._answerer, chunks, self._threads, None, watch)
        with closing(results):
            for result, cases, impossible in results:
                self.impossible += impossible
                watch.advance(cases)
                yield result


def report_impossible(count: int) -> None:
    if count:
        rows = "1 row is" if count == 1 else f"{count:,} rows are"
        warn(f"{rows} impossible under the model: log_evidence is -inf, and there is no answer")


class _Quiet(Watch):
    """Stops one chunk's work along with the whole run, whose progress it leaves alone."""

    def __init__(self, whole: Watch) -> None:
        self._whole = whole

    def begin(self, label: str, total: float) -> None:
        pass

    def advance(self, work: float = 0) -> None:
        self._whole.advance()
