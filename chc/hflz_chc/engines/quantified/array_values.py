"""Arrays as Python values, and terms over them as Python functions.

An array is infinite here: it asks its `source` for each cell that is first read.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from hflz_chc.terms import Function, Term
from hflz_chc.terms.arithmetic import is_partial
from hflz_chc.terms.compiling import compiled, operation

Value = Any
State = Sequence[Value]


class Table(dict[int, Value]):
    """The `source` must give the same value each time that it is asked for a cell."""

    __slots__ = ("source",)

    def __init__(self, source: Callable[[int], Value]) -> None:
        self.source = source

    def __missing__(self, index: int) -> Value:
        self[index] = value = self.source(index)
        return value

    def stored(self, index: int, value: Value) -> "Table":
        new = Table(self.source)
        new.update(self)
        new[index] = value
        return new

    def equals(self, other: "Table") -> bool:
        if self is other or self.source is not other.source:
            return self is other
        return all(same(self[index], other[index]) for index in {*self, *other})

    def total(self, function: Function, weight: Callable[[Value, int], int], end: int, parameter: int) -> int:
        """Of the weights of the cells from 0 to before the `end`."""
        return sum([weight(self[index], parameter) for index in range(min(end, _LONGEST_SUM))])


_LONGEST_SUM = 200


def same(left: Value, right: Value) -> bool:
    return left.equals(right) if isinstance(left, Table) else bool(left == right)


@cache
def _constant_source(value: int) -> Callable[[int], Value]:
    return lambda index: value


def _constant(value: Value) -> Table:
    return Table((lambda index: value) if isinstance(value, Table) else _constant_source(value))


Weights = Mapping[Function, Callable[[Value, int], int]]


def with_tables(
    terms: Sequence[Term], variables: Sequence[Term], weights: Weights | None = None
) -> Callable[..., tuple[Value, ...]]:
    """It takes a value for each variable. The functions that the terms call are totals, with these `weights`."""

    def extension(part: Term) -> Callable[..., Value] | None:
        if part.op == "call":
            function, weight = part.function, (weights or {})[part.function]
            return lambda table, end, parameter: table.total(function, weight, end, parameter)
        if is_partial(part):
            divide = operation(part.op)
            return lambda left, right: divide(left, right) if right else 0
        if part.op == "=" and part.args[0].sort.kind == "Array":
            return Table.equals
        return _constant if part.op == "const-array" else None

    run = compiled(variables, terms, extension)
    return lambda *values: run(values)
