"""The class that users hold for an influence diagram."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

from sumout.decisions.induction import Induction, agree
from sumout.decisions.order import knowing, orders
from sumout.decisions.strategy import Strategy
from sumout.decisions.totals import gain_less_loss
from sumout.model.arrays import Floats, Scope
from sumout.model.diagram import Diagram, Utility
from sumout.model.errors import QueryError, listing
from sumout.model.evidence import Evidence
from sumout.model.labels import in_order
from sumout.model.model import Model
from sumout.model.names import Names as Matcher
from sumout.network import Findings, Names, Network
from sumout.runtime.lru import LRU
from sumout.runtime.settings import Settings
from sumout.solver.solver import AnySolver

if TYPE_CHECKING:
    from sumout.model.about import About
    from sumout.model.factor import Factor
    from sumout.model.results import Distribution, Marginals
    from sumout.planning.forecast import Forecast
    from sumout.show.picture import Picture


class NotOnDiagramsError(QueryError, AttributeError):
    """Being an AttributeError too, it lets `hasattr` work."""


class InfluenceDiagram:
    """Chance variables, decisions and utilities, with findings and settings. It never changes."""

    __slots__ = ("_chance", "_inductions")

    def __init__(self, chance: Network, inductions: LRU[Induction] | None = None) -> None:
        self._chance, self._inductions = chance, inductions or LRU(8)

    def __reduce__(self) -> tuple[Any, ...]:
        return InfluenceDiagram, (self._chance,)

    def __repr__(self) -> str:
        name = f" {self.model.name!r}" if self.model.name else ""
        given = f", given {self.findings}" if self.evidence else ""
        decisions, utilities = len(self._diagram.decisions), len(self._diagram.utilities)
        counts = f"{len(self.variables) - decisions:,} chance, {decisions:,} decision"
        return f"<influence diagram{name} of {counts} and {utilities:,} utility nodes{given}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Network, name):
            raise AttributeError(f"'InfluenceDiagram' object has no attribute {name!r}")
        raise NotOnDiagramsError(
            f"an influence diagram has no `{name}` until its decisions are made: "
            "ask the network of its strategy, which is decide().network"
        )

    # What the diagram is

    @property
    def model(self) -> Model:
        return self._chance.model

    @property
    def evidence(self) -> Evidence:
        return self._chance.evidence

    @property
    def variables(self) -> Mapping[str, tuple[str, ...]]:
        """The states of each chance variable, and the options of each decision."""
        return self._chance.variables

    @property
    def decisions(self) -> tuple[str, ...]:
        """Their names, in an order that the arcs allow."""
        return self._names(next(orders(self.model, self._diagram.decisions)))

    @property
    def utilities(self) -> dict[str, Floats]:
        """The table of each, with an axis for each of its parents."""
        return {utility.name: utility.values for utility in self._diagram.utilities}

    @property
    def findings(self) -> dict[str, object]:
        """The findings, and the decisions already taken."""
        return self._chance.findings

    @property
    def stored_findings(self) -> dict[str, object]:
        return self._chance.stored_findings

    @property
    def settings(self) -> Settings:
        return self._chance.settings

    def parents(self, node: str) -> tuple[str, ...]:
        """Of a decision, they are what its arcs say that it knows."""
        if utility := self._utility(node):
            return self._names(utility.scope)
        at = self.model.index(node)
        return self._names(self._diagram.decisions.get(at) or self.model.parents(at))

    def about(self, node: str) -> About:
        return utility.about if (utility := self._utility(node)) else self._chance.about(node)

    def table(self, variable: str) -> Factor:
        """A chance variable's conditional table."""
        return self._chance.table(self._chance_variable(variable))

    # Other diagrams

    def given(self, findings: Findings) -> InfluenceDiagram:
        """With more findings, which every decision knows, and with decisions already taken."""
        return InfluenceDiagram(self._chance.given(findings), self._inductions)

    def without(self, *variables: Names) -> InfluenceDiagram:
        return InfluenceDiagram(self._chance.without(*variables), self._inductions)

    def using(self, **settings: Any) -> InfluenceDiagram:
        return InfluenceDiagram(self._chance.using(**settings), self._inductions)

    def do(self, states: Findings) -> InfluenceDiagram:
        """After an intervention. On a decision, that is the same as taking it."""
        model, decisions = self.model, self._diagram.decisions
        taken = {name: state for name, state in states.items() if model.index(name) in decisions}
        if not (forced := {name: state for name, state in states.items() if name not in taken}):
            return self.given(taken)
        # Decisions that are already taken tell nothing, so this is no counterfactual.
        chance = self._chance.without(self.decisions).do(forced)
        return InfluenceDiagram(chance._with(self.evidence).given(taken))

    def with_table(self, node: str, table: Any) -> InfluenceDiagram:
        """This diagram with the table of one chance variable or utility replaced."""
        from sumout.formats.written_utilities import with_utility
        from sumout.model.checks import check_acyclic

        if utility := self._utility(node):
            return self._with_utilities_of(with_utility(self.model, utility, table))
        chance = self._chance.with_table(self._chance_variable(node), table)
        check_acyclic(chance.model)
        return InfluenceDiagram(chance)

    def with_about(self, node: str, **about: Any) -> InfluenceDiagram:
        from sumout.formats.written_utilities import replacing_utility
        from sumout.model.describing import described_utility

        if utility := self._utility(node):
            new = utility._replace(about=described_utility(utility.name, utility.about, about))
            return self._with_utilities_of(replacing_utility(self.model, new))
        return InfluenceDiagram(self._chance.with_about(node, **about))

    # Decisions

    def decide(self, order: Sequence[str] | None = None) -> Strategy:
        """The best strategy. `order` lists decisions whose order the arcs leave open."""
        return self._chance._ask(self._strategy, self._induction(order))

    def expected_utilities(
        self, decision: str | None = None, order: Sequence[str] | None = None
    ) -> dict[str, float]:
        """What each option is worth if it is taken now, and the other open decisions are made well.

        By default, the decision is the first that is still open.
        """
        at, worths = self._decision(decision, self._observed), {}
        variable = self.model.variables[at]
        case = self.without(variable.name) if at in self._observed else self
        case._settled(())
        weights = case.evidence.log_weights(self.model).get(at, [0.0] * variable.size)
        for option, weight in zip(variable.states, weights, strict=True):
            if weight > -math.inf:
                worths[option] = case.given({variable.name: option}).decide(order).expected_utility
        return worths

    def value_of_information(
        self, variables: Names, decision: str | None = None, order: Sequence[str] | None = None
    ) -> float:
        """What it would add to the expected utility to know these variables at a decision."""
        at = self._decision(decision, self._observed)
        arcs = tuple((variable, at) for variable in self.model.scope(variables))
        inductions = self._induction(order), self._induction(order, arcs)
        before, after = (self._chance._ask(self._strategy, each)._found.pair for each in inductions)
        return 0.0 if agree(before, after) else float(gain_less_loss(after + before[::-1]))

    def predict(
        self,
        frame: Any,
        targets: Names | None = None,
        *,
        output: str = "posteriors",
        order: Sequence[str] | None = None,
        errors: str = "raise",
    ) -> Any:
        """For each row, one decision's best option and its `expected_utilities`.

        By default, that is the first decision that is still open and has no column. Chance
        variables as targets get their `output`, where no open decision bears on them.
        """
        from sumout.cases import Question, predict
        from sumout.cases.outputs import Deciding
        from sumout.decisions.rows import DiagramBatch

        def first_open(columns: Iterable[int]) -> int:
            return self._decision(None, {*self._observed, *columns})

        scope = None if targets is None else self.model.scope(targets)
        if scope is None or not self._diagram.decisions.keys().isdisjoint(scope):
            if output != "posteriors" or (scope and len(scope) > 1):
                raise QueryError("a decision is scored alone, and by the worth of its options")
            output = "options"
        elif output not in ("posteriors", "means", "states"):
            raise QueryError(f"a diagram gives posteriors, means and states, but no {output!r}")
        deciding = Deciding(first_open, partial(DiagramBatch, self._induction(order)))
        question = Question(scope, output, errors, deciding)
        return predict(self._chance._engine, self.evidence, frame, question)

    def plan(self, order: Sequence[str] | None = None) -> Forecast:
        """The forecast for `decide`."""
        forecast = self._induction(order).forecast
        return self._chance._ask(lambda solver, evidence: forecast(evidence, solver.settings))

    # Chance variables that no open decision bears on

    def marginal(self, variable: str) -> Distribution:
        return self._settled(self.model.scope(variable)).marginal(variable)

    def marginals(self, variables: Names | None = None) -> Marginals:
        """By default, of all the variables that no open decision bears on."""
        if variables is None:
            depending = self._induction(None).depending(self._observed)
            variables = [name for name, at in self.model.positions.items() if at not in depending]
        scope = self.model.scope(variables)
        return self._settled(scope).marginals(self._names(scope))

    def joint(self, variables: Names) -> Factor:
        scope = self.model.scope(variables)
        return self._settled(scope).joint(self._names(scope))

    def probability(self, event: Findings) -> float:
        return math.exp(self.log_probability(event))

    def log_probability(self, event: Findings) -> float:
        return self._settled(self.model.scope(event.keys())).log_probability(event)

    @property
    def log_evidence(self) -> float:
        """ln P(e), given the decisions taken."""
        weights = self._settled(()).evidence.log_weights(self.model)
        allowed = [weights[at] == 0 for at in self._diagram.decisions if at in weights]
        shares = math.prod(each.mean() for each in allowed)
        return self._chance.log_evidence - math.log(shares) if shares else -math.inf

    # Pictures, files and other libraries

    def draw(self, kind: str = "beliefs", around: Names | None = None, steps: int = 1) -> Picture:
        """The bare "structure", or also the "beliefs" that no open decision bears on.

        `around` keeps only what lies within `steps` arcs of those nodes.
        """
        from sumout.show.picture import draw

        def beliefs(names: list[str]) -> Marginals:
            depending = self._induction(None).depending(self._observed)
            positions = self.model.positions
            return self.marginals([name for name in names if positions[name] not in depending])

        part = None if around is None else self._nodes(around)
        return draw(self.model, self.findings, beliefs, kind, part, steps, None)

    def _repr_svg_(self) -> str | None:
        from sumout.show.picture import preview

        plain = InfluenceDiagram(Network(self.model, self.evidence))  # default settings
        return preview(self.model, plain.draw)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the diagram as .xdsl or .net, gzipped if .gz follows."""
        from sumout.decisions.memory import warn_of_memory
        from sumout.formats import extension_of, net

        self._chance.save(path)
        if extension_of(path) == ".net":
            warn_of_memory(self.model, net.FORGETFUL_TOOL)

    def to_pyagrum(self) -> Any:
        from sumout.decisions.memory import warn_of_memory
        from sumout.formats.pyagrum_objects import FORGETFUL_TOOL

        native = self._chance.to_pyagrum()
        warn_of_memory(self.model, FORGETFUL_TOOL)
        return native

    @property
    def _diagram(self) -> Diagram:
        return cast(Diagram, self._chance.model.diagram)

    @property
    def _observed(self) -> set[int]:
        return {self.model.owners[slot] for slot in self.evidence.observed}

    def _with_utilities_of(self, model: Model) -> InfluenceDiagram:
        return InfluenceDiagram(Network(model, self.evidence, self.settings))

    def _strategy(self, solver: AnySolver, evidence: Evidence, induction: Induction) -> Strategy:
        found = induction.solve(evidence, solver.settings)
        return Strategy(self._chance, evidence, induction.diagram, found)

    def _induction(
        self, order: Sequence[str] | None, arcs: tuple[tuple[int, int], ...] = ()
    ) -> Induction:
        """For the diagram with these arcs into decisions, and with one from each of `order` on."""
        if order is not None:
            listed = [order] if isinstance(order, str) else in_order(order, "the decisions")
            arcs += tuple(pairwise([self._decision(name, ()) for name in listed]))
        if not (induction := self._inductions.get(arcs)):
            knows = self._diagram.decisions
            knows = knowing(self.model, knows, arcs) if arcs else knows
            induction = Induction(self.model, self._diagram, knows, self._chance._engine.cache)
            self._inductions.put(arcs, induction)
        return induction

    def _settled(self, asked: Scope) -> Network:
        """The chance network, if no open decision bears on the findings or on what is asked."""
        induction, observed = self._induction(None), self._observed
        induction.require_plain_choices(self.evidence)
        induction.require_independent(observed, self.evidence.variables(self.model))
        depending = induction.depending(observed)
        for at in filter(depending.__contains__, asked):
            name, decision = self._names((at, depending[at]))
            cause = (
                "is a decision that"
                if name == decision
                else f"depends on the decision {decision!r}, which"
            )
            raise QueryError(
                f"{name!r} {cause} is still open: give an option for it, or ask the network of "
                "the best strategy, which is decide().network"
            )
        return self._chance

    def _decision(self, name: Names | None, closed: Iterable[int]) -> int:
        """The decision that is named, or else the first that is not closed."""
        if name is None:
            closed = set(closed)
            left = [at for at in self.model.scope(self.decisions) if at not in closed]
            if not left:
                raise QueryError("no decision is left open: name one")
            return left[0]
        scope = self.model.scope(name)
        if len(scope) != 1 or scope[0] not in self._diagram.decisions:
            raise QueryError(f"name one of the decisions {listing(self.decisions)}, not {name!r}")
        return scope[0]

    def _utility(self, name: object) -> Utility | None:
        utilities = self._diagram.utilities
        if str(name) in self.model.positions:
            return None
        names, titles = [each.name for each in utilities], [each.about.title for each in utilities]
        exact = name in names or not self.model.matches(name)
        matches = Matcher(names, titles).matches(name) if exact else []
        return utilities[matches[0]] if len(matches) == 1 else None

    def _nodes(self, names: Names) -> Scope:
        """The positions of variables and utilities, among all the nodes."""
        count, utilities = len(self.variables), list(self.utilities)

        def position(name: object) -> int:
            utility = self._utility(name)
            return count + utilities.index(utility.name) if utility else self.model.index(name)

        return tuple(map(position, [names] if isinstance(names, str | int) else names))

    def _chance_variable(self, name: str) -> str:
        if self._utility(name):
            raise QueryError(f"{name!r} is a utility: its table is among `utilities`")
        if self.model.index(name) in self._diagram.decisions:
            raise QueryError(f"{name!r} is a decision, which has no table: `decide` finds a policy")
        return name

    def _names(self, scope: Scope) -> tuple[str, ...]:
        return tuple([self.model.variables[at].name for at in scope])
