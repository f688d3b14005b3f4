"""Observe a symbolic value without the heap: its number, length, constructor, fields and elements.

NOTE(junk): a question that makes no sense of a value, such as the field of another constructor, gets an unknown answer.
Nothing is known of that, so whatever is proved of it holds for any answer.

NOTE(aliases): a read may get what was written to another object, if the two are the same. An `int ref` may be asked
that of a `float ref`. So under a condition among the `aliases`, only the second of two values shows the type.
"""

from collections.abc import Callable
from functools import cache

from hflz_chc.terms import BOOL, FALSE, TRUE, Term, and_, boolean, eq, ge, gt, ite, le, not_, num, or_, plus
from hflz_ocaml.audit.summaries.conditions.arithmetic import ONE, ZERO
from hflz_ocaml.audit.summaries.conditions.symbols import UNBOUNDED, Symbols, range_of
from hflz_ocaml.audit.summaries.conditions.values import (
    CELLS,
    UNIT,
    Bag,
    Block,
    Choice,
    Object,
    Owner,
    Slot,
    Text,
    Thing,
    Unknown,
    Value,
)
from hflz_ocaml.ir.numbers import FIXED, INT_BITS, limits
from hflz_ocaml.ir.predefined import CONS, LIST, TAGS
from hflz_ocaml.ir.primitives import MAX_STRING_LENGTH
from hflz_ocaml.ir.types import Constructor, Declaration, Type

Member = tuple[Term, Value]
"""A value, and the condition that it is an element."""

LENGTHS = (0, MAX_STRING_LENGTH)
_MOST_LISTED = 16


