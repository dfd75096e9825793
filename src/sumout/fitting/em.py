"""Expectation-maximisation (Dempster, Laird and Rubin, 1977; for networks, Lauritzen, 1995).

Each round sets every row in proportion to its expected counts plus its pseudo-counts. That never
lowers the objective: the log-likelihood, plus each pseudo-count times the log of its parameter.
"""

import math
from collections.abc import Iterable
from contextlib import closing
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from sumout.cases.header import match_columns, warn
from sumout.fitting.dataset import Counter, Dataset
from sumout.fitting.expectation import Expectation, check_can_count
from sumout.fitting.families import Families
from sumout.fitting.parameters import Parameters
from sumout.fitting.selection import selection
from sumout.fitting.source import opened
from sumout.fitting.starts import ALMOST_IMPOSSIBLE, present_start, random_start, trapping
from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Scope
from sumout.model.errors import EvidenceError, ImpossibleEvidenceError, QueryError, listing
from sumout.model.evidence import Evidence
from sumout.model.fit_report import FitReport, UnreachedRows, cases_text
from sumout.model.model import Model
from sumout.model.table import Table
from sumout.runtime.watch import Watch
from sumout.solver.solver import Solver

_ROUNDS_FOR_BLANKS, _ROUNDS_IF_HIDDEN = 20, 100  # guesses, which say what planning is worth
_TRIALS, _ROUNDS_OF_A_TRIAL = 10, 8
_MOST_PSEUDO_COUNT = 1e290  # The sum of many more would overflow.
_NO_CASE = 1e-6  # of the lightest case. A smaller count is reported as none.
_NEGLIGIBLE = 1e-15  # likewise. Such a count would only shrink until floats could not hold it.


class Options(NamedTuple):
    """The arguments of `Network.fit`."""

    prior: float
    experience: float | None
    iterations: int
    tolerance: float
    restarts: int
    seed: Any

    def check(self) -> None:
        for name in ("prior", "tolerance", *["experience"] * (self.experience is not None)):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise QueryError(f"{name} must be a finite number, 0 or more, not {value!r}")
            if float(value) > _MOST_PSEUDO_COUNT:
                raise QueryError(f"{name} must be at most {_MOST_PSEUDO_COUNT:g}, not {value!r}")
        least = {"iterations": 1, "restarts": 0}
        least |= {} if isinstance(self.seed, np.random.Generator | None) else {"seed": 0}
        for name, bound in least.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and int(value) >= bound):
                raise QueryError(f"{name} must be a whole number, {bound} or more, not {value!r}")
        if self.experience is not None and self.prior not in (0, 1):
            raise QueryError("experience takes the place of the prior: give only one of them")


class _Point(NamedTuple):
    """Parameters, and what the E-step makes of them."""

    numbers: Floats
    counts: Floats
    log_likelihood: float
    objective: float
    left_out: float


class _Run(NamedTuple):
    """The rounds from one start."""

    last: _Point
    log_likelihoods: list[float]
    objectives: list[float]
    converged: bool


def fitted(
    solver: Solver,
    evidence: Evidence,
    cases: Any,
    weights: Any,
    only: Scope | None,
    options: Options,
) -> Model:
    """The model with its tables fitted, and with its report."""
    options.check()
    check_can_count(solver.model, evidence)
    with Watch(solver.settings) as watch:
        with opened(solver.model, cases, weights) as source:
            model, places = solver.model.unfolded, match_columns(solver.model, source.header)
            countable = not evidence and ancestors(places, model.parents) == places.keys()
            counter = Counter([model.plain_tables[at] for at in places]) if countable else None
            dataset = Dataset.of(source, model, places, counter, solver.settings.threads, watch)
        with closing(dataset):
            return _Fit(solver, evidence, dataset, only, options, watch).result()


