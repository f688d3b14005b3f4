"""Maps and sets in a formula: by their laws, and not as trees. The view decides what is kept.

| Part | Says | Views |
|---|---|---|
| `size` | How many bindings there are | All |
| `bindings` | A table that yields at least every key with its value | All but `sizes` |
| `absent` | A table that yields at least every key that is not found | All but `sizes` |
| `ends` | The least and the greatest key, if those are integers and the program asks for one | Likewise |
| `found`, `cells` | Arrays with the outcome of each search, so that any two agree | `members` |

Tables and arrays take a key as its *index*: terms that equal keys share and no others. A key that holds a container
has none. In every view, a search is remembered for as long as the map and the key are in scope.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc import terms
from hflz_chc.terms import Sort, Term, between, plus
from hflz_ocaml.encoding.builder import Evaluate
from hflz_ocaml.encoding.contents import Table, anywhere
from hflz_ocaml.encoding.orderings import Ordering
from hflz_ocaml.encoding.symbolic import Shape, Value, as_term, as_tuple, leaf_types, leaves, placeholder, positive
from hflz_ocaml.encoding.variants import Flat, Form, size
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.maps import BINDING, NO_BINDING, Laws
from hflz_ocaml.ir.types import INT, STRING, UNIT, Constructor, Type, is_mutable, spelled

if TYPE_CHECKING:
    from hflz_ocaml.encoding.layout import Layout

_MOST_CELLS, _LONGEST_INDEX = 3, 4
_WITHOUT_READING = ("map_empty", "map_size", "map_pile", "map_among")
_ZERO, _ONE = terms.num(0), terms.num(1)

Search = tuple[Term, tuple[Value, ...]]
"""Whether a key is found, and if so the binding."""


class _Map(NamedTuple):
    size: Term
    bindings: Value
    absent: Value
    ends: tuple[Term, ...]
    arrays: tuple[Term, ...]
    """`found`, and then the `cells` for the first terms of a value."""


def _parts(value: Value) -> _Map:
    return _Map._make(as_tuple(value))


class Dictionary(Form):
    """The operations are those of `ir/maps.py`."""

    def __init__(self, layout: "Layout", type: Type) -> None:
        super().__init__(layout, type)
        self._types = self._key, _ = self.members[BINDING][1:]
        self._pair = layout.shapes(self._types)
        primitives = [node for node in traversal.walk(layout.program) if isinstance(node, core.Primitive)]
        names = {node.name for node in primitives}
        is_read = spelled(self._key) != spelled(UNIT) or any(
            node.name not in _WITHOUT_READING for node in primitives if type in _types_of(node)
        )
        self._bindings = layout.table(self._types, 0) if is_read else Table(self._builder, (), tuple, False, 0, False)
        self._counts = layout.precision.members and "map_cardinal" in names
        sample = self._index(placeholder(self._pair[0]))
        sorts = [each.sort for each in sample or ()]
        is_searched = bool(sorts) and not names.isdisjoint(["map_find", "map_add", "map_insert", "map_remove"])
        layout.has_searches |= is_searched
        self._has_absent = is_searched and layout.precision.elements and "map_find" in names
        self._absent = Table(self._builder, tuple(sorts), partial(self._guesses, sorts), self._has_absent, 0, False)
        has_ends = layout.precision.elements and self._key.resolved() is INT
        self._ends = (terms.INT,) * 2 * (has_ends and not names.isdisjoint(["map_first", "map_last"]))
        cells = [each for each in leaf_types(self._pair[1]) if isinstance(each, Sort)][:_MOST_CELLS]
        has_arrays = is_searched and layout.precision.members
        self._arrays = tuple([_array(sorts, each) for each in (terms.BOOL, *cells)] if has_arrays else ())
        self.shape: Shape = terms.INT, self._bindings.shape, self._absent.shape, self._ends, self._arrays

    def construct(self, constructor: Constructor, fields: Sequence[Value]) -> Value:
        assert constructor is NO_BINDING
        return self._finished(_parts(placeholder(self.shape))._replace(absent=self._absent.guessed()))

    def test(self, value: Value, constructor: Constructor) -> Term:
        return positive(size(value)) if constructor is BINDING else terms.not_(positive(size(value)))

    def fields(self, value: Value, constructor: Constructor) -> Sequence[Value]:
        raise AssertionError("no program takes a map apart")

    evident = fields

    def any_value(self) -> Value:
        return self._unrelated(self._layout.any_length(), self._bindings.guessed())

    def _guesses(self, sorts: Sequence[Sort]) -> tuple[Term, ...]:
        return tuple([self._builder.guess(sort) for sort in sorts])

    def _finished(self, parts: _Map) -> Value:
        """Naming it leaves it as it is, so what is remembered under its identity stays."""
        return self._builder.named(self._builder.shared(tuple(parts), "map"))

    def _unrelated(self, count: Term, bindings: Value, absent: Value | None = None) -> Value:
        absent = self._absent.guessed() if absent is None else absent
        return self._finished(_Map(count, bindings, absent, self._guesses(self._ends), self._guesses(self._arrays)))

    def _index(self, key: Value) -> list[Term] | None:
        found = _index(self._layout, self._key, key)
        return found if found is not None and len(found) <= _LONGEST_INDEX else None

    def _same(self, key: Value, index: Sequence[Value]) -> Term:
        return terms.and_(
            [terms.eq(one, as_term(other)) for one, other in zip(self._index(key) or (), index, strict=True)]
        )

    def _table(self, table: Table, *ways: Evaluate) -> Value:
        """A table that yields what any of these computations may give."""
        entries = [(anywhere, lambda then, way=way: self._builder.block(way).close(then)) for way in ways]
        return table.merged(entries, None, anywhere)

    def _question(self, key: Value, map: Value) -> tuple[object, ...] | None:
        """What a search is remembered under."""
        index = self._index(key)
        return (
            ("search", id(map), *index) if index is not None else ("search", id(map), id(key)) if leaves(key) else None
        )

    def _remember(self, order: Ordering, key: Value, map: Value, found: Term, binding: Value | None) -> None:
        if order.laws >= Laws.REPEATABLE and (question := self._question(key, map)):
            self._builder.learn((*question, "found"), (found, key, map))
            if binding is not None:
                self._builder.learn((*question, "binding"), binding)

    def _recalled(self, order: Ordering, key: Value, map: Value, what: str) -> tuple[Value, ...] | None:
        question = self._question(key, map) if order.laws >= Laws.REPEATABLE else None
        known: tuple[Value, ...] | None = question and self._builder.known((*question, what))  # type: ignore[assignment]
        return known

    def count(self, map: Value) -> Term:
        return self._layout.length(map)

    def any_binding(self, map: Value) -> tuple[Value, ...]:
        return as_tuple(self._bindings.read(_parts(map).bindings, ()))

    def _stored(self, map: Value) -> tuple[Value, ...]:
        binding, ends = self.any_binding(map), _parts(map).ends
        if ends:
            self._builder.current.assume(between(ends[0], as_term(binding[0]), ends[1]))
        return binding

    def _assume_found(self, key: Value, value: Value, map: Value) -> None:
        if (index := self._index(key)) and (arrays := _parts(map).arrays):
            wanted = [terms.TRUE, *_terms(value)]
            facts = [terms.eq(_select(array, index), each) for array, each in zip(arrays, wanted, strict=False)]
            self._builder.current.assume(terms.and_(facts))

    def binding(self, order: Ordering, map: Value) -> tuple[Value, ...]:
        key, value = binding = self._stored(map)
        if order.laws >= Laws.ORDER:
            self._assume_found(key, value, map)
            self._remember(order, key, map, terms.TRUE, binding)
        return binding

    def end(self, order: Ordering, map: Value, side: int) -> Search:
        """The first binding if the `side` is -1, and the last if it is 1."""
        builder, found = self._builder, positive(size(map))

        def read() -> Value:
            binding = self.binding(order, map)
            if (ends := _parts(map).ends) and order.direction:
                builder.current.assume(terms.eq(as_term(binding[0]), ends[side * order.direction > 0]))
            return binding

        if not builder.known((id(map), side)):
            is_there = terms.TRUE if builder.known(found) else found
            builder.learn((id(map), side), (builder.read_if(is_there, read, self._pair), map))
        binding = as_tuple(builder.known((id(map), side))[0])
        if order.laws >= Laws.ORDER:
            self._remember(order, binding[0], map, found, binding)
        return found, binding

    def _outcome(self, order: Ordering, key: Value, map: Value) -> Term:
        """Whether the key is found, without asking the tables."""
        if known := self._recalled(order, key, map, "found"):
            return as_term(known[0])
        arrays, index = _parts(map).arrays, self._index(key)
        is_fixed = arrays and index and order.laws >= Laws.REPEATABLE
        found = _select(arrays[0], index or ()) if is_fixed else self._builder.guess(terms.BOOL)
        self._builder.current.assume(terms.implies(found, positive(size(map))))
        self._remember(order, key, map, found, None)
        return found

    def _hit(self, order: Ordering, key: Value, map: Value) -> tuple[Value, ...]:
        own, value = self._stored(map)
        if order.laws is Laws.STRUCTURAL:
            self._builder.current.assume(self._same(own, self._index(key) or ()))
            own = key
        if order.laws >= Laws.REPEATABLE:
            self._assume_found(key, value, map)
        return own, value

    def _missing(self, map: Value) -> tuple[Value, ...]:
        """The index of any key that is not found."""
        index, arrays = as_tuple(self._absent.read(_parts(map).absent, ())), _parts(map).arrays
        if arrays:
            self._builder.current.assume(terms.not_(_select(arrays[0], [as_term(each) for each in index])))
        return index

    def _miss(self, order: Ordering, key: Value, map: Value) -> Value:
        if self._has_absent and order.laws >= Laws.ORDER:
            self._builder.current.assume(self._same(key, self._missing(map)))
        return placeholder(self._pair)

    def find(self, order: Ordering, key: Value, map: Value) -> Search:
        found = self._outcome(order, key, map)
        if (binding := self._recalled(order, key, map, "binding")) is None:
            hit, miss = partial(self._hit, order, key, map), partial(self._miss, order, key, map)
            binding = as_tuple(self._builder.branch(found, hit, miss, lambda: self._builder.unknown(self._pair, "e")))
            self._remember(order, key, map, found, binding)
        return found, binding

    def has(self, order: Ordering, key: Value, map: Value) -> Term:
        """Asking the tables costs a call, which pays only where sizes matter."""
        return self.find(order, key, map)[0] if self._counts else self._outcome(order, key, map)

    def _was_there(self, order: Ordering, key: Value, map: Value) -> Term:
        return terms.ite(self.has(order, key, map), _ONE, _ZERO)

    def _others(self, order: Ordering, key: Value, map: Value) -> tuple[Value, ...]:
        binding = self.any_binding(map)
        if order.laws is Laws.STRUCTURAL and (index := self._index(key)) is not None:
            self._builder.current.assume(terms.not_(self._same(binding[0], index)))
        return binding

    def _changed_arrays(self, order: Ordering, key: Value, map: Value, new: Sequence[Term]) -> tuple[Term, ...]:
        """Without structural laws, the search for another key may change too."""
        if order.laws is not Laws.STRUCTURAL:
            new = new[: order.laws >= Laws.ORDER]
        old = _parts(map).arrays if order.laws is Laws.STRUCTURAL else self._guesses(self._arrays)
        return *[_store(array, self._index(key) or (), each) for array, each in zip(old, new, strict=False)], *old[
            len(new) :
        ]

    def add(self, order: Ordering, key: Value, value: Value, map: Value) -> Value:
        old, is_lawful, is_structural = _parts(map), order.laws >= Laws.ORDER, order.laws is Laws.STRUCTURAL
        key, value = binding = as_tuple(self._builder.shared((key, value), "value"))

        def still_missing() -> Value:
            index = self._absent.read(old.absent, ())
            self._builder.current.assume(terms.not_(self._same(key, as_tuple(index))))
            return index

        count = terms.sub(plus(self.count(map), 1), self._was_there(order, key, map))
        bindings = self._table(self._bindings, lambda: binding, partial(self._others, order, key, map))
        absent = self._table(self._absent, still_missing) if is_lawful else self._absent.guessed()
        ends = self._guesses(self._ends)
        if ends and is_structural:
            new, stays = as_term(key), positive(old.size)
            tests = terms.le(old.ends[0], new), terms.ge(old.ends[1], new)
            ends = tuple(
                [terms.ite(terms.and_([stays, test]), end, new) for test, end in zip(tests, old.ends, strict=True)]
            )
        arrays = self._changed_arrays(order, key, map, [terms.TRUE, *_terms(value)])
        made = self._finished(_Map(count, bindings, absent, ends, arrays))
        if is_lawful:
            self._remember(order, key, made, terms.TRUE, binding if is_structural else None)
        return made

    def remove(self, order: Ordering, key: Value, map: Value) -> Value:
        old, absent = _parts(map), self._absent.guessed()
        count = terms.sub(self.count(map), self._was_there(order, key, map))
        if order.laws is Laws.STRUCTURAL:
            absent = self._absent.updated([(anywhere, tuple(self._index(key) or ()))], old.absent, anywhere)
        if ends := self._guesses(self._ends):
            self._builder.current.assume(terms.and_([terms.ge(ends[0], old.ends[0]), terms.le(ends[1], old.ends[1])]))
        bindings = self._table(self._bindings, partial(self._others, order, key, map))
        made = self._finished(_Map(count, bindings, absent, ends, self._changed_arrays(order, key, map, [terms.FALSE])))
        if order.laws >= Laws.ORDER:
            self._remember(order, key, made, terms.FALSE, placeholder(self._pair))
        return made

    def _sifted(self, order: Ordering, one: Value, other: Value, inside: bool) -> Value:
        """Any binding of `one` whose key is in the `other`, or is not."""
        binding = self.binding(order, one)
        if order.laws >= Laws.ORDER:
            self._builder.current.assume(terms.eq(self._outcome(order, binding[0], other), terms.boolean(inside)))
            (self._hit if inside else self._miss)(order, binding[0], other)
        return binding

    def _missing_in_both(self, one: Value, other: Value) -> Value:
        first, second = self._missing(one), self._missing(other)
        self._builder.current.assume(_equal(first, second))
        return first

    def _present(self, order: Ordering, map: Value) -> Value:
        return tuple(self._index(self.binding(order, map)[0]) or ())

    def combined(self, order: Ordering, operation: str, one: Value, other: Value) -> Value:
        """`operation` is `union`, `inter` or `diff`."""
        m, n, is_lawful = self.count(one), self.count(other), order.laws >= Laws.ORDER
        missing: list[Evaluate] = [partial(self._missing, one)]
        if operation == "union":
            bindings: list[Evaluate] = [partial(self.binding, order, each) for each in (one, other)]
            lows, highs, missing = [m, n], [terms.add([m, n])], [partial(self._missing_in_both, one, other)]
        else:
            bindings = [partial(self._sifted, order, one, other, operation == "inter")]
            lows, highs = ([], [m, n]) if operation == "inter" else ([terms.sub(m, n)], [m])
            missing.append(partial(self._missing if operation == "inter" else partial(self._present, order), other))
        count = self._layout.any_length()
        bounds = [*[terms.ge(count, each) for each in lows], *[terms.le(count, each) for each in highs]]
        self._builder.current.assume(terms.and_(bounds))
        is_exact = order.laws is Laws.STRUCTURAL or (is_lawful and operation != "diff")
        absent = self._table(self._absent, *missing) if is_exact else None
        return self._unrelated(count, self._table(self._bindings, *bindings), absent)

    def piled(self, key: Value, value: Value, pile: Value) -> Value:
        old = _parts(pile)
        bindings = self._bindings.updated([(anywhere, (key, value))], old.bindings, anywhere)
        return self._finished(old._replace(size=plus(old.size, 1), bindings=bindings))

    def among(self, pile: Value, count: Term) -> Value:
        return self._unrelated(count, _parts(pile).bindings)

    def image(self, source: Form, map: Value, count: Term, pile: Value) -> Value:
        """The keys of a map that has the form `source`, with the bindings of the pile."""
        made = _parts(self.among(pile, count))
        if isinstance(source, Dictionary):
            old = _parts(map)
            absent = old.absent if source._absent.shape == self._absent.shape else made.absent
            arrays = (old.arrays[0], *made.arrays[1:]) if old.arrays and made.arrays else made.arrays
            made = made._replace(absent=absent, ends=old.ends if old.ends and made.ends else made.ends, arrays=arrays)
        return self._finished(made)


def _types_of(node: core.Primitive) -> list[Type]:
    return [each.type.resolved() for each in (node, *node.args)] if node.name.startswith("map_") else []


def _equal(one: Sequence[Value], other: Sequence[Value]) -> Term:
    return terms.and_([terms.eq(as_term(left), as_term(right)) for left, right in zip(one, other, strict=True)])


def _terms(value: Value) -> list[Term]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Term)]


def _index(layout: "Layout", type: Type, key: Value) -> list[Term] | None:
    type = type.resolved()
    if isinstance(key, Term):
        return None if type.name == "float" else [key]
    if type is STRING:
        return _terms(key)[:2] or None
    if is_mutable(type) or not isinstance(key, tuple):
        return None
    if not layout.is_variant(type):
        is_product = type.name == "*" or bool(type.declaration and type.declaration.is_record)
        return _indices(layout, layout.inline_parts(type), key) if is_product else None
    if not isinstance(form := layout.form(type), Flat) or not type.declaration or not type.declaration.constructors:
        return None
    found = [form.tag(key)]
    for constructor, types in form.carrying.items():
        if (inner := _indices(layout, types, form.fields(key, constructor))) is None:
            return None
        found += [terms.ite(form.test(key, constructor), each, as_term(placeholder(each.sort))) for each in inner]
    return found


def _indices(layout: "Layout", types: Sequence[Type], values: Sequence[Value]) -> list[Term] | None:
    parts = [_index(layout, type, value) for type, value in zip(types, values, strict=True)]
    return None if None in parts else [term for part in parts for term in part or ()]


def _array(index: Sequence[Sort], element: Sort) -> Sort:
    return terms.array(index[0], _array(index[1:], element)) if index else element


def _select(array: Term, index: Sequence[Term]) -> Term:
    return _select(terms.select(array, index[0]), index[1:]) if index else array


def _store(array: Term, index: Sequence[Term], new: Term) -> Term:
    return terms.store(array, index[0], _store(terms.select(array, index[0]), index[1:], new)) if index else new
