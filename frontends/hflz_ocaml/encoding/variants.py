"""The three forms of a variant. Each can make a value, test its constructor, and give its fields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from hflz_chc import terms
from hflz_chc.terms import Term, between, plus
from hflz_ocaml.encoding.contents import Table, Where, anywhere
from hflz_ocaml.encoding.symbolic import Shape, Value, as_term, as_tuple, placeholder, positive
from hflz_ocaml.ir.types import Constructor, Type

if TYPE_CHECKING:
    from hflz_ocaml.encoding.layout import Layout


_MOST_SEPARATE = 24
"""In a variant with more constructors, those with fields of the same types share a place for them.

Separate places give simpler invariants, but each value is then as large as the whole declaration.
"""

_Item = TypeVar("_Item")
_Child = Callable[[Type, Value], Value]


class Form(ABC):
    shape: Shape

    def __init__(self, layout: "Layout", type: Type) -> None:
        self._layout, self._builder, self._type = layout, layout.builder, type
        self.members = type.members or {}
        self.tags = {constructor: tag for tag, constructor in enumerate(self.members)}
        self._by_tag = list(self.members)

    @abstractmethod
    def construct(self, constructor: Constructor, fields: Sequence[Value]) -> Value: ...

    @abstractmethod
    def test(self, value: Value, constructor: Constructor) -> Term: ...

    @abstractmethod
    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        """The value must have this constructor, unless all its fields are `evident`."""

    @abstractmethod
    def evident(self, value: Value, constructor: Constructor) -> Sequence[Value | None]:
        """Those of the fields that take no step to find."""

    @abstractmethod
    def any_value(self) -> Value: ...

    def key(self, value: Value) -> Term | None:
        """Its tag, if the form has one."""
        return None

    def possible(self, value: Value) -> Sequence[Constructor]:
        """The constructors that it may have."""
        key = self.key(value)
        return [self._by_tag[key.data]] if key is not None and key.op == "const" else self._by_tag

    def _has_tag(self, tag: Term, constructor: Constructor) -> Term:
        """The first and the last are tested by inequalities, so that their negations are convex too."""
        own = self.tags[constructor]
        if own == len(self.tags) - 1:
            return terms.ge(tag, terms.num(own))
        return (terms.eq if own else terms.le)(tag, terms.num(own))

    def _placed(
        self, members: Mapping[_Item, Sequence[Type]], cut: Collection[Type] = ()
    ) -> tuple[dict[_Item, int], list[Sequence[Type]]]:
        """The place of each constructor's fields, and the types in each place."""
        places: dict[Hashable, int] = {}
        found, contents = {}, list[Sequence[Type]]()
        for member, types in members.items():
            shares = len(members) > _MOST_SEPARATE and self._layout.are_flat(types, cut)
            key = tuple([self._layout.outline(type, cut) for type in types]) if shares else member
            found[member] = places.setdefault(key, len(places))
            if len(contents) < len(places):
                contents.append(types)
        return found, contents

    def _any_tag(self) -> Term:
        return self._builder.guess(terms.INT, lambda tag: between(0, tag, len(self.tags) - 1))


