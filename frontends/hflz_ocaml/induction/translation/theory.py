"""The definitions that are being collected, and those that stand for built-in operations on lists and strings."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, Function, Names, Sort, Term, call, ite, num
from hflz_chc.terms.conjectures import Definition
from hflz_ocaml.induction.translation.datatypes import Datatypes, field, has_constructor
from hflz_ocaml.induction.translation.values import Untranslatable
from hflz_ocaml.ir import core
from hflz_ocaml.ir.predefined import LIST
from hflz_ocaml.ir.types import STRING


class Origin(NamedTuple):
    """What a function is called. `spelling` is the OCaml for a call, with `{0}` and so on for all its arguments."""

    name: str
    is_own: bool = False
    spelling: str = ""
    is_termination: bool = False
    """It says that a call ends, so it must be right even where its own unfolding does not end."""


class Theory:
    """The functions get their final names from their `origins`, once it is known which are needed."""

    def __init__(self, datatypes: Datatypes) -> None:
        self.datatypes = datatypes
        self.definitions: dict[Function, Definition] = {}
        self.origins: dict[Function, Origin] = {}
        self.strings: dict[bytes, Term] = {}
        """The number of each literal, unless strings have characters."""
        self.variables = Names()
        self._known: dict[Hashable, Function] = {}

    def function(self, origin: Origin, sorts: Sequence[Sort], result: Sort) -> Function:
        function = Function(f"{origin.name}#{len(self.origins)}", tuple(sorts), result)
        self.origins[function] = origin
        return function

    def unknown(self, name: str, args: Sequence[Term], result: Sort, key: Hashable = None) -> Term:
        """All that is known of this operation is that equal operands give equal results."""
        sorts = tuple([arg.sort for arg in args])
        if (whole := (name, key, sorts, result)) not in self._known:
            self._known[whole] = self.function(Origin(name), sorts, result)
        return call(self._known[whole], args)

    def defined(
        self, origin: Origin, args: Sequence[Term], result: Sort, body: Callable[[Sequence[Term]], Term]
    ) -> Term:
        """A call of a built-in function, which is defined at its first use. `body` gets its parameters."""
        sorts = tuple([arg.sort for arg in args])
        if (key := (origin, sorts)) not in self._known:
            function = self._known[key] = self.function(origin, sorts, result)
            names = Names()
            params = tuple([names.variable("n" if sort is INT else "l", sort) for sort in sorts])
            self.definitions[function] = Definition(function, params, body(params))
        return call(self._known[key], args)

    def constant(self, literal: core.Constant) -> Term:
        value = literal.value
        if isinstance(value, bytes):
            return self.string(value)
        if isinstance(value, float):
            return self.unknown("float", [], INT, value.hex() if value == value else literal)
        return terms.boolean(value) if isinstance(value, bool) else num(int(value))

    def string(self, text: bytes) -> Term:
        if not self.datatypes.has_characters:
            return self.strings.setdefault(text, num(len(self.strings)))
        result = self._nil(self.datatypes.sort(STRING))
        for code in reversed(text):
            result = self._cons([num(code)], result)
        return result

    def _nil(self, sort: Sort) -> Term:
        return terms.construct(sort, sort.constructors[0].name, [])

    def _cons(self, head: Sequence[Term], tail: Term) -> Term:
        return terms.construct(tail.sort, tail.sort.constructors[1].name, [*head, tail])

    def _by_cases(self, items: Term, empty: Term, other: Callable[[list[Term], Term], Term]) -> Term:
        """`other` gets the terms of the head, and the tail."""
        type = self.datatypes.types.get(items.sort)
        if not type or type.declaration is not LIST or items.sort.constructors[1].fields[-1][1] is not items.sort:
            raise Untranslatable("a list of several types")
        nil, cons = items.sort.constructors
        *head, tail = [field(cons.name, i, items) for i in range(len(cons.fields))]
        return ite(has_constructor(nil.name, items), empty, other(head, tail))

    def length(self, items: Term) -> Term:
        def body(params: Sequence[Term]) -> Term:
            return self._by_cases(params[0], num(0), lambda _, tail: terms.add([num(1), self.length(tail)]))

        return self.defined(Origin("length", spelling="List.length {0}"), [items], INT, body)

    def append(self, first: Term, second: Term) -> Term:
        def body(params: Sequence[Term]) -> Term:
            items, rest = params
            return self._by_cases(items, rest, lambda head, tail: self._cons(head, self.append(tail, rest)))

        return self.defined(Origin("append"), [first, second], first.sort, body)

    def character(self, text: Term, index: Term) -> Term:
        def body(params: Sequence[Term]) -> Term:
            items, n = params
            return self._by_cases(
                items, num(0), lambda head, tail: ite(_is_spent(n), head[0], self.character(tail, _less(n)))
            )

        return self.defined(Origin("get"), [text, index], INT, body)

    def part(self, text: Term, start: Term, count: Term) -> Term:
        def body(params: Sequence[Term]) -> Term:
            items, skipped, n = params

            def other(head: list[Term], tail: Term) -> Term:
                taken = ite(_is_spent(n), self._nil(text.sort), self._cons(head, self.part(tail, num(0), _less(n))))
                return ite(_is_spent(skipped), taken, self.part(tail, _less(skipped), n))

            return self._by_cases(items, self._nil(text.sort), other)

        return self.defined(Origin("sub"), [text, start, count], text.sort, body)

    def repeated(self, count: Term, code: Term) -> Term:
        sort = self.datatypes.sort(STRING)

        def body(params: Sequence[Term]) -> Term:
            n, own = params
            return ite(_is_spent(n), self._nil(sort), self._cons([own], self.repeated(_less(n), own)))

        return self.defined(Origin("make"), [count, code], sort, body)

    def flag(self, name: str) -> Term:
        return self.unknown(name, [], BOOL)


def _is_spent(count: Term) -> Term:
    return terms.le(count, num(0))


def _less(count: Term) -> Term:
    return terms.sub(count, num(1))
