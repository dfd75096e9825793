"""Keeps long work within its time limit, and shows its progress on a terminal."""

import math
import sys
import time
from contextvars import ContextVar
from typing import Any, Self

from sumout.model.errors import BudgetError
from sumout.model.settings import Settings

_QUIET_SECONDS = 1.0
_RUNNING: ContextVar["Watch | None"] = ContextVar("watch", default=None)


class Watch:
    """A context for one query. The work calls `advance` often, from any thread.

    Inside another watch, it shares that one's time limit, and leaves the progress bar to it.
    """

    def __init__(self, settings: Settings) -> None:
        self._limit = settings.time_limit
        self._shown = settings.progress
        self._start = time.monotonic()
        self._label, self._total, self._done = "planning", 0.0, 0.0
        self._bar: Any = None
        self._ended = False
        self._deadline = self._start + (self._limit or math.inf)

    @staticmethod
    def running() -> bool:
        return _RUNNING.get() is not None

    def __enter__(self) -> Self:
        if outer := _RUNNING.get():
            self._shown = self._shown and not outer._total
            if self._limit:
                self._deadline = min(self._deadline, outer._deadline)
        self._token = _RUNNING.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        _RUNNING.reset(self._token)
        if self._bar:
            self._bar.stop()

    def begin(self, label: str, total: float) -> None:
        """Start a stage of `total` units of work, or of unknown length if that is 0."""
        self._label, self._total, self._done = label, total, 0.0

    def advance(self, work: float = 0) -> None:
        self._done += work
        now = time.monotonic()
        if self._ended:  # Stops the other threads of a query that was interrupted.
            raise KeyboardInterrupt
        if now > self._deadline:
            raise BudgetError(f"the time limit of {self._limit:g} s ran out while {self._label}")
        if self._shown and now > self._start + _QUIET_SECONDS:
            self._show()

    def _show(self) -> None:
        if self._bar is None:
            self._shown = False  # until the bar exists, so that no other thread starts one
            if not (sys.stderr and sys.stderr.isatty()):
                return
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._task = self._bar.add_task(self._label, total=None)
            self._bar.start()
            self._shown = True
        total = self._total or None
        self._bar.update(self._task, description=self._label, total=total, completed=self._done)
