"""A data frame in, and one of the same kind out."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from narwhals.exceptions import DuplicateError

from sumout.cases.cells import Coded, Column
from sumout.cases.question import Answers, Question, pose
from sumout.cases.scoring import Scoring, report_impossible
from sumout.engine.engine import Engine
from sumout.model.arrays import Floats, Integers, Scope
from sumout.model.errors import EvidenceError
from sumout.model.evidence import Evidence
from sumout.model.watch import Watch


def predict(
    engine: Engine, evidence: Evidence, frame: Any, targets: Scope | None, output: str
) -> Any:
    """The answers for each row of a pandas, Polars or Arrow table, in a table of that kind."""
    given = _wrapped(frame)
    table = given.collect() if isinstance(given, nw.LazyFrame) else given
    titles, count = table.columns, len(table)
    question = pose(engine.model, [str(title) for title in titles], targets, output)
    columns = [_column(table.get_column(titles[place])) for place in question.places.values()]
    cells = question.cell_reader(first_row=0)
    states = np.empty((len(question.state_titles()), count), np.int32)
    numbers = np.empty((len(question.number_titles()), count))

    def read(rows: range) -> Integers:
        return cells.positions([column.slice(rows.start, len(rows)) for column in columns], rows)

    def write(rows: range, answers: Answers) -> None:
        states[:, rows.start : rows.stop] = answers.states
        np.concatenate([answers.posteriors, answers.logs], out=numbers[:, rows.start : rows.stop])

    with Watch(engine.settings) as watch:
        scoring = Scoring(engine, evidence, question, count)
        watch.begin("scoring", count)
        list(scoring.run(scoring.parts(count), read, write, watch))
    report_impossible(scoring.impossible)
    result = _result(table, question, states, numbers)
    if isinstance(frame, pa.RecordBatch):
        return pa.record_batch([each.combine_chunks() for each in result.columns], result.schema)
    return result if given is table else nw.from_native(result).lazy().to_native()


def _wrapped(frame: Any) -> nw.DataFrame[Any] | nw.LazyFrame[Any]:
    try:
        return nw.from_native(pa.table(frame) if isinstance(frame, pa.RecordBatch) else frame)
    except DuplicateError as error:
        raise EvidenceError(" ".join(str(error).split())) from None
    except TypeError:
        raise EvidenceError(
            f"the cases must be a pandas, Polars or Arrow table, not a {type(frame).__name__}"
        ) from None


def _column(series: nw.Series[Any]) -> Column:
    """The cells as they lie in memory, wherever that can be had without a copy."""
    native = series.to_native()
    if not series.implementation.is_pandas():
        return native if series.implementation.is_pyarrow() else pa.chunked_array(native)
    if native.dtype == "category":
        return Coded(native.array.codes, tuple(map(str, native.array.categories.to_numpy())))
    try:
        cells = pa.array(native, pa.large_string() if native.dtype == object else None)
    except (pa.ArrowException, TypeError, OverflowError):  # not all text, or sparse
        cells = pa.array(map(str, native), pa.large_string(), mask=np.asarray(native.isna()))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _result(like: nw.DataFrame[Any], question: Question, states: Integers, numbers: Floats) -> Any:
    """A frame that holds `numbers` itself, not a copy."""
    named = question.state_columns(states)
    if not like.implementation.is_pandas():
        table = pa.table([*named, *numbers], question.titles())
        return nw.from_arrow(table, backend=like.implementation).to_native()
    pandas, index = nw.get_native_namespace(like), nw.maybe_get_index(like)
    result = pandas.DataFrame(numbers.T, index, question.number_titles(), copy=False)
    if not named:
        return result
    labels = pa.table(named, question.state_titles()).to_pandas().set_axis(index)
    return pandas.concat([labels, result], axis=1)
