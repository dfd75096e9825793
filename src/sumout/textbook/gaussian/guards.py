"""Keeping numbers finite, on the way in and during the work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from sumout.model.errors import (
    ModelError,
    QueryError,
    SumoutError,
)

_LARGEST: Any = sys.float_info.max


def finite(number: object, title: str, error: type[SumoutError] = ModelError) -> float:
    if not isinstance(number, Real) or not -_LARGEST <= number <= _LARGEST:
        raise error(f"{title} must be a finite number, not {number!r}")
    return float(number)


@contextmanager
def within_range() -> Iterator[None]:
    try:
        with np.errstate(over="raise", divide="raise", invalid="raise"):
            yield
    except (FloatingPointError, np.linalg.LinAlgError):
        raise QueryError("a mean or a variance is beyond the range of floats") from None
