"""Symbolic values. Inner nodes have no types, so an unknown value gets its parts when the code asks for them.

Times are those of `Symbols.clock`. Along any path, what happens later has a greater time.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from hflz_chc.terms import TRUE, Term
from hflz_ocaml.ir.core import Binder, Definition, Function
from hflz_ocaml.ir.types import Constructor, Type

NEVER, ALWAYS = 1 << 60, -(1 << 60)


class Slot:
    """A field, a component of a tuple or the cells of an array. Evidence refers to it by its `name`."""

    __slots__ = ("constructor", "is_mutable", "name", "position")

    def __init__(self, name: str, constructor: Constructor | None, position: int, is_mutable: bool) -> None:
        self.name, self.constructor, self.position, self.is_mutable = name, constructor, position, is_mutable


CELLS = Slot("cells", None, 0, True)


@cache
def component(position: int) -> Slot:
    return Slot(str(position), None, position, False)


class Owner(NamedTuple):
    """The only way to an owned value is through this `slot` of this record."""

    record: "Unknown | Object"
    slot: Slot


class Unknown:
    """Any value that existed at the time `born`. One that `is_given` was made by a client.

    `parts` has what the code has asked for. `members` has some elements, each with the condition that it is one. The
    elements of a tail are kept with the `whole` list, and an element knows that it is `within` a container.
    One that `is_data` holds no function.
    """

    def __init__(self, name: str, born: int, type: Type | None = None) -> None:
        self.name, self.born, self.type = name, born, type
        self.parts: dict[object, Any] = {}
        self.members: dict[object, tuple[Term, Unknown]] = {}
        self.owner: Owner | None = None
        self.whole = self
        self.within: tuple[Unknown, Term] | None = None
        self.is_given = self.is_integer = self.is_data = self.is_in_scope = False
        self.record: Unknown | None = None

    def surely_exists(self) -> bool:
        """Whether it is a parameter that `is_in_scope`, or a field of such a `record`. Then it is never junk."""
        return self.is_in_scope or (self.record is not None and self.record.surely_exists())


class Object:
    """A record with state, or an array, that this evaluation has seen made.

    No unknown value can be it before it is `lost`. Until then, `stored` has all that it has held. One that `is_global`
    was made before the call. Its mutable `fields` count only in heaps that have the same `origin`.
    A `ref` with a `direction` only ever counts up from its first value, or with -1 down.
    """

    def __init__(self, name: str, born: int, constructor: Constructor | None, fields: Sequence["Value"]) -> None:
        self.name, self.born, self.constructor, self.fields = name, born, constructor, fields
        self.parts: dict[object, Any] = {}
        self.stored: list[Value] = []
        self.owner: Owner | None = None
        self.lost, self.is_global, self.origin = NEVER, False, 0
        self.direction = 0


class Block:
    """A value without state. A tuple has no constructor."""

    def __init__(self, constructor: Constructor | None, fields: Sequence["Value"]) -> None:
        self.constructor, self.fields = constructor, fields
        self.parts: dict[object, Any] = {}


class Text:
    """A string or a byte sequence."""

    def __init__(self, length: Term, literal: bytes | None = None) -> None:
        self.length, self.literal = length, literal
        self.parts: dict[object, Any] = {}


class Bag:
    """The contents of an array or a map: each element is among the `items` or in one of the `sources`.

    If the items are `listed`, they are all the cells in order. A bag with a `key` is its one source, with its one item
    at that index or key. One of `size` 0 is empty whatever it lists.
    """

    def __init__(self, size: Term | None, items: Sequence["Value"], sources: Sequence["Value"] = ()) -> None:
        self.size, self.items, self.sources = size, items, sources
        self.parts: dict[object, Any] = {}
        self.key: Value | None = None
        self.listed = False


class Closure:
    """`args` are those of a partial application. It `exists` on the path on which it was made.

    A function of a `let rec` has its `group`. Inside that, its uses share the `calls` that have not returned.
    """

    def __init__(self, function: Function, captured: dict[Binder, "Value"], args: Sequence["Value"] = ()) -> None:
        self.function, self.captured, self.args = function, captured, args
        self.parts: dict[object, Any] = {}
        self.exists = TRUE
        self.group: Definition | None = None
        self.calls: dict[Function, Any] | None = None

    def with_args(self, args: Sequence["Value"]) -> "Closure":
        partial = Closure(self.function, self.captured, args)
        partial.group, partial.calls = self.group, self.calls
        return partial


class Choice:
    def __init__(self, condition: Term, then: "Value", otherwise: "Value") -> None:
        self.condition, self.then, self.otherwise = condition, then, otherwise
        self.parts: dict[object, Any] = {}


Value = Term | Unknown | Object | Block | Text | Bag | Closure | Choice
"""A term is an integer of any width, a character or a Boolean."""

Thing = Unknown | Object
"""What may have state."""

Environment = dict[Binder, Value]

UNIT = Block(None, ())
"""All evaluations share it, so its `parts` must stay empty: a symbol of one means something else in the next."""


def region(thing: Thing) -> Slot | None:
    return thing.owner and thing.owner.slot


def parts_of(value: Value) -> Sequence[Value]:
    """The known values in it, without those in objects."""
    if isinstance(value, Block):
        return value.fields
    if isinstance(value, Choice):
        return value.then, value.otherwise
    if isinstance(value, Bag):
        return [*value.items, *value.sources]
    return [*value.captured.values(), *value.args] if isinstance(value, Closure) else ()
