"""The state of a region, which is passed to and from the functions that touch it.

Where values have addresses, the last item of a value is its address, and that of the state is the next free one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hflz_chc import terms
from hflz_chc.terms import Term, between, plus
from hflz_ocaml.encoding.contents import Where
from hflz_ocaml.encoding.symbolic import Shape, Value, as_term, as_tuple, positive
from hflz_ocaml.encoding.variants import at_key, size
from hflz_ocaml.ir.types import Type

if TYPE_CHECKING:
    from hflz_ocaml.encoding.layout import Layout

_NEXT, _SHARED = -1, -2


class Region(ABC):
    """A position is that of a mutable field. The cells of an array are its position 0, and take an index."""

    shape: Shape

    def __init__(self, layout: "Layout", type: Type) -> None:
        self._layout, self._builder, self._type = layout, layout.builder, type
        self._is_array, self._addressed = type.declaration is None, layout.is_addressed(type)
        self._capacity = layout.regions.capacity(type)
        self._types = {0: type.args[0]} if self._is_array else _mutable_fields(type)
        positions = [*self._types, *([_SHARED] if type in layout.regions.shared else []), _NEXT]
        self._indices = {position: index for index, position in enumerate(positions)}

    def _state(self, position: int) -> Value:
        return as_tuple(self._builder.state(self._type))[self._indices[position]]

    def _change(self, changes: Mapping[int, Value]) -> None:
        self._builder.write_parts(self._type, {self._indices[position]: new for position, new in changes.items()})

    def _address(self, value: Value) -> list[Term]:
        return [as_term(as_tuple(value)[-1])] if self._addressed else []

    def allocate(self, contents: Mapping[int, Sequence[Value]]) -> list[Term]:
        """Returns the address, if there is one. Of an array, the last of the cells given fills the rest."""
        self._change({})  # The empty state is made once, and not for each field.
        address = [as_term(self._state(_NEXT))] if self._addressed else []
        changes = {position: self._filled(position, address, values) for position, values in contents.items()}
        self._change({**changes, _NEXT: plus(address[0], 1)} if address else changes)
        return address

    def write(self, value: Value, position: int, new: Value, index: Sequence[Term] = ()) -> None:
        self._change({position: self._written(position, [*self._address(value), *index], new)})

    @abstractmethod
    def read(self, value: Value, position: int, index: Sequence[Term] = ()) -> Value: ...

    @abstractmethod
    def _written(self, position: int, keys: Sequence[Term], new: Value) -> Value: ...

    def _filled(self, position: int, address: Sequence[Term], values: Sequence[Value]) -> Value:
        return self._written(position, address, values[0])

    @abstractmethod
    def take_arguments(self) -> None:
        """Let the values that the arguments of the entry point bring have any contents."""

    def same(self, left: Value, right: Value) -> Term:
        """`==`. All empty arrays are one value."""
        if self._addressed:
            same = terms.eq(self._address(left)[0], self._address(right)[0])
        else:
            same = terms.TRUE if self._capacity == 1 else self._builder.guess(terms.BOOL)
        if not self._is_array:
            return same
        if self._type.name == "bytes":
            # Empty sequences may be one value or several, and so may those that share a string.
            is_open = terms.or_([terms.not_(positive(size(left))), terms.boolean(_SHARED in self._indices)])
            same = terms.ite(is_open, self._builder.guess(terms.BOOL), same)
            return terms.and_([terms.eq(size(left), size(right)), same])
        return terms.and_([terms.eq(size(left), size(right)), terms.or_([same, terms.not_(positive(size(left)))])])

    def no_address(self) -> list[Term]:
        return [terms.num(0)] if self._addressed else []

    def any_address(self) -> list[Term]:
        if not self._addressed:
            return []
        free = as_term(self._state(_NEXT))
        return [self._builder.guess(terms.INT, lambda address: terms.lt(address, free))]


class Variables(Region):
    """A region with a few records. Each mutable field of each is a variable, so nothing is lost."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        fields = [(layout.shape(each),) * self._capacity for each in self._types.values()]
        self.shape = (*fields, *([terms.INT] if self._addressed else []))

    def read(self, value: Value, position: int, index: Sequence[Term] = ()) -> Value:
        *others, found = as_tuple(self._state(position))
        for address, other in reversed(list(enumerate(others))):
            found = self._builder.either(terms.le(self._address(value)[0], terms.num(address)), other, found)
        return found

    def _written(self, position: int, keys: Sequence[Term], new: Value) -> Value:
        old, either = as_tuple(self._state(position)), self._builder.either
        return tuple([either(_at(keys)([terms.num(address)]), new, each) for address, each in enumerate(old)])

    def take_arguments(self) -> None:
        self._change({position: (self._layout.any_value(type),) for position, type in self._types.items()})


