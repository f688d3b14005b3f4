"""The meaning of the primitives in a conjecture."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from hflz_chc import terms
from hflz_chc.terms import BOOL, FALSE, INT, TRUE, Term, between, num
from hflz_ocaml.encoding.orderings import Orderings
from hflz_ocaml.encoding.symbolic import ARITHMETIC, by_constant
from hflz_ocaml.induction.translation.comparison import Comparer
from hflz_ocaml.induction.translation.inputs import ORDER, Inputs
from hflz_ocaml.induction.translation.matching import cell, read
from hflz_ocaml.induction.translation.outcomes import Ending, Exit, Outcome, branch, choose, ended, returned
from hflz_ocaml.induction.translation.questions import Question
from hflz_ocaml.induction.translation.theory import Theory
from hflz_ocaml.induction.translation.values import (
    Location,
    Store,
    Thrown,
    Untranslatable,
    Value,
    as_term,
    as_tuple,
    flattened,
    leaves,
)
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.maps import Laws
from hflz_ocaml.ir.predefined import ASSERT_FAILURE
from hflz_ocaml.ir.primitives import BITWISE, CHOICES, IDENTITIES, MAX_INT, MIN_INT, ON_NUMBERS, ORDERINGS, PRIMITIVES
from hflz_ocaml.ir.types import STRING, Constructor, Type

ON_STRINGS = ("^", "string_length", "string_get", "string_sub", "string_make")
"""The unknown functions that stand for these operations while a string is a number."""

_ZERO = num(0)
_CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(["proving", "unmodelled"], TRUE),
    **dict.fromkeys(["exceeds", "pretty_keeps_text"], FALSE),
    **dict.fromkeys(["seed", "forget_seed", "give_up_if_seeded", "pretty", "pretty_print"], ()),
    "pretty_new": _ZERO,
}
_LAST_OPERAND = ("char_code", "char_unchecked", "string_settled", "string_searched", "map_hashed_by")


class Operations:
    """`caught` has the types of the fields of each exception that some handler may take."""

    def __init__(self, program: core.Expression, theory: Theory, inputs: Inputs, question: Question) -> None:
        self._program, self._theory, self._datatypes, self._inputs = program, theory, theory.datatypes, inputs
        self._question = question
        self.comparer = Comparer(theory)
        self.caught = _caught(program)

    @cached_property
    def _orderings(self) -> Orderings:
        return Orderings(self._program)

    def throw(self, exception: Constructor, fields: Callable[[], Value], store: Store, at: int) -> Exit:
        return Exit(exception, fields(), store) if exception in self.caught else self.uncaught(exception, at)

    def uncaught(self, exception: Constructor, at: int | None = None) -> Exit:
        """A failed read that nothing catches ends the run normally."""
        is_read = exception.original is not exception
        return ended(Ending.STOPS if is_read else self._question.failure(at, exception is ASSERT_FAILURE))

    def located(self, exception: Constructor, at: int, message: bytes, store: Store) -> Exit:
        """An exception of the language itself. If it has a place, that is some triple which depends on `at` alone."""

        def fields() -> Value:
            if message and self.caught[exception][0] is STRING:
                return (self._theory.string(message),)
            shape = tuple([self._datatypes.shape(each) for each in self.caught[exception]])
            positions = iter(range(len(exception.fields) * 3))
            return self._datatypes.make(
                shape, lambda sort: self._theory.unknown("place", [], sort, (exception, at, next(positions)))
            )

        return self.throw(exception, fields, store, at)

    def _require(self, condition: Term, node: core.Primitive, store: Store, rest: Callable[[], Outcome]) -> Outcome:
        _, _, exception, message = PRIMITIVES[node.name]
        assert exception
        return choose(condition, rest, lambda: self.located(exception, node.at, message, store))

    def apply(self, node: core.Primitive, args: Sequence[Value], store: Store, name: str) -> Outcome:
        """`name` is for a variable that stands for an input."""
        match node.name:
            case "assert" | "assert false":
                raised = PRIMITIVES[node.name].raises
                assert raised
                condition = as_term(args[0]) if args else FALSE
                return branch(condition, returned((), store), self.located(raised, node.at, b"", store), is_check=True)
            case "failwith" | "invalid_arg":
                raised = PRIMITIVES[node.name].raises
                assert raised
                return self.throw(raised, lambda: tuple(args), store, node.at)
            case "raise" if isinstance(thrown := args[0], Thrown):
                return self.throw(thrown.constructor, lambda: thrown.fields, store, node.at)
            case "undefined":
                return ended(self._question.failure(node.at, True))
            case "exit" | "unreachable":
                return ended(Ending.STOPS)
            case "assume":
                return branch(as_term(args[0]), returned((), store), ended(Ending.STOPS))
            case "fits":
                fits = between(num(MIN_INT), as_term(args[0]), num(MAX_INT))
                return branch(
                    fits, returned(args[0], store), ended(self._question.failure(node.at, False)), is_check=True
                )
            case "/" | "mod":
                left, right = map(as_term, args)
                is_defined = terms.not_(terms.eq(right, _ZERO))
                return self._require(
                    is_defined, node, store, lambda: returned(ARITHMETIC[node.name](left, right), store)
                )
            case "some_int":
                return self._inputs.number(as_term(args[0]), as_term(args[1]), store, name)
            case "some_bool":
                return self._inputs.choice(BOOL, store, name)
            case "string_get":
                in_range = _is_index(args[1], self._on_text("string_length", node, args[:1]))
                return self._require(
                    in_range, node, store, lambda: returned(self._on_text(node.name, node, args), store)
                )
        if node.name in CHOICES or node.name == ORDER:
            return self._choice(node, args, store, name)
        if node.name.startswith("array_"):
            return self._on_array(node, args, store)
        return returned(self._pure(node, args), store)

    def _choice(self, node: core.Primitive, args: Sequence[Value], store: Store, name: str) -> Outcome:
        if not args:
            return self._inputs.choice(self._datatypes.sort(node.type), store, name)
        bound = as_term(args[0])

        def draw() -> Outcome:
            return self._inputs.number(_ZERO, terms.sub(bound, num(1)), store, ORDER if node.name == ORDER else name)

        return self._require(terms.gt(bound, _ZERO), node, store, draw) if PRIMITIVES[node.name].raises else draw()

    def _pure(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        name, theory = node.name, self._theory
        if name in ARITHMETIC:
            return ARITHMETIC[name](as_term(args[0]), as_term(args[1]))
        if name in ORDERINGS or name in IDENTITIES:
            return self.comparer.compare(node, args[0], args[1])
        if name in _CONSTANTS or name in _LAST_OPERAND:
            return _CONSTANTS[name] if name in _CONSTANTS else args[-1]
        if name in BITWISE:
            left, right = map(as_term, args)
            exact = by_constant(name, left, right) if right.op == "const" and right.data >= 0 else None
            return exact or self._unknown(node, args)
        if name in ("format", "parse_int") or (name in ON_NUMBERS and PRIMITIVES[name].pure and "unspec" not in name):
            return self._unknown(node, args)
        match name:
            case "list_length":
                return theory.length(as_term(args[0]))
            case "since":
                return terms.ge(theory.unknown("version", [], INT), as_term(args[0]))
            case "native":
                return theory.flag("native")
            case "unmade":
                return self._datatypes.make(self._datatypes.shape(node.type), self._datatypes.default)
            case "map_laws" | "map_is_harmless":
                ordering = self._orderings.of(node.args[0], node.args[1].type)
                laws = ordering.laws if ordering.is_harmless else Laws.NONE
                return num(int(laws)) if name == "map_laws" else terms.boolean(ordering.is_harmless)
            case "string_shorten":
                return self._on_text("string_sub", node, [args[0], _ZERO, args[1]])
        name = "^" if name == "string_extend" else name.removesuffix("_unchecked")
        if name in ON_STRINGS:
            return self._on_text(name, node, args)
        raise Untranslatable(core.first_literal(node) if name == "opaque" else f"the operation {node.name}")

    def _unknown(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        """The operands are numbers and strings, whose sorts do not show their types."""
        key, operands = tuple([arg.type.resolved().name for arg in node.args]), leaves(tuple(args))
        return self._theory.unknown(node.name, operands, self._datatypes.sort(node.type), key)

    def _on_text(self, name: str, node: core.Primitive, args: Sequence[Value]) -> Term:
        theory, operands = self._theory, [as_term(arg) for arg in args]
        if not self._datatypes.has_characters:
            return theory.unknown(name, operands, INT)
        operations: Sequence[Callable[..., Term]] = [
            theory.append,
            theory.length,
            theory.character,
            theory.part,
            theory.repeated,
        ]
        return operations[ON_STRINGS.index(name)](*operands)

    def _on_array(self, node: core.Primitive, args: Sequence[Value], store: Store) -> Outcome:
        if node.name in ("array_make", "array_literal"):
            return self._new_array(node, args, store)
        length, cells = as_tuple(args[0])
        if node.name == "array_length":
            return returned(length, store)

        def access() -> Outcome:
            if len(args) == 2:
                return returned(cell(read(cells, store), as_term(args[1])), store)
            assert isinstance(cells, Location)
            flattened(args[2], self._datatypes.shape(node.args[2].type))
            return returned((), {**store, cells: _stored(store[cells], as_term(args[1]), args[2])})

        is_checked = PRIMITIVES[node.name].raises
        return self._require(_is_index(args[1], as_term(length)), node, store, access) if is_checked else access()

    def _new_array(self, node: core.Primitive, args: Sequence[Value], store: Store) -> Outcome:
        shape, is_made = self._datatypes.shape(node.type.resolved().args[0]), node.name == "array_make"
        for element in args[is_made:]:
            flattened(element, shape)
        cells = _everywhere(args[1] if is_made else self._datatypes.make(shape, self._datatypes.default))
        for index, element in enumerate(() if is_made else args):
            cells = _stored(cells, num(index), element)
        length = args[0] if is_made else num(len(args))
        if not self._datatypes.is_changed(node.type):
            return returned((length, cells), store)
        location = Location("cells")
        return returned((length, location), {**store, location: cells})


def _is_index(index: Value, length: Term) -> Term:
    return between(_ZERO, as_term(index), terms.sub(length, num(1)))


def _everywhere(element: Value) -> Value:
    if isinstance(element, tuple):
        return tuple([_everywhere(part) for part in element])
    return terms.const_array(terms.array(INT, as_term(element).sort), as_term(element))


def _stored(cells: Value, index: Term, element: Value) -> Value:
    if isinstance(cells, tuple):
        return tuple([_stored(part, index, own) for part, own in zip(cells, as_tuple(element), strict=True)])
    return terms.store(as_term(cells), index, as_term(element))


def _caught(program: core.Expression) -> Mapping[Constructor, Sequence[Type]]:
    found: dict[Constructor, Sequence[Type]] = {}
    for node in traversal.walk(program):
        for case in node.handlers if isinstance(node, core.Match) else ():
            for top in core.tops(case.pattern):
                members = top.type.resolved().members or {}
                found.update(
                    {top.constructor: members[top.constructor]} if isinstance(top, core.Constructed) else members
                )
    return found
