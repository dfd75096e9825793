"""A table as a data frame with a row for each entry."""

from collections.abc import Iterator, Sequence
from typing import Any

from sumout.formats.draft import Family
from sumout.model.errors import ModelError, listing
from sumout.model.names import Names, is_null

_STATE_TITLES = ("state",)
_PROBABILITY_TITLES = ("probability", "prob", "p", "value")


def is_long_form(written: Any, family: Family) -> bool:
    """Whether this is a frame whose columns name the family, and are not the child's states."""
    if not hasattr(written, "columns"):
        return False
    header = _header(written)
    if all(family.child.names.matches(title) for title in header):
        return False
    titles = Names(header)
    signs = [*(each.name for each in (*family.parents, family.child)), *_STATE_TITLES]
    return any(map(titles.matches, [*signs, _PROBABILITY_TITLES[0]]))


def long_form_rows(frame: Any, family: Family, title: str) -> dict[Any, Any]:
    """`{parents' states: {state: probability}}` or, without parents, just the row."""
    rows: dict[Any, dict[object, object]] = {}
    for labels, probability in _entries(frame, _places(_header(frame), family, title), title):
        rows.setdefault(labels[:-1], {})[labels[-1]] = probability
    return rows if family.parents else rows.get((), {})


def long_form_entries(written: Any, names: Sequence[str], title: str) -> Any:
    """`{states: number}` from a frame with a column for each variable, and one more.

    Anything else is given back as it is.
    """
    if not hasattr(written, "columns") or len(header := _header(written)) != len(names) + 1:
        return written
    matches = list(map(Names(header).matches, names))
    places = [found[0] for found in matches if len(found) == 1]
    if not names or len(set(places)) < len(names):
        return written
    return dict(_entries(written, [*places, *set(range(len(header))).difference(places)], title))


def _entries(frame: Any, places: list[int], title: str) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each row's labels and its number, which is in the last of these columns."""
    import narwhals.stable.v2 as narwhals

    table, seen = narwhals.from_native(frame, eager_only=True), set()
    columns = [table.get_column(table.columns[place]).to_list() for place in places]
    for row in zip(*columns, strict=True):
        if any(map(is_null, row)):
            raise ModelError(f"{title} has an empty cell in the row {[*row]}")
        if row[:-1] in seen:
            raise ModelError(f"{title} has the entry {[*row[:-1]]} twice: is a parent not listed?")
        seen.add(row[:-1])
        yield row[:-1], row[-1]


def _header(frame: Any) -> list[str]:
    return list(map(str, getattr(frame, "column_names", frame.columns)))  # Arrow's, or the others'


def _places(header: list[str], family: Family, title: str) -> list[int]:
    """The column of each parent, of the state and of the probability.

    One of the last two may have any title, if no other column is left over.
    """
    titles, free = Names(header), list(range(len(header)))

    def take(names: Sequence[str]) -> int | None:
        for name in names:
            if len(found := [at for at in titles.matches(name) if at in free]) == 1:
                free.remove(found[0])
                return found[0]
        return None

    parents = [take([parent.name]) for parent in family.parents]
    own = [take([family.child.name, *_STATE_TITLES]), take(_PROBABILITY_TITLES)]
    if own.count(None) == len(free) == 1:
        own[own.index(None)] = free[0]
    places = [place for place in (*parents, *own) if place is not None]
    if len(places) < len(parents) + 2 or len(set(header)) < len(header):
        wanted = [*(each.name for each in (*family.parents, family.child)), "probability"]
        raise ModelError(f"{title} needs the columns {listing(wanted)}, but has {listing(header)}")
    return places
