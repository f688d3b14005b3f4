"""Check that patterns are exhaustive, by Maranget's matrices."""

from collections.abc import Sequence

from hflz_ocaml.ir.core import (
    Alternatives,
    Components,
    Constant,
    Constructed,
    Match,
    Named,
    Pattern,
    Wildcard,
    subpatterns,
)
from hflz_ocaml.ir.predefined import MIXED
from hflz_ocaml.ir.purity import inspects

_MOST_ROWS = 20_000
"""The problem is NP-hard. Past this much work the answer is no, which leaves it to the solver."""

_Row = list[Pattern | None]
"""From the last column to the first. `None` matches anything."""


def is_exhaustive(match: Match) -> bool:
    return covers([case.pattern for case in match.cases if not case.guard])


def covers(patterns: Sequence[Pattern]) -> bool:
    """Literals alone are left to arithmetic."""
    if any(not inspects(pattern) for pattern in patterns):
        return True
    if not any(isinstance(part, Constructed) for pattern in patterns for part in subpatterns(pattern)):
        return False
    pending, work = [[list[Pattern | None]([pattern]) for pattern in patterns]], 0
    while pending:
        rows = pending.pop()
        work += len(rows)
        if not rows or work > _MOST_ROWS:
            return False
        if not any(all(each is None for each in row) for row in rows):
            pending += _split(rows)
    return True


def _split(rows: Sequence[_Row]) -> list[list[_Row]]:
    """The matrices that must all be exhaustive, for the values of the first column."""
    heads = [(head, row[:-1]) for row in rows for head in _heads(row[-1])]
    keys = {key: len(_items(head)) for head, _ in heads if head and (key := _key(head)) is not None}
    # Under a GADT, the values of one column may be of several types.
    kinds = {_kind(head) for head, _ in heads if head}
    if not keys or len(kinds) > 1 or len(keys) != next(iter(keys))[0]:
        return [[rest for head, rest in heads if head is None]]
    matrices: dict[object, list[_Row]] = {key: [] for key in keys}
    for head, rest in heads:
        if head:
            matrices[_key(head)].append([*rest, *_items(head)])
        else:
            for key, arity in keys.items():
                matrices[key].append([*rest, *[None] * arity])
    return list(matrices.values())


def _heads(pattern: Pattern | None) -> list[Pattern | None]:
    while isinstance(pattern, Named) or (isinstance(pattern, Constructed) and pattern.constructor.declaration is MIXED):
        pattern = pattern.inner if isinstance(pattern, Named) else pattern.items[0]
    if isinstance(pattern, Alternatives):
        return [head for item in pattern.items for head in _heads(item)]
    return [None if isinstance(pattern, Wildcard) else pattern]


def _items(head: Pattern) -> Sequence[Pattern]:
    return head.items[::-1] if isinstance(head, Components | Constructed) else ()


def _kind(head: Pattern) -> object:
    if isinstance(head, Constructed):
        return head.constructor.declaration
    return type(head.value) if isinstance(head, Constant) else type(head)


def _key(head: Pattern) -> tuple[int, object] | None:
    """How many kinds of value the type has, and which this is. `None` if they are too many to list."""
    if isinstance(head, Constructed) and not head.constructor.declaration.is_open:
        return len(head.constructor.declaration.constructors), head.constructor
    if isinstance(head, Constant) and isinstance(head.value, bool):
        return 2, head.value
    return (1, len(head.items)) if isinstance(head, Components) else None
