"""Find the entries that can matter: those that can be non-zero, and that reach the root."""

from typing import Any

import numpy as np

from sumout.engine.dense import Pause, contract
from sumout.engine.layout import Groups
from sumout.engine.potential import Potential
from sumout.model.arrays import Mask
from sumout.planning.schedule import Schedule, Step


class Support:
    """For each table of a schedule, a mask of its live entries, with axes in ascending order."""

    def __init__(self, schedule: Schedule, leaves: list[Potential], pause: Pause) -> None:
        self._schedule, self._pause = schedule, pause
        self.scopes = [tuple(sorted(scope)) for scope in schedule.scopes]
        masks = [np.asarray(leaf.values > 0).transpose(np.argsort(leaf.scope)) for leaf in leaves]
        self.masks: list[Mask] = masks
        for result, left, right, _ in schedule.upward:
            masks.append(self._terms(result, left, right) > 0)
        for result, left, right, _ in reversed(schedule.upward):
            for child, sibling in ((left, right), (right, left)):
                if not (masks[result].all() and masks[sibling].all()):
                    masks[child] = masks[child] & (self._terms(child, result, sibling) > 0)
        nodes = {gradient: node for node, gradient in schedule.gradients.items()}
        for result, left, right, _ in schedule.steps[len(schedule.upward) :]:
            masks.append(
                masks[nodes[result]] if result in nodes else self._terms(result, left, right) > 0
            )

    def products(self, step: Step) -> float:
        """How many of a step's products have live operands and a live result."""
        return float(self._terms(*step[:3]).sum(where=self.masks[step.result]))

    def _terms(self, result: int, left: int, right: int) -> Any:
        """For each entry of `result`, the number of its terms whose factors are both live."""
        one, other = (
            Potential(self.scopes[at], self.masks[at].astype(float)) for at in (left, right)
        )
        groups = Groups.of(one.scope, other.scope, self.scopes[result], self._schedule.ranks)
        counts = contract(one, other, groups, False, self._pause)
        return counts.values.transpose(np.argsort(counts.scope))
