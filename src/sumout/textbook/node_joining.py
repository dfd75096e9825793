"""Node joining: make compound variables until no loop is left, then propagate beliefs."""

from dataclasses import replace

from sumout.graph.joining import loop_free_groups
from sumout.graph.loops import factor_tree
from sumout.graph.structure import Graph, Names
from sumout.graph.tree import Jointree
from sumout.model.factor import Factor
from sumout.textbook.belief_propagation import BeliefPropagation
from sumout.textbook.compound import Compounds, unused_name
from sumout.textbook.cost import Cost
from sumout.textbook.method import TreeMethod

_ENTRIES_A_STATE_NAME = 16


class NodeJoining(TreeMethod):
    """`tree` names the original variables, so answers are read off as from any jointree."""

    absorbs_evidence = False
    constrains_order = False

    def plan(self) -> Jointree:
        problem = self.problem
        self.parts: dict[str, Names] = {name: (name,) for name in problem.variables}
        self.groups: dict[str, Names] = {}
        for group in loop_free_groups(problem.graph):
            name = unused_name(group, self.parts)
            self.parts[name] = self.groups[name] = group
        self.owners = {part: name for name, parts in self.parts.items() for part in parts}
        sizes = {name: problem.graph.entries(self.parts[name]) for name in self.owners.values()}
        joined = Graph([self._joined(scope) for scope in problem.graph.scopes], sizes)
        self.joined_tree = factor_tree(joined).covering(self._joined(problem.kept))
        clusters = [
            [part for name in cluster for part in self.parts[name]]
            for cluster in self.joined_tree.clusters
        ]
        return Jointree(clusters, self.joined_tree.edges, problem.graph.sizes)

    def cost(self) -> tuple[Cost, str]:
        cost, work = super().cost()
        states = sum(map(self.problem.graph.entries, self.groups.values()))
        tables = sum(map(self.joined_tree.entries, map(self._joined, self.problem.graph.scopes)))
        return cost._replace(held=cost.held + tables + _ENTRIES_A_STATE_NAME * states), work

    def collect(self) -> list[Factor]:
        problem, variables = self.problem, self.problem.variables
        self.compounds = Compounds(
            {name: [variables[part] for part in parts] for name, parts in self.groups.items()}
        )
        joined = replace(
            problem,
            targets=self._joined(problem.targets),
            variables={each.name: each for each in map(self.compounds.owner, variables.values())},
            factors=list(map(self.compounds.join, problem.factors)),
        )
        self.narrator.joining(self.compounds.variables, problem.factors, joined.factors)
        self.propagation = BeliefPropagation(joined, self.joined_tree)
        return list(map(self.compounds.split, self.propagation.collect()))

    def distribute(self) -> list[Factor]:
        return list(map(self.compounds.split, self.propagation.distribute()))

    def _joined(self, names: Names) -> Names:
        return tuple(dict.fromkeys(self.owners[name] for name in names))
