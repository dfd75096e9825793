"""The queries of a linear-Gaussian network."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from sumout.graph.orders import elimination_order
from sumout.graph.relevance import prune
from sumout.graph.structure import DAG, Graph, Names, OneOrMore
from sumout.model.errors import (
    EvidenceError,
    ImpossibleEvidenceError,
)
from sumout.textbook.buckets import eliminate, substitute_back
from sumout.textbook.gaussian.factor import GaussianFactor
from sumout.textbook.gaussian.guards import finite, within_range
from sumout.textbook.gaussian.results import JointNormal, Normal


@dataclass(frozen=True, eq=False, repr=False)
class GaussianNetwork:
    """A linear-Gaussian network with any evidence. It never changes."""

    graph: DAG
    densities: Mapping[str, GaussianFactor]
    findings: Mapping[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        given = f", given {self.findings}" if self.findings else ""
        return f"<linear-Gaussian network of {len(self.variables):,} variables{given}>"

    @property
    def variables(self) -> Names:
        return self.graph.nodes

    def given(self, values: Mapping[str, float]) -> "GaussianNetwork":
        """This network with these variables observed too."""
        if not isinstance(values, Mapping):
            raise EvidenceError(f"evidence must map variables to numbers: {values!r}")
        findings = dict(self.findings)
        for label, value in values.items():
            (name,) = self.graph.known([label])
            number = finite(value, f"the value of {name!r}", EvidenceError)
            if findings.setdefault(name, number) != number:
                message = f"{name!r} cannot be both {findings[name]} and {number}"
                raise ImpossibleEvidenceError(message, (name,))
        return replace(self, findings=findings)

    def without(self, *variables: OneOrMore) -> "GaussianNetwork":
        """This network with the findings on these variables retracted."""
        gone = {name for names in variables for name in self.graph.known(names)}
        kept = {name: value for name, value in self.findings.items() if name not in gone}
        return replace(self, findings=kept)

    @property
    def log_evidence(self) -> float:
        """The natural logarithm of the evidence's density."""
        with within_range():
            return self._eliminated((), ())[0].log_total

    def marginal(self, variable: str) -> Normal:
        (posterior,) = self.marginals([variable]).values()
        return posterior

    def marginals(self, variables: OneOrMore | None = None) -> dict[str, Normal]:
        """The posterior mean and variance of each of these variables, or of all."""
        targets = self.variables if variables is None else self.graph.known(variables)
        found = {name: Normal(value, 0.0) for name, value in self.findings.items()}
        with within_range():
            total, conditionals = self._eliminated(targets, ())
            for name, factor in substitute_back(conditionals, total):
                found[name] = Normal(*(moment.item() for moment in factor.moments()))
        return {name: found[name] for name in targets}

    def joint(self, variables: OneOrMore) -> JointNormal:
        """The posterior means and covariances of some variables."""
        targets = self.graph.known(variables)
        free = [at for at, name in enumerate(targets) if name not in self.findings]
        mean = np.array([self.findings.get(name, 0.0) for name in targets])
        covariance = np.zeros((len(targets), len(targets)))
        with within_range():
            posterior, _ = self._eliminated(targets, tuple(targets[at] for at in free))
            mean[free], covariance[np.ix_(free, free)] = posterior.moments()
        return JointNormal(targets, mean, covariance)

    def _eliminated(
        self, targets: Names, kept: Names
    ) -> tuple[GaussianFactor, dict[str, GaussianFactor]]:
        """The density p(kept, e), and each eliminated variable's density given those after it."""
        relevant = prune(self.graph, targets, self.findings).nodes
        factors = [self.densities[name].reduce(self.findings) for name in relevant]
        order = elimination_order(Graph([factor.scope for factor in factors]), last=kept)
        conditionals = {}

        def integrate(name: str, product: GaussianFactor, _: object) -> GaussianFactor:
            conditionals[name] = product.conditional(name)
            return product.sum_out(name)

        one = GaussianFactor((), np.zeros((0, 1)))
        answer = eliminate([one, *factors], order[: len(order) - len(kept)], integrate)
        return answer.project(*kept), conditionals
