"""What a query will cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sumout.model.amounts import bytes_text, duration_text
from sumout.model.tabular import Row, Tabular


@dataclass(frozen=True, repr=False)
class Forecast(Tabular):
    width: int  # the variables in the largest cluster of a slice, less one
    operations: float  # multiplications in all passes and slices
    peak_bytes: float  # the most memory in tables at once
    slices: int
    seconds: float  # roughly, on one core
    memory_budget: int
    time_budget: float

    @property
    def fits(self) -> bool:
        """Whether the query will be run rather than refused."""
        return self.peak_bytes <= self.memory_budget and self.seconds <= self.time_budget

    def then(self, other: "Forecast") -> "Forecast":
        """The cost of this work and the other, one after the other."""
        return Forecast(
            max(self.width, other.width),
            self.operations + other.operations,
            max(self.peak_bytes, other.peak_bytes),
            max(self.slices, other.slices),
            self.seconds + other.seconds,
            self.memory_budget,
            self.time_budget,
        )

    def refusal(self) -> str:
        """Why a plan that does not fit is refused, and what would help."""
        sliced = f" in {self.slices:,} slices" if self.slices > 1 else ""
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
