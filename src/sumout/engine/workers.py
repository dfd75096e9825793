"""Spread chunks of work over threads, or over the user's executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from sumout.model.watch import Watch

Shared = TypeVar("Shared")
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def spread(
    function: Callable[[Shared, Chunk], Result],
    shared: Shared,
    chunks: Iterable[Chunk],
    threads: int,
    executor: Any,
    watch: Watch,
) -> Iterator[Result]:
    """`function(shared, chunk)` for each chunk, in order, with only a few results held at once."""
    if executor is None and threads <= 1:
        yield from (function(shared, chunk) for chunk in chunks)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = executor or ThreadPoolExecutor(threads)
    pending: deque[Any] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(function, shared, chunk))
            if len(pending) > threads:
                yield pending.popleft().result()
                watch.advance()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)
