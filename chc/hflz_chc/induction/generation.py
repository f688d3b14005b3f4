"""Generate test values of every sort: the smallest, all of a finite sort, and random ones.

Random values are drawn so that the usual preconditions often hold. Elements come from a small range, so that they
coincide; some containers are sorted; and some values are copies or permutations of others in the same test.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import chain, product
from math import prod
from random import Random

from hflz_chc.induction.values import Table, Value, field_sorts
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import BOOL, REAL, Sort

_LARGEST_FINITE = 64
_SIZES = (1, 2, 3, 0, 2, 4, 3, 5, 1, 4, 6, 3, 2, 5, 7, 4, 3, 8, 6, 10)
"""Of the tests, in turn."""
_ARBITRARY = 7
"""How many values of a sort stand in for results that are not specified."""


@cache
def is_recursive(field: Sort, owner: Sort) -> bool:
    """Whether a value of sort `field` can hold one of sort `owner`, or is one."""
    return owner in breadth_first([field], lambda sort: chain(sort.args[1:], *field_sorts(sort)))


@cache
def smallest(sort: Sort) -> Value:
    return _smallest(sort, frozenset())


def _smallest(sort: Sort, outer: frozenset[Sort]) -> Value:
    """`None` if every value holds one of the `outer` sorts."""
    if sort.kind == "Array":
        element = _smallest(sort.args[1], outer)
        return None if element is None else Table(element)
    if sort.kind != "datatype":
        return False if sort is BOOL else 0
    for tag, fields in () if sort in outer else sorted(enumerate(field_sorts(sort)), key=lambda each: len(each[1])):
        values = [_smallest(field, outer | {sort}) for field in fields]
        if all(each is not None for each in values):
            return (tag, *values)
    return None


@cache
def all_values(sort: Sort) -> Sequence[Value] | None:
    """If there are only a few."""
    if sort is BOOL:
        return False, True
    values: list[Value] = []
    for tag, fields in enumerate(field_sorts(sort)):
        choices = [each for field in fields if not is_recursive(field, sort) and (each := all_values(field))]
        if len(choices) < len(fields) or len(values) + prod(map(len, choices)) > _LARGEST_FINITE:
            return None
        values += [(tag, *each) for each in product(*choices)]
    return values or None


@cache
def _kinds(sort: Sort) -> tuple[list[int], list[int], list[list[bool]]]:
    """The constructors that do not recur and those that do, and for each which of its fields do."""
    recurs = [[is_recursive(field, sort) for field in fields] for fields in field_sorts(sort)]
    tags = range(len(recurs))
    return [tag for tag in tags if not any(recurs[tag])], [tag for tag in tags if any(recurs[tag])], recurs


class Generator:
    """`numbers` are those that the problem mentions. The same seed gives the same values."""

    def __init__(self, seed: int = 0, numbers: Sequence[int] = ()) -> None:
        self._seed, self._numbers = seed, numbers
        self._random = Random(seed)
        self._columns: dict[tuple[Sort, int], list[Value]] = {}
        self._arbitrary: dict[Sort, list[Value]] = {}

    def columns(self, sorts: Sequence[Sort], count: int) -> list[list[Value]]:
        """For each of some variables, its values in at least `count` tests."""
        return [self.column(sort, sorts[:position].count(sort), count) for position, sort in enumerate(sorts)]

    def column(self, sort: Sort, number: int, count: int) -> list[Value]:
        """The values of the variable that has this `number` among those of its sort."""
        column = self._columns.setdefault((sort, number), [])
        if len(column) < count:
            earlier = [self.column(sort, each, count) for each in range(number)]
            for test in range(len(column), count):
                column.append(self.related(sort, _SIZES[test % len(_SIZES)], [each[test] for each in earlier]))
        return column

    def test(self, sorts: Sequence[Sort], size: int) -> list[Value]:
        """Values for some variables, which are not kept."""
        values: list[Value] = []
        for sort in sorts:
            values.append(
                self.related(sort, size, [old for old, its in zip(values, sorts, strict=False) if its is sort])
            )
        return values

    def arbitrary(self, sort: Sort, key: object) -> Value:
        """One that depends only on the key."""
        if sort not in self._arbitrary:
            own = Generator(self._seed + 1)
            self._arbitrary[sort] = [own.value(sort, 3, 3) for _ in range(_ARBITRARY)]
        return self._arbitrary[sort][(hash((key, self._seed)) >> 8) % _ARBITRARY]

    def related(self, sort: Sort, size: int, others: Sequence[Value]) -> Value:
        """Often one that is sorted, or that resembles one of the `others`."""
        luck = self._random.random()
        if others and luck < 0.08:
            return self._random.choice(others)
        if others and luck < 0.2:
            return self._rearranged(self._random.choice(others), sort, is_sorted=False)
        own = size if self._random.random() < 0.4 else self._random.randint(0, size)
        value = self.value(sort, own, self._random.choice((1, 2, 3, size + 1, size + 2)))
        return self._rearranged(value, sort, is_sorted=True) if luck > 0.72 else value

    def value(self, sort: Sort, size: int, spread: int) -> Value:
        """It has about `size` constructors that recur, and its elements have sizes up to `spread`."""
        if sort.kind == "datatype":
            return (0, self._random.randint(0, spread + 1)) if sort.is_opaque else self._built(sort, size, spread)
        if sort is BOOL:
            return self._random.random() < 0.5
        if sort.kind == "Array":
            seed = self._random.getrandbits(32)
            if is_recursive(sort.args[1], sort) or seed % 8 == 0:
                return Table(self.value(sort.args[1], size // 2, spread))
            return Table(smallest(sort.args[1]), partial(self._element, sort.args[1], seed), seed)
        if sort.kind == "BitVec":
            return self._random.choice((self._integer(spread), self._random.getrandbits(sort.width))) % (
                1 << sort.width
            )
        number = self._integer(max(size, spread))
        return Fraction(number, self._random.choice((1, 1, 2, 3))) if sort is REAL else number

    def _element(self, sort: Sort, seed: int, index: Value) -> Value:
        return self.arbitrary(sort, (seed, index))

    def _integer(self, spread: int) -> int:
        luck = self._random.random()
        if luck < 0.1 and self._numbers:
            return self._random.choice(self._numbers) + self._random.randint(-1, 1)
        return -self._random.randint(1, spread + 1) if luck > 0.82 else self._random.randint(0, spread)

    def _built(self, sort: Sort, size: int, spread: int) -> Value:
        leaves, nodes, recurs = _kinds(sort)
        if size <= 0 and not leaves:
            return smallest(sort)
        tag = self._random.choice(nodes if size > 0 and nodes else leaves)
        children, left = sum(recurs[tag]), size - 1
        value = [tag]
        for field, is_child in zip(field_sorts(sort)[tag], recurs[tag], strict=True):
            if is_child:
                children -= 1
                share = self._random.randint(0, left) if children else left
                left -= share
                value.append(self.value(field, share, spread))
            else:
                value.append(self.value(field, self._random.randint(0, min(spread, 4) if nodes else size), spread))
        return tuple(value)

    def _rearranged(self, value: Value, sort: Sort, is_sorted: bool) -> Value:
        """The same shape and elements. In the order of the fields, sorted elements make a search tree or a heap."""
        if sort.kind != "datatype" or not _kinds(sort)[1]:
            return value
        elements: dict[Sort, list[Value]] = {}
        _collect(value, sort, elements)
        for each in elements.values():
            self._random.shuffle(each)
            if is_sorted:
                each.sort(key=_magnitude, reverse=self._random.random() < 0.15)
        return _refilled(value, sort, {field: iter(each) for field, each in elements.items()})


def _magnitude(value: Value) -> float:
    """Orders numbers, whether they are built in or counted by constructors. Of a record, the first field counts."""
    if isinstance(value, tuple):
        return 1 + _magnitude(value[1]) if len(value) > 1 else value[0] / 1000
    return 0 if isinstance(value, Table) else float(value)


def _collect(value: Value, sort: Sort, elements: dict[Sort, list[Value]]) -> None:
    for each, field in zip(value[1:], field_sorts(sort)[value[0]], strict=True):
        if field is sort:
            _collect(each, sort, elements)
        else:
            elements.setdefault(field, []).append(each)


def _refilled(value: Value, sort: Sort, elements: dict[Sort, Iterator[Value]]) -> Value:
    fields = zip(value[1:], field_sorts(sort)[value[0]], strict=True)
    return (
        value[0],
        *[_refilled(each, sort, elements) if its is sort else next(elements[its]) for each, its in fields],
    )
