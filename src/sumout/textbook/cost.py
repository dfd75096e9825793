"""What a method would take, so that it can be refused before it starts."""

import math
from typing import NamedTuple

from sumout.model.errors import BudgetError
from sumout.model.factor import exp_text
from sumout.model.memory import bytes_text
from sumout.model.settings import Settings

ENTRY_BYTES = 16  # a mantissa and, at worst, an exponent
WORKING_COPIES = 5  # of the largest table, within one operation

_OPERATION_NANOSECONDS = 10_000
_ENTRY_NANOSECONDS = 8
_UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3600, "s": 1}


class Cost(NamedTuple):
    """Operations on factors, the entries that they pass over, and the entries held at once."""

    operations: int = 0
    entries: int = 0
    held: int = 0
    nanoseconds_each: int = _OPERATION_NANOSECONDS

    def times(self, count: int) -> "Cost":
        """The cost of doing this again and again in the same space."""
        return self._replace(operations=self.operations * count, entries=self.entries * count)

    def check(self, settings: Settings, work: str) -> None:
        """Refuse what does not fit the budgets. `work` says what makes it costly."""
        nanoseconds = self.operations * self.nanoseconds_each + self.entries * _ENTRY_NANOSECONDS
        if (needed := self.held * ENTRY_BYTES) > settings.memory_budget:
            amount = bytes_text(needed) if needed < 1e15 else f"{count_text(needed)} bytes"
            cost = (
                f"need {amount} of memory, and the budget is {bytes_text(settings.memory_budget)}"
            )
        elif nanoseconds > settings.time_budget * 1e9:
            limit = f"{settings.time_budget:g} s"
            cost = f"take about {_duration_text(nanoseconds)}, and the time limit is {limit}"
        else:
            return
        raise BudgetError(
            f"{settings.method} would {cost}: {work}. Allow more, or use method 'engine'"
        )


def count_text(count: int) -> str:
    """Write a whole number of any size."""
    return f"{count:,}" if count < 10**12 else exp_text(math.log(count))


def _duration_text(nanoseconds: int) -> str:
    for unit, seconds in _UNITS.items():
        if (count := nanoseconds // (seconds * 10**9)) >= 2:
            return f"{count_text(count)} {unit}"
    return f"{nanoseconds / 1e9:.2g} s"
