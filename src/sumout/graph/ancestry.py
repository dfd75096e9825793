"""Walks along the arrows of a directed graph."""

from collections.abc import Callable, Iterable


def ancestors(variables: Iterable[int], parents: Callable[[int], Iterable[int]]) -> set[int]:
    """The variables and all their ancestors. Every other variable is barren."""
    found = set(variables)
    pending = list(found)
    while pending:
        for parent in parents(pending.pop()):
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return found
