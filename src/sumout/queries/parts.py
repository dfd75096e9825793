"""Split the targets of a query that is too wide as a whole.

In a diagnosis model each unobserved symptom joins its causes, and all of them together make one
huge cluster. Asked one at a time, the others are barren.
"""

from collections.abc import Iterator

from sumout.engine.leaves import relevant
from sumout.model.arrays import Scope
from sumout.model.evidence import Evidence
from sumout.model.model import Model


def last_targets(model: Model, evidence: Evidence, targets: Scope) -> list[int]:
    """The targets with no finding or other target at or below them."""
    if not model.directed:
        return []
    parents = [parent for target in targets for parent in model.parents(target)]
    above = set(relevant(model, [*evidence.variables(model), *parents]))
    return [target for target in targets if target not in above]


def parts(model: Model, evidence: Evidence, targets: Scope, last: list[int]) -> Iterator[Scope]:
    """For each last target, itself and the other targets that it brings within reach."""
    pending, observed = set(targets), evidence.variables(model)
    for target in last:
        part = tuple([each for each in relevant(model, [target, *observed]) if each in pending])
        pending.difference_update(part)
        yield part
