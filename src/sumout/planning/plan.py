"""A schedule, the slices that it is run for, and the forecast of what that costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

from sumout.model.amounts import bytes_text, duration_text
from sumout.model.tabular import Row, Tabular
from sumout.planning.schedule import Schedule

SECONDS_PER_STEP = 2e-5
SECONDS_PER_PRODUCT = 1e-10
SECONDS_PER_MAX_PRODUCT = 5e-10
SECONDS_PER_ENTRY = 2e-9  # each time that a step reads or writes it
BYTES_PER_ENTRY = 8
BYTES_PER_JOINT_ENTRY = 64  # A joint table is added up, normalised and made into a Factor.


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """What a query will cost. The schedule is run once for each state of the cutset: a slice."""

    schedule: Schedule
    cutset: dict[int, int]  # variable -> number of states
    memory_budget: int
    time_budget: float
    parts: int = 1  # if the targets are split, and this plan stands for that of each part

    @cached_property
    def width(self) -> int:
        """The variables in the largest cluster, less one. The cutset counts as fixed."""
        tree = self.schedule.tree
        return max([len(each.difference(self.cutset)) - 1 for each in tree.clusters] + [0])

    @property
    def slices(self) -> int:
        return prod(self.cutset.values())

    @property
    def operations(self) -> float:
        """Multiplications in all passes over all slices."""
        return sum(self.schedule.products) * self.slices * self.parts

    @cached_property
    def peak_bytes(self) -> float:
        """The most memory that tables will take at once."""
        schedule = self.schedule
        root, *others = (
            schedule.sizes[table] * prod([self.cutset.get(v, 1) for v in schedule.scopes[table]])
            for table in schedule.outputs
        )
        return (
            BYTES_PER_ENTRY * (schedule.peak_entries + 2 * sum(others))
            + BYTES_PER_JOINT_ENTRY * root
        )

    @cached_property
    def seconds(self) -> float:
        """A rough running time on one core."""
        sizes, total = self.schedule.sizes, 0.0
        for step, products in zip(self.schedule.steps, self.schedule.products, strict=True):
            total += products * (SECONDS_PER_MAX_PRODUCT if step.maximises else SECONDS_PER_PRODUCT)
            total += (sizes[step.result] + sizes[step.left] + sizes[step.right]) * SECONDS_PER_ENTRY
        return (
            (total + SECONDS_PER_STEP * (len(self.schedule.steps) + 1)) * self.slices * self.parts
        )

    @property
    def fits(self) -> bool:
        """Whether the query will be run rather than refused."""
        return self.peak_bytes <= self.memory_budget and self.seconds <= self.time_budget

    def refusal(self) -> str:
        """Why a plan that does not fit is refused, and what would help."""
        sliced = f" in {self.slices:,} slices" if self.cutset else ""
        return (
            f"this query is too large for a budget of {bytes_text(self.memory_budget)} and "
            f"{duration_text(self.time_budget)}: the best plan found has width {self.width} and "
            f"needs {self.operations:.2g} operations{sliced}, {bytes_text(self.peak_bytes)} and "
            f"about {duration_text(self.seconds)}. Allow more memory or time, observe more "
            "variables, or ask for fewer"
        )

    def _header(self) -> Sequence[str]:
        return ["plan", ""]

    def _rows(self) -> Iterator[Row]:
        yield ["width", self.width]
        yield ["operations", f"{self.operations:.3g}"]
        yield ["peak memory", bytes_text(self.peak_bytes)]
        yield ["slices", self.slices]
        yield ["time", f"about {duration_text(self.seconds)}"]
        yield ["within budget", "yes" if self.fits else "no"]
