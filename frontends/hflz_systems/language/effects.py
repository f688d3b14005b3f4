"""The guard and the effects of one transition."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import Variable
from hflz.temporal.models.types import Type
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.language import data, values
from hflz_systems.language.compounds import Case, not_indexed, require_field
from hflz_systems.language.data import Datum, Entry, Items, Members
from hflz_systems.language.expressions import Context, Row, as_element
from hflz_systems.language.formulas import Formulas
from hflz_systems.language.scope import Table, Typed, Unsupported, speaks_of_step
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape


class _Target(NamedTuple):
    """What an effect changes. It `is_single` unless it has an index."""

    name: str
    shape: Shape
    rows: Sequence[Row]
    is_single: bool


class Draft:
    """One transition, while its effects are read. Every effect reads the state before the step.

    `changed` has the cells that an effect surely changes, and `chosen` those of each choice.
    """

    def __init__(self, formulas: Formulas, action: str, context: Context) -> None:
        self._formulas, self._action, self.context = formulas, action, context
        self._cells, self._hazards = formulas.cells, formulas.hazards
        self.guards: list[Term] = []
        self.limits: list[Term] = []
        self.choices: list[Variable] = []
        self.chosen: dict[str, list[Term]] = {}
        self.updates: dict[Term, Term] = {}
        self.changed: set[Term] = set()

    def choose(self, name: str, shape: Shape, where: Node | Token) -> Datum:
        value, variables = self._cells.unknown(shape, f"{self._action}.{name}", where)
        self.choices += variables
        self.chosen[name] = [each.term for each in variables]
        self.guards.append(self._cells.admitted(shape, variables))
        return value

    def _guarded(self, mark: int) -> None:
        if self._hazards.mark > mark:
            self._hazards.narrow(mark, terms.and_(self.guards), 0)

    def require(self, guard: Node) -> None:
        mark = self._hazards.mark
        term = self._formulas.term(guard, self.context)
        self._guarded(mark)
        self.guards.append(term)

    def body(self, node: Node) -> None:
        lets, guard, effects = node.items
        for each in lets.items:
            self.context = self._formulas.named(each, self.context)
        if guard is not None:
            self.require(guard)
        mark = self._hazards.mark
        if effects is not None:
            self._effect(effects, Case(self.context))
        self._guarded(mark)

    def flow(self, end: Node, sign: str, amount: Node) -> None:
        mark = self._hazards.mark
        self._change(end, sign, amount, Case(self.context))
        self._guarded(mark)

    def _effect(self, node: Node, case: Case) -> None:
        """It happens where the case's condition holds."""
        formulas, context = self._formulas, case.context
        if node.kind in ("effects", "block"):
            for each in node.items:
                self._effect(each, case)
        elif node.kind == "scoped":
            self._effect(node.items[1], case._replace(context=formulas.named(node.items[0], context)))
        elif node.kind == "each":
            for inner in formulas.cases(node.items[1], context):
                self._inside(node.items[2], case, inner)
        elif node.kind == "branch":
            _, test, then, *_, otherwise = node.items
            condition = formulas.term(test, context)
            self._inside(then, case, Case(context, condition))
            if otherwise is not None:
                self._inside(otherwise, case, Case(context, terms.not_(condition)))
        else:
            self._change(node.items[0], str(node.items[1]), node.items[2], case)

    def _inside(self, node: Node, outer: Case, inner: Case) -> None:
        mark, condition = self._hazards.mark, terms.and_([outer.condition, inner.condition])
        if inner.variables and not self._formulas.scope.is_family:
            name = inner.variables[0].name.removeprefix("any.")
            raise mistake(node, f"`{name}` must range over an enumeration, bool, or a range with known bounds")
        self._effect(node, Case(inner.context, condition, outer.variables + inner.variables))
        self._formulas.settle(mark, inner, node)

    def _target(self, node: Node, context: Context) -> _Target:
        if node.kind == "cell":
            name = node.items[0]
            table = None if name in context.bound else self._formulas.scope.meaning(name)
            if not isinstance(table, Table) or table.is_parameter:
                raise mistake(node, f"`{name}` is not a variable, so it cannot change")
            if node.items[1:] and not table.indices:
                return self._target(as_element(node), context)
            rows: Sequence[Row] = self._formulas.rows(node, table, context)
            is_plain = len(rows) == 1 and isinstance(table.type, Type) and not rows[0].holes
            return _Target(rows[0].cells[0].name if is_plain else name, table.type, rows, not table.indices)
        name, shape, rows, is_single = self._target(node.items[0], context)
        if node.kind == "field":
            require_field(shape, node.items[1])
            assert isinstance(shape, RecordType)
            at = list(dict(shape.fields)).index(node.items[1])
            start, shape = sum([self._cells.width(each) for _, each in shape.fields[:at]]), shape.fields[at][1]
            parts = [each._replace(cells=each.cells[start : start + self._cells.width(shape)]) for each in rows]
            return _Target(name, shape, parts, is_single)
        if not isinstance(shape, SequenceType):
            raise not_indexed(shape, node.items[0])
        sequence = self._formulas.datum(node.items[0], context)
        assert isinstance(sequence, Items)
        index, width = self._formulas.position(sequence, node.items[1], context), self._cells.width(shape.element)
        parts = [
            Row(terms.and_([condition, test]), cells[1 + i * width : 1 + (i + 1) * width], holes)
            for condition, cells, holes in rows
            for i in range(shape.capacity)
            if (test := terms.eq(index, terms.num(i))) is not terms.FALSE
        ]
        return _Target(name, shape.element, parts, False)

    def _change(self, node: Node, sign: str, written: Node | Token, case: Case) -> None:
        """`+=` and `-=` add up. Of two assignments that meet in one cell, the later counts."""
        name, shape, rows, is_single = self._target(node, case.context)
        if not isinstance(written, Token):
            value = self._operand(written, sign, shape, case.context)
        elif sign != ":=":
            raise mistake(written, "`any` goes with `:=`")
        elif case.variables:
            raise Unsupported(written.start, "it makes a choice for each process in one step")
        else:
            value = self.choose(name, shape, written)
        tests = [term for each in rows for term in (each.condition, *each.holes.values())]
        if speaks_of_step(*data.terms_of(value), case.condition, *tests):
            advice = "write `:= any`, and constrain the prime in the guard"
            raise mistake(node, f"an effect reads the state before the step, so it takes no prime; {advice}")
        if is_single and case.condition is terms.TRUE:
            if sign == ":=" and not self.changed.isdisjoint(rows[0].cells):
                raise mistake(node, f"`{name}` changes twice; all effects of an action happen at once")
            self.changed.update(rows[0].cells)
        for row in rows:
            self._store(row, shape, sign, value, case, written)

    def _operand(self, node: Node, sign: str, shape: Shape, context: Context) -> Datum:
        """One element or item may be added or taken without brackets."""
        if isinstance(shape, Type):
            value = Typed(self._formulas.term(node, context, shape), shape)
            if sign != ":=":
                values.numbers([value], node)
            return value
        if sign == ":=" or isinstance(shape, RecordType):
            return self._formulas.datum(node, context.expecting(shape))
        found = self._formulas.datum(node, context.expecting(shape if node.kind in ("set", "list") else shape.element))
        if isinstance(shape, SetType) and not isinstance(found, Members):
            data.require_element(found, node)
            return Members([Entry(found, terms.TRUE)])
        return found if isinstance(shape, SetType) or isinstance(found, Items) else Items(terms.num(1), [found])

    def _store(self, row: Row, shape: Shape, sign: str, value: Datum, case: Case, where: Node | Token) -> None:
        old, limits = [self.updates.get(each, each) for each in row.cells], list[Term]()
        if sign != ":=" and isinstance(value, Typed) and isinstance(shape, Type):
            value = Typed(terms.add([old[0], value.term]) if sign == "+=" else terms.sub(old[0], value.term), shape)
        elif sign != ":=":
            value = data.combined(sign[0], self._cells.value(shape, iter(old)), value, where)
        new = self._cells.stored(value, shape, where, limits)
        condition = terms.and_([case.condition, row.condition, *map(terms.eq, row.holes, row.holes.values())])
        if case.variables:
            # The effect happens at each index at once, if the index tells which instance of it that is.
            own = {index: hole for hole, index in row.holes.items() if index in case.variables}
            if len(own) < len(case.variables):
                raise Unsupported(where.start, "an effect for all processes changes more than a cell of each")
            condition, *new = terms.substitute_all([condition, *new], own)
            limits = terms.substitute_all(limits, own)
        for cell, before, each in zip(row.cells, old, new, strict=True):
            self.updates[cell] = terms.ite(condition, each, before)
        self.limits += [terms.quantifier("forall", row.holes, terms.implies(condition, each)) for each in limits]
