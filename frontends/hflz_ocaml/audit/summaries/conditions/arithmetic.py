"""OCaml's operations on integers, in linear arithmetic. What that cannot say becomes a variable with some lemmas."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import and_ as bit_and
from operator import or_ as bit_or
from operator import xor

from hflz_chc.terms import (
    FALSE,
    TRUE,
    Term,
    add,
    and_,
    between,
    eq,
    ge,
    gt,
    implies,
    ite,
    le,
    lt,
    neg,
    not_,
    num,
    or_,
    plus,
    scale,
    sub,
)
from hflz_ocaml.audit.summaries.conditions.symbols import UNBOUNDED, Range, Symbols, within
from hflz_ocaml.ir.numbers import INT_BITS, limits, wrapped

ZERO, ONE = num(0), num(1)

_LARGEST_EXACT_FACTOR = 8
"""Hashes and parsers of numerals multiply by more than this, and so overflow on short inputs."""
_MOST_RELATED_PRODUCTS = 10
_WIDTHS = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 30, 32)
_BITWISE: dict[str, Callable[[int, int], int]] = {"land": bit_and, "lor": bit_or, "lxor": xor}


def is_index(index: Term, length: Term) -> Term:
    return and_([ge(index, ZERO), lt(index, length)])


class Arithmetic:
    """Unless it `wraps`, sums and most products are those of unbounded integers."""

    def __init__(self, symbols: Symbols, wraps: bool) -> None:
        self._symbols, self.wraps = symbols, wraps
        self._results: dict[tuple[object, ...], Term] = {}
        self.products: list[tuple[Term, Term, Term]] = []

    def _result(self, name: str, *operands: Term, ends: Range = UNBOUNDED) -> tuple[Term, bool]:
        """The variable for this operation, and whether it is new."""
        if is_new := (key := (name, *operands)) not in self._results:
            self._results[key] = self._symbols.function_of(operands, ends)
        return self._results[key], is_new

    def fitted(self, term: Term, bits: int = INT_BITS) -> Term:
        """After wrapping around."""
        (low, high), ends = self._symbols.bounds(term), limits(bits)
        if ends[0] <= low and high <= ends[1]:
            return term
        if term.op == "const":
            return num(wrapped(term.data, bits))
        result, is_new = self._result(f"fit {bits}", term, ends=ends)
        if is_new:
            self._symbols.note_later(result, lambda: [implies(within(term, ends), eq(result, term))])
        return result

    def rounded(self, term: Term) -> Term:
        return self.fitted(term) if self.wraps else term

    def multiplied(self, left: Term, right: Term) -> Term:
        is_large = any(each.op == "const" and abs(each.data) > _LARGEST_EXACT_FACTOR for each in (left, right))
        product = self.product(left, right)
        return self.fitted(product) if is_large else self.rounded(product)

    def product(self, left: Term, right: Term) -> Term:
        if left.op == "const" or right.op == "const":
            return scale(left.data, right) if left.op == "const" else scale(right.data, left)
        if left.rank > right.rank:
            left, right = right, left
        result, is_new = self._result("*", left, right)
        if is_new:
            related = self.products[-_MOST_RELATED_PRODUCTS:]
            for a, b in (left, right), (right, left):
                self._symbols.note_later(result, partial(_product_laws, a, b, result, related))
            self.products.append((left, right, result))
        return result

    def floor(self, term: Term, divisor: int) -> Term:
        if term.op == "const" or divisor == 1:
            return term if divisor == 1 else num(term.data // divisor)
        low, high = ends = self._symbols.bounds(term)
        ends = ends if ends == UNBOUNDED else (low // divisor, high // divisor)
        result, is_new = self._result("floor", term, num(divisor), ends=ends)
        if is_new:
            self._symbols.note_later(result, lambda: [within(sub(term, scale(divisor, result)), (0, divisor - 1))])
        return result

    def residue(self, term: Term, modulus: int) -> Term:
        """It is not negative."""
        if term.op == "const":
            return num(term.data % modulus)
        result, is_new = self._result("residue", term, num(modulus), ends=(0, modulus - 1))
        if is_new:
            quotient = self.floor(term, modulus)
            self._symbols.note_later(result, lambda: [eq(result, sub(term, scale(modulus, quotient)))])
        return result

    def divided(self, left: Term, right: Term) -> Term:
        """Only `min_int / -1` wraps around."""
        quotient = self.quotient(left, right)
        return quotient if right.op == "const" and right.data > 0 else self.rounded(quotient)

    def quotient(self, left: Term, right: Term) -> Term:
        """Towards zero. It is any number if `right` is 0."""
        if right.op == "const" and right.data:
            size = abs(right.data)
            rounded = self._by_sign(left, lambda term: self.floor(term, size))
            return rounded if right.data > 0 else neg(rounded)
        result, is_new = self._result("/", left, right)
        if is_new:
            is_natural, is_positive = ge(left, ZERO), gt(right, ZERO)
            self._symbols.note(
                result,
                implies(and_([is_natural, is_positive]), between(ZERO, result, left)),
                implies(and_([lt(left, ZERO), is_positive]), between(left, result, ZERO)),
                implies(is_positive, eq(left, add([self.product(result, right), self.remainder(left, right)]))),
            )
        return result

    def remainder(self, left: Term, right: Term) -> Term:
        if right.op == "const" and right.data:
            return self._by_sign(left, lambda term: self.residue(term, abs(right.data)))
        result, is_new = self._result("mod", left, right)
        if is_new:
            self._symbols.note_later(result, partial(_remainder_laws, left, right, result))
        return result

    def _by_sign(self, term: Term, operation: Callable[[Term], Term]) -> Term:
        if self._symbols.bounds(term)[0] >= 0:
            return operation(term)
        return self._symbols.named(ite(ge(term, ZERO), operation(term), neg(operation(neg(term)))))

    def bitwise(self, name: str, left: Term, right: Term) -> Term:
        if left.op == "const":
            left, right = right, left
        if left.op == "const":
            return num(_BITWISE[name](left.data, right.data))
        if right.op == "const" and (masked := self._masked(left, right.data)) is not None:
            both = add([left, right])
            return masked if name == "land" else sub(both, scale(1 if name == "lor" else 2, masked))
        result, is_new = self._result(name, left, right, ends=self._bit_range(name, left, right))
        if is_new:
            self._symbols.note_later(result, partial(_bit_laws, name, left, right, result))
            self._symbols.note_later(result, partial(self._lowest_bit, name, left, right, result))
        return result

    def _lowest_bit(self, name: str, left: Term, right: Term, result: Term) -> list[Term]:
        a, b, c = [eq(self.residue(each, 2), ONE) for each in (left, right, result)]
        return [eq(c, {"land": and_([a, b]), "lor": or_([a, b]), "lxor": not_(eq(a, b))}[name])]

    def _masked(self, term: Term, mask: int) -> Term | None:
        """`term land mask`, if the ones of the mask are adjacent."""
        lowest = mask & -mask
        above = mask + lowest
        if not mask or above < 0 or above & (above - 1):
            return None if mask else ZERO
        kept = self.residue(term, above) if above else term
        return kept if lowest == 1 else scale(lowest, self.floor(kept, lowest))

    def _bit_range(self, name: str, left: Term, right: Term) -> Range:
        highs = [high for low, high in map(self._symbols.bounds, (left, right)) if low >= 0]
        if name == "land" and highs:
            return 0, min(highs)
        return (0, (1 << max(highs).bit_length()) - 1) if len(highs) == 2 else UNBOUNDED

    def shifted_left(self, term: Term, count: Term, bits: int = INT_BITS) -> Term:
        if count.op == "const" and 0 <= count.data < bits:
            return self.fitted(scale(1 << count.data, term), bits)
        if term.op != "const":
            return self._result(f"lsl {bits}", term, count, ends=limits(bits))[0]
        result, is_new = self._result(f"lsl {bits}", term, count, ends=limits(bits))
        if is_new:
            is_moved = within(count, (1, bits - 1))
            self._symbols.note_later(result, lambda: [implies(is_moved, eq(self.residue(result, 2), ZERO))])
        if is_new and term.data > 0:
            most = bits - 1 - term.data.bit_length()
            for width in [each for each in (0, *_WIDTHS, most) if 0 <= each <= most]:
                power = num(term.data << width)
                self._symbols.note(
                    result,
                    implies(within(count, (0, width)), le(result, power)),
                    implies(within(count, (width, most)), ge(result, power)),
                )
        return result

    def shifted_right(self, term: Term, count: Term, is_signed: bool, bits: int = INT_BITS) -> Term:
        is_known = count.op == "const" and 0 <= count.data < bits
        low, high = self._symbols.bounds(term)
        if is_known and (is_signed or not count.data or (low >= 0 and high <= limits(bits)[1])):
            return self.floor(term, 1 << count.data)
        ends = (0, (1 << bits - count.data) - 1) if is_known else UNBOUNDED
        result, is_new = self._result(f"shift {is_signed} {bits}", term, count, ends=ends)
        if is_new and is_known:
            exact = add([self.floor(term, 1 << count.data), ite(lt(term, ZERO), num(ends[1] + 1), ZERO)])
            self._symbols.note(result, implies(within(term, limits(bits)), eq(result, exact)))
        elif is_new:
            negative = (
                between(term, result, num(-1)) if is_signed else implies(within(count, (1, bits)), ge(result, ZERO))
            )
            is_valid = within(count, (0, bits - 1))
            self._symbols.note(result, implies(is_valid, ite(ge(term, ZERO), between(ZERO, result, term), negative)))
        return result


def _remainder_laws(left: Term, right: Term, result: Term) -> list[Term]:
    size = ite(ge(right, ZERO), right, neg(right))
    is_divisor = gt(size, ZERO)
    return [
        implies(and_([is_divisor, ge(left, ZERO)]), and_([is_index(result, size), le(result, left)])),
        implies(and_([is_divisor, le(left, ZERO)]), and_([is_index(neg(result), size), ge(result, left)])),
        implies(is_index(left, size), eq(result, left)),
        implies(is_index(sub(left, size), size), eq(result, sub(left, size))),
    ]


def _product_laws(a: Term, b: Term, product: Term, related: Sequence[tuple[Term, Term, Term]]) -> list[Term]:
    return [
        implies(eq(a, ZERO), eq(product, ZERO)),
        implies(eq(a, ONE), eq(product, b)),
        implies(and_([ge(a, ONE), ge(b, ZERO)]), ge(product, b)),
        implies(and_([ge(a, num(2)), ge(b, ZERO)]), ge(product, scale(2, b))),
        implies(and_([ge(a, ONE), le(b, ZERO)]), le(product, b)),
        implies(and_([le(a, num(-1)), le(b, ZERO)]), ge(product, neg(b))),
        implies(and_([within(a, (0, 1 << 30)), ge(b, ZERO)]), le(product, scale(1 << 30, b))),
        *[_monotone(a, b, product, *pair, other) for c, d, other in related for pair in ((c, d), (d, c))],
    ]


def _monotone(a: Term, b: Term, first: Term, c: Term, d: Term, second: Term) -> Term:
    """Of the products `a * b` and `c * d`, where `b` and `d` are equal."""
    if (is_shared := eq(b, d)) is FALSE:
        return TRUE
    less, more = implies(lt(a, c), le(add([first, b]), second)), implies(gt(a, c), ge(first, add([second, b])))
    next_to = implies(eq(plus(a, 1), c), eq(add([first, b]), second))
    after = implies(eq(a, plus(c, 1)), eq(first, add([second, b])))
    ordered = implies(ge(b, ZERO), and_([less, more]))
    return implies(is_shared, and_([implies(eq(a, c), eq(first, second)), ordered, next_to, after]))


def _bit_laws(name: str, left: Term, right: Term, result: Term) -> list[Term]:
    naturals = [ge(left, ZERO), ge(right, ZERO)]
    if name == "land":
        laws = [implies(sign, between(ZERO, result, each)) for sign, each in zip(naturals, (left, right), strict=True)]
        return [*laws, or_([*naturals, lt(result, ZERO)])]
    upper = [le(result, add([left, right])), ge(result, ZERO)]
    upper += [ge(result, left), ge(result, right)] if name == "lor" else []
    for power in [num(1 << width) for width in _WIDTHS]:
        upper.append(implies(and_([lt(left, power), lt(right, power)]), lt(result, power)))
    return [implies(and_(naturals), and_(upper))]
