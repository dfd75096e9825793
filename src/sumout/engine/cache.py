"""What all networks derived from one model share: plans, programs, and the work spent so far."""

from __future__ import annotations

from collections.abc import Hashable
from threading import Lock
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from sumout.engine.program import Program
    from sumout.planning.plan import Plan

Value = TypeVar("Value")


class Bounded(Generic[Value]):
    """A mapping that forgets what was put longest ago, once it is too long or too heavy."""

    def __init__(self, most_items: int) -> None:
        self._items: dict[Hashable, Value] = {}
        self._weights: dict[Hashable, float] = {}
        self._most_items = most_items
        self._lock = Lock()
        self.get = self._items.get

    def put(self, key: Hashable, value: Value, weight: float = 0, most_weight: float = 0) -> None:
        with self._lock:
            self._items.pop(key, None)
            self._items[key], self._weights[key] = value, weight
            while len(self._items) > self._most_items or sum(self._weights.values()) > most_weight:
                oldest = next(iter(self._items))
                del self._items[oldest], self._weights[oldest]


class Cache:
    def __init__(self) -> None:
        self.plans: Bounded[Plan] = Bounded(32)
        self.programs: Bounded[Program] = Bounded(16)
        self.spent: Bounded[float] = Bounded(64)  # modelled seconds that a program could have saved
        self.direct: Bounded[float] = Bounded(16)  # those of the last such query of each kind
        self.eager = False  # whether the user has said that many queries will come
        self.compiling = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, ()
