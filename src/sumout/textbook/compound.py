"""Several variables taken as one."""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import product

from sumout.graph.scopes import compound_name
from sumout.model.factor import Factor
from sumout.model.variable import Variable


def unused_name(parts: Iterable[str], taken: Container[str]) -> str:
    name = compound_name(parts)
    while name in taken:
        name += "'"
    return name


class Compounds:
    """Compound variables by name, each with its parts. The first part's states run fastest."""

    def __init__(self, parts: Mapping[str, Sequence[Variable]]) -> None:
        self._axes = {name: tuple(reversed(some)) for name, some in parts.items()}
        self.variables = {}
        self._owners: dict[str, Variable] = {}
        for name, axes in self._axes.items():
            combinations = product(*(axis.states for axis in axes))
            states = tuple(compound_name(reversed(states)) for states in combinations)
            self.variables[name] = Variable(name, states)
            self._owners |= {axis.name: self.variables[name] for axis in axes}

    def owner(self, variable: Variable) -> Variable:
        """The compound that holds a variable, or else the variable itself."""
        return self._owners.get(variable.name, variable)

    def join(self, factor: Factor) -> Factor:
        """The same function, over compounds in the place of their parts."""
        variables = {each.name: each for each in map(self.owner, factor.variables)}.values()
        return (Factor.ones(self._parts(variables)) * factor).reshaped(variables)

    def split(self, factor: Factor) -> Factor:
        return factor.reshaped(self._parts(factor.variables))

    def _parts(self, variables: Iterable[Variable]) -> list[Variable]:
        return [axis for each in variables for axis in self._axes.get(each.name, [each])]