class Views:
    """The values in the `owned` slots have no other way to them. If integers are `bounded`, they have 63 bits."""

    def __init__(self, symbols: Symbols, owned: frozenset[Slot], bounded: bool) -> None:
        self._symbols, self._owned, self._integers = symbols, owned, limits(INT_BITS) if bounded else UNBOUNDED
        self._extensions: dict[Constructor, int] = {}
        self.trusts_uses = True
        """Whether a value that is an integer on one path is one on all. A GADT ends that."""
        self.aliases: set[Term] = set()
        self.has_boxes = False
        """Whether some integer may be an `int32` or the like, of which `==` compares the address."""

    def merged(self, condition: Term, then: Value, otherwise: Value) -> Value:
        if then is otherwise or condition is TRUE:
            return then
        if condition is FALSE:
            return otherwise
        sample = then if isinstance(then, Term) and condition not in self.aliases else otherwise
        if condition in self.aliases and isinstance(then, Term) and self.is_integer(otherwise):
            sample = sample if isinstance(sample, Term) else ZERO
        if isinstance(sample, Term) and self._is_scalar(then) and self._is_scalar(otherwise):
            view = self.truth if sample.sort is BOOL else self.integer
            return self._symbols.named(ite(condition, view(then), view(otherwise)))
        if isinstance(then, Block) and isinstance(otherwise, Block) and _are_alike(then, otherwise):
            pairs = zip(then.fields, otherwise.fields, strict=True)
            return Block(then.constructor, [self.merged(condition, a, b) for a, b in pairs]) if then.fields else then
        return Choice(condition, then, otherwise)

    def _is_scalar(self, value: Value) -> bool:
        """Beside a term."""
        return self.trusts_uses and isinstance(value, Term | Unknown)

    def is_integer(self, value: Value) -> bool:
        while isinstance(value, Choice) and self.trusts_uses:
            value = value.otherwise if value.condition in self.aliases else value.then
        return all(
            isinstance(each, Term) or (isinstance(each, Unknown) and each.is_integer) for each in self.leaves(value)
        )

    def samples(self, value: Value) -> list[Value]:
        """The leaves that have its type. See NOTE(aliases)."""
        found, seen = [value], {value}
        for each in found:
            if isinstance(each, Choice):
                sides = [each.otherwise] if each.condition in self.aliases else [each.then, each.otherwise]
                found += [side for side in sides if side not in seen]
                seen.update(sides)
        return [each for each in found if not isinstance(each, Choice)]

    def leaves(self, value: Value) -> dict[Value, Term]:
        """The values that are no choices, each with the condition that it is the one."""
        if not isinstance(value, Choice):
            return {value: TRUE}
        if "leaves" not in value.parts:
            found = {leaf: and_([value.condition, own]) for leaf, own in self.leaves(value.then).items()}
            for leaf, own in self.leaves(value.otherwise).items():
                found[leaf] = or_([found.get(leaf, FALSE), and_([not_(value.condition), own])])
            value.parts["leaves"] = found
        result: dict[Value, Term] = value.parts["leaves"]
        return result

    def _term(self, value: Value, key: object, make: Callable[[Value], Term | None]) -> Term | None:
        """`make` answers for what is no choice. See NOTE(junk)."""
        if isinstance(value, Term) or value is UNIT:
            return None
        if key not in value.parts and isinstance(value, Choice):
            then, otherwise = self._term(value.then, key, make), self._term(value.otherwise, key, make)
            then, otherwise = then or make(value.then), otherwise or make(value.otherwise)
            value.parts[key] = then and otherwise and self._symbols.named(ite(value.condition, then, otherwise))
        elif key not in value.parts:
            value.parts[key] = make(value)
        result: Term | None = value.parts[key]
        return result

    def integer(self, value: Value) -> Term:
        return self._term(value, "number", self._number) or self._number(value)

    def _number(self, value: Value) -> Term:
        if isinstance(value, Term):
            return self._symbols.named(ite(value, ONE, ZERO)) if value.sort is BOOL else value
        if not isinstance(value, Unknown):
            return self._symbols.fresh()
        self.has_boxes |= value.type is not None and value.type.name in FIXED
        ends = (value.type and range_of(value.type)) or UNBOUNDED
        is_int = value.type is not None and value.type.name == "int" and not value.type.declaration
        return self._symbols.variable(value.name, value.born, limits=self._integers if is_int else ends)

    def truth(self, value: Value) -> Term:
        if isinstance(value, Term) and value.sort is BOOL:
            return value
        if isinstance(value, Choice) and "truth" not in value.parts:
            value.parts["truth"] = ite(value.condition, self.truth(value.then), self.truth(value.otherwise))
        result: Term = value.parts["truth"] if isinstance(value, Choice) else ge(self.integer(value), ONE)
        return result

    def length(self, value: Value) -> Term:
        """Of a string, a byte sequence, an array, a map, or a list by any name."""
        return self._term(value, "length", self._length) or self._length(value)

    def _length(self, value: Value) -> Term:
        if isinstance(value, Unknown):
            return self._symbols.variable(f"{value.name}/length", value.born, limits=LENGTHS)
        if isinstance(value, Text):
            return value.length
        if isinstance(value, Bag) and value.size:
            return value.size
        link = link_of(value.constructor.declaration) if isinstance(value, Block) and value.constructor else None
        if isinstance(value, Block) and link is not None:
            return plus(self.length(value.fields[link]), 1) if value.fields else ZERO
        return self._symbols.fresh(LENGTHS)

    def has(self, value: Value, constructor: Constructor) -> Term:
        """Whether it was made with this constructor."""
        if len(constructor.declaration.constructors) == 1:
            return TRUE
        return self._term(value, constructor, lambda leaf: self._has(leaf, constructor)) or self._symbols.flag()

    def _has(self, value: Value, constructor: Constructor) -> Term:
        declaration = constructor.declaration
        if constructor.is_supplied or (
            isinstance(value, Block) and value.constructor and value.constructor.is_supplied
        ):
            return self._symbols.flag()  # An exception of a functor's argument may be another name for any other.
        if isinstance(value, Block | Object) and value.constructor and value.constructor.declaration is declaration:
            return boolean(value.constructor is constructor)
        if not isinstance(value, Unknown):
            return self._symbols.flag()
        if link_of(declaration) is not None:
            return gt(self.length(value), ZERO) if constructor.fields else le(self.length(value), ZERO)
        if declaration is TAGS and (own := _in_row(value.type, constructor)):
            return self.has(value, own)
        if not declaration.constructors:
            number = self._extensions.setdefault(constructor, len(self._extensions))
            return eq(self.attribute(value, "extension"), num(number))
        # The first and the last constructor take all tags beyond them, so every tag is that of exactly one.
        compare = le if not constructor.tag else ge if constructor is declaration.constructors[-1] else eq
        return compare(self.attribute(value, "tag"), num(constructor.tag))

    def attribute(self, thing: Thing, name: str) -> Term:
        if name not in thing.parts:
            thing.parts[name] = self._symbols.variable(f"{thing.name}/{name}", thing.born)
        result: Term = thing.parts[name]
        return result

    def address(self, thing: Thing) -> Term:
        return self.attribute(thing, "address")

    def field(self, value: Value, slot: Slot) -> Value:
        """An immutable one."""
        if isinstance(value, Block | Object) and value.constructor is slot.constructor:
            is_there = slot.position < len(value.fields) and (isinstance(value, Block) or slot.constructor)
            return value.fields[slot.position] if is_there else self._symbols.unknown()
        if isinstance(value, Term) or value is UNIT:
            return self._symbols.unknown()
        if slot not in value.parts:
            value.parts[slot] = self._field(value, slot)
        result: Value = value.parts[slot]
        return result

    def _field(self, value: Value, slot: Slot) -> Value:
        if isinstance(value, Choice):
            # Where only one side can have the field, the other is junk, and may as well be the same.
            sides = [each for each in (value.then, value.otherwise) if not self._lacks(each, slot)] or [value.then]
            if value.condition in self.aliases and sides[-1] is not value.otherwise:
                sides.append(self._symbols.unknown())
            return self.merged(value.condition, self.field(sides[0], slot), self.field(sides[-1], slot))
        if not isinstance(value, Unknown):
            return self._symbols.unknown()
        if slot.constructor is not CONS:
            made = self.inside(value, slot, f"{value.name}/{slot.name}", value.born)
            if slot.constructor and link_of(slot.constructor.declaration) == slot.position:
                made.parts["length"] = plus(self.length(value), -1)
            return made
        if not slot.position:
            return self.member(value.whole, value, value.born, gt(self.length(value), ZERO))[1]
        tail = self._symbols.part(f"{value.name}/tail", value.born, value.type, value.is_given)
        tail.whole, tail.parts["length"] = value.whole, plus(self.length(value), -1)
        return tail

    def _lacks(self, value: Value, slot: Slot) -> bool:
        return isinstance(value, Block | Choice) and bool(
            slot.constructor and self.has(value, slot.constructor) is FALSE
        )

    def inside(self, thing: Thing, slot: Slot, name: str, born: int) -> Unknown:
        """A new unknown value for this slot."""
        is_given = isinstance(thing, Unknown) and thing.is_given and not slot.is_mutable
        made = self._symbols.part(
            name, born, _type_in(thing.type if isinstance(thing, Unknown) else None, slot), is_given
        )
        made.owner = Owner(thing, slot) if slot in self._owned else None
        if (
            isinstance(thing, Unknown)
            and slot is not CELLS
            and (not slot.constructor or slot.constructor.declaration.is_record)
        ):
            made.record = thing
        return made

    def member(self, container: Unknown, key: object, born: int, condition: Term | None = None) -> Member:
        """The element that the `key` stands for."""
        if key not in container.members:
            name, type = f"{container.name}/#{len(container.members)}", container.type
            is_sequence = type is not None and (
                type.declaration is LIST or (type.name, type.declaration) == ("array", None)
            )
            made = self._symbols.part(name, born, type.args[0] if type and is_sequence else None, container.is_given)
            condition = condition or self._symbols.variable(f"{name}/exists", born, BOOL)
            container.members[key], made.within = (condition, made), (container, condition)
        return container.members[key]

    def members(self, value: Value) -> list[Member]:
        """The unknown elements that the code has looked at."""
        return [
            (and_([own, condition]), member)
            for leaf, own in self.leaves(value).items()
            if isinstance(leaf, Unknown)
            for condition, member in leaf.members.values()
        ]

    def any_member(self, value: Value, key: object) -> Member:
        """Each element is this one for some values of the new variables. Another `key` gives another choice."""
        if isinstance(value, Term) or value is UNIT:
            return self._symbols.flag(), self._symbols.unknown()
        if ("any", key) not in value.parts:
            value.parts["any", key] = self._any_member(value, key)
        result: Member = value.parts["any", key]
        return result

    def _any_member(self, value: Value, key: object) -> Member:
        if isinstance(value, Choice):
            return self.either(value.condition, self.any_member(value.then, key), self.any_member(value.otherwise, key))
        if isinstance(value, Unknown):
            condition, member = self.member(value.whole, ("any", key), self._symbols.tick())
            is_cells = value.parts.get(CELLS) is True
            return condition if is_cells else and_([condition, gt(self.length(value), ZERO)]), member
        options: list[Member]
        if isinstance(value, Bag):
            options = [(TRUE, item) for item in self.spanning(value)] + [
                self.any_member(each, key) for each in value.sources
            ]
        elif isinstance(value, Block) and value.constructor and value.constructor.declaration is LIST:
            options = [(TRUE, value.fields[0]), self.any_member(value.fields[1], key)] if value.fields else []
        else:
            return self._symbols.flag(), self._symbols.unknown()
        result: Member = (FALSE, ZERO)
        for option in options:
            result = option if result[0] is FALSE else self.either(self._symbols.flag(), option, result)
        if isinstance(value, Bag) and value.size:
            return and_([result[0], gt(value.size, ZERO)]), result[1]
        return result

    def element(self, contents: Value, index: Term) -> Member:
        """The cell of an array at this index."""
        if isinstance(contents, Term) or contents is UNIT:
            return TRUE, self._symbols.unknown()
        if ("cell", index) not in contents.parts:
            contents.parts["cell", index] = self._element(contents, index)
        result: Member = contents.parts["cell", index]
        return result

    def _element(self, contents: Value, index: Term) -> Member:
        if isinstance(contents, Choice):
            return self.either(
                contents.condition, self.element(contents.then, index), self.element(contents.otherwise, index)
            )
        if isinstance(contents, Unknown):
            return self.member(contents, index, max(contents.born, self._symbols.birth(index)))
        if not isinstance(contents, Bag) or not contents.items:
            return TRUE, self._symbols.unknown()
        if isinstance(contents.key, Term):
            return self.either(
                eq(index, contents.key), (TRUE, contents.items[0]), self.element(contents.sources[0], index)
            )
        if contents.listed and index.op == "const" and 0 <= index.data < len(contents.items):
            return TRUE, contents.items[index.data]
        *items, value = self.spanning(contents) if len(contents.items) > _MOST_LISTED else contents.items
        for position, item in reversed(list(enumerate(items))):
            value = self.merged(eq(index, num(position)), item, value)
        return TRUE, value

    def spanning(self, bag: Bag) -> list[Value]:
        """Its items, with one variable for a table of numbers."""
        numbers = [
            item.data for item in bag.items if isinstance(item, Term) and item.op == "const" and item.sort is not BOOL
        ]
        if len(numbers) == len(bag.items) > 2:
            return [self._symbols.fresh((min(numbers), max(numbers)))]
        return list(bag.items)

    def either(self, condition: Term, then: Member, otherwise: Member) -> Member:
        if otherwise[0] is FALSE and condition in self.aliases:
            return and_([condition, then[0]]), self.merged(condition, then[1], self._symbols.unknown())
        if then[0] is FALSE or otherwise[0] is FALSE:
            return ite(condition, then[0], otherwise[0]), (otherwise if then[0] is FALSE else then)[1]
        return ite(condition, then[0], otherwise[0]), self.merged(condition, then[1], otherwise[1])


