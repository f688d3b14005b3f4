"""Short linear equations that hold on all samples, such as `free + count(p: P. busy[p]) = k`."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.terms import Term

_MOST_TERMS = 24

_Sum = tuple[tuple[int, int], ...]
"""Positions with their signs."""


def relations(numbers: Sequence[Term], rows: Sequence[Sequence[Value]]) -> Iterator[Term]:
    """Of up to four of the numbers, with the factors 1 and -1, and none that has a shorter one in it."""
    columns = [[row[i] - rows[0][i] for row in rows] for i in range(min(len(numbers), _MOST_TERMS))]
    varying = [i for i, column in enumerate(columns) if any(column)]
    sums: list[_Sum] = [((i, sign),) for i in varying for sign in (1, -1)]
    sums += [((i, x), (j, y)) for i, j in combinations(varying, 2) for x, y in product((1, -1), repeat=2)]
    groups: dict[tuple[Value, ...], list[_Sum]] = {}
    for each in sums:
        key = tuple(map(sum, zip(*[[sign * value for value in columns[i]] for i, sign in each], strict=True)))
        groups.setdefault(key, []).append(each)
    pairs = [(left, right) for group in groups.values() for left, right in combinations(group, 2)]
    found: list[set[int]] = []
    for left, right in sorted(pairs, key=lambda pair: len(pair[0] + pair[1])):
        parts = [*left, *[(i, -sign) for i, sign in right]]
        used = {i for i, _ in parts}
        if len(used) == len(parts) and not any(each <= used for each in found):
            found.append(used)
            total = terms.add([terms.scale(sign, numbers[i]) for i, sign in parts])
            yield terms.eq(total, terms.num(sum(sign * rows[0][i] for i, sign in parts), total.sort))
