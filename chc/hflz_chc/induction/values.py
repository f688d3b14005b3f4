"""The values of terms as plain Python data.

A number, a bit-vector or a Boolean is itself. A datatype's value is a tuple: the position of its constructor, and then
its fields. An array is a `Table`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from hflz_chc.terms import (
    Constructor,
    Sort,
    Term,
    const_array,
    constant,
    construct,
    store,
)

Value = Any


class Stuck(Exception):
    """An evaluation gives no value: it ran out of fuel, or met something that it cannot decide."""


class Needed(Exception):
    """Its argument is the hole that an evaluation looked at."""


class Hole:
    """A part of an input that narrowing has not chosen. Its `path` leads to it from the tuple of all inputs.

    A call that looks at a hole returns a copy of it, so its caller goes on unless it looks at that result.
    """

    __slots__ = ("path", "sort")

    def __init__(self, sort: Sort, path: tuple[int, ...]) -> None:
        self.sort, self.path = sort, path

    def _look(self, *_: object) -> NoReturn:
        raise Needed(self)

    __getitem__ = __bool__ = __hash__ = __eq__ = __ne__ = __le__ = __lt__ = __ge__ = __gt__ = __abs__ = _look
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = __mod__ = stored = _look


class Table(dict[Value, Value]):
    """An array. With `fill`, that gives the elements as they are read, and it equals only itself."""

    __slots__ = ("default", "fill", "seed")

    def __init__(self, default: Value, fill: Callable[[Value], Value] | None = None, seed: int = 0) -> None:
        self.default, self.fill, self.seed = default, fill, seed

    def __missing__(self, index: Value) -> Value:
        if self.fill is None:
            return self.default
        element = self[index] = self.fill(index)
        return element

    def stored(self, index: Value, element: Value) -> "Table":
        if self[index] == element:
            return self
        other = Table(self.default, self.fill, self.seed)
        other.update(self)
        other[index] = element
        return other

    def _differences(self) -> dict[Value, Value]:
        usual = self.fill or (lambda _: self.default)
        return {index: element for index, element in self.items() if element != usual(index)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self.fill is other.fill and self.default == other.default and self._differences() == other._differences()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash((self.default, self.seed))


@cache
def constructors(sort: Sort) -> tuple[Constructor, ...]:
    """A sort builds its own anew each time."""
    return sort.constructors


@cache
def field_sorts(sort: Sort) -> tuple[tuple[Sort, ...], ...]:
    """For each constructor."""
    return tuple(tuple(field for _, field in each.fields) for each in constructors(sort))


@cache
def tags(sort: Sort) -> dict[str, int]:
    return {each.name: position for position, each in enumerate(constructors(sort))}


def to_term(value: Value, sort: Sort) -> Term:
    """An array that is filled on demand keeps the elements that have been read."""
    if sort.kind == "datatype":
        fields = [to_term(each, field) for each, field in zip(value[1:], field_sorts(sort)[value[0]], strict=True)]
        return construct(sort, constructors(sort)[value[0]].name, fields)
    if sort.kind == "Array":
        table = const_array(sort, to_term(value.default, sort.args[1]))
        for index, element in list(value.items()):
            if isinstance(element, Table) or element != value.default:
                table = store(table, to_term(index, sort.args[0]), to_term(element, sort.args[1]))
        return table
    return constant(value, sort)


def from_term(term: Term) -> Value:
    """The inverse of `to_term`."""
    if term.op == "construct":
        return (tags(term.sort)[term.data], *[from_term(each) for each in term.args])
    if term.op == "store":
        return from_term(term.args[0]).stored(from_term(term.args[1]), from_term(term.args[2]))
    return Table(from_term(term.args[0])) if term.op == "const-array" else term.data