class Flat(Form):
    """A variant that does not contain itself: a tag, if there is a choice, and the fields of every constructor."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        self.carrying = {constructor: types for constructor, types in self.members.items() if types}
        self.twins = [each for each in self.members if each.original is not each]
        self._places, self._types = self._placed(self.members)
        self._shapes = tuple([layout.shapes(types) for types in self._types])
        self.shape = terms.INT if len(self.tags) > 1 else (), self._shapes

    def construct(self, constructor: Constructor, fields: Sequence[Value]) -> Value:
        own = self._places[constructor]
        parts = [tuple(fields) if place == own else placeholder(shape) for place, shape in enumerate(self._shapes)]
        return terms.num(self.tags[constructor]) if len(self.tags) > 1 else (), tuple(parts)

    def tag(self, value: Value) -> Term:
        return as_term(as_tuple(value)[0]) if len(self.tags) > 1 else terms.num(0)

    key = tag

    def test(self, value: Value, constructor: Constructor) -> Term:
        return self._has_tag(self.tag(value), constructor)

    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        return as_tuple(as_tuple(as_tuple(value)[1])[self._places[constructor]])

    evident = fields

    def any_value(self) -> Value:
        tag = self._any_tag() if len(self.tags) > 1 else ()
        return tag, tuple([self._layout.any_values(types) for types in self._types])


class Chain(Form):
    """A list, or a type of the same form: its length, and a table whose key counts from the end."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        (self.link,) = [constructor for constructor, types in self.members.items() if types]
        types = list(self.members[self.link])
        self.tail = [each.resolved() for each in types].index(type)
        self._elements = self.without_tail(types)
        self._table = layout.table(self._elements, 1)
        self.shape = terms.INT, self._table.shape

    @staticmethod
    def fits(type: Type, group: Collection[Type]) -> bool:
        counts = sorted(
            [(bool(each), [t.resolved() for t in each].count(type)) for each in (type.members or {}).values()]
        )
        return len(group) == 1 and counts == [(False, 0), (True, 1)]

    def without_tail(self, fields: Sequence[_Item]) -> tuple[_Item, ...]:
        return *fields[: self.tail], *fields[self.tail + 1 :]

    def with_tail(self, element: Sequence[_Item], tail: _Item) -> list[_Item]:
        return [*element[: self.tail], tail, *element[self.tail :]]

    def construct(self, constructor: Constructor, fields: Sequence[Value]) -> Value:
        return self.extended([self.without_tail(fields)], fields[self.tail]) if fields else placeholder(self.shape)

    def extended(self, elements: Sequence[Value], rest: Value) -> Value:
        """The `elements`, from the last to the first, in front of `rest`."""
        length, table = size(rest), as_tuple(rest)[1]
        entries = [(at_key(plus(length, i), i == len(elements) - 1), each) for i, each in enumerate(elements)]
        return plus(length, len(elements)), self._table.updated(entries, table, lambda keys: terms.lt(keys[0], length))

    def test(self, value: Value, constructor: Constructor) -> Term:
        return positive(size(value)) if constructor is self.link else terms.not_(positive(size(value)))

    def evident(self, value: Value, constructor: Constructor) -> Sequence[Value | None]:
        unread: list[Value | None] = [None] * len(self._elements)
        return self.with_tail(unread, (plus(size(value), -1), as_tuple(value)[1])) if constructor is self.link else ()

    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        if constructor is not self.link:
            return ()
        shorter, table = plus(size(value), -1), as_tuple(value)[1]
        return self.with_tail(as_tuple(self._table.read(table, [shorter])), (shorter, table))

    def any_value(self) -> Value:
        length = self._layout.any_length()
        return length, self._table.peaked(length) if self._layout.precision.peaks else self._table.guessed()


class Succession(Chain):
    """A list of integers as its length, a table of what follows each element, and its first element.

    The refinement of that table relates neighbours, as "sorted" does.
    """

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        guess = partial(layout.any_values, self._elements)
        self._table = Table(self._builder, (terms.INT,), guess, kept=True, keys=1, exact=True)
        self.shape = terms.INT, self._table.shape, (terms.INT,)

    def extended(self, elements: Sequence[Value], rest: Value) -> Value:
        _, table, first = as_tuple(rest)
        entries: list[tuple[Where, Value]] = []
        for count, element in enumerate(elements):
            entries.append((partial(_follows, as_term(as_tuple(element)[0]), plus(size(rest), count)), first))
            first = element
        return plus(size(rest), len(elements)), self._table.updated(entries, table, anywhere), first

    def evident(self, value: Value, constructor: Constructor) -> Sequence[Value | None]:
        first: Sequence[Value | None] = as_tuple(as_tuple(value)[2])
        return self.with_tail(first, None) if constructor is self.link else ()

    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        if constructor is not self.link:
            return ()
        builder, shorter, (_, table, first) = self._builder, plus(size(value), -1), as_tuple(value)
        builder.guesses = True
        read = partial(self._table.read, table, [as_term(as_tuple(first)[0])])
        second = builder.branch(positive(shorter), read, lambda: first, lambda: builder.unknown((terms.INT,), "e"))
        return self.with_tail(as_tuple(first), (shorter, table, second))

    def any_value(self) -> Value:
        return self._layout.any_length(), self._table.guessed(), self._layout.any_values(self._elements)


def _follows(element: Term, remaining: Term, keys: Sequence[Term]) -> Term:
    return terms.and_([terms.eq(keys[0], element), positive(remaining)])


