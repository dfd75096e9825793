"""What to observe next, which Netica calls sensitivity to findings.

It takes one pass for each state of each target.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, takewhile
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sumout.insight.logs import differ
from sumout.insight.ranking import Ranking
from sumout.insight.wording import Wording
from sumout.model.about import FAULT, OBSERVATION
from sumout.model.arrays import Floats, Scope, log
from sumout.model.errors import QueryError
from sumout.model.evidence import Evidence
from sumout.model.labels import by_label
from sumout.model.model import Model
from sumout.model.results import Distribution
from sumout.model.tabular import Row
from sumout.model.variable import Variable
from sumout.queries.marginals import marginals
from sumout.solver.solver import AnySolver

Costs = Mapping[Any, float]

_FREE = 1e-250  # Ranked as if they cost this, free observations come first, by their bits.


class Observation(NamedTuple):
    """A variable that could be observed, and what that would tell of the target."""

    variable: str
    bits: float  # by which the target's entropy is expected to fall
    cost: float
    bits_per_cost: float
    share: float  # of the target's entropy
    variance_reduction: float | None  # expected, if the target has a variance
    least: dict[str, float] | None  # each state's lowest posterior under any possible finding
    greatest: dict[str, float] | None


class _Candidates(NamedTuple):
    variables: Scope
    names: list[str]
    costs: list[float]
    priced: bool  # whether any cost was given
    starts: list[int]  # of each one's states, when all are laid end to end; and then their end
    posteriors: Floats


class _Gains:
    """What each candidate would tell of one target."""

    def __init__(
        self, target: Variable, posterior: Floats, candidates: _Candidates, supposed: Floats
    ) -> None:
        """`supposed` has the candidates' posteriors under each possible state of the target."""
        self.target, self.posterior = target, posterior
        self.entropy = abs(math.fsum(p * math.log2(p) for p in posterior.tolist() if p))
        self._possible, self._starts = np.flatnonzero(posterior), candidates.starts
        self._joint = posterior[self._possible, None] * supposed
        before, after = log(candidates.posteriors), log(supposed)
        self._moved = differ(after, before) & np.isfinite(after + before)
        # The mutual information is the expected divergence of P(v | t, e) from P(v | e).
        divergences = np.subtract(after, before, np.zeros_like(after), where=self._moved)
        terms = (self._joint * divergences).sum(axis=0)
        self.bits = np.add.reduceat(terms, self._starts[:-1]).clip(0) / math.log(2)
        moments = target.scale.moments(posterior) if target.scale else (math.nan, math.nan)
        self.variance = None if math.isnan(moments[1]) else float(moments[1])

    def effects(self, at: int) -> tuple[float | None, dict[str, float], dict[str, float]]:
        """One candidate's reduction in variance, and the least and greatest posteriors."""
        findings = slice(self._starts[at], self._starts[at + 1])
        chances = self._joint[:, findings].sum(axis=0)
        joint, chances = self._joint[:, findings][:, chances > 0], chances[chances > 0]
        posteriors = np.repeat(self.posterior[:, None], len(chances), axis=1)
        if self._moved[:, findings].any():
            posteriors[self._possible] = joint / chances
        reduction = None
        if self.target.scale and self.variance is not None:
            shifts = self.target.scale.middles @ (posteriors - self.posterior[:, None])
            reduction = float(shifts**2 @ chances)
        least = Distribution(self.target, posteriors.min(axis=1))
        greatest = Distribution(self.target, posteriors.max(axis=1))
        return reduction, least.to_dict(), greatest.to_dict()

    @property
    def shown_state(self) -> str:
        """The state whose least and greatest are printed: a fault, or else the most probable."""
        return (*self.target.about.fault_states, self.target.states[self.posterior.argmax()])[0]


