"""The state of a region, which is passed to and from the functions that touch it.

Of a region with one record, the state is that record's mutable fields. Otherwise it is a table for each mutable field,
or for the cells, and the next free address if values have addresses. Arguments of the entry point that are new have
negative addresses.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.translating.symbolic import Shape, Value, as_term, as_tuple, plus, positive
from hflz_ocaml.translating.tables import Where
from hflz_ocaml.translating.variants import at_key, size
from hflz_ocaml.types import Type

if TYPE_CHECKING:
    from hflz_ocaml.translating.layout import Layout


class Region:
    """A position is that of a field. The cells of an array are its position 0, and take an index."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        self._layout, self._builder, self._type = layout, layout.builder, type
        self._is_array, self._addressed = type.declaration is None, layout.is_addressed(type)
        self._is_single = type not in layout.regions.many
        self._types = {0: type.args[0]} if self._is_array else _mutable_fields(type)
        self.is_plain = self._is_single and not self._is_array
        keys = self._is_array + (not self._is_single)
        self._tables = {} if self.is_plain else {i: layout.table([each], keys) for i, each in self._types.items()}
        parts = [self._tables[i].shape if self._tables else layout.shape(each) for i, each in self._types.items()]
        self.shape: Shape = (*parts, *[terms.INT] * self._addressed)

    def _state(self) -> dict[int, Value]:
        """The next address is at position -1."""
        return dict(zip([*self._types, -1], as_tuple(self._builder.state(self._type)), strict=False))

    def _change(self, changes: Mapping[int, Value]) -> None:
        self._builder.write(self._type, tuple({**self._state(), **changes}.values()))

    def _address(self, value: Value) -> list[Term]:
        return [as_term(as_tuple(value)[-1])] if self._addressed else []

    def allocate(self, contents: Mapping[int, Sequence[Value]]) -> list[Term]:
        """Returns the address, if there is one. Of an array, the last of the cells given fills the rest."""
        if self.is_plain:
            self._change({position: values[0] for position, values in contents.items()})
            return []
        state = self._state()
        address = [as_term(state[-1])] if self._addressed else []
        changes: dict[int, Value] = {-1: plus(address[0], 1)} if address else {}
        here = _at(address)
        for position, values in contents.items():
            entries = [(self._cell(here, i, i == len(values) - 1), (each,)) for i, each in enumerate(values)]
            old = None if self._is_single else state[position]
            changes[position] = self._tables[position].updated(entries, old, lambda keys: terms.not_(here(keys)))
        self._change(changes)
        return address

    def _cell(self, here: Where, index: int, is_last: bool) -> Where:
        cell = at_key(terms.num(index), is_last)
        return here if index == 0 and is_last else lambda keys: terms.and_([here(keys), cell(keys)])

    def read(self, value: Value, position: int, index: Sequence[Term] = ()) -> Value:
        content = self._state()[position]
        if self.is_plain:
            return content
        return as_tuple(self._tables[position].read(content, [*self._address(value), *index]))[0]

    def write(self, value: Value, position: int, new: Value, index: Sequence[Term] = ()) -> None:
        if not self.is_plain:
            here, old = _at([*self._address(value), *index]), self._state()[position]
            new = self._tables[position].updated([(here, (new,))], old, lambda keys: terms.not_(here(keys)))
        self._change({position: new})

    def same(self, left: Value, right: Value) -> Term:
        """`==`. All empty arrays are one value."""
        if self._addressed:
            same = terms.eq(self._address(left)[0], self._address(right)[0])
        else:
            same = terms.TRUE if self._is_single else self._builder.guess(terms.BOOL)
        if not self._is_array:
            return same
        return terms.and_([terms.eq(size(left), size(right)), terms.or_([same, terms.not_(positive(size(left)))])])

    def no_address(self) -> list[Term]:
        return [terms.num(0)] * self._addressed

    def any_address(self) -> list[Term]:
        if not self._addressed:
            return []
        free = as_term(self._state()[-1])
        return [self._builder.guess(terms.INT, lambda address: terms.lt(address, free))]

    def take_arguments(self) -> None:
        """Let the values that the arguments of the entry point bring have any contents."""
        state = self._state()
        if self.is_plain:
            self._change({position: self._layout.any_value(type) for position, type in self._types.items()})
        elif self._is_single:
            self._change({0: self._tables[0].guessed()})
        else:
            new: Where = lambda keys: terms.lt(keys[0], terms.num(0))  # noqa: E731
            self._change({position: table.guessed(new, state[position]) for position, table in self._tables.items()})


def _mutable_fields(record: Type) -> dict[int, Type]:
    ((constructor, types),) = (record.members or {}).items()
    return {position: type for position, type in enumerate(types) if constructor.fields[position].mutable}


def _at(given: Sequence[Term]) -> Where:
    """The first keys are these."""
    return lambda keys: terms.and_([terms.eq(key, each) for key, each in zip(keys, given, strict=False)])
