"""Scores a file of cases into another, in memory that does not grow with the rows."""

import gzip
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from sumout.cases import text_output
from sumout.cases.question import Answers, pose
from sumout.cases.scoring import Scoring, report_impossible
from sumout.cases.sources import STANDARD_STREAM, opened
from sumout.engine.engine import Engine
from sumout.formats.atomic import replacing
from sumout.model.arrays import Integers, Scope
from sumout.model.errors import EvidenceError, listing
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch

_ROWS_OF_A_LONG_PIPE = 10**6
_ROW_GROUP_BYTES = 2**24


class Chunk(NamedTuple):
    table: pa.Table
    rows: range  # within the whole file


def predict_file(
    engine: Engine,
    evidence: Evidence,
    source: str,
    destination: str,
    targets: Scope | None,
    output: str,
    encoding: str,
) -> None:
    """Write each row of the source, followed by its answers."""
    with opened(engine.model, source, encoding) as cases, Watch(engine.settings) as watch:
        question = pose(engine.model, cases.schema.names, targets, output)
        if taken := sorted(set(question.titles()) & set(question.header)):
            raise EvidenceError(f"the results' columns {listing(taken)} exist already: rename them")
        cells, titles = question.cell_reader(first_row=1), [*question.header, *question.titles()]
        types = [pa.dictionary(pa.int32(), pa.string())] * len(question.state_titles())
        types += [pa.float64()] * len(question.number_titles())
        added = map(pa.field, question.titles(), types)
        schema = pa.schema([*cases.schema, *added], cases.schema.metadata)
        encode, save = _format(destination, titles, schema)

        def read(chunk: Chunk) -> Integers:
            return cells.positions([chunk.table[at] for at in question.places.values()], chunk.rows)

        def write(chunk: Chunk, answers: Answers) -> Any:
            results = [*question.state_columns(answers.states), *answers.posteriors, *answers.logs]
            return encode(pa.table([*chunk.table.columns, *results], schema=schema))

        expected = _ROWS_OF_A_LONG_PIPE if cases.rows is None else cases.rows
        scoring = Scoring(engine, evidence, question, expected, streamed=True)
        watch.begin("scoring", cases.rows or 0)
        with closing(scoring.run(_chunks(cases.tables, scoring), read, write, watch)) as pieces:
            first = list(islice(pieces, 1))  # Most faults show here, before anything is written.
            save(chain(first, pieces))
    report_impossible(scoring.impossible)


def _chunks(tables: Iterable[pa.Table], scoring: Scoring) -> Iterator[Chunk]:
    done = 0
    for table in tables:
        for rows in scoring.parts(len(table)):
            yield Chunk(table.slice(rows.start, len(rows)), range(done, done + len(rows)))
            done += len(rows)


def _format(
    path: str, titles: list[str], schema: pa.Schema
) -> tuple[Callable[[pa.Table], Any], Callable[[Iterable[Any]], None]]:
    """What the workers make of each table, and what saves those pieces."""
    name = path.lower()
    if name.endswith((".parquet", ".pq")):
        return lambda table: table, partial(_save_parquet, path, schema)
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    header = text_output.header_line(titles, separator)
    return partial(text_output.lines, separator=separator), partial(_save_text, path, header)


def _save_text(path: str, header: bytes, pieces: Iterable[pa.Buffer]) -> None:
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer
        if path != STANDARD_STREAM:
            file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
        if Path(path).suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile(path, "wb", compresslevel=1, fileobj=file))
        file.writelines(chain([header], pieces))


def _save_parquet(path: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    from pyarrow.parquet import ParquetWriter

    coded = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with (
        replacing(path) as place,
        place.open("wb") as file,
        ParquetWriter(file, schema, use_dictionary=coded) as writer,
    ):
        group, size = [], 0
        for table in tables:
            group.append(table)
            if (size := size + table.nbytes) > _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
