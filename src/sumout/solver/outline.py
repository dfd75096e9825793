"""Reduce a query for as long as that may pay, and get a first tree by which to judge it."""

from collections.abc import Sequence
from typing import NamedTuple

from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.query import Answer, Query
from sumout.planning import costs
from sumout.planning.leaves import Leaves, leaves_of
from sumout.planning.planner import Pause, greedy_tree
from sumout.planning.tree import Tree
from sumout.reduce.reduction import Reduction
from sumout.reduce.relevance import absorbed, without_separated
from sumout.solver.cache import Cache

_REMEMBERED_TABLES = 100_000
_MANY_VECTORS = 60
_LUCK = 1e3  # Greedy trees vary so much that a simpler problem may seem to cost this much more.
_WORTH_REDUCING = 2  # A reduction is tried if running would cost this many times as much.


class Outline(NamedTuple):
    """A reduced query. The `inputs` will get their findings later, case by case."""

    query: Query
    inputs: Sequence[int]
    reduction: Reduction
    leaves: Leaves
    tree: Tree
    redone: float = 1.0  # the share of a first query's work; less if the same was just asked

    @property
    def seconds(self) -> float:
        """A rough time for running the first tree."""
        return self.tree.cost(costs.ENTRY_WEIGHT) * self.leaves.wanted.passes * costs.HOST.product

    @property
    def preparing_seconds(self) -> float:
        """What it takes to get this far."""
        return costs.QUERY + len(self.leaves.values) * (costs.ABSORBING + costs.FIRST_TREE)

    def rebound(self, model: Model) -> "Outline | None":
        """The same for a model with other numbers, unless those call for another reduction."""
        if model is self.reduction.model:
            return self
        if (reduction := self.reduction.rebound(model)) is None:
            return None
        return self._replace(
            reduction=reduction, leaves=leaves_of(reduction, self.query, self.inputs)
        )

    def reduced_query(self, query: Query) -> Query:
        """The query as a back end takes it."""
        if not self.reduction.stand_ins:
            return query
        return query._replace(targets=tuple(self.reduction.standing_for(query.targets)))

    def restored(self, query: Query, answer: Answer) -> Answer:
        """A back end's answer in the model's own variables and states."""
        reduction = self.reduction
        if query.derivatives:
            return answer._replace(
                logs=reduction.derivatives(answer.logs, self.leaves.log_constant)
            )
        if query.kept:
            return answer._replace(logs=reduction.joint(query.kept, answer.logs))
        if query.families:
            return answer._replace(posteriors=reduction.families(query.families, answer.posteriors))
        if answer.states is not None and query.count:
            reduction.restore_states(answer.states)
            return answer
        if query.targets:
            return answer._replace(
                posteriors=reduction.posteriors(query.targets, answer.posteriors)
            )
        return answer


def outlined(
    model: Model,
    query: Query,
    evidence: Evidence,
    cache: Cache,
    pause: Pause,
    inputs: Sequence[int] = (),
    runs: float = 1,
    rough: Outline | None = None,
) -> Outline:
    """The outline of a query that will be run so many times. With 0, it is only a `rough` one."""
    key = query._replace(count=0, random=None), bool(query.random), evidence.key(), inputs, runs
    if (known := cache.outlines.get(key)) and (rebound := known.rebound(model)):
        outline = rebound._replace(redone=0.0 if rebound is known else costs.REDONE_FOR_A_TABLE)
        cache.outlines.put(key, outline, len(outline.leaves.values), _REMEMBERED_TABLES)
        return outline

    def outline_of(reduction: Reduction) -> Outline:
        leaves = leaves_of(reduction, query, inputs)
        if not (tree := cache.trees.get(leaves.problem)):
            tree = greedy_tree(leaves.problem, pause)
            cache.trees.put(leaves.problem, tree, len(leaves.values), _REMEMBERED_TABLES)
        return Outline(query, inputs, reduction, leaves, tree)

    def pays(level: int, seconds_per_table: float) -> bool:
        if query.derivatives or not runs:  # A derivative by a zero needs the states that it hides.
            return False
        if cache.tactics.reductions is not None:
            return cache.tactics.reductions >= level
        tables = len(outline.leaves.values)
        scanning = sum(outline.tree.sizes[:tables]) * costs.SCANNING_ENTRY
        price = tables * (seconds_per_table + costs.FIRST_TREE) + scanning
        return outline.seconds * runs > _WORTH_REDUCING * price

    asked = query.asked
    if query.families or (inputs and inputs != asked):
        asked = [*inputs, *asked, *query.families * model.directed]
    spared = range(len(model.variables)) if query.derivatives else frozenset(inputs)
    if rough:
        outline = rough
    else:
        reduction = absorbed(model, evidence, asked, spared, query.maximised)
        if runs and not inputs and query.only_sums and _mostly_vectors(reduction, cache):
            from sumout.reduce.vectors import with_vectors_merged

            reduction = with_vectors_merged(reduction)
        outline = outline_of(reduction)
    if pays(1, costs.FOLLOWING_ZEROS):
        from sumout.reduce.zeros import following_zeros

        reduction = following_zeros(outline.reduction, spared)
        outline = outline_of(without_separated(reduction, asked) if query.relative else reduction)
    if not query.families and pays(2, costs.SIMPLIFYING):
        from sumout.reduce.algebra import simplified

        reduction = simplified(outline.reduction, query, inputs, pause)
        simpler = outline_of(without_separated(reduction, asked) if query.relative else reduction)
        if cache.tactics.reductions or simpler.seconds < _LUCK * outline.seconds:
            outline = simpler
    cache.outlines.put(key, outline, len(outline.leaves.values), _REMEMBERED_TABLES)
    return outline


def _mostly_vectors(reduction: Reduction, cache: Cache) -> bool:
    if cache.tactics.reductions is not None:
        return cache.tactics.reductions > 0
    tables = reduction.tables
    if len(tables) < _MANY_VECTORS:
        return False
    return 2 * [len(table.scope) for table in tables].count(1) > len(tables)