class Tables(Region):
    """Any other region: a table for each position. The new values among the arguments have negative addresses."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        keys = self._is_array + (self._capacity > 1)
        self._tables = {position: layout.table([each], keys) for position, each in self._types.items()}
        self.shape = (*[table.shape for table in self._tables.values()], *([terms.INT] if self._addressed else []))
        if type in layout.regions.shared:
            self.shape = *self.shape[:1], (terms.BOOL, terms.INT), *self.shape[1:]

    def read(self, value: Value, position: int, index: Sequence[Term] = ()) -> Value:
        """Each change makes a new tuple for the state, so a cell that is read again in between has the same value."""
        state, keys = self._builder.state(self._type), [*self._address(value), *index]
        key = id(state), id(value), position, *index
        if not self._builder.known(key):
            element = self._tables[position].read(self._state(position), keys)
            self._builder.learn(key, (state, value, as_tuple(element)[0]))
        found: Value = self._builder.known(key)[-1]
        return found

    def _written(self, position: int, keys: Sequence[Term], new: Value) -> Value:
        return self._tables[position].updated([(_at(keys), (new,))], self._state(position), _not(_at(keys)))

    def _filled(self, position: int, address: Sequence[Term], values: Sequence[Value]) -> Value:
        def cell(index: int) -> Where:
            here, own = _at(address), at_key(terms.num(index), or_more=index == len(values) - 1)
            return here if len(values) == 1 else lambda keys: terms.and_([here(keys), own(keys)])

        old = self._state(position) if self._capacity > 1 else None
        return self._tables[position].updated([(cell(i), (v,)) for i, v in enumerate(values)], old, _not(_at(address)))

    def take_arguments(self) -> None:
        def is_new(keys: Sequence[Term]) -> Term:
            return terms.lt(keys[0], terms.num(0)) if self._capacity > 1 else terms.TRUE

        old = {position: self._state(position) for position in self._tables if self._capacity > 1}
        self._change({position: table.guessed(is_new, old.get(position)) for position, table in self._tables.items()})


class Bytes(Tables):
    """If strings may share them, the state also says whether any does, and the highest address of such a sequence."""

    def allocate(self, contents: Mapping[int, Sequence[Value]]) -> list[Term]:
        if _SHARED in self._indices and not self._addressed:
            self._change({_SHARED: (terms.FALSE, terms.num(0))})
        return super().allocate(contents)

    def _filled(self, position: int, address: Sequence[Term], values: Sequence[Value]) -> Value:
        """Without `values`, the cells hold anything."""
        if values:
            return super()._filled(position, address, values)
        return self._tables[position].guessed(_at(address), self._state(position) if self._capacity > 1 else None)

    def share(self, value: Value) -> None:
        address = [*self._address(value), terms.num(0)][0]
        highest = as_term(as_tuple(self._state(_SHARED))[1])
        self._change({_SHARED: (terms.TRUE, terms.ite(self.may_be_shared(value), highest, address))})

    def may_be_shared(self, value: Value) -> Term:
        if _SHARED not in self._indices:
            return terms.FALSE
        some, highest = map(as_term, as_tuple(self._state(_SHARED)))
        return terms.and_([some, *[terms.le(address, highest) for address in self._address(value)]])

    def overwrite(self, value: Value, start: Term, count: Term, source: Callable[[Term], Value]) -> None:
        """`source` reads the new cell for each distance from the `start`."""
        here, end = _at(self._address(value)), terms.add([start, count])

        def inside(keys: Sequence[Term]) -> Term:
            return terms.and_([here(keys), terms.le(start, keys[-1]), terms.lt(keys[-1], end)])

        def cell(keys: Sequence[Term]) -> Value:
            distance = self._builder.guess(terms.INT, lambda each: between(0, each, plus(count, -1)))
            return (source(terms.sub(keys[-1], start) if keys else distance),)

        self._change({0: self._tables[0].computed(inside, cell, self._state(0))})


def _mutable_fields(record: Type) -> dict[int, Type]:
    ((constructor, types),) = (record.members or {}).items()
    return {position: type for position, type in enumerate(types) if constructor.fields[position].mutable}


def _at(given: Sequence[Term]) -> Where:
    """The first keys are these."""
    return lambda keys: terms.and_([terms.eq(key, each) for key, each in zip(keys, given, strict=False)])


def _not(where: Where) -> Where:
    return lambda keys: terms.not_(where(keys))
