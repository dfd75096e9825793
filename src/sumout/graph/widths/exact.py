"""Branch and bound over elimination orders. Each search yields between its nodes."""

from collections.abc import Generator, Iterator
from itertools import islice

from sumout.graph.ancestry import ancestors
from sumout.graph.greedy import Adjacency, eliminate, min_fill
from sumout.graph.widths.bounds import copied, minor_min_degree, peel
from sumout.graph.widths.bracket import Bracket
from sumout.graph.widths.reductions import simplify

_MINOR_GROWTH = 1.1


def raise_lower_bound(bracket: Bracket) -> Iterator[None]:
    """Rule out one width after another, until an order has that width.

    A small minor that is too wide is enough, so the search starts there and goes on to larger ones.
    """
    graph = bracket.graph.adjacency
    size = bracket.lower + 2
    while not bracket.closed:
        minor = copied(graph)
        for _ in islice(peel(minor, contract=True), max(0, len(graph) - size)):
            yield
        order = yield from order_within(minor, bracket.lower)
        if order is None:
            bracket.lower += 1
        elif size < len(graph):
            size = int(size * _MINOR_GROWTH) + 1
        else:
            bracket.offer(order)


def order_within(graph: Adjacency, width: int) -> Generator[None, None, list[int] | None]:
    """An order no wider than `width`, or None if there is none."""
    seen = set()  # What is left does not depend on the order in which the rest went.
    stack: list[tuple[Adjacency, list[int], int | None]] = [(graph, [], None)]
    while stack:
        yield
        before, order, choice = stack.pop()
        left, clique = copied(before), set()
        if choice is not None:
            clique, order = eliminate(left, choice), [*order, choice]
        order = order + simplify(left, width)
        if len(left) <= width + 1:
            return order + list(left)
        if (key := sum(1 << variable for variable in left)) not in seen:
            seen.add(key)
            if minor_min_degree(left) <= width:
                stack += [(left, order, variable) for variable in _choices(left, clique, width)]
    return None


def _choices(graph: Adjacency, clique: set[int], width: int) -> list[int]:
    """The variables worth eliminating next, the most promising last.

    Some best order ends with any given clique, and may take the parts around it one at a time.
    """
    start = next(variable for variable in graph if variable not in clique)
    part = ancestors([start], lambda variable: graph[variable] - clique)
    narrow = [variable for variable in part if len(graph[variable]) <= width]
    return sorted(narrow, key=lambda variable: -min_fill(graph, (), variable))
