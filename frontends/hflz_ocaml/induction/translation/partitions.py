"""Partition refinement: find the bisimilar nodes of a graph."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

_N = TypeVar("_N", bound=Hashable)


def coarsest(members: Sequence[_N], outline: Callable[[_N, Callable[[_N], _N]], Hashable]) -> dict[_N, _N]:
    """For each member, the first that is like it. `outline` describes one, naming each neighbour by such a first."""
    first = dict.fromkeys(members, members[0]) if members else {}
    while True:
        classes: dict[Hashable, _N] = {}
        finer = {each: classes.setdefault((first[each], outline(each, first.__getitem__)), each) for each in members}
        if finer == first:
            return first
        first = finer
