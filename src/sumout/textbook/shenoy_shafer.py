"""The Shenoy-Shafer architecture: both messages of each edge are kept, even between queries."""

from functools import cached_property
from typing import NamedTuple

from sumout.graph.tree import Edge, Jointree
from sumout.model.factor import Factor
from sumout.textbook.message_passing import MessagePassing


class _Propagated(NamedTuple):
    """What the latest query left behind. Nothing changes it, so threads can share it."""

    tree: Jointree
    findings: dict[str, bytes]
    messages: dict[Edge, Factor]


class ShenoyShafer(MessagePassing):
    """The tree serves any evidence, so changing a finding spoils only the messages it reached."""

    absorbs_evidence = False
    prunes = False

    @cached_property
    def _reusable(self) -> bool:
        return not (self.problem.kept or self.problem.maximised)

    @cached_property
    def _earlier(self) -> _Propagated | None:
        return self.problem.memory.get("shenoy-shafer") if self._reusable else None

    @cached_property
    def _findings(self) -> dict[str, bytes]:
        return {name: factor.logs.tobytes() for name, factor in self.problem.findings.items()}

    def plan(self) -> Jointree:
        return self._earlier.tree if self._earlier else super().plan()

    @cached_property
    def messages(self) -> dict[Edge, Factor]:
        """The earlier messages that have no changed finding on their sender's side."""
        if not self._earlier:
            return {}
        changed = {name for name, _ in self._findings.items() ^ self._earlier.findings.items()}
        scopes = [(name,) if name in self.problem.variables else () for name in changed]
        below = [0] * len(self.tree.clusters)
        for home in self.tree.homes(scopes):
            below[home] += 1
        stale = set()
        for parent, child in reversed(self.edges):
            below[parent] += below[child]
            if below[child]:
                stale.add((child, parent))
            if below[child] < len(changed):
                stale.add((parent, child))
        return {edge: kept for edge, kept in self._earlier.messages.items() if edge not in stale}

    def collect(self) -> list[Factor]:
        return self._remembering(super().collect())

    def distribute(self) -> list[Factor]:
        return self._remembering(super().distribute())

    def _remembering(self, beliefs: list[Factor]) -> list[Factor]:
        if self._reusable:
            propagated = _Propagated(self.tree, self._findings, dict(self.messages))
            self.problem.memory["shenoy-shafer"] = propagated
        return beliefs
