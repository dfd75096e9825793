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
            yield self._quickly(block) or self._carefully(block, line)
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
                start = [0, *(end for end, _ in self._records(block))][-2] + 1
                raise EvidenceError(f"line {lines_above + start}: a quote is never closed")
            rest.write(line)
            quoted = '"' not in line or self._ends_in_quotes('"' + line)
        return rest.getvalue()

    def _ends_in_quotes(self, text: str) -> bool:
        """Counting quotes would not do: only one that begins a cell opens anything."""
        if '"' not in text:
            return False
        ends = rf"{self._layout.separator}\r\n"
        pad, skipped = (" ", " *") if self._layout.padded else ("", "")
        opened = f'{skipped}"(?:[^"]|"")*'
        cell = f'{opened}"(?:[^"{ends}][^{ends}]*)?|{skipped}(?:[^"{pad}{ends}][^{ends}]*)?'
        return pc.match_substring_regex(text, rf"\A(?:(?:{cell})[{ends}])*{opened}\z").as_py()

    def _quickly(self, block: str) -> pa.Table | None:
        """Arrow's reading, or None if the block is not tidy enough for that."""
        header, separator, padded, *_ = self._layout
        if padded and _has_padding(block, separator):
            return None
        data, several = block.encode(), len(header) > 1  # An empty line may be one blank cell.
        reading = {"use_threads": False, "block_size": len(data) + 1, "column_names": header}
        parsing = {"delimiter": separator, "ignore_empty_lines": several}
        nulls = {"strings_can_be_null": True, "quoted_strings_can_be_null": several}
        try:
            return arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(**reading),
                arrow_csv.ParseOptions(newlines_in_values=True, **parsing),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=self.schema, null_values=[""], **nulls
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _carefully(self, block: str, lines_above: int) -> pa.Table:
        header, separator, *_ = self._layout
        rows = []
        for line, cells in self._records(block):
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

    def _records(self, block: str) -> Iterator[tuple[int, list[str]]]:
        return records(io.StringIO(block, newline=""), self._layout.separator, self._layout.padded)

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


def _has_padding(block: str, separator: str) -> bool:
    signs = [f"{separator} ", "\n ", "\r "] + ["\t", " \n", " \r"] * (separator == SPACES)
    text = f"\n{block}\n"
    return any(sign in text for sign in signs)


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
