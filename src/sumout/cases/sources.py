"""Opens a file of cases: Parquet, or text that may be gzipped or piped in."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from sumout.cases.text_input import TextTable
from sumout.model.errors import EvidenceError, QueryError
from sumout.model.model import Model

STANDARD_STREAM = "-"
_BATCH_CELLS = 2**20


class Source(NamedTuple):
    schema: pa.Schema
    tables: Iterator[pa.Table]
    rows: int | None  # about how many, if that can be told


@contextmanager
def opened(model: Model, path: str, encoding: str) -> Iterator[Source]:
    """The cases in a file. Whatever goes wrong with them in this context names the file."""
    piped = path == STANDARD_STREAM
    name = "standard input" if piped else path
    with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
        try:
            if file.peek().startswith(b"PAR1\x15") or path.lower().endswith(".parquet"):
                yield _parquet(file)
            else:
                yield _text(model, file, encoding, ".cas" in Path(path.lower()).suffixes)
        except UnicodeError:
            raise EvidenceError(
                f"{name} is not Parquet, nor text in {encoding}: "
                "save it as CSV in UTF-8, or name its encoding, as in --encoding cp1252"
            ) from None
        except (EvidenceError, EOFError, zlib.error, gzip.BadGzipFile, pa.ArrowInvalid) as error:
            raise EvidenceError(f"{name}: {error}") from None


def _parquet(file: io.BufferedReader) -> Source:
    import pyarrow.parquet as parquet

    if not file.seekable():
        raise EvidenceError("Parquet cannot be read from a pipe")
    table = parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False)
    length = max(1, _BATCH_CELLS // max(16, len(table.schema_arrow)))
    batches = table.iter_batches(length, use_threads=False)
    return Source(table.schema_arrow, map(pa.table, batches), table.metadata.num_rows)


def _text(model: Model, file: io.BufferedReader, encoding: str, netica: bool) -> Source:
    data: Any = gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file
    marks = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_LE: "utf-16", codecs.BOM_BE: "utf-16"}
    encoding = next((marks[mark] for mark in marks if data.peek(3).startswith(mark)), encoding)
    try:
        text = io.TextIOWrapper(data, encoding, newline="")
    except LookupError:
        raise QueryError(f"there is no encoding {encoding!r}") from None
    table = TextTable(model, text, netica)
    tables = iter(table)
    first = list(islice(tables, 1))
    rows: int | None = sum(map(len, first))
    if rows and not table.exhausted:
        rows = rows * os.fstat(file.fileno()).st_size // file.tell() if file.seekable() else None
    return Source(table.schema, chain(first, tables), rows)
