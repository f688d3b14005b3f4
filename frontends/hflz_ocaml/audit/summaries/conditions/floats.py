"""Model a float in proofs: whether it is a NaN, and else the integers next to it. An infinity is beyond all others.

Rounding is monotone, and an integer of up to 53 bits is a float. So if such integers bound the exact result of an
operation, they bound the rounded one.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, floor, isfinite, isnan
from typing import NamedTuple

from hflz_chc.terms import FALSE, TRUE, Term, add, and_, eq, ge, implies, ite, le, lt, neg, not_, num, or_, plus, scale
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO, Arithmetic
from hflz_ocaml.audit.summaries.conditions.orders import Order
from hflz_ocaml.audit.summaries.conditions.symbols import Symbols, within
from hflz_ocaml.audit.summaries.conditions.values import UNIT, Choice, Unknown, Value
from hflz_ocaml.audit.summaries.conditions.views import Views
from hflz_ocaml.ir.types import FLOAT

_EXACT, _INFINITY = (-(1 << 53), 1 << 53), 1 << 60
"""Of all greater floats, only the sign is known."""

_NAMES = "of_integer to_int add sub mul div neg abs floor ceil trunc round"
_SPAN, _CONSTANT = "span", "constant"


class Span(NamedTuple):
    """Unless the float `is_nan`, these are its floor and its ceiling, both cut off at `_INFINITY`."""

    is_nan: Term
    low: Term
    high: Term

    @property
    def is_moderate(self) -> Term:
        return and_([not_(self.is_nan), within(self.low, _EXACT), within(self.high, _EXACT)])


class Floats:
    def __init__(self, symbols: Symbols, views: Views, arithmetic: Arithmetic) -> None:
        self._symbols, self._views, self._arithmetic = symbols, views, arithmetic

    def constant(self, number: float) -> Value:
        made, cut = self._symbols.unknown(FLOAT), 0 if isnan(number) else max(-_INFINITY, min(number, _INFINITY))
        made.parts[_SPAN] = Span(TRUE if isnan(number) else FALSE, num(floor(cut)), num(ceil(cut)))
        made.parts[_CONSTANT] = Fraction(number) if isfinite(number) else None
        return made

    def is_float(self, value: Value) -> bool:
        samples = self._views.samples(value) if self._views.trusts_uses else ()
        return any(isinstance(each, Unknown) and each.type is FLOAT for each in samples)

    def span(self, value: Value) -> Span:
        if isinstance(value, Term) or value is UNIT:
            return self._any()
        if _SPAN not in value.parts and isinstance(value, Choice):
            pairs = zip(self.span(value.then), self.span(value.otherwise), strict=True)
            value.parts[_SPAN] = Span(*[self._symbols.named(ite(value.condition, *pair)) for pair in pairs])
        elif _SPAN not in value.parts:
            value.parts[_SPAN] = self._any()
        found: Span = value.parts[_SPAN]
        return found

    def _any(self) -> Span:
        ends = -_INFINITY, _INFINITY
        made = Span(self._symbols.flag(), self._symbols.fresh(ends), self._symbols.fresh(ends))
        self._note(made, and_([le(made.low, made.high), le(made.high, plus(made.low, 1))]))
        return made

    def _note(self, span: Span, fact: Term) -> None:
        for part in span:
            self._symbols.note(part, fact)

    def compared(self, name: str, left: Value, right: Value) -> Term:
        """In the order of `compare`, a NaN equals itself and is less than any other float."""
        a, b = self.span(left), self.span(right)
        is_less, is_same = self._symbols.flag(), self._symbols.flag()
        are_numbers = and_([not_(a.is_nan), not_(b.is_nan)])
        are_level = and_([eq(a.low, b.low), eq(a.high, b.high)])
        fact = ite(is_same, are_level, ite(is_less, _below(a, b), _below(b, a)))
        order = Order(and_([not_(is_same), is_less]), is_same, and_([not_(is_same), not_(is_less)]))
        for flag in is_less, is_same:
            self._symbols.note(flag, fact)
        with_nan = {"compares_equal": eq(a.is_nan, b.is_nan), "compares_less": not_(b.is_nan)}.get(name, FALSE)
        return ite(are_numbers, order.answer(name), with_nan)

    def operate(self, name: str, args: Sequence[Value]) -> Value:
        """For a name in `ON_FLOATS`."""
        if name == "float_of_integer":
            number = self._views.integer(args[0])
            return self._between(within(number, _EXACT), number, number)
        a, b = self.span(args[0]), self.span(args[-1])
        are_moderate = and_([a.is_moderate, b.is_moderate])
        towards_zero = ite(ge(a.low, ZERO), a.low, a.high)
        match name.removeprefix("float_"):
            case "to_int":
                result = self._symbols.fresh((-(1 << 62), (1 << 62) - 1))
                self._symbols.note(result, implies(are_moderate, eq(result, towards_zero)))
                return result
            case "add":
                return self._between(are_moderate, add([a.low, b.low]), add([a.high, b.high]))
            case "sub":
                return self._between(are_moderate, add([a.low, neg(b.high)]), add([a.high, neg(b.low)]))
            case "neg":
                return self._between(are_moderate, neg(a.high), neg(a.low))
            case "abs":
                ends = [ite(ge(a.low, ZERO), own, neg(other)) for own, other in ((a.low, a.high), (a.high, a.low))]
                return self._between(are_moderate, *ends)
            case "floor" | "ceil" | "trunc" | "round" as kind:
                whole = {"floor": a.low, "ceil": a.high, "trunc": towards_zero}.get(kind)
                return self._between(are_moderate, whole or a.low, whole or a.high)
        return self._product(name == "float_div", *args)

    def _product(self, divides: bool, left: Value, right: Value) -> Value:
        if _constant(left) and not divides:
            left, right = right, left
        a, b = self.span(left), self.span(right)
        if factor := _constant(right):
            factor = 1 / factor if divides else factor
            low, high = [scale(factor.numerator, each) for each in ((a.low, a.high) if factor > 0 else (a.high, a.low))]
            rounded = self._arithmetic.floor
            return self._between(
                a.is_moderate, rounded(low, factor.denominator), neg(rounded(neg(high), factor.denominator))
            )
        are_natural = and_([a.is_moderate, b.is_moderate, ge(a.low, ZERO), ge(b.low, num(int(divides)))])
        if divides:
            return self._between(are_natural, ZERO, ite(le(a.high, b.low), num(1), a.high))
        return self._between(are_natural, ZERO, self._arithmetic.product(a.high, b.high))

    def _between(self, condition: Term, low: Term, high: Term) -> Value:
        """Under the condition, the exact result is between these."""
        made = self._symbols.unknown(FLOAT)
        span, is_exact = self.span(made), and_([condition, within(low, _EXACT), within(high, _EXACT), le(low, high)])
        self._note(span, implies(is_exact, and_([not_(span.is_nan), le(low, span.low), le(span.high, high)])))
        return made


ON_FLOATS = [f"float_{each}" for each in _NAMES.split()]


def _constant(value: Value) -> Fraction | None:
    return value.parts.get(_CONSTANT) if isinstance(value, Unknown) else None


def _below(a: Span, b: Span) -> Term:
    """What follows if the first is less."""
    return and_([le(a.low, b.low), le(a.high, b.high), or_([lt(a.low, b.high), not_(within(a.low, _EXACT))])])
