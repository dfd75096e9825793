"""The Hugin architecture: a potential on each cluster and separator, updated by ratios."""

from sumout.model.factor import Factor
from sumout.textbook.method import TreeMethod


class Hugin(TreeMethod):
    def collect(self) -> list[Factor]:
        self.potentials = self.allot()
        self.separators: dict[frozenset[int], Factor] = {}  # All start as ones.
        self.narrator.heading("Collect: the receiver multiplies by the separator's potential")
        for parent, child in reversed(self.edges):
            self._pass(child, parent)
        return self.potentials

    def distribute(self) -> list[Factor]:
        self.narrator.heading("Distribute: the receiver multiplies by the new potential ÷ the old")
        for parent, child in self.edges:
            self._pass(parent, child)
        return self.potentials

    def _pass(self, source: int, target: int) -> None:
        edge = frozenset((source, target))
        old = self.separators.get(edge)
        new = self.problem.marginalise(self.potentials[source], self.tree.clusters[target])
        self.potentials[target] *= new if old is None else new / old
        self.separators[edge] = new
        self.narrator.message(self.tree, source, target, new, self.problem.maximised)
