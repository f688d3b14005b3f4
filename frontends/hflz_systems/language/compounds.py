"""The expressions that make and take apart records, sets and sequences, and those that range over values."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.syntax.lalr import Token
from hflz.temporal.models.model import Variable
from hflz.temporal.models.types import BOOLEAN, INTEGER, Type
from hflz.temporal.syntax import Node, mistake, suggestion
from hflz_chc import terms
from hflz_chc.terms import INT, Term
from hflz_systems.language import data, families, values
from hflz_systems.language.data import Datum, Entry, Items, Members, Record
from hflz_systems.language.expressions import Context, Expressions, Named, Result
from hflz_systems.language.scope import MOST_CELLS, Definition, Typed, Unsupported
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape, scalars, width
from hflz_systems.language.type_reader import fields, require_index

_ARITIES = {"size": 1, "len": 1, "head": 1, "last": 1, "tail": 1, "append": 2, "remove": 2}
_ZERO, _ONE = terms.num(0), terms.num(1)


class Case(NamedTuple):
    """One way to bind some names. It counts for those values of the `variables` that meet the `condition`."""

    context: Context
    condition: Term = terms.TRUE
    variables: tuple[Term, ...] = ()


class Compounds(Expressions):
    def eliminated(self, variables: Sequence[Term], body: Term, where: Node | Token) -> Term:
        """`∃variables. body`"""
        raise NotImplementedError

    def opened(
        self, bound: Sequence[tuple[Token, Shape]], context: Context
    ) -> tuple[Case, list[Variable], list[tuple[Token, Shape]]]:
        """Gives variables to each name that has no finite type. Returns them with their ranges, and the other names."""
        variables, facts = list[Variable](), []
        for name, type in bound:
            if self.scope.size(type) is None:
                value, own = self.cells.unknown(type, f"any.{name}", name)
                context, variables = context.binding(name, value), variables + own
                facts.append(self.cells.admitted(type, own))
        finite = [(name, type) for name, type in bound if self.scope.size(type) is not None]
        return Case(context, terms.and_(facts), tuple([each.term for each in variables])), variables, finite

    def cases(self, heads: Node, context: Context) -> list[Case]:
        """A name after an `in` may use those before it."""
        if all(each.kind == "binder" for each in heads.items):
            return self.typed_cases(self.binders(heads, context), context)
        found = [Case(context)]
        for head in heads.items:
            found = [
                Case(inner, terms.and_([outer.condition, condition]), outer.variables + variables)
                for outer in found
                for inner, condition, variables in self._cases_of(head, outer)
            ]
        return found

    def _cases_of(self, head: Node, outer: Case) -> list[Case]:
        mark, context, names = self.hazards.mark, outer.context, head.items[0].items
        if head.kind == "binder":
            return self.typed_cases(self.typed_names([(names, head.items[1])], context), context)
        entries, found = self._among(head, context), [Case(context)]
        self.settle(mark, outer, head)
        for name in names:
            found = [
                Case(
                    self.multiplied(before.context, len(entries), name).binding(name, Named(element, context.depth)),
                    terms.and_([before.condition, condition]),
                    before.variables + variables,
                )
                for before in found
                for element, condition, variables in map(self._renamed, entries)
            ]
        return found

    def typed_cases(self, bound: Sequence[tuple[Token, Shape]], context: Context) -> list[Case]:
        case, _, finite = self.opened(bound, context)
        return [case._replace(context=each) for each in self.instances(finite, case.context)]

    def settle(self, mark: int, case: Case, where: Node) -> None:
        """The hazards since the mark were met in this case."""
        if self.hazards.mark > mark:
            self.hazards.narrow(mark, case.condition, case.context.depth)
            self.hazards.change(mark, lambda condition: self.eliminated(case.variables, condition, where))

    def _renamed(self, entry: Entry) -> Entry:
        if not entry.variables:
            return entry
        new = {each: self.scope.fresh("any.member", self.scope.types[each]) for each in entry.variables}
        return Entry(data.substituted(entry.element, new), terms.substitute(entry.condition, new), tuple(new.values()))

    def _among(self, head: Node, context: Context) -> Sequence[Entry]:
        _, first, *rest = head.items
        if not rest:
            return data.entries(self.collection(first, context.expecting(None)), first)
        low, high = (self.term(each, context, INTEGER) for each in (first, *rest))
        least, most = self.scope.interval(low)[0], self.scope.interval(high)[1]
        type = Type(INT, bounds=(low, high))
        if most - least > MOST_CELLS or type in self.scope.open:
            variable = self.scope.fresh(f"any.{head.items[0].items[0]}", type)
            return [Entry(Typed(variable, type), type.admits(variable), (variable,))]
        numbers = map(terms.num, range(int(least), int(most) + 1))
        return [Entry(Typed(each, INTEGER), type.admits(each)) for each in numbers]

    def named_type(self, node: Node, context: Context) -> Shape | None:
        is_name = node.kind == "cell" and len(node.items) == 1 and node.items[0] not in context.bound
        found = self.scope.meanings.get(node.items[0]) if is_name else None
        return found if isinstance(found, Shape) else None

    def collection(self, node: Node, context: Context) -> Datum:
        """The name of a type stands for the set of its values."""
        if (type := self.named_type(node, context)) is None:
            return self.datum(node, context)
        return Members(self._elements(type, node))

    def _elements(self, type: Shape, node: Node) -> list[Entry]:
        for each in scalars(type) or [INTEGER]:
            require_index(each, self.scope, node, f"the type {type} has too many values for a set")
        if width(SetType(type)) > MOST_CELLS:
            raise mistake(node, f"this set has more than {MOST_CELLS} elements")
        return self.cells.elements(type)

    def _set(self, node: Node, context: Context) -> Result:
        inner = context.expected.element if isinstance(context.expected, SetType) else None
        found = Members([])
        for each, element in zip(node.items, self.operands(node.items, context.expecting(inner)), strict=True):
            data.require_element(element, each)
            found = data.union(found, Members([Entry(element, terms.TRUE)]), each)
        return found

    def _list(self, node: Node, context: Context) -> Result:
        inner = context.expected.element if isinstance(context.expected, SequenceType) else None
        items = self.operands(node.items, context.expecting(inner))
        for each, item in zip(node.items, items, strict=True):
            data.equal(items[0], item, each)
        return Items(terms.num(len(items)), items)

    def _record(self, node: Node, context: Context) -> Result:
        expected = dict(context.expected.fields) if isinstance(context.expected, RecordType) else {}
        written = fields(node)
        for name in [each.items[0] for each in node.items if expected and each.items[0] not in expected]:
            raise mistake(name, f"this record has no field `{name}`{suggestion(name, list(expected))}")
        for name in [each for each in expected if each not in written]:
            raise mistake(node, f"the field `{name}` has no value")
        return Record({name: self.datum(each, context.expecting(expected.get(name))) for name, each in written.items()})

    def _range(self, node: Node, context: Context) -> Result:
        raise mistake(node, "expected a value, but found a type")

    _container = _range

    def _field(self, node: Node, context: Context) -> Result:
        whole, name = self.datum(node.items[0], context.expecting(None)), node.items[1]
        require_field(whole.type, name)
        assert isinstance(whole, Record)
        return whole.fields[name]

    def _sequence(self, node: Node, context: Context) -> Items:
        if not isinstance(found := self.datum(node, context), Items):
            raise not_indexed(found.type, node)
        return found

    def _element(self, node: Node, context: Context) -> Result:
        sequence = self._sequence(node.items[0], context.expecting(None))
        return data.item(sequence, self.position(sequence, node.items[1], context), node)

    def position(self, sequence: Items, node: Node, context: Context) -> Term:
        index = self.term(node, context, INTEGER)
        if not sequence.items:
            raise mistake(node, "the sequence is empty")
        limits = [
            terms.lt(index, sequence.length),
            *([terms.le(_ZERO, index)] if self.scope.interval(index)[0] < 0 else []),
        ]
        self.hazards.add(node, "the index `{}` is outside its sequence", limits, context.depth)
        return index

    def _member(self, node: Node, context: Context) -> Result:
        first, second = node.items[0], node.items[-1]
        context = context.expecting(None)
        if second.kind == "set":
            listed = self.operands([first, *second.items], context)
            if len(plain := [each for each in listed if isinstance(each, Typed)]) == len(listed):
                converted, type = values.unified(plain, node)
                listed = [Typed(each, type) for each in converted]
            return Typed(terms.or_([data.equal(listed[0], each, node) for each in listed[1:]]), BOOLEAN)
        whole = self.collection(second, context)
        inner = whole.type.element if isinstance(whole.type, SetType | SequenceType) else None
        data.entries(whole, second)
        return Typed(data.contains(whole, self.datum(first, context.expecting(inner)), first), BOOLEAN)

    def _absent(self, node: Node, context: Context) -> Result:
        found = self._member(node, context)
        assert isinstance(found, Typed)
        return Typed(terms.not_(found.term), BOOLEAN)

    def _call(self, node: Node, context: Context) -> Result:
        name, *written = node.items
        if name not in _ARITIES or isinstance(self.scope.meanings.get(name), Definition):
            return Expressions._call(self, node, context)
        if len(written) != _ARITIES[name]:
            raise mistake(node, f"`{name}` takes {_ARITIES[name]} arguments, not {len(written)}")
        if name in ("size", "len"):
            return Typed(self._size(written[0], context.expecting(None)), INTEGER)
        sequence = self._sequence(written[0], context if name in ("tail", "append") else context.expecting(None))
        if name == "append":
            item = self.datum(written[1], context.expecting(sequence.items[0].type if sequence.items else None))
            return data.joined(sequence, Items(_ONE, [item]), written[1])
        if name == "remove":
            return data.removed(sequence, self.position(sequence, written[1], context), node)
        if not sequence.items:
            raise mistake(written[0], "the sequence is empty")
        self.hazards.add(node, "`{}` meets an empty sequence", [data.reaches(sequence, 0)], context.depth)
        if name == "tail":
            return data.removed(sequence, _ZERO, node)
        return data.item(sequence, _ZERO if name == "head" else terms.sub(sequence.length, _ONE), node)

    def _size(self, node: Node, context: Context) -> Term:
        if isinstance(type := self.named_type(node, context), Type) and type.bounds:
            return terms.add([terms.sub(type.bounds[1], type.bounds[0]), _ONE])
        if isinstance(whole := self.collection(node, context), Items):
            return whole.length
        entries = map(self._renamed, data.distinct_entries(Members(data.entries(whole, node)), node))
        return terms.add([_ZERO, *[_over("count", each.condition, _ONE, each.variables, node) for each in entries]])

    def _aggregate(self, node: Node, context: Context) -> Result:
        name, *heads, body = node.items
        if name not in (kinds := (*values.FUNCTIONS[1:], "set")):
            raise mistake(name, f"only {', '.join(kinds)} range over a type")
        bound = self.typed_names([([each], type) for each, type in zip(heads[::2], heads[1::2], strict=True)], context)
        context = context.expecting(None)
        if name == "set":
            return self._comprehension(node, bound, context)
        if not any(type in self.scope.open for _, shape in bound for type in scalars(shape) or ()):
            return values.apply(name, [self.typed(body, each) for each in self.instances(bound, context)])
        if name == "distinct":
            return self._distinct(node, bound, context)
        found = [self._part(name, body, case) for case in self.typed_cases(bound, context)]
        return values.apply(name.respelled("sum") if name == "count" else name, found)

    def _total(self, node: Node, context: Context) -> Result:
        """`count(x in s. e)` and `sum(x in s. e)`"""
        word, head, body = node.items
        if head.kind != "member" or head.items[0].kind != "cell" or head.items[0].items[1:]:
            raise mistake(head, "expected a name, `in`, and a set or a sequence")
        if word not in ("count", "sum"):
            raise mistake(word, "only `count` and `sum` range over a set or a sequence")
        name, whole = head.items[0].items[0], self.collection(head.items[1], context := context.expecting(None))
        entries = data.distinct_entries(whole, head) if isinstance(whole, Members) else data.entries(whole, head)
        inner, found = self.multiplied(context, len(entries), name), [Typed(_ZERO, INTEGER)]
        for element, condition, variables in map(self._renamed, entries):
            found.append(
                self._part(word, body, Case(inner.binding(name, Named(element, context.depth)), condition, variables))
            )
        return values.apply(word.respelled("sum"), found)

    def _part(self, word: Token, body: Node, case: Case) -> Typed:
        """What one case adds to an aggregate."""
        mark = self.hazards.mark
        value, condition = self.typed(body, case.context), case.condition
        self.settle(mark, case, body)
        if word == "count":
            condition, value = terms.and_([condition, values.converted(value, BOOLEAN, body)]), Typed(_ONE, INTEGER)
        (number,), type = values.numbers([value], body)
        return Typed(_over(str(word), condition, number, case.variables, body), type)

    def _distinct(self, node: Node, bound: Sequence[tuple[Token, Shape]], context: Context) -> Typed:
        sides: list[list[tuple[Case, Typed]]] = [[], []]
        for side in sides:
            for case in self.typed_cases(bound, context):
                mark = self.hazards.mark
                side.append((case, self.typed(node.items[-1], case.context)))
                self.settle(mark, case, node)
        facts = []
        for i, (first, left) in enumerate(sides[0]):
            for j, (second, right) in enumerate(sides[1][i:]):
                clash = terms.and_([first.condition, second.condition, data.equal(left, right, node)])
                same = terms.FALSE if j else terms.all_equal(first.variables, second.variables)
                facts.append(terms.quantifier("forall", first.variables + second.variables, terms.implies(clash, same)))
        return Typed(terms.and_(facts), BOOLEAN)

    def _comprehension(self, node: Node, bound: Sequence[tuple[Token, Shape]], context: Context) -> Members:
        if len(bound) > 1:
            raise mistake(bound[1][0], "`set` ranges over one name")
        (name, type), entries = bound[0], []
        elements = self._elements(type, node)
        for element, inside, variables in map(self._renamed, elements):
            mark, inner = self.hazards.mark, self.multiplied(context, len(elements), name).binding(name, element)
            entries.append(Entry(element, terms.and_([inside, self.term(node.items[-1], inner)]), variables))
            self.settle(mark, Case(inner, inside, variables), node)
        return Members(entries)


def _over(kind: str, condition: Term, value: Term, variables: Sequence[Term], node: Node) -> Term:
    if not variables:
        return terms.ite(condition, value, terms.num(0, value.sort))
    if len(variables) > 1:
        raise Unsupported(node.start, "it has a count, a sum, a `min` or a `max` over pairs of processes")
    return families.aggregate(kind, variables[0], condition, value)


def require_field(shape: Shape, name: Token) -> None:
    if not isinstance(shape, RecordType):
        raise mistake(name, f"only a record has fields, and this has type {shape}")
    if name not in (known := dict(shape.fields)):
        raise mistake(name, f"this record has no field `{name}`{suggestion(name, list(known))}")


def not_indexed(shape: Shape, node: Node) -> Exception:
    what = f"`{node.items[0]}`" if node.kind == "cell" and len(node.items) == 1 else "this"
    return mistake(node, f"{what} is not a table or a sequence; it has type {shape}")
