"""How numba compiles sumout's kernels. Importing this is slow, so import it late."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function to run without the GIL, and keep its machine code on disk.

    numba watches only the file of the function itself, so keep a kernel and its callees together.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a part of a kernel, to be merged into each caller without reference counting."""
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def specialised(function: Function, *examples: object) -> Function:
    """A kernel for arguments of exactly these types. Not checking them saves 5 µs a call."""
    return cast(Any, function).compile(tuple(map(numba.typeof, examples)))


class _Announcement(event.Listener):  # type: ignore[misc]
    """Explains the pause the first time that one of our kernels is not found on disk."""

    made = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("sumout.") and not self.made and sys.stderr:
            self.made = True
            print("sumout: compiling kernels for this machine (once)...", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcement())