class Tree(Form):
    """Any other recursive variant. The `group` holds the types that it contains and that contain it.

    A value is its size, which counts the nodes with children, its tag unless the size tells it, and for each
    constructor of the group a table of what its nodes hold besides their children.
    """

    def __init__(self, layout: "Layout", type: Type, group: Sequence[Type]) -> None:
        super().__init__(layout, type)
        self._variants = [each for each in group if layout.is_variant(each)]
        members = {(each, name): types for each in self._variants for name, types in (each.members or {}).items()}
        self._places, contents = self._placed(members, self._variants)
        self._tables = [layout.table(types, 0, self._variants) for types in contents]
        self._inner = {each for each, types in self.members.items() if any(t.resolved() in group for t in types)}
        self._tagged = len(self.tags) > 2 or (len(self.tags) == 2 and len(self._inner) == 2)
        self.shape = terms.INT, terms.INT if self._tagged else (), tuple([t.shape for t in self._tables])

    def _mapped(self, type: Type, value: Value, child: _Child) -> Value:
        """A field, with `child` applied to each variant of the group in it."""
        type = type.resolved()
        if type in self._variants:
            return child(type, value)
        if not (parts := self._layout.inline_parts(type)):
            return value
        items = as_tuple(value)
        return *[self._mapped(t, v, child) for t, v in zip(parts, items, strict=False)], *items[len(parts) :]

    def _fields_mapped(self, constructor: Constructor, fields: Sequence[Value], child: _Child) -> tuple[Value, ...]:
        return tuple([self._mapped(t, v, child) for t, v in zip(self.members[constructor], fields, strict=True)])

    def construct(self, constructor: Constructor, fields: Sequence[Value]) -> Value:
        children: list[Value] = []

        def take(type: Type, child: Value) -> Value:
            children.append(child)
            return ()

        payload, tables = self._fields_mapped(constructor, fields, take), []
        for index, table in enumerate(self._tables):
            below = table.union([as_tuple(as_tuple(child)[2])[index] for child in children])
            own = index == self._places[self._type, constructor]
            tables.append(table.updated([(anywhere, payload)], below, anywhere) if own else below)
        total = terms.add([terms.num(int(bool(children))), *map(size, children)])
        return total, terms.num(self.tags[constructor]) if self._tagged else (), tuple(tables)

    def key(self, value: Value) -> Term | None:
        return as_term(as_tuple(value)[1]) if self._tagged else None

    def test(self, value: Value, constructor: Constructor) -> Term:
        if self._tagged or len(self.tags) == 1:
            return self._has_tag(as_term(as_tuple(value)[1]), constructor) if self._tagged else terms.TRUE
        return positive(size(value)) if constructor in self._inner else terms.not_(positive(size(value)))

    def evident(self, value: Value, constructor: Constructor) -> Sequence[Value | None]:
        return [None] * len(constructor.fields)

    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        tables, place = as_tuple(as_tuple(value)[2]), self._places[self._type, constructor]
        payload = as_tuple(self._tables[place].read(tables[place], ()))
        found: list[Value] = []
        self._fields_mapped(constructor, payload, lambda type, child: found.append(child) or child)  # type: ignore[func-returns-value]
        sizes = self._shares(plus(size(value), -1), len(found))
        if self._tagged or len(self.tags) == 1:
            self._builder.current.assume(positive(size(value)) if found else terms.eq(size(value), terms.num(0)))
        return self._fields_mapped(constructor, payload, lambda type, _: self._child(type, next(sizes), tables))

    def _shares(self, left: Term, count: int) -> Iterator[Term]:
        for _ in range(count - 1):
            share = self._builder.guess(terms.INT, lambda part, left=left: between(0, part, left))  # type: ignore[misc]
            left = terms.sub(left, share)
            yield share
        yield left

    def _child(self, type: Type, total: Term, tables: Value) -> Value:
        form = self._layout.form(type)
        assert isinstance(form, Tree)
        return form.node(total, tables)

    def both(self, one: Value, other: Value) -> Value:
        """A tree with the nodes of these two."""
        pairs = zip(self._tables, as_tuple(as_tuple(one)[2]), as_tuple(as_tuple(other)[2]), strict=True)
        return self.node(terms.add([size(one), size(other)]), tuple([table.union(both) for table, *both in pairs]))

    def node(self, total: Term, tables: Value) -> Value:
        return total, self._any_tag() if self._tagged else (), tables

    def any_value(self) -> Value:
        return self.node(self._layout.any_length(), tuple([table.guessed() for table in self._tables]))


def size(value: Value) -> Term:
    """The length of a list, an array or a string, or the size of a tree."""
    return as_term(as_tuple(value)[0])


def at_key(key: Term, or_more: bool = False) -> Where:
    return lambda keys: (terms.ge if or_more else terms.eq)(keys[-1], key)
