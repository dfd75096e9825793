"""A factor over continuous variables, for which summing out is integration."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sumout.model.arrays import Floats

_LOG_ROOT_2PI = math.log(2 * math.pi) / 2


@dataclass(frozen=True, eq=False)
class GaussianFactor:
    """The function exp(log_scale - ½‖rows · (x, 1)‖²) of the values x of the scope.

    This square root of the canonical form stays accurate where variances differ by many powers of
    ten, because a product only stacks rows and an integral only reflects them.
    """

    scope: tuple[str, ...]
    rows: Floats
    log_scale: float = 0.0

    @classmethod
    def density(cls, scope: tuple[str, ...], row: Floats) -> "GaussianFactor":
        """The density of the first variable, given the rest, if row · (x, 1) is standard normal."""
        return cls(scope, row[None], float(np.log(abs(row[0]))) - _LOG_ROOT_2PI)

    @property
    def log_total(self) -> float:
        """The logarithm of the integral over all variables."""
        constant = self.project()
        return constant.log_scale - float(np.square(constant.rows).sum()) / 2

    def __mul__(self, other: "GaussianFactor") -> "GaussianFactor":
        scope = tuple(dict.fromkeys(self.scope + other.scope))
        rows = np.vstack([self._over(scope), other._over(scope)])
        if len(rows) > 2 * (columns := len(scope) + 1):
            rows = _triangular(rows, columns)[:columns]
        return GaussianFactor(scope, rows, self.log_scale + other.log_scale)

    def reduce(self, values: Mapping[str, float]) -> "GaussianFactor":
        """Fix variables at the given values. Other names are ignored."""
        free = tuple(name for name in self.scope if name not in values)
        constants = self.rows @ [*(values.get(name, 0.0) for name in self.scope), 1.0]
        columns = self.rows[:, [at for at, name in enumerate(self.scope) if name not in values]]
        return GaussianFactor(free, np.column_stack([columns, constants]), self.log_scale)

    def sum_out(self, *names: str) -> "GaussianFactor":
        """Integrate over the named variables."""
        return self.project(*(name for name in self.scope if name not in names))

    def project(self, *names: str) -> "GaussianFactor":
        """Integrate over all but the named variables, and put those in the order given."""
        gone = tuple(name for name in self.scope if name not in names)
        count = len(gone)
        rows = _triangular(self._over(gone + names), count)
        volume = count * _LOG_ROOT_2PI - np.log(abs(rows.diagonal()[:count])).sum()
        return GaussianFactor(names, rows[count:, count:], self.log_scale + float(volume))

    def conditional(self, name: str) -> "GaussianFactor":
        """The density of one variable given the others."""
        scope = tuple(dict.fromkeys((name, *self.scope)))
        return self.density(scope, _triangular(self._over(scope), 1)[0])

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and covariance of the distribution that the factor is proportional to."""
        count = len(self.scope)
        rows = _triangular(self.rows, count)[:count]
        root = np.linalg.inv(rows[:, :-1])
        return -root @ rows[:, -1], root @ root.T

    def _over(self, scope: tuple[str, ...]) -> Floats:
        columns = {name: at for at, name in enumerate(scope)}
        rows = np.zeros((len(self.rows), len(scope) + 1))
        rows[:, [*(columns[name] for name in self.scope), -1]] = self.rows
        return rows


def _triangular(rows: Floats, columns: int) -> Floats:
    """Reflect the rows until the first columns are zero below the diagonal.

    Unlike LAPACK's QR this swaps the largest entry to the top, or light rows would lose digits.
    """
    rows = rows.copy()
    for at in range(columns):
        below = rows[at:]
        pivot = int(abs(below[:, at]).argmax())
        below[[0, pivot]] = below[[pivot, 0]]
        if below[1:, at].any():
            mirror = below[:, at] / below[0, at]
            mirror[0] += math.hypot(*mirror)
            below -= np.outer(mirror, mirror @ below * (2 / (mirror @ mirror)))
            below[1:, at] = 0
    return rows
