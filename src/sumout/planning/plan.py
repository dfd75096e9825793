"""A schedule, the slices that it is run for, and the model of what that costs."""

from dataclasses import dataclass
from math import inf, prod

from sumout.planning.forecast import Forecast
from sumout.planning.schedule import Schedule

SECONDS_PER_STEP = 2e-5
SECONDS_PER_PRODUCT = 1e-10
SECONDS_PER_ENTRY = 2e-9  # each time that a step reads or writes it
SECONDS_TO_LOAD_NUMBA = 0.6
BYTES_PER_ENTRY = 8
BYTES_PER_JOINT_ENTRY = 64  # A joint table is added up, normalised and made into a Factor.
_SECONDS_PER_MAX_PRODUCT = 5e-10
_LARGEST_FIGURE = 1e300


@dataclass(frozen=True, repr=False)
class Plan(Forecast):
    """The schedule is run once for each state of the cutset: a slice."""

    schedule: Schedule
    cutset: dict[int, int]  # variable -> number of states

    @classmethod
    def of(cls, schedule: Schedule, cutset: dict[int, int], memory: int, seconds: float) -> "Plan":
        slices = prod(cutset.values())
        width = max(
            [len(cluster.difference(cutset)) - 1 for cluster in schedule.tree.clusters] + [0]
        )
        each_slice = arithmetic_seconds(schedule) + SECONDS_PER_STEP * (len(schedule.steps) + 1)
        return cls(
            width,
            min(sum(schedule.products) * slices, _LARGEST_FIGURE),
            min(_peak_bytes(schedule, cutset), _LARGEST_FIGURE),
            slices,
            min(each_slice * slices, _LARGEST_FIGURE),
            memory,
            seconds,
            schedule,
            cutset,
        )


def arithmetic_seconds(schedule: Schedule) -> float:
    """The time of one run on the dense kernels, less that of calling them."""
    sizes, total = schedule.sizes, 0.0
    for (result, left, right, maximises), products in zip(
        schedule.steps, schedule.products, strict=True
    ):
        total += products * (_SECONDS_PER_MAX_PRODUCT if maximises else SECONDS_PER_PRODUCT)
        total += (sizes[result] + sizes[left] + sizes[right]) * SECONDS_PER_ENTRY
    return total


def _peak_bytes(schedule: Schedule, cutset: dict[int, int]) -> float:
    if inf in schedule.sizes:
        return inf
    root, *others = (
        schedule.sizes[table] * prod([cutset.get(each, 1) for each in schedule.scopes[table]])
        for table in schedule.outputs
    )
    return (
        BYTES_PER_ENTRY * (schedule.peak_entries + 2 * sum(others)) + BYTES_PER_JOINT_ENTRY * root
    )
