"""Belief propagation: sum-product between variables and tables, in a network without loops."""

from sumout.graph.loops import factor_tree, find_loop
from sumout.graph.structure import of_model
from sumout.graph.tree import Jointree
from sumout.model.errors import QueryError, listing
from sumout.textbook.message_passing import MessagePassing


class BeliefPropagation(MessagePassing):
    """Messages between a variable and a family are Pearl's π (downward) and λ (upward)."""

    constrains_order = False

    def plan(self) -> Jointree:
        if loop := find_loop(of_model(self.problem.model)):
            raise QueryError(
                f"belief-propagation is exact only without loops, and there is a loop through "
                f"{listing(loop)}: use 'cutset-conditioning', 'node-joining' or 'hugin'"
            )
        return factor_tree(self.problem.graph).covering(self.problem.kept)
