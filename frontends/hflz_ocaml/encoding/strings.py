"""Strings in a formula: a length, and a number that equal strings share. `characters.py` adds to that."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from hflz_chc import terms
from hflz_chc.terms import Term, between
from hflz_ocaml.encoding.symbolic import Shape, Value, as_term, leaves
from hflz_ocaml.encoding.variants import size
from hflz_ocaml.ir.types import CHAR

if TYPE_CHECKING:
    from hflz_ocaml.encoding.layout import Layout

Fact = Callable[[Term, Term], Term]
"""What holds of each position of a string and the character there."""


def nothing_known(position: Term, code: Term) -> Term:
    return terms.TRUE


class Strings:
    """If the program inspects no string, a string is nothing at all."""

    parts = 2

    def __init__(self, layout: "Layout") -> None:
        self._layout, self._builder = layout, layout.builder
        self._numbers: dict[bytes, int] = {}
        self.shape: Shape = (terms.INT,) * self.parts if layout.has_strings else ()

    def literal(self, text: bytes) -> Value:
        number = self._numbers.setdefault(text, len(self._numbers))
        return (terms.num(len(text)), terms.num(number)) if self.shape else ()

    def made(self, length: Term, fact: Fact = nothing_known) -> Value:
        return (length, self._builder.guess(terms.INT)) if self.shape else ()

    def read_from(self, length: Term, read: Callable[[Term], Value]) -> Value:
        """A string whose characters take steps to find."""
        return self.made(length)

    def any_value(self) -> Value:
        if self.shape and self._layout.precision.uniform:
            # Of each such length there is a string that is no literal, and that one is meant.
            length = self._builder.guess(terms.INT, lambda n: terms.or_([between(0, n, 0), terms.ge(n, terms.num(4))]))
            return length, terms.num(-1)
        return self.made(self._layout.any_length()) if self.shape else ()

    def part(self, whole: Value, start: Term, length: Term) -> Value:
        return self.made(length)

    def joined(self, left: Value, right: Value) -> Value:
        return self.made(terms.add([size(left), size(right)]))

    def character(self, text: Value, position: Term) -> Term:
        """At a position that the string has."""
        return as_term(self._layout.some_result(CHAR, ("character", *leaves(text), position)))

    def get(self, text: Value, position: Term) -> Term:
        """The `character`, when the program itself reads it."""
        return self.character(text, position)

    def note_search(self, text: Value, start: Term, code: Term, found: Term) -> None:
        """See the primitive `string_searched`."""
