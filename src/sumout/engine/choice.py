"""Choose a kernel for each step of a program."""

from sumout.engine.support import Support
from sumout.planning.schedule import Schedule, Step

_SECONDS_PER_LISTED_PRODUCT = 8e-10
_SECONDS_PER_BLAS_CALL = 4e-6
_SECONDS_PER_BLAS_MATRIX = 6e-8
_SECONDS_PER_BLAS_PRODUCT = 7e-11
_SECONDS_PER_MAX_PRODUCT = 2.5e-10
_SECONDS_PER_BLAS_ENTRY = 7e-10
_BYTES_PER_LISTED_PRODUCT = 24  # at most, while the code is put together


class KernelChoice:
    """Which steps are left to the dense kernel, the others' products being listed; and the cost."""

    def __init__(self, schedule: Schedule, support: Support, all_listed: bool) -> None:
        self.dense: set[int] = set()  # by result
        self.seconds = self.code_bytes = 0.0
        for step, products in zip(schedule.steps, schedule.products, strict=True):
            dense_seconds = _dense_seconds(schedule, step, products)
            if products * _SECONDS_PER_LISTED_PRODUCT > _SECONDS_PER_BLAS_CALL:
                products = support.products(step)
            listed_seconds = products * _SECONDS_PER_LISTED_PRODUCT
            if all_listed or listed_seconds < dense_seconds:
                self.seconds += listed_seconds
                self.code_bytes += products * _BYTES_PER_LISTED_PRODUCT
            else:
                self.seconds += dense_seconds
                self.dense.add(step.result)


def _dense_seconds(schedule: Schedule, step: Step, products: float) -> float:
    result, left, right = (schedule.scopes[table] for table in step[:3])
    return (
        _SECONDS_PER_BLAS_CALL
        + _SECONDS_PER_BLAS_MATRIX * schedule.tree.problem.size(result & left & right)
        + (_SECONDS_PER_MAX_PRODUCT if step.maximises else _SECONDS_PER_BLAS_PRODUCT) * products
        + _SECONDS_PER_BLAS_ENTRY * sum([schedule.sizes[table] for table in step[:3]])
    )