class NextObservations(Ranking[Observation]):
    """An `Observation` for each candidate, the most bits for its cost first.

    `entropy` is the target's uncertainty in bits, which no observation can exceed, and `variance`
    is that of a numeric target. Of several targets the bits and the entropies are added up, and
    the other figures are in `by_target`.
    """

    key, fields = "next_observations", Observation._fields

    def __init__(self, candidates: _Candidates, gains: Sequence[_Gains]) -> None:
        self._candidates, self._gains = candidates, gains
        self._only = gains[0] if len(gains) == 1 else None
        self.targets = tuple([each.target.name for each in gains])
        self.entropy = math.fsum(each.entropy for each in gains)
        self.variance = self._only.variance if self._only else None
        bits = np.sum([each.bits for each in gains], axis=0)
        scores = log(bits) - log(np.maximum(candidates.costs, _FREE))
        super().__init__(scores, partial(self._observation, bits.tolist()))

    @property
    def by_target(self) -> dict[str, "NextObservations"]:
        """The ranking for each target alone."""
        return {
            each.target.name: NextObservations(self._candidates, [each]) for each in self._gains
        }

    def notable(self) -> Iterator[Observation]:
        return takewhile(lambda each: each.bits > 0, self)

    def to_dict(self, top: int | None = None) -> dict[str, Any]:
        if self._only:
            return super().to_dict(top)
        alone = {name: ranking.to_dict(top) for name, ranking in self.by_target.items()}
        return super().to_dict(top) | {"by_target": alone}

    def help(self) -> str:
        """What the columns mean."""
        text = (
            "Bits are the uncertainty that observing it should remove: one bit settles an even "
            "bet. Share is that as a part of the whole."
        )
        return f"{text} Least and greatest are where its result could lead." if self._only else text

    def why_empty(self, subject: str) -> str:
        """What to say if no candidate is notable."""
        if not self.entropy:
            return f"Nothing, since {subject} is already certain."
        if not self:
            return "Nothing is left to observe."
        return f"Given the findings, no one variable that can be observed tells more of {subject}."

    def tells_most_of(self, candidate: str) -> str:
        """The target of which a candidate tells the most bits."""
        at = self._candidates.names.index(candidate)
        return max(self._gains, key=lambda each: each.bits[at]).target.name

    def _observation(self, all_bits: list[float], at: int) -> Observation:
        bits, cost = all_bits[at], self._candidates.costs[at]
        return Observation(
            self._candidates.names[at],
            bits,
            cost,
            bits / cost if cost else math.inf if bits else 0.0,
            min(bits / self.entropy, 1.0) if self.entropy else 0.0,
            *(self._only.effects(at) if self._only else (None, None, None)),
        )

    def _summary(self) -> dict[str, object]:
        return {"entropy": self.entropy, "variance": self.variance}

    def header(self, words: Wording) -> Sequence[str]:
        header = ["variable", "bits", *["cost", "bits per cost"] * self._candidates.priced, "share"]
        header += ["variance reduction"] * (self.variance is not None)
        if self._only:
            state = words.state(self._only.target.name, self._only.shown_state)
            header += [f"{end} P({state})" for end in ("least", "greatest")]
        return header

    def _cells(self, item: Observation, words: Wording) -> Row:
        figures = [item.bits, *[item.cost, item.bits_per_cost] * self._candidates.priced]
        row = [words.variable(item.variable), *map(words.number, figures), words.chance(item.share)]
        if item.variance_reduction is not None:
            row.append(words.number(item.variance_reduction))
        if self._only and item.least and item.greatest:
            state = self._only.shown_state
            row += [words.chance(item.least[state]), words.chance(item.greatest[state])]
        return row


def next_observations(
    solver: AnySolver,
    evidence: Evidence,
    targets: Scope | None,
    costs: Costs | None = None,
    among: Scope | None = None,
) -> NextObservations:
    model = solver.model
    targets = model.with_role(FAULT) if targets is None else targets
    if not targets:
        raise QueryError("name a target: there is none by default unless the model marks faults")
    if not isinstance(costs := by_label({} if costs is None else costs, QueryError), Mapping):
        raise QueryError(f"costs must map names to numbers, as in {{'xray': 50}}, not {costs!r}")
    prices = {model.index(name): _price(name, cost) for name, cost in costs.items()}
    sizes = [model.sizes[target] for target in targets]
    posteriors = np.split(marginals(solver, evidence, targets), np.cumsum(sizes[:-1], dtype=int))
    variables = _candidates(model, evidence, targets, among)
    candidates = _Candidates(
        variables,
        [model.variables[at].name for at in variables],
        [prices.get(at, 1.0) for at in variables],
        bool(prices),
        list(accumulate((model.sizes[at] for at in variables), initial=0)),
        marginals(solver, evidence, variables) if variables else np.zeros(0),
    )
    gains = []
    for target, posterior in zip(targets, posteriors, strict=True):
        supposed = _under_each_state(solver, evidence, target, posterior, candidates)
        gains.append(_Gains(model.variables[target], posterior, candidates, supposed))
    return NextObservations(candidates, gains)


def _candidates(model: Model, evidence: Evidence, targets: Scope, among: Scope | None) -> Scope:
    known = {*targets, *(model.owners[slot] for slot in evidence.observed)}
    pool = (model.with_role(OBSERVATION) or range(len(model.variables))) if among is None else among
    return tuple([at for at in pool if at not in known])


def _under_each_state(
    solver: AnySolver, evidence: Evidence, target: int, posterior: Floats, candidates: _Candidates
) -> Floats:
    """P(v | t, e), with a row for each possible state t and the candidates' states end to end."""
    slots = (solver.model.offsets[target] + np.flatnonzero(posterior)).tolist()
    if len(slots) == 1 or not candidates.variables:
        return np.tile(candidates.posteriors, (len(slots), 1))
    suppositions = (evidence._replace(observed=(*evidence.observed, slot)) for slot in slots)
    return np.array([marginals(solver, each, candidates.variables) for each in suppositions])


def _price(name: object, cost: object) -> float:
    if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
        raise QueryError(f"the cost of {name!r} must be a finite number, 0 or more, not {cost!r}")
    return float(cost)
