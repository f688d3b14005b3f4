"""Records, sets and sequences as types. A value of one is a row of scalar cells.

A record has the cells of its fields. A set has a truth value for each possible element. A sequence has its length, and
then the cells of as many items as it can hold; those beyond its length have their lowest values.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple

from hflz.temporal.models.types import Type, Value
from hflz_chc import terms
from hflz_chc.terms import INT, REAL


class RecordType(NamedTuple):
    """The fields are in the order of the text."""

    fields: tuple[tuple[str, "Shape"], ...]

    def __str__(self) -> str:
        return "{" + ", ".join([f"{name}: {shape}" for name, shape in self.fields]) + "}"


class SetType(NamedTuple):
    """The element is a scalar, or a record of scalars and such records."""

    element: "Shape"

    def __str__(self) -> str:
        return f"set of {self.element}"


class SequenceType(NamedTuple):
    capacity: int
    element: "Shape"

    def __str__(self) -> str:
        return f"seq of {self.element}"

    @property
    def length(self) -> Type:
        return Type(INT, bounds=(terms.num(0), terms.num(self.capacity)))


Shape = Type | RecordType | SetType | SequenceType


def scalars(shape: Shape) -> list[Type] | None:
    """The types of its cells, unless it has a set or a sequence in it."""
    if not isinstance(shape, RecordType):
        return [shape] if isinstance(shape, Type) else None
    parts = [scalars(each) for _, each in shape.fields]
    return None if None in parts else [type for each in parts for type in each or ()]


def types(shape: Shape) -> list[Type]:
    """All that are written in it."""
    if isinstance(shape, RecordType):
        return [type for _, each in shape.fields for type in types(each)]
    return [shape] if isinstance(shape, Type) else types(shape.element)


def lowest(type: Type) -> Value:
    return type.bounds[0].data if type.bounds else 0


class Fields(Mapping[str, Any]):
    """The value of a record in Python. It is immutable and hashable."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = dict(fields)

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __hash__(self) -> int:
        return hash(frozenset(self._fields.items()))

    def __repr__(self) -> str:
        return repr(self._fields)


def _rows(shape: Shape) -> list[tuple[int, ...]]:
    return list(product(*[each.domain or () for each in scalars(shape) or ()]))


def width(shape: Shape) -> int:
    """The number of its cells."""
    if isinstance(shape, RecordType):
        return sum([width(each) for _, each in shape.fields])
    if isinstance(shape, SetType):
        return prod([each.size or 1 for each in scalars(shape.element) or ()])
    return 1 if isinstance(shape, Type) else 1 + shape.capacity * width(shape.element)


def decoded(shape: Shape, cells: Iterator[Value]) -> Any:
    """A scalar, `Fields`, a `frozenset` or a tuple."""
    if isinstance(shape, Type):
        return Fraction(next(cells)) if shape.sort is REAL else shape.plain(next(cells))
    if isinstance(shape, RecordType):
        return Fields({name: decoded(each, cells) for name, each in shape.fields})
    if isinstance(shape, SetType):
        return frozenset([decoded(shape.element, iter(row)) for row in _rows(shape.element) if next(cells)])
    length = int(next(cells))
    return tuple([decoded(shape.element, cells) for _ in range(shape.capacity)][:length])


def encoded(shape: Shape, given: Any) -> list[Value]:
    """The inverse of `decoded`. It takes any mapping or collection. Raises `ValueError`."""
    if isinstance(shape, Type):
        return [shape.read(given)]
    if isinstance(shape, RecordType):
        if isinstance(given, Mapping) and given.keys() == dict(shape.fields).keys():
            return [cell for name, each in shape.fields for cell in encoded(each, given[name])]
    elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        items = [tuple(encoded(shape.element, each)) for each in given]
        if isinstance(shape, SetType) and set(items) <= set(rows := _rows(shape.element)):
            return [row in items for row in rows]
        if isinstance(shape, SequenceType) and len(items) <= shape.capacity:
            padding = blank(shape.element) * (shape.capacity - len(items))
            return [len(items), *[cell for each in items for cell in each], *padding]
    raise ValueError(f"{given!r} is not a value of type {shape}")


def blank(shape: Shape) -> list[Value]:
    """The cells of an item beyond the end of a sequence."""
    if isinstance(shape, RecordType):
        return [cell for _, each in shape.fields for cell in blank(each)]
    return [lowest(shape)] if isinstance(shape, Type) else encoded(shape, ())


def written(shape: Shape, cells: Sequence[Value]) -> str:
    """As a model would have it."""
    return _written(shape, iter(cells))


def _written(shape: Shape, cells: Iterator[Value]) -> str:
    if isinstance(shape, Type):
        return shape.show(next(cells))
    if isinstance(shape, RecordType):
        return "{" + ", ".join([f"{name}: {_written(each, cells)}" for name, each in shape.fields]) + "}"
    if isinstance(shape, SetType):
        return "{" + ", ".join([written(shape.element, row) for row in _rows(shape.element) if next(cells)]) + "}"
    length = int(next(cells))
    return "[" + ", ".join([_written(shape.element, cells) for _ in range(shape.capacity)][:length]) + "]"
