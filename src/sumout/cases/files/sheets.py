"""Reads the cases on one sheet of a workbook, through calamine."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from io import BytesIO
from itertools import compress, islice
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sumout.cases.files.header_row import HEAD_LINES, FilledRow, Header, possible_headers
from sumout.cases.frames.arrow_frame import ArrowFrame
from sumout.cases.header import warn
from sumout.model.errors import EvidenceError, listing, suggestion
from sumout.model.model import Model
from sumout.model.names import Names, number_text

_GREATEST_WHOLE = 2**53  # that a spreadsheet's number holds exactly
_NOT_CALCULATED = re.compile(rb'(<c(?: [rs]="\w+")+)><f\b[^<>]*(?:/>|>[^<]*</f>)<v(?: ?/>|></v>)')
_NO_VALUE = rb'\1 t="str"><v>(a formula with no saved value)</v>'


class SheetFrame(ArrowFrame):
    """A column of mixed types is text to Arrow, so the cells are also kept as they were."""

    def __init__(self, header: list[str], columns: list[Sequence[Any]], numbers: list[int]) -> None:
        super().__init__(pa.table(list(map(_array, columns)), header))
        self._cells, self._numbers = columns, numbers

    def row_name(self, row: int, first_row: int) -> str:
        return f"row {self._numbers[row]} of the sheet"

    def typed_cells(self, rows: range) -> list[Sequence[Any]]:
        return [column[rows.start : rows.stop] for column in self._cells]


class _Sheet(NamedTuple):
    name: str
    rows: list[list[Any]]
    first_number: int  # of the first of those rows, as a spreadsheet shows it
    header: Header | None


def read_sheet(model: Model, data: bytes, wanted: str | None) -> SheetFrame:
    """The sheet with this name or number, or else the first that holds cases."""
    try:
        with CalamineWorkbook.from_filelike(_with_lost_values_marked(data)) as workbook:
            names = _sheet_names(workbook, wanted)
            sheet = _best(_loaded(model, workbook, name) for name in names)
    except CalamineError as error:
        raise EvidenceError(f"this is no workbook that can be read: {error}") from None
    if sheet is None or sheet.header is None:
        raise EvidenceError(
            f"no column of {listing(names) or 'any sheet'} is named after a variable: "
            f"the variables are {listing(model.positions)}"
        )
    if others := [name for name in names if name != sheet.name]:
        warn(f"the sheet {sheet.name!r} was read, and not {listing(others)}: see --sheet")
    return _frame(sheet, sheet.header)


def _with_lost_values_marked(data: bytes) -> BytesIO:
    """openpyxl saves formulas without their values, and calamine would read those as blanks."""
    try:
        with ZipFile(BytesIO(data)) as given:
            if b"fullCalcOnLoad" not in given.read("xl/workbook.xml"):  # Its values are there.
                return BytesIO(data)
            with ZipFile(marked := BytesIO(), "w") as copy:
                for name in dict.fromkeys(given.namelist()):
                    part = given.read(name)
                    copy.writestr(
                        name, _NOT_CALCULATED.sub(_NO_VALUE, part) if b"<f" in part else part
                    )
    except (BadZipFile, KeyError, RuntimeError):  # It is no .xlsx: calamine tells what it is.
        return BytesIO(data)
    marked.seek(0)
    return marked


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if wanted is None:
        return visible
    names = [each.name for each in sheets]
    if len(matches := Names(names).matches(wanted)) == 1:
        return [names[matches[0]]]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(visible):
        return [visible[int(wanted) - 1]]
    raise EvidenceError(f"there is no sheet {wanted!r}: {suggestion(wanted, names)}")


def _loaded(model: Model, workbook: CalamineWorkbook, name: str) -> _Sheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)  # #DIV/0! is no blank.
    texts = ([_text(cell) or "" for cell in row] for row in islice(rows, HEAD_LINES))
    filled = (FilledRow(at, at + 1, cells) for at, cells in enumerate(texts) if any(cells))
    header = min(possible_headers(model, filled), key=lambda each: each.rank, default=None)
    return _Sheet(name, rows, sheet.start[0] + 1 if sheet.start else 1, header)


def _best(sheets: Iterator[_Sheet]) -> _Sheet | None:
    """The first with a case under its header, or else the first with a header.

    Notes may list the variables one to a row, so a header of one name gives way to a wider one.
    """
    best, best_rank = None, (False, False)
    for sheet in sheets:
        if sheet.header:
            rank = len(sheet.header.variables) > 1, sheet.header.first_case_end is not None
            if best is None or rank > best_rank:
                best, best_rank = sheet, rank
            if all(rank):
                break
    return best


def _frame(sheet: _Sheet, header: Header) -> SheetFrame:
    """The rows under the header, less those and the columns that are wholly empty."""
    titles, rows = header.row.cells, sheet.rows[header.row.end :]
    first = sheet.first_number + header.row.end
    if header.titles:
        warn(f"the header is in row {first - 1}, so what stands above it is left out")
    columns: list[Sequence[Any]] = list(zip(*rows, strict=True)) or [()] * len(titles)
    used = [
        title or column.count(None) < len(rows)
        for title, column in zip(titles, columns, strict=True)
    ]
    titles, columns = list(compress(titles, used)), list(compress(columns, used))
    numbers = list(range(first, first + len(rows)))
    filled = [row.count(None) < len(row) for row in rows]
    if len(columns) > 1 and not all(filled):  # In one column, an empty row is a blank cell.
        count = filled.count(False)
        warn(f"left out {count:,} empty row{'s' * (count > 1)}")
        columns = [list(compress(column, filled)) for column in columns]
        numbers = list(compress(numbers, filled))
    return SheetFrame(titles, columns, numbers)


def _array(cells: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pa.array(cells, pa.float64())
        whole = all(not cell or (cell % 1 == 0 and abs(cell) < _GREATEST_WHOLE) for cell in cells)
        return numbers.cast(pa.int64()) if whole else numbers
    if kinds in ({str}, {bool}, {date}):
        return pa.array(cells)
    return pa.array(list(map(_text, cells)), pa.string())


def _text(cell: object) -> str | None:
    if cell is None:
        return None
    return number_text(cell) if isinstance(cell, float) else str(cell)
