"""Enumeration: a depth-first sum over the expression tree, in linear space."""

import math
from collections.abc import Callable
from itertools import accumulate
from operator import mul

import numpy as np

from sumout.graph.orders import REVERSE_TOPOLOGICAL, elimination_order
from sumout.graph.structure import of_model
from sumout.model.factor import Factor
from sumout.textbook.cost import WORKING_COPIES, Cost, count_text
from sumout.textbook.method import Method, States
from sumout.textbook.problem import Problem

Path = tuple[int, ...]
"""The positions of the states chosen so far, one for each variable of the order."""

_BRANCH_NANOSECONDS = 5000
_BRANCHES_TRACED = 200


class Enumeration(Method):
    """All numbers here are logarithms."""

    def cost(self) -> tuple[Cost, str]:
        problem = self.problem
        leaves, held = problem.graph.entries(problem.variables), problem.graph.entries(problem.kept)
        cost = Cost(2 * leaves, 0, WORKING_COPIES * held, _BRANCH_NANOSECONDS)
        return cost, f"its expression tree has {count_text(leaves)} leaves"

    def joint(self) -> Factor:
        variables = [self.problem.variables[name] for name in self.problem.targets]
        logs = np.full([variable.size for variable in variables], -np.inf)

        def visit(path: Path, mass: float) -> None:
            if len(path) == logs.ndim:
                logs[path] = mass

        _ExpressionTree(self.problem).walk(visit)
        return Factor.from_logs(variables, logs)

    def marginals(self) -> list[Factor]:
        variables = [self.problem.variables[name] for name in self.problem.targets]
        tallies = [[-math.inf] * variable.size for variable in variables]

        def visit(path: Path, mass: float) -> None:
            if 0 < len(path) <= len(tallies):
                tally = tallies[len(path) - 1]
                tally[path[-1]] = _log_add(tally[path[-1]], mass)

        _ExpressionTree(self.problem).walk(visit)
        pairs = zip(variables, tallies, strict=True)
        return [Factor.from_logs([variable], np.array(tally)) for variable, tally in pairs]

    def best(self) -> tuple[States, Factor]:
        targets = self.problem.targets
        best_mass, best_path = -math.inf, (0,) * len(targets)

        def visit(path: Path, mass: float) -> None:
            nonlocal best_mass, best_path
            if len(path) == len(targets) and mass > best_mass:
                best_mass, best_path = mass, path

        _ExpressionTree(self.problem).walk(visit)
        chosen = zip(targets, best_path, strict=True)
        states = {name: self.problem.variables[name].states[at] for name, at in chosen}
        return states, Factor.from_logs([], np.array(best_mass))


class _ExpressionTree:
    """Nested sums, the targets outermost, with each factor as far out as its variables allow."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        if problem.model.directed and problem.settings.order is None:
            inside_out = elimination_order(of_model(problem.model.unfolded), REVERSE_TOPOLOGICAL)
        else:
            inside_out = tuple(problem.clusters())
        names = dict.fromkeys([*problem.targets, *reversed(inside_out)])
        self.order = [problem.variables[name] for name in names if name in problem.variables]
        self.sizes = [variable.size for variable in self.order]
        depths = {variable.name: depth for depth, variable in enumerate(self.order)}
        self.factors: list[list[Factor]] = [[] for _ in range(len(depths) + 1)]
        self.terms: list[list[tuple[Callable[[Path], float], list[int]]]] = [
            [] for _ in self.factors
        ]
        for factor in problem.factors:
            axes = [depths[name] for name in factor.scope]
            self.factors[depth := max(axes, default=-1) + 1].append(factor)
            self.terms[depth].append((factor.logs.item, axes))

    def walk(self, visit: Callable[[Path, float], None]) -> None:
        """Show `visit` each possible path with P(path, e).

        The recursion is as deep as the logarithm of the work, so it stays shallow.
        """
        narrator, sizes = self.problem.narrator, self.sizes
        traced = sum(count <= _BRANCHES_TRACED for count in accumulate(sizes, mul))
        branches: dict[Path, tuple[list[float], float]] = {}

        def enumerate_all(path: Path, weight: float) -> float:
            depth = len(path)
            terms = [entry(tuple([path[at] for at in axes])) for entry, axes in self.terms[depth]]
            mass = weight = weight + math.fsum(terms)
            if depth < len(sizes) and weight > -math.inf:
                narrator.watch.advance()
                mass = -math.inf
                for state in range(sizes[depth]):
                    mass = _log_add(mass, enumerate_all((*path, state), weight))
            visit(path, mass)
            if depth <= traced:
                branches[path] = terms, mass
            return mass

        enumerate_all((), 0.0)
        narrator.expression(self.order, self.factors, branches)


def _log_add(one: float, other: float) -> float:
    if one < other:
        one, other = other, one
    return one if other == -math.inf else one + math.log1p(math.exp(other - one))
