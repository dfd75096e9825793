"""The first reduction of every query: leave out what is barren, and enter the findings."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

import numpy as np

from sumout.graph.ancestry import ancestors
from sumout.model.arrays import Floats, Scope
from sumout.model.errors import ImpossibleEvidenceError
from sumout.model.evidence import Evidence
from sumout.model.model import Model
from sumout.model.table import NoisyMax, Table
from sumout.reduce.reduction import DERIVED, WIDEST_LOG_RANGE, Reduction, restricted

_LARGEST_WHOLE_GATE = 2**12  # entries


def absorbed(
    model: Model,
    evidence: Evidence,
    asked: Sequence[int],
    spared: Collection[int] = (),
    maximised: Sequence[int] = (),
) -> Reduction:
    """The tables that bear on `asked`, cut down to the states that the evidence leaves.

    The `spared` variables keep all their states, and their findings become tables of weights.
    """
    observed, weights = _split(model, evidence, spared)
    everyone = range(len(model.variables))
    variables = list(everyone)
    if model.directed and asked != everyone:
        variables = sorted(ancestors([*asked, *observed, *weights], model.parents))
    states, sizes = dict.fromkeys(model.one_state_variables, (0,)) | observed, model.unfolded_sizes
    for variable, logs in weights.items():
        if logs.max() == -math.inf:
            raise ImpossibleEvidenceError
        if variable not in spared and logs.min() == -math.inf:
            states[variable] = tuple(np.flatnonzero(logs > -math.inf).tolist())

    sources = variables.copy() if model.directed else list(range(len(model.tables)))
    tables: list[Table] = [model.tables[source] for source in sources]  # type: ignore[misc]
    if model.hidden_variables:
        parts = list(_unfolded(model, sources, observed, set(maximised)))
        sources, tables = [source for source, _ in parts], [table for _, table in parts]
        variables += [source for source in sources if source >= len(everyone)]

    log_constant, findings = 0.0, {}
    for variable, logs in weights.items():
        if variable in spared or logs.any(where=logs > -math.inf):
            first, *others = _in_range(logs - (top := float(logs.max())))
            findings[variable] = len(tables), top + np.log(others).sum(axis=0)
            tables += [Table((variable,), vector) for vector in (first, *others)]
            sources += [DERIVED] * (1 + len(others))
            log_constant += top

    if states:
        untouched = states.keys().isdisjoint
        tables = [
            table if untouched(table.scope) else restricted(table, states) for table in tables
        ]
        sizes = _with_sizes(sizes, states)
    return Reduction(
        model, variables, sizes, tables, sources, states, log_constant, findings=findings
    )


def without_separated(reduction: Reduction, asked: Sequence[int]) -> Reduction:
    """Leave out the parts that only scale the answer to a relative query.

    A part stays if tables join it to what is asked, or if it holds a zero, which may hide a clash.
    """
    tables, holders = reduction.tables, dict[int, list[Scope]]()
    for table in tables:
        for variable in table.scope:
            holders.setdefault(variable, []).append(table.scope)

    def neighbours(variable: int) -> list[int]:
        return [other for scope in holders.get(variable, ()) for other in scope]

    joined = ancestors(reduction.standing_for(asked), neighbours)
    apart = [table for table in tables if table.scope and table.scope[0] not in joined]
    joined |= ancestors([each.scope[0] for each in apart if not each.values.all()], neighbours)
    kept = [not table.scope or table.scope[0] in joined for table in tables]
    if all(kept):
        return reduction
    gone = {variable for variable in holders if variable not in joined}
    return reduction._replace(
        variables=[variable for variable in reduction.variables if variable not in gone],
        tables=list(compress(tables, kept)),
        sources=list(compress(reduction.sources, kept)),
        separated=reduction.separated | gone,
    )


def _split(
    model: Model, evidence: Evidence, spared: Collection[int]
) -> tuple[dict[int, Scope], dict[int, Floats]]:
    """The variables that are simply observed, with their states; and log weights for the others."""
    observed: dict[int, Scope] = {}
    owners, offsets = model.owners, model.offsets
    soft = {weighting.variable for weighting in evidence.weighted}
    for slot in evidence.observed:
        variable = owners[slot]
        state = (slot - offsets[variable],)
        if variable in soft or variable in spared:
            soft.add(variable)
        elif observed.setdefault(variable, state) != state:
            raise ImpossibleEvidenceError
    return observed, evidence.without(model, observed).log_weights(model) if soft else {}


def _unfolded(
    model: Model, sources: list[int], observed: dict[int, Scope], maximised: set[int]
) -> Iterator[tuple[int, Table]]:
    """Each table with its source. A noisy gate becomes vectors, one table, or a chain of tables."""
    for source in sources:
        gate = model.tables[source]
        if not isinstance(gate, NoisyMax):
            yield source, gate
        elif observed.get(source) == (absent := gate.ranking[0],):
            # The effect is absent only if each cause on its own leaves it so.
            yield DERIVED, Table((), gate.leak[absent, ...])
            for parent, effect in zip(gate.scope, gate.effects, strict=False):
                yield DERIVED, Table((parent,), effect[:, absent])
        elif maximised and maximised.issuperset(gate.scope[:-1]) and (whole := _whole(model, gate)):
            yield DERIVED, whole  # A chain would put sums among the maxima.
        else:
            yield from _chain_in_common_order(model, source)


def _chain_in_common_order(model: Model, child: int) -> Iterator[tuple[int, Table]]:
    """A gate's chain, rewired to take in the parents by their positions in the model.

    Chains that share parents then run side by side, so each adds at most one to the width.
    In their own orders they would cross, and the width would grow with the number of parents.
    """
    leak, *links = model.chain(child)
    results = [*model.hidden_variables[child], child]
    yield results[0], leak
    for at, (scope, values) in enumerate(sorted(links, key=lambda link: link.scope[1])):
        yield scope[-1], Table((results[at], scope[1], results[at + 1]), values)


def _whole(model: Model, gate: NoisyMax) -> Table | None:
    """A gate as one table, unless that would be large or might underflow."""
    if math.prod(map(model.sizes.__getitem__, gate.scope)) > _LARGEST_WHOLE_GATE:
        return None
    numbers = np.concatenate([gate.leak, *gate.effects], axis=None)
    if len(gate.scope) * math.log(numbers.min(where=numbers > 0, initial=1)) < -WIDEST_LOG_RANGE:
        return None
    return Table(gate.scope, gate.entries())


def _in_range(logs: Floats) -> list[Floats]:
    """Vectors of floats whose product has these logarithms. Only the first has zeros."""
    finite = np.where(logs > -math.inf, logs, 0)
    count = 1 + int(-finite.min() // WIDEST_LOG_RANGE)
    return [np.exp(logs / count), *[np.exp(finite / count)] * (count - 1)]


def _with_sizes(sizes: tuple[int, ...], states: dict[int, Scope]) -> tuple[int, ...]:
    changed = list(sizes)
    for variable, left in states.items():
        changed[variable] = len(left)
    return tuple(changed)
