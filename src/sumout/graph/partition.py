"""Disjoint sets."""

from collections.abc import Iterable


class Partition:
    """The numbers below `count` in groups that only ever merge."""

    def __init__(self, count: int) -> None:
        self._above = list(range(count))

    def find(self, member: int) -> int:
        """The number that stands for a member's group."""
        above = self._above
        while above[member] != member:
            above[member] = above[above[member]]
            member = above[member]
        return member

    def unite(self, one: int, other: int) -> None:
        self._above[self.find(one)] = self.find(other)

    def groups(self, members: Iterable[int]) -> list[list[int]]:
        """These members, group by group."""
        groups: dict[int, list[int]] = {}
        for member in members:
            groups.setdefault(self.find(member), []).append(member)
        return list(groups.values())
