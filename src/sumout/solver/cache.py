"""What all networks with one structure share, and the seam by which tests steer the solver."""

from __future__ import annotations

from _thread import allocate_lock
from typing import TYPE_CHECKING, Any, NamedTuple

from sumout.planning import costs
from sumout.runtime.lru import LRU

if TYPE_CHECKING:
    from sumout.planning.tree import Tree
    from sumout.solver.compiler import Compiled
    from sumout.solver.contraction import Placement
    from sumout.solver.outline import Outline
    from sumout.solver.programs import Account


class Tactics(NamedTuple):
    """By default the solver chooses. A test can make it take a route wherever that is possible."""

    route: str | None = None
    reductions: int | None = None  # none, following zeros, or algebra too: 0, 1 or 2
    cuts: int = 0  # the fewest variables to slice
    largest_step: int | None = None  # in a search. A small one makes even a tiny model branch.
    prices: costs.KernelPrices = costs.KERNEL


class Cache:
    def __init__(self, tactics: Tactics = Tactics()) -> None:  # noqa: B008 (immutable)
        self.tactics = tactics
        self.last_route = ""  # of the latest answer
        self.outlines: LRU[Outline] = LRU(4)  # by query and evidence
        self.trees: LRU[Tree] = LRU(16)  # by problem
        self.placements: LRU[Placement] = LRU(32)  # by problem and budget
        self.wholes: LRU[float] = LRU(8)  # problems that beat their parts, with their planning
        self.programs: LRU[Compiled] = LRU(16)
        self.accounts: LRU[Account] = LRU(64)
        self.refused: LRU[bool] = LRU(64)  # the programs that have proved impossible
        self.compiling = allocate_lock()
        self.eager = False  # whether the user has said that many queries will come

    def for_another_model(self) -> Cache:
        """A new cache that shares the trees and the placements, which depend on shapes alone."""
        other = Cache(self.tactics)
        other.trees, other.placements = self.trees, self.placements
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return Cache, (self.tactics,)
