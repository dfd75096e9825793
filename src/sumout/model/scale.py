"""The numbers behind a variable's states: an interval for each, which may be a single point."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sumout.model.about import About
from sumout.model.arrays import Floats, Integers
from sumout.model.names import number_in, number_text
from sumout.model.variable import BLANK, UNKNOWN

_BRACKETED = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")  # as pandas and R name their bins
_AGRUMS = re.compile(r"(\[)([^;]+);([^;]+)([\[\]])")  # [0;5[, which leaves out 5
_FEW_CUTS = 32  # Up to here, comparing with each cut is quicker than a binary search.
_VALUES_LISTED = 12


class Interval(NamedTuple):
    low: float
    high: float
    holds_low: bool = True
    holds_high: bool = False

    def holds(self, number: float) -> bool:
        above = self.low <= number if self.holds_low else self.low < number
        return above and (number <= self.high if self.holds_high else number < self.high)


class Scale:
    """An interval for each state. Within one, every number counts as equally probable."""

    def __init__(
        self,
        intervals: Sequence[Interval],
        edges: tuple[float, ...] | None = None,
        values: tuple[float, ...] | None = None,
    ) -> None:
        self.intervals, self.edges, self.values = intervals, edges, values
        self._lows, self._highs = np.array([each[:2] for each in intervals], np.float64).T
        self.open_ended = np.isinf(self._lows) | np.isinf(self._highs)

    def state_of(self, number: float) -> int:
        """The one state that holds a number, or UNKNOWN."""
        cuts, states = self._pieces
        return states[bisect_right(cuts, number)]

    def states_of(self, numbers: NDArray[np.floating[Any]]) -> Integers:
        """`state_of` for a whole array, with BLANK for a NaN."""
        cuts, states = self._pieces if numbers.dtype == np.float64 else self._cut(numbers.dtype)
        if len(cuts) > _FEW_CUTS:
            pieces = np.searchsorted(np.array(cuts, numbers.dtype), numbers, "right")
        else:
            pieces = np.zeros(len(numbers), np.uint8)
            for cut in cuts:
                pieces += (numbers >= cut).view(np.uint8)
        found = np.array(states, np.int32).take(pieces)
        found[np.isnan(numbers)] = BLANK
        return found

    def complaint(self, number: float) -> str:
        """Why no one state holds a number."""
        if any(each.holds(number) for each in self.intervals):
            return "more than one state holds that number, so name the state"
        if self.values:
            listed = ", ".join(map(number_text, self.values[:_VALUES_LISTED]))
            return f"its values are {listed}{', ...' * (len(self.values) > _VALUES_LISTED)}"
        low, high = self._lows.min(), self._highs.max()
        extent = f"{number_text(low)} to {number_text(high)}"
        if low <= number <= high:
            return f"its intervals run from {extent}, but leave that number out"
        return f"that is outside its range, {extent}"

    def shares(self, within: Interval) -> Floats:
        """The share of each state that lies within an interval.

        It is NaN for an open-ended state that lies partly within.
        """
        lows, highs = np.maximum(self._lows, within.low), np.minimum(self._highs, within.high)
        with np.errstate(invalid="ignore", divide="ignore"):
            partly = np.where(self.open_ended, np.nan, (highs - lows) / (self._highs - self._lows))
        wholly = (lows == self._lows) & (highs == self._highs)
        shares = np.where(wholly, 1.0, np.where(lows < highs, partly, 0.0))
        for point in np.flatnonzero(self._lows == self._highs):
            shares[point] = within.holds(self._lows[point])
        return shares

    @cached_property
    def middles(self) -> Floats:
        """Each state's mean. An open-ended state has none, and gets 0."""
        lows, highs = np.where(self.open_ended, 0, [self._lows, self._highs])
        return lows / 2 + highs / 2

    def moments(self, posteriors: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of each column: NaN if an open-ended state is possible."""
        lows, highs = np.where(self.open_ended, 0, [self._lows, self._highs])
        means = self.middles @ posteriors
        between = (np.subtract.outer(self.middles, means) ** 2 * posteriors).sum(axis=0)
        variances = between + (highs - lows) ** 2 / 12 @ posteriors
        unknown = posteriors[self.open_ended].any(axis=0)
        return np.where(unknown, np.nan, means), np.where(unknown, np.nan, variances)

    @cached_property
    def _pieces(self) -> tuple[list[float], list[int]]:
        return self._cut(np.dtype(np.float64))

    def _cut(self, kind: np.dtype[Any]) -> tuple[list[float], list[int]]:
        """Rising cuts, and the state below the first and then from each cut on.

        The ends are rounded to the numbers' own type, so that a float32's 0.7 lies on the edge 0.7.
        """
        with np.errstate(over="ignore"):
            lows, highs = self._lows.astype(kind), self._highs.astype(kind)
            holds_low, holds_high = np.array([each[2:] for each in self.intervals]).T
            starts = np.where(holds_low, lows, np.nextafter(lows, kind.type(np.inf)))
            stops = np.where(holds_high, np.nextafter(highs, kind.type(np.inf)), highs)
        cuts = np.unique([starts, stops])
        firsts, lasts = np.searchsorted(cuts, [starts, stops], "right")
        lasts[holds_high & (highs == np.inf)] += 1  # No number follows infinity, to stop at.
        states, claims = np.full(len(cuts) + 1, UNKNOWN), np.zeros(len(cuts) + 1, int)
        for state, piece in enumerate(map(slice, firsts, lasts)):
            states[piece] = state
            claims[piece] += 1
        return cuts.tolist(), np.where(claims == 1, states, UNKNOWN).tolist()


def scale_of(states: Sequence[str], about: About) -> Scale | None:
    """From the description, or else from names that are all intervals or all numbers."""
    if about.values:
        return _of_values(about.values)
    named = _of_names(states)
    if not about.edges:
        return named or _of_numerals(states)
    # Names such as "(0, 30]" say which end is closed, and edges do not.
    if named and named.edges == about.edges and _meet_without_overlap(named.intervals):
        return named
    return _of_edges(about.edges)


def interval_in(text: str) -> Interval | None:
    """The interval that text such as "(0, 30]" spells."""
    if not (found := _BRACKETED.fullmatch(text) or _AGRUMS.fullmatch(text)):
        return None
    low, high = number_in(found[2]), number_in(found[3])
    if low is None or high is None or low > high:
        return None
    return Interval(low, high, found[1] == "[", found[4] == "]")


def _of_values(values: tuple[float, ...]) -> Scale:
    return Scale([Interval(value, value, True, True) for value in values], values=values)


def _of_edges(edges: tuple[float, ...]) -> Scale:
    """An edge belongs to a point that lies on it, or else to the interval above, if any."""
    points, top = {one for one, other in pairwise(edges) if one == other}, max(edges)
    intervals = [
        Interval(low, high, True, True)
        if low == high
        else Interval(low, high, low not in points, high == top and high not in points)
        for low, high in map(sorted, pairwise(edges))
    ]
    return Scale(intervals, edges=edges)


def _of_names(states: Sequence[str]) -> Scale | None:
    intervals = []
    for state in states:
        if (interval := interval_in(state)) is None:
            return None
        intervals.append(interval)
    lows, highs, *_ = zip(*intervals, strict=True)
    rising, falling = (*lows, highs[-1]), (*highs, lows[-1])
    edges = rising if lows[1:] == highs[:-1] else falling if highs[1:] == lows[:-1] else None
    return Scale(intervals, edges=edges)


def _of_numerals(states: Sequence[str]) -> Scale | None:
    values = []
    for state in states:
        if (value := number_in(state)) is None or math.isinf(value):
            return None
        values.append(value)
    return _of_values(tuple(values))


def _meet_without_overlap(intervals: Sequence[Interval]) -> bool:
    return all(below.holds_high != above.holds_low for below, above in pairwise(sorted(intervals)))
