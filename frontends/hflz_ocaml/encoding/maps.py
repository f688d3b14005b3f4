"""The meaning of the primitives of `ir/maps.py` in a formula."""

from collections.abc import Sequence
from functools import partial

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.dictionaries import Dictionary, Search
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.orderings import Ordering, orderings
from hflz_ocaml.encoding.symbolic import Value, as_term, as_tuple, positive
from hflz_ocaml.encoding.variants import Flat, Form, Tree, size
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.maps import BINDING, MAP, NO_BINDING
from hflz_ocaml.ir.predefined import NONE, SOME
from hflz_ocaml.ir.types import Type


class _Nested:
    """A map whose values hold such maps, as in a trie. It is a tree that has at least the bindings that it ever had.

    So its size only bounds the depth of what is in it.
    """

    def __init__(self, layout: Layout, type: Type, form: Form) -> None:
        assert isinstance(form, Tree)
        self._layout, self._builder, self._form = layout, layout.builder, form
        self._pair = layout.shapes(form.members[BINDING][1:])

    def count(self, map: Value) -> Term:
        if (known := self._builder.known(("count", id(map)))) is None:
            count = self._layout.any_length()
            self._builder.current.assume(terms.implies(positive(count), positive(size(map))))
            self._builder.learn(("count", id(map)), known := (count, map))
        return as_term(known[0])

    def any_binding(self, map: Value) -> tuple[Value, ...]:
        return tuple(self._form.fields(map, BINDING)[1:])

    def binding(self, order: Ordering, map: Value) -> tuple[Value, ...]:
        return self.any_binding(map)

    def has(self, order: Ordering, key: Value, map: Value) -> Term:
        return terms.and_([self._builder.guess(terms.BOOL), positive(size(map))])

    def find(self, order: Ordering, key: Value, map: Value) -> Search:
        return self._search(self.has(order, key, map), map)

    def end(self, order: Ordering, map: Value, side: int) -> Search:
        return self._search(positive(self.count(map)), map)

    def _search(self, found: Term, map: Value) -> Search:
        return found, as_tuple(self._builder.read_if(found, lambda: self.any_binding(map), self._pair))

    def add(self, order: Ordering, key: Value, value: Value, map: Value) -> Value:
        return self.piled(key, value, map)

    def piled(self, key: Value, value: Value, pile: Value) -> Value:
        return self._form.construct(BINDING, [pile, key, value])

    def remove(self, order: Ordering, key: Value, map: Value) -> Value:
        return self.among(map, size(map))

    def combined(self, order: Ordering, operation: str, one: Value, other: Value) -> Value:
        return self._form.both(one, other)

    def among(self, pile: Value, count: Term) -> Value:
        """A new tuple, for which no count is known."""
        return (*as_tuple(pile),)

    def image(self, source: Form, map: Value, count: Term, pile: Value) -> Value:
        return self.among(pile, count)


def _operations(layout: Layout, type: Type) -> Dictionary | _Nested:
    form = layout.form(type)
    return form if isinstance(form, Dictionary) else _Nested(layout, type, form)


def _some_if(layout: Layout, type: Type, condition: Term, value: Value) -> Value:
    """Where it can, the option holds the value itself, of which something may be remembered."""
    form, builder = layout.form(type), layout.builder
    some, none = partial(form.construct, SOME, [builder.shared(value, "value")]), partial(form.construct, NONE, ())
    if not isinstance(form, Flat):
        return builder.branch(condition, some, none, partial(layout.unknown, type, None, "r"))
    return builder.either(condition, form.tag(some()), form.tag(none())), as_tuple(some())[1]


def on_map(layout: Layout, node: Primitive, args: Sequence[Value]) -> Value:
    name, builder = node.name.removeprefix("map_"), layout.builder
    builder.guesses = True
    match name:
        case "some_if":
            return _some_if(layout, node.type, as_term(args[0]), args[1])
        case "hashed_by":
            return args[1]
        case "empty":
            return layout.form(node.type).construct(NO_BINDING, ())
    type = next(each.type for each in reversed(node.args) if each.type.resolved().declaration is MAP)
    maps = _operations(layout, type)
    match name:
        case "size" | "cardinal":
            return maps.count(args[0])
        case "any":
            return maps.any_binding(args[0])
        case "pile":
            return maps.piled(*args[1:])
        case "among":
            return maps.among(args[0], as_term(args[1]))
        case "part" | "filtered":
            return maps.among(args[1], maps.count(args[1]))
        case "image":
            source = node.args[0].type
            return maps.image(layout.form(source), args[0], _operations(layout, source).count(args[0]), args[1])
    order = orderings(layout.program).of(node.args[0], type)
    match name:
        case "laws":
            return terms.num(int(order.laws))
        case "is_harmless":
            return terms.boolean(order.is_harmless)
        case "has":
            return maps.has(order, *args[1:])
        case "find":
            found, binding = maps.find(order, *args[1:])
            return found, *binding
        case "first" | "last":
            found, binding = maps.end(order, args[1], 1 if name == "last" else -1)
            return found, *binding
        case "add" | "insert":
            return maps.add(order, *args[1:])
        case "remove":
            return maps.remove(order, *args[1:])
        case "union" | "inter" | "diff":
            return maps.combined(order, name, *args[1:])
    return maps.binding(order, args[1])
