"""The view `cells`, in which the contents of arrays, byte sequences and strings are arrays of SMT.

An array whose elements have several integers or Booleans has one for each. Where a region has several arrays, each of
these is an array of arrays, indexed by the address first.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hflz.logic.formulas import Var, app, lam
from hflz.logic.system import equation
from hflz.logic.types import predicate_type
from hflz_chc import terms
from hflz_chc.terms import INT, Sort, Term, between, const_array, num, plus, select, store
from hflz_ocaml.encoding.blocks import conditional
from hflz_ocaml.encoding.builder import Builder, closure
from hflz_ocaml.encoding.heap import Bytes, Tables
from hflz_ocaml.encoding.strings import Fact, Strings, nothing_known
from hflz_ocaml.encoding.symbolic import Untranslatable, Value, as_term, as_tuple, filled, in_order, leaf_types, leaves
from hflz_ocaml.encoding.variants import size
from hflz_ocaml.ir import core
from hflz_ocaml.ir.types import Type

if TYPE_CHECKING:
    from hflz_ocaml.encoding.layout import Layout

_CHARACTERS = terms.array(INT, INT)
_LONGEST_LITERAL = 40


def copied(builder: Builder, cells: Term, start: Term, count: Term, source: Callable[[Term], Value]) -> Term:
    """The cells after a loop has put `source(i)` at `start + i`, for each `i` below the `count`."""
    if count.op == "const" and count.data <= 1:
        return store(cells, start, as_term(source(num(0)))) if count.data == 1 else cells
    i, own, result = [builder.names.variable(*each) for each in (("i", INT), ("s", cells.sort), ("s", cells.sort))]
    block = builder.block(lambda: source(i))
    if block.steps:
        return builder.guess(cells.sort)
    then, written = Var.intern(builder.names.fresh("k"), predicate_type([cells.sort])), as_term(block.result)
    captured = in_order({*terms.free_variables(start, count, written)} - {i})
    name = builder.equation_name("copy")
    loop = closure(name, captured, predicate_type([INT, cells.sort, then.type]))
    step = app(loop, [plus(i, 1), store(own, terms.add([start, i]), written), then])
    body = conditional(terms.lt(i, count), step, app(then, [own]))
    builder.equations.append(equation(name, True, lam([*captured, i, own, then], body)))
    builder.call(app(loop, [num(0), cells]), result)
    return result


class Cells(Tables):
    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        self._element = layout.shape(self._types[0])
        sorts = [terms.array(INT, each) for each in leaf_types(self._element) if isinstance(each, Sort)]
        assert isinstance(self.shape, tuple)
        self.shape = tuple([terms.array(INT, each) if self._addressed else each for each in sorts]), *self.shape[1:]

    def _rows(self, address: Sequence[Term]) -> list[Term]:
        return [select(as_term(each), *address) if address else as_term(each) for each in as_tuple(self._state(0))]

    def _with_rows(self, address: Sequence[Term], rows: Sequence[Term]) -> Value:
        pairs = zip(as_tuple(self._state(0)), rows, strict=True)
        return tuple([store(as_term(all), address[0], row) if address else row for all, row in pairs])

    def read(self, value: Value, position: int, index: Sequence[Term] = ()) -> Value:
        cell = filled(self._element, iter([select(row, *index) for row in self._rows(self._address(value))]))
        type = self._types[0].resolved()
        if self._layout.is_variant(type) and len(tags := self._layout.form(type).tags) > 1:
            self._builder.current.assume(between(0, as_term(leaves(cell)[0]), len(tags) - 1))
        return cell

    def _written(self, position: int, keys: Sequence[Term], new: Value) -> Value:
        *address, index = keys
        pairs = zip(self._rows(address), leaves(new), strict=True)
        return self._with_rows(address, [store(row, index, as_term(each)) for row, each in pairs])

    def _filled(self, position: int, address: Sequence[Term], values: Sequence[Value]) -> Value:
        rows = []
        for number, old in enumerate(self._rows(address)):
            own = [as_term(leaves(each)[number]) for each in values]
            rows.append(const_array(old.sort, own[-1]) if own else self._builder.guess(old.sort))
            for index, each in enumerate(own[:-1]):
                rows[-1] = store(rows[-1], num(index), each)
        return self._with_rows(address, rows)

    def copy_of(self, source: "Cells", value: Value) -> list[Term]:
        """Returns the address of the new array, if it has one."""
        rows = source._rows(source._address(value))
        address = self.allocate({})
        self._change({0: self._with_rows(address, rows)})
        return address

    def take_arguments(self) -> None:
        """This forgets the arrays that are there already."""
        changes: Mapping[int, Value] = {
            0: tuple([self._builder.guess(as_term(e).sort) for e in as_tuple(self._state(0))])
        }
        self._change(changes)


def snapshot(layout: "Layout", node: core.Primitive, value: Value) -> Value:
    source, target = layout.region(node.args[0].type), layout.region(node.type)
    if not isinstance(source, Cells) or not isinstance(target, Cells):
        raise Untranslatable("an array of containers is copied")
    return size(value), *target.copy_of(source, value)


class ByteCells(Cells, Bytes):
    def _filled(self, position: int, address: Sequence[Term], values: Sequence[Value]) -> Value:
        return Cells._filled(self, position, address, values)

    def overwrite(self, value: Value, start: Term, count: Term, source: Callable[[Term], Value]) -> None:
        (row,) = self._rows(address := self._address(value))
        self._change({0: self._with_rows(address, [copied(self._builder, row, start, count, source)])})


class Texts(Strings):
    """A string also has the array of its characters."""

    def __init__(self, layout: "Layout") -> None:
        super().__init__(layout)
        self.shape = (INT, INT, _CHARACTERS) if layout.has_strings else ()

    def _with(self, length: Term, characters: Callable[[], Term]) -> Value:
        return (length, self._builder.guess(INT), characters()) if self.shape else ()

    def literal(self, text: bytes) -> Value:
        if not self.shape:
            return ()
        cells = const_array(_CHARACTERS, num(0))
        for index, code in enumerate(text[:_LONGEST_LITERAL]):
            cells = store(cells, num(index), num(code))
        is_whole = len(text) <= _LONGEST_LITERAL
        return *as_tuple(super().literal(text)), cells if is_whole else self._builder.guess(_CHARACTERS)

    def made(self, length: Term, fact: Fact = nothing_known) -> Value:
        """If the fact is that every character is one and the same, that is kept."""
        position, code = terms.var("position!"), terms.var("code!")
        known = fact(position, code)
        if known.op == "=" and position not in terms.free_variables(known):
            coefficients, _ = terms.linear((1, known.args[0]))
            same = terms.add([code, terms.scale(coefficients.get(code, 0), terms.sub(known.args[1], known.args[0]))])
            if code not in terms.free_variables(same):
                return self._with(length, lambda: const_array(_CHARACTERS, same))
        return self._with(length, lambda: self._builder.guess(_CHARACTERS))

    def read_from(self, length: Term, read: Callable[[Term], Value]) -> Value:
        def characters() -> Term:
            position = terms.var("position!")
            block = self._builder.block(lambda: read(position))
            first = as_term(block.result)
            if not block.steps and first.op == "select" and first.args[1] is position:
                return first.args[0]
            return copied(self._builder, const_array(_CHARACTERS, num(0)), num(0), length, read)

        return self._with(length, characters)

    def part(self, whole: Value, start: Term, length: Term) -> Value:
        return self.read_from(length, lambda at: self.character(whole, terms.add([start, at])))

    def joined(self, left: Value, right: Value) -> Value:
        def characters() -> Term:
            cells = as_term(as_tuple(left)[2])
            return copied(self._builder, cells, size(left), size(right), lambda at: self.character(right, at))

        return self._with(terms.add([size(left), size(right)]), characters) if self.shape else ()

    def character(self, text: Value, position: Term) -> Term:
        return select(as_term(as_tuple(text)[2]), position) if self.shape else super().character(text, position)
