"""How a network is to be solved. No setting changes an answer."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from sumout.model.amounts import parse_bytes
from sumout.model.errors import QueryError, suggestion
from sumout.model.memory import default_memory

ENGINE = "engine"
LONGEST_WORK = 3600.0
"""Seconds of forecast work past which a query is refused, unless `time_limit` allows it."""


@dataclass(frozen=True)
class Settings:
    """The arguments of `Network.using`; None stands for the default."""

    method: str = ENGINE
    order: str | tuple[str, ...] | None = None
    memory: int | None = None
    time_limit: float | None = None
    workers: int | None = None
    executor: Any = None
    device: Any = "cpu"
    progress: bool = True

    @property
    def memory_budget(self) -> int:
        return self.memory or default_memory()

    @property
    def time_budget(self) -> float:
        return self.time_limit or LONGEST_WORK

    @property
    def threads(self) -> int:
        if self.workers:
            return self.workers
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1

    def plain(self) -> "Settings":
        """These settings without the executor, which cannot travel in a pickle."""
        return replace(self, executor=None)

    def changed(self, **changes: Any) -> "Settings":
        """These settings with the user's changes, checked."""
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                raise QueryError(f"there is no setting {name!r}: {suggestion(name, known)}")
        if changes.get("memory") is not None:
            changes["memory"] = parse_bytes(changes["memory"])
        if not isinstance(order := changes.get("order"), str | None):
            if not isinstance(order, Iterable):
                raise QueryError(f"order must name a heuristic or list variables, not {order!r}")
            changes["order"] = tuple(map(str, order))
        for name, kind, words in (("time_limit", Real, "number"), ("workers", Integral, "integer")):
            value: Any = changes.get(name)
            if value is not None and not (isinstance(value, kind) and float(value) > 0):
                raise QueryError(f"{name} must be a positive {words}, not {value!r}")
        defaults = {name: getattr(Settings, name) for name in changes if changes[name] is None}
        return replace(self, **(changes | defaults))