class _Fit:
    def __init__(
        self,
        solver: Solver,
        evidence: Evidence,
        dataset: Dataset,
        only: Scope | None,
        options: Options,
        watch: Watch,
    ) -> None:
        if not dataset.weight:
            raise EvidenceError(
                "there is nothing to fit to: there are no cases, or all have weight 0"
            )
        if not dataset.observed:
            raise EvidenceError("there is nothing to fit to: no case observes any variable")
        model, self._dataset, self._options = solver.model, dataset, options
        dataset.seen[list(evidence.observed)] = True
        relevant = ancestors(dataset.observed | evidence.variables(model), model.unfolded.parents)
        families = Families(model.unfolded, tuple(sorted(relevant)))
        groups, chosen, self._left_alone = selection(model, relevant, dataset.seen_states, only)
        self._parameters = parameters = Parameters(model, families, groups, chosen)
        pseudo_counts = (
            options.prior if options.experience is None else options.experience * parameters.present
        )
        self._pseudo_counts = np.where(parameters.free, pseudo_counts, 0.0)
        self._fixed = parameters.present  # what the parameters that are not free are taken to be

        self._present = present_start(parameters, dataset.seen_states)
        self._trapping = trapping(parameters, dataset.seen_states)
        self._random = np.random.default_rng(options.seed)
        # The plan is made for a start, which has no zero that a later round could lose.
        families = families._replace(model=families.with_entries(parameters.entries(self._present)))
        hidden = not dataset.observed.issuperset(relevant)
        rounds = min(options.iterations, _ROUNDS_IF_HIDDEN if hidden else _ROUNDS_FOR_BLANKS) + 1
        rounds *= 1 + options.restarts
        self._expectation = Expectation(solver, evidence, families, dataset, rounds, watch)

    def result(self) -> Model:
        iterations, several = self._options.iterations, bool(self._dataset.rows)
        best = self._continued(self._first_run(), iterations, "fitting")
        for restart in range(1, 1 + self._options.restarts * several):
            label = f"fitting, restart {restart}"
            run = self._started(random_start(self._parameters, self._random), label)
            best = _best([best, self._continued(run, iterations, label)])
        if left_out := best.last.left_out:
            warn(f"left out {cases_text(left_out)} at odds with the network's own findings")
        model = _without_marks(self._parameters, self._parameters.model_with(best.last.numbers))
        model.fit_report = self._report(best)
        return model

    def _first_run(self) -> _Run:
        """From the present tables. If some must be drawn, from the best of a few short trials.

        A single draw often leads to a plateau (Biernacki, Celeux and Govaert, 2003).
        """
        if not (self._trapping.any() and self._dataset.rows):
            return self._started(self._present, "fitting")

        def trial(label: str) -> _Run:
            drawn = random_start(self._parameters, self._random)
            run = self._started(np.where(self._trapping, drawn, self._present), label)
            return self._continued(run, min(self._options.iterations, _ROUNDS_OF_A_TRIAL), label)

        return _best(trial(f"fitting, trial {at + 1}") for at in range(_TRIALS))

    def _started(self, numbers: Floats, label: str) -> _Run:
        """If cases contradict the tables that stay, those lose their zeros, so that all count."""
        point = self._point(numbers, label)
        if (point.left_out or point.log_likelihood == -math.inf) and not point.numbers.all():
            self._fixed = np.where(self._fixed > 0, self._fixed, ALMOST_IMPOSSIBLE)
            point = self._point(numbers, label)
        if point.left_out and not point.counts.any():
            raise ImpossibleEvidenceError("every case contradicts the network's own findings")
        return _Run(point, [], [], converged=False)

    def _continued(self, run: _Run, iterations: int, label: str) -> _Run:
        """The run once it has converged, or has had so many rounds in all."""
        point, log_likelihoods, objectives, converged = run
        least_gain = self._options.tolerance * self._dataset.weight
        while len(objectives) < iterations and not converged:
            counts = np.where(point.counts > _NEGLIGIBLE * self._dataset.lightest, point.counts, 0)
            numbers = self._parameters.normalised(counts + self._pseudo_counts, self._fixed)
            last, point = point, self._point(numbers, f"{label}, round {len(objectives) + 1}")
            log_likelihoods.append(point.log_likelihood)
            objectives.append(point.objective)
            # Complete cases give the same counts under any tables, so one round settles them.
            converged = not self._dataset.rows or abs(point.objective - last.objective) < least_gain
        return _Run(point, log_likelihoods, objectives, converged)

    def _point(self, numbers: Floats, label: str) -> _Point:
        numbers = np.where(self._parameters.free, numbers, self._fixed)
        entries = self._parameters.entries(numbers)
        counts, log_likelihood, left_out = self._expectation(entries, label)
        log_prior = float((self._pseudo_counts * np.log(np.where(numbers > 0, numbers, 1))).sum())
        counts = self._parameters.counts(numbers, entries, counts)
        return _Point(numbers, counts, log_likelihood, log_likelihood + log_prior, left_out)

    def _report(self, run: _Run) -> FitReport:
        parameters, counts = self._parameters, run.last.counts
        variables, least = parameters.model.variables, _NO_CASE * self._dataset.lightest
        contradicted, unreached = {}, {}
        denials = np.where(parameters.free | (parameters.present > 0), 0, counts)
        for span in parameters.spans:
            if (cases := float(denials[span.part].sum())) > least:
                contradicted[variables[span.variables[0]].name] = cases
        for span in parameters.fitted:
            first, *effects = span.arrays(counts)
            parents = [variables[at] for at in span.table.scope[:-1]]
            rows = [first] if isinstance(span.table, Table) else effects
            masks = [each.sum(axis=-1) < least for each in rows]
            if any(mask.any() for mask in masks):
                unreached[variables[span.variables[0]].name] = UnreachedRows(parents, masks)
        if contradicted:
            warn(
                f"some cases contradict the tables of {listing(contradicted)}, which stay as they "
                "are. Those cases still count for the other tables"
            )
        return FitReport(
            self._dataset.weight - run.last.left_out,
            run.log_likelihoods,
            run.objectives,
            run.converged,
            [variables[at].name for at in sorted(parameters.fitted_variables)],
            self._left_alone,
            contradicted,
            unreached,
        )


def _best(runs: Iterable[_Run]) -> _Run:
    return max(runs, key=lambda run: run.last.objective)


def _without_marks(parameters: Parameters, model: Model) -> Model:
    """The model with no row marked as impossible: new tables may let any parents' states occur."""
    marked = [at for at, _ in model.impossible_rows]
    if names := [
        model.variables[at].name for at in marked if at not in parameters.fitted_variables
    ]:
        warn(
            f"the rows that the tables of {listing(names)} leave out as impossible (@imposs) may "
            "now occur, and hold even distributions"
        )
    return model.with_rows_given(marked)
