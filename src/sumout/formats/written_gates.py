"""Noisy-OR and noisy-MAX as users write them in Python."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sumout.formats.draft import Family
from sumout.formats.written_tables import Gate, Row, position, row_of
from sumout.model.checks import repeated
from sumout.model.errors import ModelError, listing
from sumout.model.labels import by_label, in_order, snapshot
from sumout.model.table import NoisyMax


class _NoisyMax(Gate):
    def __init__(
        self, effects: Mapping[Any, Any], ranking: Sequence[object], leak: Row | None
    ) -> None:
        self.parents = tuple(map(str, effects))
        self._effects = dict(zip(self.parents, effects.values(), strict=True))
        self._ranking, self._leak = ranking, leak

    def table(self, family: Family) -> NoisyMax:
        child, title = family.child, f"the noisy table of {family.child.name!r}"
        if sorted(self.parents) != sorted(parent.name for parent in family.parents):
            raise ModelError(f"{title} must name each of its parents once, and no others")
        ranking = tuple(position(child, state, title) for state in self._ranking)
        if sorted(ranking) != list(range(child.size)):
            raise ModelError(f"{title} must rank each of {listing(child.states)} once")
        no_effect = (np.arange(child.size) == ranking[0]).astype(np.float64)
        effects = []
        for parent in family.parents:
            rows, effect = self._effects[parent.name], np.tile(no_effect, (parent.size, 1))
            if not isinstance(rows, Mapping):
                raise ModelError(f"{title} needs a row for each active state of {parent.name!r}")
            if len({position(parent, state, title) for state in rows}) < len(rows):
                raise ModelError(f"{title} names one state of {parent.name!r} twice")
            for state, row in rows.items():
                row_title = f"the row for {parent.name}={state!r} in {title}"
                effect[position(parent, state, title)] = row_of(child, row, row_title)
            effects.append(effect)
        leak = (
            no_effect if self._leak is None else row_of(child, self._leak, f"the leak in {title}")
        )
        return NoisyMax(family.scope, tuple(effects), leak, ranking)


class _NoisyOr(Gate):
    def __init__(self, strengths: Mapping[Any, Any], leak: float, present: object) -> None:
        self.parents = tuple(map(str, strengths))
        self._strengths, self._leak, self._present = dict(strengths), leak, present

    def table(self, family: Family) -> NoisyMax:
        child, title = family.child, f"the noisy-OR {family.child.name!r}"
        if child.size != 2:
            raise ModelError(f"{title} needs two states, but has {child.size}: use noisy_max")
        at = position(child, self._present, f"{title} with present={self._present!r}")
        present, absent = child.states[at], child.states[1 - at]

        def row(chance: Any, cause: str) -> Row:
            try:
                if 0 <= chance <= 1:
                    return {present: chance, absent: 1 - chance}
            except (TypeError, ValueError):
                pass
            raise ModelError(f"in {title}, {cause} must be from 0 to 1, not {chance!r}")

        effects = {}
        for parent, strength in self._strengths.items():
            active = strength if isinstance(strength, Mapping) else {self._present: strength}
            cause = f"the strength of {parent!r}"
            effects[parent] = {state: row(chance, cause) for state, chance in active.items()}
        return _NoisyMax(effects, (absent, present), row(self._leak, "the leak")).table(family)


def noisy_or(
    strengths: Mapping[Any, float | Mapping[Any, float]], leak: float = 0, present: object = True
) -> Gate:
    """A two-state effect that each parent may cause on its own, and a `leak` without any.

    A strength is the chance that its parent alone, without the leak, makes the effect `present`.
    It holds in the parent's state of the same name, or give `{state: strength}`.
    """
    return _NoisyOr(_by_parent(strengths), snapshot(leak), present)


def noisy_max(
    effects: Mapping[Any, Mapping[Any, Row]], ranking: Sequence[object], leak: Row | None = None
) -> Gate:
    """A graded effect that takes the strongest of the states that its parents and a leak cause.

    `effects[parent][state]` is the distribution that the parent causes alone, without the leak;
    its other states cause nothing. `ranking` lists the effect's states from absent to strongest.
    """
    return _NoisyMax(_by_parent(effects), in_order(ranking, "a ranking"), snapshot(leak))


def _by_parent(given: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if not isinstance(given := by_label(given, ModelError), Mapping):
        raise ModelError(f"a noisy table takes a mapping by parent, not {type(given).__name__}")
    if twice := repeated(list(map(str, given))):
        raise ModelError(f"a noisy table names the parent {listing(twice)} twice")
    return snapshot(given)
