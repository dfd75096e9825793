"""A model from a structure alone, whose states are found in the columns of the cases."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from sumout.cases.cells import coded
from sumout.cases.frames.base import Coded, Frame
from sumout.cases.header import match_columns, warn
from sumout.fitting.source import Source, opened
from sumout.formats.draft import Draft
from sumout.model.checks import MOST_STATES, check_limit, repeated
from sumout.model.describing import variable_of
from sumout.model.errors import EvidenceError, ModelError, listing, suggestion
from sumout.model.findings import Finding
from sumout.model.labels import in_order
from sumout.model.model import Model
from sumout.model.names import Names, is_blank_mark, is_null, number_in
from sumout.model.scale import interval_in
from sumout.model.variable import Variable

_CHUNK_ROWS = 2**17
_WHOLE_FLOAT = re.compile(r"(0|-?[1-9][0-9]*)\.0")
_NAMES_LIKE_BLANKS = "Na", "Nan"  # No program writes a missing value so.
_CATEGORIES_LIKE_BLANKS = *_NAMES_LIKE_BLANKS, "NA"
_MANY_FRACTIONS = 20  # A column with more is likely to hold measurements.


def uniform_model(cases: Any, parents: Any, states: Mapping[Any, Any] | None) -> Model:
    """Even tables for the variables that `parents` names, in the order of their columns."""
    families = families_in(parents)
    given = _given_variables(states or {}, families)
    # The readers find the header by a model's names, and need no tables for that.
    named = Model(tuple([given.get(name, Variable(name, ("",))) for name in families]), (), True)
    with opened(named, cases) as source:
        columns = match_columns(named, source.header, quiet=True)
        places = {named.variables[at].name: place for at, place in columns.items()}
        if missing := [name for name in families if name not in places and name not in given]:
            raise EvidenceError(
                f"there is no column for {listing(missing)}: list a hidden variable's states in "
                f"`states`, or {suggestion(missing[0], source.header)}"
            )
        found = _found_variables(source, {n: at for n, at in places.items() if n not in given})
    draft = Draft()
    for name in sorted(families, key=lambda name: places.get(name, len(source.header))):
        variable = given.get(name) or found[name]
        draft.declare(name, variable.states, about=variable.about)
    for name, own in families.items():
        draft.define(draft.family(name, own).uniform())
    return draft.model()


def families_in(parents: Any) -> dict[str, tuple[str, ...]]:
    """The parents of each variable that is named, also if only as a parent."""
    if not isinstance(parents, Mapping) or not parents:
        raise ModelError(
            "the structure must map variables to their parents, as in {'wet': ['rain']}, "
            f"unlike {parents!r:.80}"
        )
    if twice := repeated(list(map(str, parents))):
        raise ModelError(f"the structure gives the parents of {listing(twice)} twice")
    families: dict[str, tuple[str, ...]] = {}
    for child, own in parents.items():
        listed = [own] if isinstance(own, str | int) else () if own is None else own
        names = tuple(map(str, in_order(listed, f"the parents of {child!r}")))
        families.update({name: () for name in names if name not in families})
        families[str(child)] = names
    return families


def _given_variables(states: Mapping[Any, Any], names: Iterable[str]) -> dict[str, Variable]:
    if not isinstance(states, Mapping) or any(isinstance(each, str) for each in states.values()):
        raise ModelError(f"states must map variables to lists of states, unlike {states!r:.80}")
    for name in map(str, states):
        if name not in names:
            raise ModelError(f"the structure has no variable {name!r}: {suggestion(name, names)}")
    return {str(name): variable_of(name, own) for name, own in states.items()}


def _found_variables(source: Source, places: dict[str, int]) -> dict[str, Variable]:
    """States as the column's categories list them, or else its distinct values in rising order."""
    declared = {name: _categories(source.first, place) for name, place in places.items()}
    texts: dict[str, set[str]] = {name: set() for name, own in declared.items() if own is None}
    for frame, rows, _ in source.chunks(_CHUNK_ROWS) if texts else ():
        for name, own in texts.items():
            codes, labels = coded(frame, places[name], rows)
            used = np.flatnonzero(np.bincount(codes.astype(np.intp) + 1)[1:]).tolist()
            own.update(_state_names((labels[at] for at in used), _NAMES_LIKE_BLANKS))
            check_limit(len(own), MOST_STATES, f"different values in the column of {name!r}")
    variables = {}
    for name, categories in declared.items():
        states = _sorted_states(name, texts[name]) if categories is None else categories
        if not states:
            raise EvidenceError(f"the column of {name!r} is blank: list its states in `states`")
        variables[name] = Variable(name, tuple(states))
    return variables


def _categories(frame: Frame, place: int) -> list[str] | None:
    """The states that the column's type lists: pandas' categories, or an ordered dictionary."""
    column = frame.column(place)
    if isinstance(column, Coded):
        return list(dict.fromkeys(_state_names(column.labels, _CATEGORIES_LIKE_BLANKS)))
    kind = column.type if isinstance(column, pa.ChunkedArray) else pa.null()
    if pa.types.is_dictionary(kind) and kind.ordered:
        labels = (label for each in column.chunks for label in each.dictionary.to_pylist())  # type: ignore[union-attr]
        return list(dict.fromkeys(_state_names(labels, _CATEGORIES_LIKE_BLANKS)))
    return None


def _state_names(labels: Iterable[object], not_blank: Sequence[str]) -> Iterable[str]:
    """The name for each label that is neither a blank nor an uncertain finding."""
    for label in labels:
        text = str(label).strip()
        blank = is_null(label) or (is_blank_mark(label) and text not in not_blank)
        if not (blank or is_uncertain(label)):
            # pandas turns a column of integers into floats as soon as it has a blank.
            whole = _WHOLE_FLOAT.fullmatch(text)
            yield whole[1] if whole else text


def is_uncertain(label: object) -> bool:
    """Whether a cell holds a set or a likelihood. A range could as well be a state's name."""
    return isinstance(label, Finding) or str(label).strip().startswith(("{", "~{"))


def _sorted_states(name: str, texts: set[str]) -> Sequence[str]:
    intervals = {text: interval for text in texts if (interval := interval_in(text))}
    if len(intervals) == len(texts):
        return sorted(texts, key=lambda text: (intervals[text], text))
    numbers = {text: number for text in texts if (number := number_in(text)) is not None}
    if len(numbers) < len(texts):
        folded = {text: text.casefold() for text in sorted(texts)}
        twice = set(repeated(list(folded.values())))
        if alike := [text for text, each in folded.items() if each in twice]:
            warn(f"{name!r} gets states that differ only in letter case: {listing(alike)}")
        return list(folded)
    states: list[str] = []
    for text in sorted(texts, key=lambda text: (numbers[text], len(text), text)):
        if not Names(states[-1:]).matches(text):  # 0.5 and 0.50 are one state.
            states.append(text)
    if sum(not numbers[state].is_integer() for state in states) > _MANY_FRACTIONS:
        warn(
            f"each of the {len(states):,} numbers in the column of {name!r} becomes a state: for "
            f"measurements, give states={{{name!r}: sumout.intervals([...])}}"
        )
    return states
