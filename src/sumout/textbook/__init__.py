"""The classical algorithms, over `Factor` and the graph layer alone.

`dispatch` poses a query as a `Problem`, and hands it to a `Method`: one file each.
"""

from sumout.textbook.choices import settled
from sumout.textbook.dispatch import METHODS, solver, trace, warn_of_illegal_order
from sumout.textbook.steps import Step

__all__ = ["METHODS", "Step", "settled", "solver", "trace", "warn_of_illegal_order"]