@cache
def link_of(declaration: Declaration) -> int | None:
    """If the type is a list by any name, the position of the tail in its constructor that has fields."""
    links = [each for each in declaration.constructors if each.fields]
    if len(declaration.constructors) != 2 or len(links) != 1 or links[0].is_mutable or links[0].shared is not links[0]:
        return None
    tails = [i for i, field in enumerate(links[0].fields) if field.type.resolved().declaration is declaration]
    return tails[0] if len(tails) == 1 else None


def _in_row(type: Type | None, tag: Constructor) -> Constructor | None:
    """The tag as a constructor of this type, if that lists all its tags."""
    declaration = type.declaration if type else None
    if not declaration or any(each.shared is each or each.name == "`Unlisted" for each in declaration.constructors):
        return None
    return next((each for each in declaration.constructors if each.shared is tag), None)


def _are_alike(one: Block, other: Block) -> bool:
    return one.constructor is other.constructor and len(one.fields) == len(other.fields)


def _type_in(type: Type | None, slot: Slot) -> Type | None:
    """The cells of an array have the type of the array."""
    if slot is CELLS:
        return type
    if not (constructor := slot.constructor):
        return type.args[slot.position] if type and type.name == "*" and slot.position < len(type.args) else None
    if type and type.declaration is constructor.declaration and len(type.args) == len(constructor.declaration.params):
        return constructor.field_types(type.args, [slot.position])[0]
    return constructor.fields[slot.position].type
