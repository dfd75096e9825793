"""What queries on continuous variables return."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sumout.graph.structure import Names
from sumout.model.arrays import Floats
from sumout.model.tabular import Row, Tabular


class Normal(NamedTuple):
    """The posterior of one continuous variable."""

    mean: float
    variance: float


@dataclass(frozen=True, eq=False, repr=False)
class JointNormal(Tabular):
    """The posterior of several continuous variables."""

    variables: Names
    mean: Floats
    covariance: Floats

    def _header(self) -> Sequence[str]:
        return ["variable", "mean", *(f"cov {name}" for name in self.variables)]

    def _rows(self) -> Iterator[Row]:
        for name, mean, row in zip(self.variables, self.mean, self.covariance, strict=True):
            yield [name, mean, *row]
