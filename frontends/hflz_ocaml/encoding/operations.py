"""The meaning of the primitives in a formula."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from hflz_chc import terms
from hflz_chc.terms import Term, between, plus
from hflz_ocaml.encoding.bits import bitwise
from hflz_ocaml.encoding.comparison import compare
from hflz_ocaml.encoding.failures import Failures
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.matching import Matcher
from hflz_ocaml.encoding.symbolic import ARITHMETIC, Value, as_term, as_tuple, flattened, leaves, placeholder, positive
from hflz_ocaml.encoding.variants import Chain, size
from hflz_ocaml.ir import core
from hflz_ocaml.ir.maps import ON_MAPS
from hflz_ocaml.ir.platforms import PLATFORMS, QUESTIONS, answer
from hflz_ocaml.ir.predefined import INVALID_ARGUMENT, MIXED
from hflz_ocaml.ir.primitives import (
    BITWISE,
    CHOICES,
    ENTRY,
    IDENTITIES,
    MAX_INT,
    MIN_INT,
    ON_BYTES,
    ON_FORMATS,
    ON_NUMBERS,
    ORDERINGS,
    PRIMITIVES,
)
from hflz_ocaml.ir.types import INT, STRING, Constructor
from hflz_ocaml.lowering.comparisons import compares_boxes, may_meet_function

if TYPE_CHECKING:
    from hflz_ocaml.encoding.numbers import Numbers

_ZERO = terms.num(0)


class Operations:
    def __init__(self, layout: Layout, matcher: Matcher, failures: Failures, bounded_inputs: bool) -> None:
        self._bounded_inputs = bounded_inputs
        self._layout, self._builder, self._matcher, self._failures = layout, layout.builder, matcher, failures

    @cached_property
    def _numbers(self) -> "Numbers":
        from hflz_ocaml.encoding.numbers import Numbers

        return Numbers(self._layout)

    def apply(self, node: core.Primitive, args: Sequence[Value], hint: core.Pattern | None) -> Value:
        name = node.name
        if (name in ON_NUMBERS or name == "format") and not all(arg.type.name for arg in node.args):
            self._builder.current.assume(terms.FALSE)  # No value ever gets to that operand.
            return self._nothing(node)
        if name in ARITHMETIC:
            left, right = as_term(args[0]), as_term(args[1])
            if name in ("/", "mod") and (right.op != "const" or right is _ZERO):
                self._require(node, terms.not_(terms.eq(right, _ZERO)), "division")
            return self._nothing(node) if name in ("/", "mod") and right is _ZERO else ARITHMETIC[name](left, right)
        if name in ORDERINGS or name in IDENTITIES:
            return self._compare(node, args[0], args[1])
        if name in QUESTIONS and self._layout.precision.one_platform:
            return _ZERO if name == "order" else terms.boolean(bool(answer(node, PLATFORMS[0])))
        if name in QUESTIONS:
            self._builder.depends_on_platform = True
            return self._choice(node, args if name == "order" else (), None)
        if name in CHOICES:
            return self._choice(node, args, hint)
        if name in BITWISE:
            return bitwise(self._builder, name, as_term(args[0]), as_term(args[1]), self._layout.precision.bits)
        if name in ON_NUMBERS:
            if PRIMITIVES[name].raises:
                self._require(node, terms.not_(terms.eq(as_term(args[1]), _ZERO)), "division")
            return (
                self._nothing(node) if PRIMITIVES[name].raises and args[1] is _ZERO else self._numbers.apply(node, args)
            )
        if name in ON_FORMATS:
            known = {"pretty_keeps_text": terms.FALSE, "pretty_new": _ZERO, "scan_new_input": _ZERO}
            known["scan_new"] = terms.num(1)
            return known[name] if name in known else self._layout.any_value(node.type)
        if name.endswith("_snapshot"):
            from hflz_ocaml.encoding.cells import snapshot

            return snapshot(self._layout, node, args[0])
        if name in ON_BYTES:
            return self._on_bytes(node, args)
        if name in ON_MAPS:
            from hflz_ocaml.encoding.maps import on_map

            return on_map(self._layout, node, args)
        if name.startswith("array_"):
            return self._on_array(node, args)
        match name:
            case "assert":
                self._require(node, as_term(args[0]), "assertion")
                return ()
            case "fits":
                self._failures.require(between(MIN_INT, as_term(args[0]), MAX_INT), (node.at, "overflow"))
                return args[0]
            case "mark":
                self._builder.call(self._builder.event(as_term(args[0]).data, flattened(args[1])), ())
                return ()
            case "exceeds":
                return terms.FALSE
            case "unmodelled" | "proving":
                self._builder.guesses = True
                return terms.TRUE
            case "opaque" | "ask":
                self._failures.forbid((node.at, f"{core.first_literal(node)} is not modelled"))
            case "tie":
                self._failures.forbid((node.at, "cyclic immutable data is not modelled"))
            case "unmade":
                return placeholder(self._layout.shape(node.type))
            case "undefined":
                self._failures.require(terms.FALSE, (node.at, core.broken_clause(node) or "unchecked access"))
            case "assert false":
                self._require(node, terms.FALSE, "assertion")
            case "failwith" | "invalid_arg":
                self._raise_unless(terms.FALSE, node, _failure(node), lambda: args)
            case "raise":
                self.throw(node.at, node.args[0], args[0])
            case "exit" | "unreachable":
                self._builder.current.assume(terms.FALSE)
            case "unchanged_during" | "read_only":
                return args[-1]
            case "seed" | "forget_seed" | "give_up_if_seeded":
                return ()
            case "some_int":
                low, high = map(as_term, args)
                return self._builder.guess(terms.INT, lambda number: between(low, number, high))
            case "some_bool":
                return self._builder.guess(terms.BOOL)
            case "assume":
                self._builder.current.assume(as_term(args[0]))
                return ()
            case "hash":
                return self._builder.guess(terms.INT, lambda term: between(0, term, (1 << 30) - 1))
            case "list_length":
                return self._list_length(node.args[0], args[0])
            case _:
                return self._on_text(node, args)
        return self._nothing(node)

    def _compare(self, node: core.Primitive, left: Value, right: Value) -> Term:
        if compares_boxes(node):
            from hflz_ocaml.encoding.identity import identical

            same = identical(self._layout, node.args[0].type, left, right)
            return same if node.name == "==" else terms.not_(same)
        if may_meet_function(node):
            self._failures.require(self._builder.guess(terms.BOOL), (node.at, "comparison"), INVALID_ARGUMENT)
        return compare(self._layout, node.name, node.args[0].type, left, right)

    def _nothing(self, node: core.Expression) -> Value:
        """The variables of the result stay unbound: the failure swallows all that could mention them."""
        return self._layout.unknown(node.type, None, "r")

    def _require(self, node: core.Primitive, condition: Term, what: str) -> None:
        message = PRIMITIVES[node.name].message
        self._raise_unless(condition, node, what, (lambda: [self._matcher.constant(message)]) if message else None)

    def _raise_unless(
        self, condition: Term, node: core.Primitive, what: str, payload: Callable[[], Sequence[Value]] | None
    ) -> None:
        """A payload that would need a wrapper is guessed instead."""
        exception = PRIMITIVES[node.name].raises
        types = self._layout.payload(exception) if exception and exception in self._failures.handlers else ()
        if any(type.declaration is MIXED for type in types):
            payload = None
        self._failures.require(condition, (node.at, what), exception, payload)

    def throw(self, at: int, node: core.Expression | core.Pattern, exception: Value) -> None:
        form = self._layout.form(node.type)
        for constructor in form.possible(exception):
            if (test := form.test(exception, constructor)) is not terms.FALSE:
                site = at, f"raise {constructor.name}" if test is terms.TRUE else "raise"

                def payload(constructor: Constructor = constructor) -> Sequence[Value]:
                    return self._matcher.fields(node.type, exception, constructor)

                self._failures.require(terms.not_(test), site, constructor, payload)
        self._builder.current.assume(terms.FALSE)

    def _choice(self, node: core.Primitive, args: Sequence[Value], hint: core.Pattern | None) -> Value:
        if node.name == ENTRY and args[0] is terms.num(1):
            return _ZERO
        chosen, within = as_term(self._layout.unknown(node.type, hint, "r")), terms.TRUE
        if args:
            if node.name != "draw" and (possible := positive(as_term(args[0]))) is not terms.TRUE:
                self._require(node, possible, f"bound of {node.name}")
            within = between(0, chosen, plus(as_term(args[0]), -1))
        elif self._bounded_inputs and node.type.resolved() is INT and node.name != "quantified":
            within = between(MIN_INT, chosen, MAX_INT)
        if node.name == ENTRY and (entries := self._failures.entries) is not None:
            within = terms.or_([terms.eq(chosen, terms.num(each)) for each in entries])
        self._builder.choose(chosen, within)
        return chosen

    def _list_length(self, node: core.Expression, value: Value) -> Term:
        total = self._layout.length(value)
        if isinstance(self._layout.form(node.type), Chain):
            return total
        return self._builder.guess(
            terms.INT, lambda n: between(terms.ite(positive(total), terms.num(1), _ZERO), n, total)
        )

    def _check_index(self, node: core.Primitive, args: Sequence[Value]) -> None:
        if PRIMITIVES[node.name].raises:
            self._require(node, between(0, as_term(args[1]), plus(size(args[0]), -1)), "index")

    def _on_array(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        if node.name == "array_length":
            return self._layout.length(args[0])
        if node.name in ("array_make", "array_literal"):
            region, made = self._layout.region(node.type), node.name == "array_make"
            address = region.allocate({0: args[1:] if made else args}) if args else region.no_address()
            return args[0] if made else terms.num(len(args)), *address
        self._check_index(node, args)
        region, index = self._layout.region(node.args[0].type), [as_term(args[1])]
        if len(args) == 2:
            return region.read(args[0], 0, index)
        region.write(args[0], 0, args[2], index)
        return ()

    def _on_bytes(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        from hflz_ocaml.encoding.byte_sequences import apply

        if node.name == "bytes_length":
            return self._layout.length(args[0])
        self._check_index(node, args)
        return apply(self._layout, self._failures, node, args)

    def _on_text(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        layout, strings, name = self._layout, self._layout.strings, node.name
        if name == "char_code":
            self._builder.current.assume(between(0, as_term(args[0]), 255))
        if name in ("char_code", "char_unchecked"):
            return args[0]
        if name == "string_searched":
            strings.note_search(args[0], *map(as_term, args[1:]))
        if name in ("string_settled", "string_searched"):
            return args[-1]
        if name == "string_length":
            return self._layout.length(args[0])
        if name == "string_number":
            return terms.ite(positive(size(args[0])), as_term(as_tuple(args[0])[1]), _ZERO)  # "" has many numbers.
        if name == "parse_int":
            return layout.some_result(node.type, (name, *leaves(tuple(args))))
        if name in ("string_get", "string_get_unchecked"):
            self._check_index(node, args)
            return strings.get(args[0], as_term(args[1]))
        return self._new_string(node, args) if layout.has_strings else ()

    def _new_string(self, node: core.Primitive, args: Sequence[Value]) -> Value:
        strings = self._layout.strings
        match node.name:
            case "format":
                return self._formatted(node, args[1])
            case "string_sub_unchecked":
                return strings.part(args[0], as_term(args[1]), as_term(args[2]))
            case "string_shorten":
                return strings.part(args[0], _ZERO, as_term(args[1]))
            case "string_make_unchecked":
                return strings.made(as_term(args[0]), lambda at, code: terms.eq(code, as_term(args[1])))
            case "string_of_array":
                region = self._layout.region(node.args[0].type)
                return strings.read_from(size(args[0]), lambda at: region.read(args[0], 0, [at]))
        assert node.name in ("^", "string_extend"), node.name
        return strings.joined(args[0], args[1])

    def _formatted(self, node: core.Primitive, value: Value) -> Value:
        conversion = node.args[0].value if isinstance(node.args[0], core.Constant) else None
        if conversion == b"%s":
            return value

        def fact(at: Term, code: Term) -> Term:
            if conversion != b"%d":
                return terms.eq(code, as_term(value)) if conversion == b"%c" else terms.TRUE
            is_sign = terms.and_([terms.eq(at, _ZERO), terms.lt(as_term(value), _ZERO)])
            return terms.ite(is_sign, terms.eq(code, terms.num(ord("-"))), between(ord("0"), code, ord("9")))

        least = size(value) if node.args[1].type.resolved() is STRING else terms.num(1)
        length = least if conversion == b"%c" else self._builder.guess(terms.INT, lambda n: terms.ge(n, least))
        return self._layout.strings.made(length, fact)


def _failure(node: core.Primitive) -> str:
    message = node.args[0].value if isinstance(node.args[0], core.Constant) else None
    return f"{node.name} {json.dumps(message.decode(errors='replace'))}" if isinstance(message, bytes) else node.name
