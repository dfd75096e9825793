"""Delimited text, read a block at a time, with every cell kept as the text that it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from sumout.cases.layout import SPACES, find_layout, records
from sumout.cases.question import warn
from sumout.model.errors import EvidenceError
from sumout.model.model import Model

_BLOCK = 2**20  # characters
_LONGEST_ROW = 2**24
_HEAD_LINES = 200
_NETICA_MARK = "~->[CASE"
_NETICA_COMMENT = re.compile(r'("[^"\r\n]*")|(?<!:)//[^\r\n]*|/\*.*?\*/', re.DOTALL)


class TextTable:
    """The `schema` of a file and, as one iterates, its rows in batches."""

    def __init__(self, model: Model, text: TextIO, netica: bool) -> None:
        csv.field_size_limit(2 * _LONGEST_ROW)
        self._text, self.exhausted = text, False
        head = self._block()
        self._netica = netica or _NETICA_MARK in head[:200]
        lines = io.StringIO(self._uncommented(head), newline="")
        top = list(islice(lines, _HEAD_LINES))
        self._layout = layout = find_layout(model, top)
        if layout.titles:
            warn(f"the header is on line {layout.lines}, so what stands above it is left out")
        self._first_block = "".join(top[layout.lines :]) + lines.read()
        self.schema = pa.schema([(title, pa.string()) for title in layout.header])

    def __iter__(self) -> Iterator[pa.Table]:
        return self._without_padding(self._tables())

    def _tables(self) -> Iterator[pa.Table]:
        line = self._layout.lines
        for block in chain([self._first_block], map(self._uncommented, iter(self._block, ""))):
            block += self._rest_of_row(block, line)
            try:
                yield self._quickly(block)
            except pa.ArrowInvalid:
                yield self._carefully(block, line)
            line += _line_ends(block)

    def _block(self) -> str:
        block = self._text.read(_BLOCK)
        self.exhausted = len(block) < _BLOCK
        return block + self._line()

    def _line(self) -> str:
        if len(line := self._text.readline(_LONGEST_ROW)) == _LONGEST_ROW:
            raise EvidenceError(f"a line has more than {_LONGEST_ROW:,} characters")
        return line

    def _uncommented(self, block: str) -> str:
        """Netica's comments give way to the line ends within them."""
        if not self._netica:
            return block
        while block.rfind("/*") > block.rfind("*/") and len(block) < _LONGEST_ROW:
            if not (more := self._block()):
                break
            block += more
        return _NETICA_COMMENT.sub(lambda found: found[1] or "\n" * _line_ends(found[0]), block)

    def _rest_of_row(self, block: str, lines_above: int) -> str:
        """The further lines of a quoted cell that the block has cut."""
        rest, quoted = io.StringIO(newline=""), self._ends_in_quotes(block)
        while quoted:
            if not (line := self._line()) or rest.tell() > _LONGEST_ROW:
                rows = records(io.StringIO(block, newline=""), *self._layout[1:3])
                start = [0, *(end for end, _ in rows)][-2] + 1
                raise EvidenceError(f"line {lines_above + start}: a quote is never closed")
            rest.write(line)
            quoted = '"' not in line or self._ends_in_quotes('"' + line)
        return rest.getvalue()

    def _ends_in_quotes(self, text: str) -> bool:
        if '"' not in text:
            return False
        end, pad = re.escape(self._layout.separator) + r"\r\n", " " * self._layout.padded
        opened = f'{pad and " *"}"(?:[^"]|"")*'
        cell = f'(?:{opened}"(?:[^"{end}][^{end}]*)?|{pad and " *"}(?:[^"{pad}{end}][^{end}]*)?)'
        return pc.match_substring_regex(text, rf"\A(?:{cell}[{end}])*{opened}\z").as_py()

    def _quickly(self, block: str) -> pa.Table:
        """Arrow's reading, which refuses all that is not tidy."""
        header, separator, padded, *_ = self._layout
        if padded and (separator == SPACES or f"{separator} " in block or "\n " in f"\n{block}"):
            raise pa.ArrowInvalid
        data = block.encode()
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=header),
            arrow_csv.ParseOptions(
                separator, newlines_in_values=True, ignore_empty_lines=len(header) > 1
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=self.schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=len(header) > 1,
            ),
        )

    def _carefully(self, block: str, lines_above: int) -> pa.Table:
        header, separator, padded, *_ = self._layout
        rows = []
        for line, cells in records(io.StringIO(block, newline=""), separator, padded):
            if len(cells) == len(header):
                rows.append(cells)
            elif any(map(str.strip, cells)):
                raise EvidenceError(
                    f"line {lines_above + line} has {len(cells)} cell{'s' * (len(cells) != 1)}, "
                    f"but the header has {len(header)}: {separator.join(cells)!r:.100}"
                )
            elif len(header) == 1:
                rows.append([""])
        columns = [pa.array(each, pa.string()) for each in zip(*rows, strict=True)]
        nulled = [pc.if_else(pc.equal(each, ""), None, each) for each in columns]
        return pa.table(nulled, schema=self.schema) if rows else self.schema.empty_table()

    def _without_padding(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """A row of empty cells is a case, unless only such rows follow, as spreadsheets leave."""
        held: list[pa.Table] = []
        for table in tables:
            if filled := _filled_rows(table):
                yield from held
                yield table.slice(0, filled)
                held.clear()
            if filled < len(table):
                nulls = pa.nulls(len(table) - filled, pa.string())
                held.append(pa.table([nulls] * len(self.schema), schema=self.schema))
        if count := sum(map(len, held)):
            warn(f"left out {count:,} empty row{'s' * (count > 1)} at the end of the file")


def _filled_rows(table: pa.Table) -> int:
    """The number of rows up to the last that has any text."""
    filled = 0
    for column in table.itercolumns():
        if len(later := pc.indices_nonzero(column.slice(filled).combine_chunks().is_valid())):
            filled += later[-1].as_py() + 1
        if filled == len(table):
            break
    return filled


def _line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
