"""The symbolic values of the translation.

Only terms reach the conjecture; all other structure is known while translating.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from hflz_chc.evidence import Undecided
from hflz_chc.terms import Sort, Term, ite
from hflz_ocaml.ir.core import Binder, Function
from hflz_ocaml.ir.types import Constructor, Type, arrows


class Untranslatable(Undecided):
    """The program has no conjecture, because of this `obstacle`."""

    def __init__(self, obstacle: str) -> None:
        super().__init__(f"induction does not cover {obstacle}")


class NeedsData(Untranslatable):
    """It may have one once the functions of these types have become data."""

    def __init__(self, types: Sequence[Type]) -> None:
        super().__init__("functions that are made or stored without a bound")
        self.types = types


class Unmergeable(Untranslatable):
    """Two values differ in more than their terms."""


class Location:
    """A mutable field, or the cells of an array. The store has its contents."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Thrown:
    """An exception as a value."""

    __slots__ = ("constructor", "fields")

    def __init__(self, constructor: Constructor, fields: "Value") -> None:
        self.constructor, self.fields = constructor, fields


class Code(NamedTuple):
    """A function as it is written. `group` has those of its `let rec`."""

    function: Function
    name: Binder | None = None
    group: tuple[tuple[Binder, Function], ...] = ()


class Closure:
    """It has been given `args`, which are too few. One that `is_closed` holds no variable and no location."""

    __slots__ = ("args", "captured", "code", "is_closed")

    def __init__(self, code: Code, captured: "Scope", args: tuple["Value", ...] = (), is_closed: bool = False) -> None:
        self.code, self.captured, self.args, self.is_closed = code, captured, args, is_closed

    @property
    def type(self) -> Type:
        return arrows(self.code.function.type)[len(self.args)]


Value: TypeAlias = "Term | tuple[Value, ...] | Location | Thrown | Closure"
"""A tuple stands for a record too, and for an array, which is its length and its cells."""

Shape: TypeAlias = "Sort | tuple[Shape, ...]"
"""That of a value which consists of terms."""

Scope: TypeAlias = Mapping[Binder, Value]
Store: TypeAlias = Mapping[Location, Value]


def as_term(value: Value) -> Term:
    if not isinstance(value, Term):
        raise Untranslatable("a value of several types")
    return value


def as_tuple(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, tuple):
        raise Untranslatable("a value of several types")
    return value


def leaves(value: Value) -> list[Term]:
    if isinstance(value, Closure):
        raise NeedsData([value.type])
    if isinstance(value, Location | Thrown):
        raise Untranslatable("an exception or a mutable value inside data, or as the result of a recursion")
    return [value] if isinstance(value, Term) else [leaf for part in value for leaf in leaves(part)]


def shape_of(value: Value) -> Shape:
    return tuple([shape_of(part) for part in value]) if isinstance(value, tuple) else leaves(value)[0].sort


def sorts_in(shape: Shape) -> list[Sort]:
    return [sort for part in shape for sort in sorts_in(part)] if isinstance(shape, tuple) else [shape]


def flattened(value: Value, shape: Shape) -> list[Term]:
    found = leaves(value)
    if shape_of(value) != shape:
        raise Untranslatable("a value of several types")
    return found


def filled(shape: Shape, terms: Iterator[Term]) -> Value:
    return tuple([filled(part, terms) for part in shape]) if isinstance(shape, tuple) else next(terms)


def either(condition: Term, then: Value, otherwise: Value) -> Value:
    if then is otherwise:
        return then
    if isinstance(then, Term) and isinstance(otherwise, Term) and then.sort is otherwise.sort:
        return ite(condition, then, otherwise)
    if isinstance(then, tuple) and isinstance(otherwise, tuple) and len(then) == len(otherwise):
        return tuple([either(condition, one, other) for one, other in zip(then, otherwise, strict=True)])
    raise Unmergeable("a choice between functions, exceptions or mutable values")
