"""The classical algorithms, over `Factor` and the graph layer alone.

`dispatch` poses a query as a `Problem`, and hands it to a `Method`: one file each.
"""

from sumout.textbook.dispatch import METHODS, solver, trace
from sumout.textbook.narrator import Trace

__all__ = ["METHODS", "Trace", "solver", "trace"]
