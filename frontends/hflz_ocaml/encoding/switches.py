"""Plan a long `match` as a binary search on a tag or an integer.

Tested in turn, each case would be guarded by all those before it, and the clauses would grow quadratically.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.ir.core import Alternatives, Case, Constant, Constructed, Named, Pattern
from hflz_ocaml.ir.coverage import covers
from hflz_ocaml.ir.types import Constructor


class Switch(NamedTuple):
    """`groups` has keys in rising order, each with cases that take all its values. The `rest` are for other keys."""

    groups: Sequence[tuple[int, Sequence[Case]]]
    rest: Sequence[Case]

    def has(self, key: Term, last_tag: int | None) -> Term:
        """Whether the key has a group. As elsewhere, the first and the last tag stand for all beyond them."""
        keys = {each for each, _ in self.groups}
        lows, highs = [[each for each, _ in self.groups if each + step not in keys] for step in (-1, 1)]
        ranges = []
        for low, high in zip(lows, highs, strict=True):
            above = terms.TRUE if last_tag and not low else terms.ge(key, terms.num(low))
            ranges.append(terms.and_([above, terms.TRUE if high == last_tag else terms.le(key, terms.num(high))]))
        return terms.or_(ranges)


def plan(cases: Sequence[Case], tags: Mapping[Constructor, int]) -> Switch:
    growing: dict[int, list[Case]] = {}
    complete: dict[int, list[Case]] = {}
    shared: set[int] = set()  # The keys of or-patterns, whose bodies must not be copied.
    for case in cases:
        if not (keys := _keys(case.pattern, tags)):
            break
        if len(keys) > 1:
            shared.update(keys)
        elif keys[0] not in shared and keys[0] not in complete:
            growing.setdefault(keys[0], []).append(case)
            if not case.guard and _takes_all(case.pattern):
                complete[keys[0]] = growing[keys[0]]
    taken = {case for group in complete.values() for case in group}
    return Switch(sorted(complete.items()), [case for case in cases if case not in taken])


def _top(pattern: Pattern) -> Pattern:
    while isinstance(pattern, Named):
        pattern = pattern.inner
    return pattern


def _keys(pattern: Pattern, tags: Mapping[Constructor, int]) -> list[int]:
    """Empty if it may match any."""
    match top := _top(pattern):
        case Constructed():
            return [tags[top.constructor]]
        case Constant(value=int(value)):
            return [value]
        case Alternatives():
            each = [_keys(item, tags) for item in top.items]
            return [key for keys in each for key in keys] if all(each) else []
    return []


def _takes_all(pattern: Pattern) -> bool:
    """Of the values with its key."""
    top = _top(pattern)
    return not isinstance(top, Constructed) or all(covers([item]) for item in top.items)
