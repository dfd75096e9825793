"""Writes a table as an .xlsx workbook, through XlsxWriter. No text becomes a formula or a link."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import xlsxwriter

from sumout.formats.atomic import scratch_folder, writing
from sumout.model.errors import QueryError

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_MOST_EXACT = 10**15  # Excel shows fifteen digits.
_FIRST_YEAR = 1900
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}

Rows = list[tuple[Any, ...]]


class WorkbookWriter(NamedTuple):
    path: str

    def encode(self, table: pa.Table, given: Callable[[], list[Sequence[Any]]] = list) -> Rows:
        """`given` has the first columns, in the types that a spreadsheet should get."""
        columns = given()
        columns += [column.to_pylist() for column in table.columns[len(columns) :]]
        return list(zip(*columns, strict=True))

    def save(self, schema: pa.Schema, pieces: Iterable[Rows]) -> None:
        _check_limit(len(schema), _MOST_COLUMNS, "columns")
        with scratch_folder() as folder, writing(self.path) as file:
            options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
            try:
                with xlsxwriter.Workbook(file, options) as workbook:
                    _fill(workbook, schema.names, chain.from_iterable(pieces))
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None


def _fill(workbook: Any, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    for place, title in enumerate(header):
        sheet.set_column(place, place, min(max(len(title) + 2, 12), 40))
    styles = {
        kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
    }
    for row, cells in enumerate(chain([header], rows)):
        _check_limit(row + 1, _MOST_ROWS, "rows")
        for place, cell in enumerate(cells):
            kind = type(cell)
            if cell is None or cell != cell:
                continue
            if math.isfinite(cell) if kind is float else _is_short_number(cell):
                sheet.write_number(row, place, cell)
            elif kind is bool:
                sheet.write_boolean(row, place, cell)
            elif kind in styles and _is_plain_time(cell):
                sheet.write_datetime(row, place, cell, styles[kind])
            else:
                _write_text(sheet, row, place, str(cell))


def _is_short_number(cell: object) -> bool:
    if isinstance(cell, Decimal):
        return Decimal(f"{cell:.15g}") == cell
    return type(cell) is int and abs(cell) < _MOST_EXACT


def _is_plain_time(cell: object) -> bool:
    return getattr(cell, "tzinfo", None) is None and getattr(cell, "year", math.inf) > _FIRST_YEAR


def _write_text(sheet: Any, row: int, place: int, text: str) -> None:
    _check_limit(len(text), _MOST_CHARACTERS, "characters in a cell")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text)


def _check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise QueryError(
            f"a sheet holds at most {limit:,} {things}: write .csv or .parquet instead"
        )
