"""Graphs of networks, by variable name: no probabilities here.

The public names are those of `api`. They load on first use, since every query imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sumout.graph.api import *  # noqa: F403
else:

    def __getattr__(name):
        if name not in __dir__():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("sumout.graph.api"), name)

    def __dir__():
        return ["__all__", *import_module("sumout.graph.api").__all__]
