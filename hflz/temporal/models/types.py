"""The types of a model, and their values as the evaluator, JSON and a reader see them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, REAL, Sort, Term

Value = bool | int | Fraction
"""A value of an enumeration is its position."""

Plain = bool | int | str
"""A value as JSON data. A real is text, such as `0.25` or `1/3`, so that it stays exact."""


class Type(NamedTuple):
    """An enumeration has `names`. It and a range have the `bounds` that their values lie between."""

    sort: Sort
    names: tuple[str, ...] = ()
    bounds: tuple[Term, Term] | None = None

    def __str__(self) -> str:
        if self.names:
            return "{" + ", ".join([*self.names[:4], *(["..."] if len(self.names) > 4 else [])]) + "}"
        return self.sort.kind.lower()

    @property
    def domain(self) -> range | None:
        """The values as integers, if they are finitely many and known."""
        if self.bounds is not None and self.bounds[0].op == self.bounds[1].op == "const":
            return range(self.bounds[0].data, self.bounds[1].data + 1)
        return range(2) if self.sort is BOOL else None

    @property
    def size(self) -> int | None:
        """Unlike `len`, this takes a range of any size."""
        return None if (domain := self.domain) is None else domain.stop - domain.start

    def constants(self) -> Sequence[Term]:
        return [terms.constant(value, self.sort) for value in self.domain or ()]

    def admits(self, term: Term) -> Term:
        if self.bounds is None:
            return terms.TRUE
        return terms.and_([terms.le(self.bounds[0], term), terms.le(term, self.bounds[1])])

    def plain(self, value: Value) -> Plain:
        if self.names:
            return self.names[int(value)]
        return _decimal(Fraction(value)) if self.sort is REAL else bool(value) if self.sort is BOOL else int(value)

    def show(self, value: Value) -> str:
        return str(self.plain(value)).lower() if self.sort is BOOL else str(self.plain(value))

    def read(self, given: object) -> Value:
        """The inverse of `plain`. A real may be any exact number or a float too. Raises `ValueError`."""
        if self.names:
            if given in self.names:
                return self.names.index(given)
        elif self.sort is REAL:
            if isinstance(given, int | Fraction) and not isinstance(given, bool):
                return Fraction(given)
            if isinstance(given, float) or (isinstance(given, str) and "e" not in given.lower()):
                return Fraction(str(given))
        elif isinstance(given, int) and isinstance(given, bool) == (self.sort is BOOL):
            return given
        raise ValueError(f"{given!r} is not a value of type {self}")


BOOLEAN, INTEGER, NUMBER = Type(BOOL), Type(INT), Type(REAL)


def enumeration(names: Sequence[str]) -> Type:
    return Type(INT, tuple(names), (terms.num(0), terms.num(len(names) - 1)))


def _decimal(value: Fraction) -> str:
    places = next((places for places in range(13) if 10**places % value.denominator == 0), None)
    if not places:
        return str(value)
    whole, rest = divmod(abs(value.numerator) * 10**places // value.denominator, 10**places)
    return f"{'-' if value < 0 else ''}{whole}.{rest:0{places}}"
