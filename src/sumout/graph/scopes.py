"""Finding which scopes hold which variables."""

from collections.abc import Iterable, Sequence

from sumout.graph.structure import Names


def holders(scopes: Iterable[Names]) -> dict[str, list[int]]:
    """For each variable, the numbers of the scopes that hold it."""
    found: dict[str, list[int]] = {}
    for at, scope in enumerate(scopes):
        for name in scope:
            found.setdefault(name, []).append(at)
    return found


def supersets(scopes: Iterable[Names], among: Sequence[Names]) -> dict[Names, list[int]]:
    """For each scope, the numbers of those `among` that contain it."""
    holding = holders(among)
    found = {}
    for scope in dict.fromkeys(scopes):
        rarest = min([holding.get(name, []) for name in scope], key=len, default=range(len(among)))
        names = set(scope)
        found[scope] = [at for at in rarest if names.issubset(among[at])]
    return found


def maximal(scopes: Iterable[Names]) -> list[Names]:
    """The scopes that lie within no other, each once."""
    distinct = list({frozenset(scope): scope for scope in scopes}.values())
    return [scope for scope, around in supersets(distinct, distinct).items() if len(around) == 1]


def compound_name(parts: Iterable[str]) -> str:
    """The name of several variables, or of their states, taken as one."""
    return "+".join(parts)
