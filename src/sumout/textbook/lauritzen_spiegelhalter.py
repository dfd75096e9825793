"""Lauritzen and Spiegelhalter's propagation, through each clique's P(R | S).

The cliques are in running intersection order. S is the part of a clique that earlier ones hold,
and R is the rest.
"""

from sumout.model.factor import Factor
from sumout.textbook.method import TreeMethod


class LauritzenSpiegelhalter(TreeMethod):
    def collect(self) -> list[Factor]:
        potentials = self.potentials = self.allot()
        self.narrator.heading(
            "Inward: each clique keeps P(R | S, e), and its parent takes the rest"
        )
        for parent, clique in reversed(self.edges):
            message = self.problem.marginalise(potentials[clique], self.tree.clusters[parent])
            potentials[clique] /= message
            potentials[parent] *= message
            self.narrator.message(self.tree, clique, parent, message, self.problem.maximised)
        return potentials

    def distribute(self) -> list[Factor]:
        potentials = self.potentials
        self.narrator.heading("Outward: each clique multiplies P(R | S, e) by its parent's P(S, e)")
        for parent, clique in self.edges:
            message = potentials[parent].project(*self.tree.separator(parent, clique))
            potentials[clique] *= message
            self.narrator.message(self.tree, parent, clique, message)
        return potentials
