"""Convert between a model's value and the scalar cells that hold it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from hflz.temporal.models.model import Variable, Whole
from hflz.temporal.models.types import BOOLEAN, Type
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.language import data, shapes, values
from hflz_systems.language.data import Datum, Entry, Items, Members, Record
from hflz_systems.language.scope import Scope, Typed, Unsupported
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape
from hflz_systems.language.values import Place


class Leaf(NamedTuple):
    """A cell, under the expression that reads it. That of a set of an open type has `holes` for its element."""

    name: str
    type: Type
    holes: tuple[Term, ...] = ()


def whole(name: str, shape: Shape) -> Whole | None:
    return None if isinstance(shape, Type) else Whole(name, partial(shapes.written, shape))


class Cells:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def elements(self, shape: Shape) -> list[Entry]:
        """All values of a scalar or a record of them. An open type gives a hole in place of its constants."""
        scope, types = self._scope, shapes.scalars(shape) or []
        holes = {i: scope.hole(-1 - i, each) for i, each in enumerate(types) if each in scope.open}
        inside = terms.and_([types[i].admits(each) for i, each in holes.items()])
        rows = product(*[[holes[i]] if i in holes else each.constants() for i, each in enumerate(types)])
        return [Entry(self.value(shape, iter(row)), inside, tuple(holes.values())) for row in rows]

    def leaves(self, shape: Shape, name: str) -> list[Leaf]:
        if isinstance(shape, Type):
            return [Leaf(name, shape)]
        if isinstance(shape, RecordType):
            return [leaf for field, each in shape.fields for leaf in self.leaves(each, f"{name}.{field}")]
        if isinstance(shape, SetType):
            found = self.elements(shape.element)
            return [Leaf(f"({_text(element)} in {name})", BOOLEAN, holes) for element, _, holes in found]
        items = [leaf for i in range(shape.capacity) for leaf in self.leaves(shape.element, f"{name}[{i}]")]
        return [Leaf(f"len({name})", shape.length), *items]

    def width(self, shape: Shape) -> int:
        return len(self.leaves(shape, "")) if self._scope.open else shapes.width(shape)

    def value(self, shape: Shape, cells: Iterator[Term]) -> Datum:
        if isinstance(shape, Type):
            return Typed(next(cells), shape)
        if isinstance(shape, RecordType):
            return Record({name: self.value(each, cells) for name, each in shape.fields})
        if isinstance(shape, SetType):
            found = self.elements(shape.element)
            return Members([each._replace(condition=terms.and_([each.condition, next(cells)])) for each in found])
        return Items(next(cells), [self.value(shape.element, cells) for _ in range(shape.capacity)])

    def stored(self, value: Datum, shape: Shape, where: Place, limits: list[Term]) -> list[Term]:
        """The value fits if each cell is in its range, and what this adds to the `limits` holds."""
        if isinstance(shape, Type) and isinstance(value, Typed):
            return [values.converted(value, shape, where)]
        if isinstance(shape, RecordType) and isinstance(value, Record):
            if value.fields.keys() == dict(shape.fields).keys():
                return [x for name, each in shape.fields for x in self.stored(value.fields[name], each, where, limits)]
        elif isinstance(shape, SetType) and isinstance(value, Members):
            types = shapes.scalars(shape.element) or []
            for element, condition, variables in value.entries:
                given = self.stored(element, shape.element, where, limits)
                fits = [fact for each, type in zip(given, types, strict=True) for fact in self._scope.fits(each, type)]
                limits.append(terms.quantifier("forall", variables, terms.implies(condition, terms.and_(fits))))
            return [value.has(each.element, where) for each in self.elements(shape.element)]
        elif isinstance(shape, SequenceType) and isinstance(value, Items):
            blank, found = self._blank(shape.element), [value.length]
            for i, each in enumerate(value.items[: shape.capacity]):
                inner, is_used = list[Term](), data.reaches(value, i)
                given = self.stored(each, shape.element, where, inner)
                found += [terms.ite(is_used, cell, other) for cell, other in zip(given, blank, strict=True)]
                limits += [terms.implies(is_used, limit) for limit in inner]
            return found + blank * (shape.capacity - len(value.items))
        raise data.mismatch(shape, value, where)

    def _blank(self, shape: Shape) -> list[Term]:
        return [terms.constant(shapes.lowest(each.type), each.type.sort) for each in self.leaves(shape, "")]

    def padding(self, shape: Shape, cells: Iterator[Term]) -> list[Term]:
        """What lies beyond the end of each sequence is blank, so that equal values have equal cells."""
        if isinstance(shape, RecordType):
            return [fact for _, each in shape.fields for fact in self.padding(each, cells)]
        if not isinstance(shape, SequenceType):
            self.value(shape, cells)
            return []
        length, blank, facts = next(cells), self._blank(shape.element), []
        for i in range(shape.capacity):
            item = [next(cells) for _ in blank]
            same = terms.and_([self._scope.everywhere(x, terms.eq(x, y), -1) for x, y in zip(item, blank, strict=True)])
            facts += [terms.implies(terms.le(length, terms.num(i)), same), *self.padding(shape.element, iter(item))]
        return facts

    def unknown(self, shape: Shape, name: str, where: Place) -> tuple[Datum, list[Variable]]:
        """Any value, in variables of its own. Those are yet to be kept in their ranges, and padded."""
        leaves, group = self.leaves(shape, name), whole(name, shape)
        if any(each.holes for each in leaves):
            raise Unsupported(where.start, "a set of processes is chosen freely")
        variables = [Variable(self._scope.fresh(each.name, each.type), each.type, whole=group) for each in leaves]
        return self.value(shape, iter([each.term for each in variables])), variables

    def admitted(self, shape: Shape, variables: Sequence[Variable]) -> Term:
        padding = self.padding(shape, iter([each.term for each in variables]))
        return terms.and_([*[each.type.admits(each.term) for each in variables], *padding])


def _text(element: Datum) -> str:
    """A hole is written `@`."""
    if isinstance(element, Record):
        return "{" + ", ".join([f"{name}: {_text(each)}" for name, each in element.fields.items()]) + "}"
    assert isinstance(element, Typed)
    return element.type.show(element.term.data) if element.term.op == "const" else "@"
