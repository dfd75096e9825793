"""The class that users hold."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from sumout.model.arrays import Scope
from sumout.model.errors import ImpossibleEvidenceError, QueryError, listing
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.results import Distribution, Explanation, Marginals, Normaliser, Samples
from sumout.queries.explanations import explanations
from sumout.queries.marginals import log_evidence, marginals
from sumout.runtime.settings import ENGINE, Settings
from sumout.runtime.watch import started
from sumout.solver.cache import Cache
from sumout.solver.solver import AnySolver, Solver

if TYPE_CHECKING:
    from sumout.fitting.scores import Evaluation
    from sumout.insight.conflict import Conflict
    from sumout.insight.diagnosis import Diagnosis
    from sumout.insight.impact import Impact
    from sumout.insight.information import Costs, NextObservations
    from sumout.insight.report import Report
    from sumout.insight.scenarios import Scenarios
    from sumout.insight.sensitivity import Sensitivity
    from sumout.model.about import About
    from sumout.model.factor import Factor
    from sumout.model.fit_report import FitReport
    from sumout.planning.forecast import Forecast
    from sumout.show.picture import Picture
    from sumout.show.trace import Trace

Names = str | int | Iterable[str | int]
Findings = Mapping[Any, Any]
Result = TypeVar("Result")


class Network:
    """A Bayesian or Markov network, with any evidence and settings. It never changes."""

    __slots__ = ("_engine", "_solver", "evidence", "model")

    def __init__(
        self,
        model: Model,
        evidence: Evidence = Evidence(),  # noqa: B008 (immutable)
        settings: Settings = Settings(),  # noqa: B008
        cache: Cache | None = None,
    ) -> None:
        self.model, self.evidence = model, evidence
        self._engine = Solver(model, settings, cache or Cache())
        self._solver: AnySolver = self._engine
        if settings.method != ENGINE:
            from sumout import textbook

            self._solver = textbook.solver(model, settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.model, self.evidence, self.settings.portable())

    def __repr__(self) -> str:
        kind = "Bayesian" if self.model.directed else "Markov"
        name = f" {self.model.name!r}" if self.model.name else ""
        given = f", given {self.findings}" if self.evidence else ""
        return f"<{kind} network{name} of {len(self.model.variables):,} variables{given}>"

    # What the network is

    @property
    def variables(self) -> Mapping[str, tuple[str, ...]]:
        """The names of each variable's states, in the file's order."""
        return self.model.states

    @property
    def findings(self) -> dict[str, object]:
        """The evidence by variable; of several findings on one, the last."""
        found = self.evidence.findings(self.model)
        return {self.model.variables[variable].name: finding for variable, finding in found}

    @property
    def stored_findings(self) -> dict[str, object]:
        """The findings that the file held. They apply only if you pass them to `given`."""
        return dict(self.model.stored_findings)

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    def parents(self, variable: str) -> tuple[str, ...]:
        parents = self.model.parents(self.model.index(variable))
        return tuple(self.model.variables[parent].name for parent in parents)

    def about(self, variable: str | int) -> About:
        """A variable's title, comment, position and role, and the numbers behind its states."""
        return self.model.variables[self.model.index(variable)].description()

    def table(self, variable: str) -> Factor:
        """A variable's conditional table, over its parents and then itself."""
        if not self.model.directed:
            raise QueryError("a Markov network has no conditional tables, but `factors`")
        return self._factor(self.model.index(variable))

    @property
    def factors(self) -> list[Factor]:
        """Every table, in the file's order."""
        return [self._factor(at) for at in range(len(self.model.tables))]

    @property
    def graph(self) -> Any:
        """The structure alone, for the functions of `sumout.graph`."""
        from sumout import graph

        return graph.of_model(self.model)

    def markov_blanket(self, variables: Names) -> tuple[str, ...]:
        """Parents, children and children's other parents; in a Markov network, the neighbours."""
        from sumout.graph import markov_blanket

        names = [self.model.variables[at].name for at in self.model.scope(variables)]
        return markov_blanket(self.graph, names)

    # Other networks

    def given(self, findings: Findings) -> Network:
        """With more evidence: for each name a state, `one_of`, `likelihood` or `jeffrey`."""
        return self._with(self.evidence.plus(self.model, findings))

    def without(self, *variables: Names) -> Network:
        """This network with the findings on these variables retracted."""
        retracted = {variable for names in variables for variable in self.model.scope(names)}
        return self._uncut()._with(self.evidence.without(self.model, retracted))

    def do(self, states: Findings) -> Network:
        """The network after an intervention that sets variables to states."""
        from sumout.queries.intervention import intervened

        model = intervened(self.model, self.evidence, states)
        return verified(
            model.with_rows_given(model.scope(states.keys())), Evidence(), self.settings
        )

    def with_table(self, variable: str | Sequence[str], table: Any) -> Network:
        """This network with one variable's table replaced; in a Markov network, one scope's."""
        from sumout.formats.written_tables import with_table

        model = with_table(self.model, variable, table)
        return verified(model, self.evidence, self.settings, self._engine.cache_for(model))

    def with_about(self, variable: str | int, **about: Any) -> Network:
        """This network with some fields of one variable's description replaced."""
        from sumout.model.describing import with_about

        model = with_about(self.model, self.model.index(variable), about)
        return Network(model, self.evidence, self.settings, self._engine.cache_for(model))

    def pruned(self, targets: Names) -> Network:
        """A smaller network that has the same posteriors for the targets."""
        from sumout.textbook.pruning import pruned

        model = self.model.uncut or self.model
        return self._rebuilt(*pruned(model, self.evidence, model.scope(targets)))

    def joined(self, variables: Names) -> Network:
        """This network with some variables merged into one, whose states are their combinations."""
        from sumout.textbook.joining import joined

        model = self.model.uncut or self.model
        return self._rebuilt(*joined(model, self.evidence, model.scope(variables)))

    def using(self, **settings: Any) -> Network:
        """This network under other settings; None restores a default.

        They are `method`, `order`, `jointree`, `cutset`, `memory`, `time_limit`, `workers`,
        `executor`, `device` and `progress`.
        """
        from sumout.runtime.device import device_of
        from sumout.runtime.workers import check_executor

        if "jointree" in settings or "cutset" in settings:
            from sumout import textbook

            settings = textbook.settled(self.model, self.settings, settings)
        changed = self.settings.changed(**settings)
        device_of(changed.device)
        check_executor(changed.executor)
        return Network(self.model, self.evidence, changed, self._engine.cache)

    def compile(self) -> Network:
        """Prepare now for many queries, on this network and on all that derive from it."""
        self._engine.compile()
        return self

    # Queries

    @property
    def log_evidence(self) -> float:
        """ln P(e) or, of a Markov network, ln Z(e). It is -inf if the evidence is impossible."""
        return self._ask(log_evidence)

    def marginal(self, variable: str | int) -> Distribution:
        """The posterior of one variable."""
        at = self.model.index(variable)
        return Distribution(self.model.variables[at], self._ask(marginals, (at,)))

    def marginals(self, variables: Names | None = None) -> Marginals:
        """The posterior of each of these variables, or of all."""
        targets = None if variables is None else self.model.scope(variables)
        asked = range(len(self.model.variables)) if targets is None else targets
        return Marginals(self.model, targets, self._ask(marginals, asked))

    def joint(self, variables: Names) -> Factor:
        """The joint posterior of any variables, with its axes in the order given."""
        from sumout.queries.joint import joint

        return self._ask(joint, self.model.scope(variables))

    def probability(self, event: Findings) -> float:
        """P(event | evidence). The event names states, or sets of them."""
        return math.exp(self.log_probability(event))

    def log_probability(self, event: Findings) -> float:
        """ln P(event | evidence), also where the probability is too small for a float."""
        from sumout.queries.probability import log_probability

        return self._ask(log_probability, event)

    def mpe(self) -> Explanation:
        """The most probable states of all unobserved variables together."""
        return self._ask(explanations, None, 1, Normaliser(self))[0]

    def map(self, variables: Names) -> Explanation:
        """The most probable states of these variables together, the others summed out."""
        return self._explanations(self.model.scope(variables), 1)[0]

    def explanations(self, count: int, variables: Names | None = None) -> list[Explanation]:
        """The `count` best explanations in order, or all that are possible if they are fewer."""
        _require_whole("count", count)
        return self._explanations(self._scope(variables), count)

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Samples:
        """Independent, exact samples from the posterior."""
        from sumout.queries.samples import samples

        _require_whole("count", count)
        if not isinstance(seed, np.random.Generator | None):
            _require_whole("seed", seed)
        return Samples(self.model, self._ask(samples, count, np.random.default_rng(seed)))

    def predict(
        self,
        frame: Any,
        targets: Names | None = None,
        *,
        output: str = "posteriors",
        errors: str = "raise",
    ) -> Any:
        """Score each row of a pandas, Polars or Arrow table.

        The `output` is "posteriors", "means", "states" or "mpe". With `errors="mark"`, a bad row
        gets its cause in a column named "error", and the others are still scored.
        """
        from sumout.cases import Question, predict

        question = Question(self._scope(targets), output, errors)
        return predict(self._solver, self.evidence, frame, question)

    def plan(self, task: str = "marginals", variables: Names | None = None) -> Forecast:
        """The engine's forecast for "marginals", "evidence", "joint", "mpe", "map" or "sample"."""
        from sumout.queries.forecast import forecast

        return self._on_engine()._ask(forecast, task, self._scope(variables))

    def trace(self, task: str = "marginals", variables: Names | None = None) -> Trace:
        """The steps of the chosen textbook method, or else of variable elimination."""
        from sumout import textbook
        from sumout.show.trace import Trace

        network = (
            self.using(method="variable-elimination") if self._solver is self._engine else self
        )
        return Trace(network._ask(textbook.trace, task, self._scope(variables)))

    # Learning from cases, which come as a frame or as the path of a file

    def fit(
        self,
        frame: Any,
        prior: float = 1,
        only: Names | None = None,
        weights: Any = None,
        iterations: int = 200,
        tolerance: float = 1e-6,
        *,
        experience: float | None = None,
        restarts: int = 0,
        seed: int | np.random.Generator | None = 0,
    ) -> Network:
        """This network with its tables fitted to cases: by counting, or by EM if any is incomplete.

        `prior` is a pseudo-count for each entry. With `experience`, each present row is instead
        worth so many cases. `weights` names a column. The result's `fit_report` says how it went.
        """
        from sumout.fitting.em import Options, fitted

        options = Options(prior, experience, iterations, tolerance, restarts, seed)
        whole = self._uncut()
        model = fitted(whole._engine, self.evidence, frame, weights, self._scope(only), options)
        return Network(model, self.evidence, whole.settings, whole._engine.cache_for(model))

    @property
    def fit_report(self) -> FitReport | None:
        """How the fit went, if these tables come from `fit`."""
        return self.model.fit_report

    def expected_counts(self, frame: Any, weights: Any = None) -> dict[str, Factor]:
        """How often the cases are expected to have used each entry of each variable's table."""
        from sumout.fitting.expectation import expected_counts

        return expected_counts(self._uncut()._engine, self.evidence, frame, weights)

    def evaluate(
        self, frame: Any, target: str | int, weights: Any = None, *, bins: int = 10
    ) -> Evaluation:
        """How well the target's column is predicted from the others."""
        from sumout.fitting.evaluation import evaluated

        at = self.model.index(target)
        return evaluated(self._solver, self.evidence, frame, weights, at, bins)

    # Understanding an answer

    def explain(
        self,
        target: str | int,
        state: object = None,
        costs: Costs | None = None,
        among: Names | None = None,
    ) -> Report:
        """A posterior with its `impact`, `conflict`, `next_observations` and `sensitivity`."""
        from sumout.insight.report import Report

        at, candidates = self.model.index(target), self._scope(among)
        return self._uncut()._on_engine()._ask(Report, self, at, state, costs, candidates)

    def diagnose(self, costs: Costs | None = None, among: Names | None = None) -> Diagnosis:
        """The likeliest causes of the findings, and the best checks for them."""
        from sumout.insight.diagnosis import Diagnosis

        return self._uncut()._on_engine()._ask(Diagnosis, self, costs, self._scope(among))

    def impact(self, target: str | int) -> Impact:
        """What each finding did to the target: the posterior without it."""
        from sumout.insight.impact import Impact

        return self._uncut()._on_engine()._ask(Impact, self.model.index(target))

    def conflict(self) -> Conflict:
        """How surprising each finding is, given the rest."""
        from sumout.insight.conflict import Conflict

        return self._uncut()._on_engine()._ask(Conflict)

    def next_observations(
        self, target: Names | None = None, costs: Costs | None = None, among: Names | None = None
    ) -> NextObservations:
        """The unobserved variables by mutual information with the targets, for each unit of cost.

        By default, the targets are the model's faults and the candidates are its observations.
        """
        from sumout.insight.information import next_observations

        return self._ask(next_observations, self._scope(target), costs, self._scope(among))

    def scenarios(self, scenarios: Mapping[Any, Any], targets: Names | None = None) -> Scenarios:
        """The targets' posteriors and means under each of some named sets of findings.

        In a set, `sumout.do(state)` is an intervention. A scenario may also be a whole network.
        """
        from sumout.insight.scenarios import compared

        return compared(self, scenarios, self._scope(targets))

    def sensitivity(self, target: str | int, state: object = None) -> Sensitivity:
        """The derivative of a state's posterior (None: the most probable's) by each table entry."""
        from sumout.insight.sensitivity import Sensitivity

        return self._uncut()._on_engine()._ask(Sensitivity, self.model.index(target), state)

    def draw(self, kind: str = "beliefs", around: Names | None = None, steps: int = 1) -> Picture:
        """A picture of the "beliefs", the bare "structure", the "moral" graph or the "jointree".

        `around` keeps only what lies within `steps` edges of those variables.
        """
        from sumout.show.picture import draw

        part, order, tree = self._scope(around), self.settings.order, self.settings.jointree
        return draw(self.model, self.findings, self.marginals, kind, part, steps, order, tree)

    def _repr_svg_(self) -> str | None:
        from sumout.show.picture import preview

        return preview(self.model, Network(self.model, self.evidence).draw)  # default settings

    # Files and other libraries

    def save(self, path: str | PathLike[str]) -> None:
        """Write the network in the format that the extension names, gzipped if .gz follows."""
        from sumout.formats import write

        write(self._bare_model(), path)

    def to_pgmpy(self) -> Any:
        from sumout.formats.pgmpy_objects import to_pgmpy

        return to_pgmpy(self._bare_model())

    def to_pyagrum(self) -> Any:
        from sumout.formats.pyagrum_objects import to_pyagrum

        return to_pyagrum(self._bare_model())

    def _factor(self, at: int) -> Factor:
        from sumout.formats.writing import expanded
        from sumout.model.factor import Factor

        variables = [self.model.variables[each] for each in self.model.tables[at].scope]
        return Factor(variables, expanded(self.model, at))

    def _bare_model(self) -> Model:
        if self.evidence:
            raise QueryError(
                f"the findings on {listing(self.findings)} would be lost: "
                "retract them first, with net.without(net.findings)"
            )
        return self.model

    def _explanations(self, scope: Scope | None, count: int) -> list[Explanation]:
        if scope and self.settings.order:
            from sumout.textbook import warn_of_illegal_order

            warn_of_illegal_order(self.model, self.settings, self.evidence, scope)
        return self._ask(explanations, scope, count, Normaliser(self))

    def _with(self, evidence: Evidence) -> Network:
        network = object.__new__(Network)
        network.model, network.evidence = self.model, evidence
        network._engine, network._solver = self._engine, self._solver
        return network

    def _on_engine(self) -> Network:
        """This network, for a query that no textbook method answers."""
        network = self._with(self.evidence)
        network._solver = self._engine
        return network

    def _uncut(self) -> Network:
        """This network with any edges that `pruned` cut, which matter once a finding is gone."""
        if self.model.uncut is None:
            return self
        return Network(self.model.uncut, self.evidence, self.settings.for_other_graph())

    def _rebuilt(self, model: Model, evidence: Evidence) -> Network:
        """A network over other variables, to which a listed order no longer applies."""
        settings = self.settings.for_other_graph()
        listed = isinstance(settings.order, tuple)
        return Network(model, evidence, settings.changed(order=None) if listed else settings)

    def _scope(self, variables: Names | None) -> Scope | None:
        return None if variables is None else self.model.scope(variables)

    def _ask(self, query: Callable[..., Result], *arguments: object) -> Result:
        """Call a query with the solver and the evidence, and explain it if that is impossible."""
        solver, evidence = self._solver, self.evidence
        if solver.settings.time_limit:  # One clock for all that the query asks.
            solver = solver.under(started(solver.settings))
        if evidence.stated:
            from sumout.queries.jeffrey import as_likelihood

            evidence = as_likelihood(solver, evidence)
        try:
            return query(solver, evidence, *arguments)
        except ImpossibleEvidenceError:
            from sumout.queries.clash import clash

            raise clash(self._uncut()._solver.under(solver.settings), evidence) from None


def verified(
    model: Model, evidence: Evidence, settings: Settings, cache: Cache | None = None
) -> Network:
    """A network, once it is known that no answer rests on a row that its file left out."""
    whole = model.uncut or model
    if whole.impossible_rows:
        from sumout.model.checks import check_impossible_rows
        from sumout.queries.joint import joint

        prior = Network(whole, settings=settings.changed(method=None, order=None))
        check_impossible_rows(whole, lambda scope: prior._ask(joint, scope).logs)
    return Network(model, evidence, settings, cache)


def _require_whole(name: str, number: int) -> None:
    if not isinstance(number, Integral) or number < 0:
        raise QueryError(f"the {name} must be a whole number, 0 or more, not {number!r}")
