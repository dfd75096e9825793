"""Cells as positions of states. Each distinct label is matched once, and the rest is look-up."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sumout.cases.names import BLANK, UNKNOWN, Names
from sumout.model.arrays import Integers
from sumout.model.errors import EvidenceError, suggestion
from sumout.model.variable import Variable

Labels = tuple[str | None, ...]


class Coded(NamedTuple):
    """A column as positions in a list of labels, with -1 for a null."""

    codes: Integers
    labels: Labels

    def slice(self, start: int, length: int) -> "Coded":
        return Coded(self.codes[start : start + length], self.labels)


Column: TypeAlias = Coded | pa.ChunkedArray


class CellReader:
    """Reads the columns of some variables. Its messages call the top row `first_row`."""

    def __init__(self, variables: Sequence[Variable], titles: Sequence[str], first_row: int):
        self._variables, self._titles, self._first_row = variables, titles, first_row
        self._type = np.min_scalar_type(-max([2, *(each.size for each in variables)]))
        self._states = [Names(variable.states) for variable in variables]
        self._lookup = lru_cache(8 * len(variables))(self._new_lookup)

    def positions(self, columns: Sequence[Column], rows: range) -> Integers:
        """The states in some rows' cells, with a row for each column and -1 for a blank."""
        positions = np.empty((len(columns), len(rows)), self._type)
        for at, column in enumerate(columns):
            codes, labels = self._coded(at, column)
            self._lookup(at, labels).take(codes + 1, out=positions[at], mode="clip")
        if positions.min(initial=0) == UNKNOWN:
            row, at = np.argwhere(positions.T == UNKNOWN)[0].tolist()
            codes, labels = self._coded(at, columns[at])
            variable, label = self._variables[at], labels[codes[row]]
            raise EvidenceError(
                f"row {rows[row] + self._first_row} (counting cases from {self._first_row}), "
                f"column {self._titles[at]!r}: {variable.name!r} has no state {label!r:.80}: "
                f"{suggestion(label, variable.states)}"
            )
        return positions

    def _new_lookup(self, at: int, labels: Labels) -> Integers:
        return np.array([BLANK, *map(self._states[at].state, labels)], self._type)

    def _coded(self, at: int, column: Column) -> Coded:
        if isinstance(column, Coded):
            return column
        try:
            return _encoded(column)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            raise EvidenceError(
                f"column {self._titles[at]!r} holds {column.type}, which cannot name states"
            ) from None


def _encoded(column: pa.ChunkedArray) -> Coded:
    cells = column.chunk(0) if column.num_chunks == 1 else _joined(column)
    if not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode(null_encoding="encode")
    codes, labels = cells.indices.cast(pa.int32()), cells.dictionary
    if pa.types.is_floating(labels.type):
        labels = pc.if_else(labels.is_nan(), None, labels)
    labels = labels.cast(pa.large_string())
    if len(labels) > len(cells):  # Most are not used here, so do not read them all.
        used = codes.dictionary_encode()
        codes, labels = used.indices, labels.take(used.dictionary)
    codes = codes.fill_null(-1) if codes.null_count else codes
    return Coded(codes.to_numpy(), tuple(labels.to_pylist()))


def _joined(column: pa.ChunkedArray) -> pa.Array:
    if not pa.types.is_dictionary(column.type):
        return column.combine_chunks()
    # Each piece has its own dictionary, and Arrow cannot merge all kinds of them.
    texts = [each.dictionary.cast(pa.large_string()).take(each.indices) for each in column.chunks]
    return pa.concat_arrays(texts)
