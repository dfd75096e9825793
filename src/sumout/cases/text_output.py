"""Arrow tables as delimited text, quoted only where needed and safe to open in a spreadsheet."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sumout.model.errors import QueryError

_TEXT = pa.large_string()
_SUSPECT_BYTES = b'",;\t\r\n=+-@'
_NEEDS_QUOTES = '[",;\t\r\n]'  # also what another locale's spreadsheet would split at
_FORMULA = r"^[\s\p{Z}]*[=+\-@]|^[\t\r]"
_HARMLESS = r"(?i)^ *[+-]?([\d.,]+(e[+-]?\d+)?%?|inf|infinity|-*|\+*) *$"  # numbers, bare signs


def header_line(titles: list[str], separator: str) -> bytes:
    return (separator.join(_escaped(pa.array(titles, _TEXT)).to_pylist()) + "\n").encode()


def lines(table: pa.Table, separator: str) -> pa.Buffer:
    *columns, last = map(_texts, table.column_names, table.columns)
    nothing, newline, between = (pa.scalar(text, _TEXT) for text in ("", "\n", separator))
    columns.append(pc.binary_join_element_wise(last, nothing, newline, null_handling="replace"))
    return _characters(pc.binary_join_element_wise(*columns, between, null_handling="replace"))


def _texts(title: str, column: pa.ChunkedArray) -> pa.Array:
    try:
        texts = column.cast(_TEXT).combine_chunks()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        raise QueryError(
            f"column {title!r} holds {column.type}, which text cannot: write a .parquet file"
        ) from None
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return texts
    characters = _characters(texts).to_pybytes()
    if not any(byte in characters for byte in _SUSPECT_BYTES):
        return texts
    coded = texts.dictionary_encode()
    return _escaped(coded.dictionary).take(coded.indices)


def _escaped(texts: pa.Array) -> pa.Array:
    """An apostrophe before what would be a formula, and quotes around what would be split."""
    formula = pc.match_substring_regex(texts, _FORMULA)
    if formula.true_count:
        formula = pc.and_not(formula, pc.match_substring_regex(texts, _HARMLESS))
        texts = pc.if_else(formula, pc.binary_replace_slice(texts, 0, 0, "'"), texts)
    quote, nothing = pa.scalar('"', _TEXT), pa.scalar("", _TEXT)
    doubled = pc.replace_substring(texts, '"', '""')
    quoted = pc.binary_join_element_wise(quote, doubled, quote, nothing)
    return pc.if_else(pc.match_substring_regex(texts, _NEEDS_QUOTES), quoted, texts)


def _characters(texts: pa.Array) -> pa.Buffer:
    """The bytes of all the texts end to end, as Arrow already holds them."""
    _, offsets, data = texts.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[texts.offset, texts.offset + len(texts)]]
    return data[start:end]
