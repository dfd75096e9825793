"""One view of the data frames of pandas, Polars and Arrow, with a file for each library."""

import sys
from typing import Any

import pyarrow as pa

from sumout.cases.frames.arrow_frame import ArrowFrame
from sumout.cases.frames.base import Frame
from sumout.model.errors import EvidenceError
from sumout.model.results import Samples


def as_frame(native: Any) -> Frame:
    """The user's table. A lazy one is computed now."""
    if isinstance(native, Frame):
        return native
    if isinstance(native, pa.Table | pa.RecordBatch):
        return ArrowFrame(native)
    if (pandas := sys.modules.get("pandas")) and isinstance(native, pandas.DataFrame):
        from sumout.cases.frames.pandas_frame import PandasFrame

        return PandasFrame(native)
    polars = sys.modules.get("polars")
    if polars and isinstance(native, polars.DataFrame | polars.LazyFrame):
        from sumout.cases.frames.polars_frame import PolarsFrame

        return PolarsFrame(native)
    import narwhals.stable.v2 as narwhals

    try:
        other = narwhals.from_native(native)
    except TypeError:
        advice = ": give its to_frame()" if isinstance(native, Samples) else ""
        raise EvidenceError(
            "the cases must be a pandas, Polars or Arrow table, "
            f"not a {type(native).__name__}{advice}"
        ) from None
    lazy = isinstance(other, narwhals.LazyFrame)
    return as_frame(other.collect().to_native() if lazy else other.to_arrow())
