"""Floats in a formula. A float is its rank, so comparisons are exact and linear: see `ir/numbers.py`.

The result of arithmetic is a guess, of which only the sign and simple bounds are known.
"""

import math
import operator
from collections.abc import Callable, Sequence

from hflz_chc import terms
from hflz_chc.terms import Term, and_, between, ge, gt, implies, le, lt, num
from hflz_ocaml.encoding.builder import Builder
from hflz_ocaml.encoding.symbolic import is_number, natural, positive
from hflz_ocaml.ir.numbers import INFINITY_RANK, NAN_RANK, limits, rank_of, with_rank

_ZERO, _ONE = num(0), num(rank_of(1.0))
_FOLDED = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
_MOST_MARKS = 8


def _finite(*ranks: Term) -> Term:
    return and_([between(1 - INFINITY_RANK, each, INFINITY_RANK - 1) for each in ranks])


def _at_most_zero(rank: Term) -> Term:
    return between(-INFINITY_RANK, rank, 0)


def _negated(rank: Term) -> Term:
    return terms.ite(is_number(rank), terms.sub(_ZERO, rank), rank)


def _sum(a: Term, b: Term, r: Term) -> list[Term]:
    """Rounding keeps the sign of a sum, and its order to each operand."""
    opposite = terms.sub(_ZERO, b)
    signs = [terms.eq(gt(a, opposite), positive(r)), terms.eq(lt(a, opposite), lt(r, _ZERO))]
    orders = [
        and_([implies(natural(one), ge(r, other)), implies(le(one, _ZERO), le(r, other))])
        for one, other in ((a, b), (b, a))
    ]
    return [
        implies(_finite(a, b), and_([is_number(r), *signs, *orders])),
        implies(and_([natural(a), natural(b)]), and_([ge(r, a), ge(r, b)])),
        implies(and_([_at_most_zero(a), _at_most_zero(b)]), and_([is_number(r), le(r, a), le(r, b)])),
    ]


def _signs_of_product(a: Term, b: Term, r: Term) -> Term:
    alike = terms.or_([and_([natural(a), natural(b)]), and_([le(a, _ZERO), le(b, _ZERO)])])
    unlike = terms.or_([and_([natural(a), le(b, _ZERO)]), and_([le(a, _ZERO), natural(b)])])
    return and_([is_number(r), implies(alike, natural(r)), implies(unlike, le(r, _ZERO))])


def _product(a: Term, b: Term, r: Term) -> list[Term]:
    shrinks = [implies(and_([between(0, x, _ONE), natural(y)]), le(r, y)) for x, y in ((a, b), (b, a))]
    grows = [implies(and_([ge(x, _ONE), natural(y)]), ge(r, y)) for x, y in ((a, b), (b, a))]
    return [
        implies(_finite(a, b), and_([_signs_of_product(a, b, r), *shrinks, *grows])),
        implies(and_([positive(a), positive(b)]), natural(r)),
        implies(and_([terms.eq(a, b), is_number(a)]), natural(r)),
    ]


def _ratio(a: Term, b: Term, r: Term) -> list[Term]:
    bounds = [implies(between(0, a, b), le(r, _ONE)), implies(and_([natural(a), ge(b, _ONE)]), le(r, a))]
    is_defined = and_([is_number(a), _finite(b), terms.not_(terms.eq(b, _ZERO))])
    return [implies(is_defined, and_([_signs_of_product(a, b, r), *bounds]))]


def _keeps_sign(a: Term, r: Term) -> Term:
    return and_([implies(natural(a), natural(r)), implies(_at_most_zero(a), _at_most_zero(r))])


_FACTS: dict[str, Callable[..., list[Term]]] = {
    "add": _sum,
    "sub": lambda a, b, r: _sum(a, _negated(b), r),
    "mul": _product,
    "div": _ratio,
    "sqrt": lambda a, r: [implies(natural(a), natural(r)), implies(positive(a), positive(r))],
    "floor": lambda a, r: [_keeps_sign(a, r), le(r, a)],
    "ceil": lambda a, r: [_keeps_sign(a, r), ge(r, a)],
    **dict.fromkeys(["trunc", "round"], lambda a, r: [_keeps_sign(a, r)]),
    **dict.fromkeys(["exp", "exp2"], lambda a, r: [implies(is_number(a), natural(r))]),
    **dict.fromkeys(["sin", "cos"], lambda a, r: [implies(_finite(a), between(-_ONE.data, r, _ONE))]),
}
"""What holds of the operands and the result."""


class Floats:
    """A conversion keeps the order to the whole numbers next to the first of the program's `literals`."""

    def __init__(self, builder: Builder, literals: Sequence[float]) -> None:
        self._builder = builder
        near = [0, *[end(each) for each in literals if abs(each) < 1 << 52 for end in (math.floor, math.ceil)]]
        self._marks = [(num(each), num(rank_of(float(each)))) for each in list(dict.fromkeys(near))[:_MOST_MARKS]]

    def _guess(self, facts: Callable[[Term], list[Term]]) -> Term:
        return self._builder.guess(terms.INT, lambda r: and_([between(NAN_RANK, r, INFINITY_RANK), *facts(r)]))

    def apply(self, name: str, args: Sequence[Term]) -> Term:
        """The primitive `float_NAME`, whose result is a float."""
        if name == "of_integer":
            return self._of_integer(args[0])
        if name == "neg":
            return _negated(args[0])
        if name == "abs":
            return terms.ite(natural(args[0]), args[0], _negated(args[0]))
        # The rank of a zero does not tell its sign.
        if name in _FOLDED and all(each.op == "const" and each is not _ZERO for each in args):
            return num(rank_of(_FOLDED[name](*[with_rank(each.data) for each in args])))
        return self._guess(lambda r: _FACTS[name](*args, r) if name in _FACTS else [])

    def _of_integer(self, n: Term) -> Term:
        if n.op == "const" and n.data.bit_length() <= 64:
            return num(rank_of(float(n.data)))

        def facts(r: Term) -> list[Term]:
            kept = [terms.eq(order(n, whole), order(r, rank)) for whole, rank in self._marks for order in (le, ge)]
            return [_finite(r), implies(positive(n), ge(r, _ONE)), *kept]

        if not self._builder.known(key := ("float", n)):
            self._builder.learn(key, [self._guess(facts)])
        result: Term = self._builder.known(key)[0]
        return result

    def truncated(self, rank: Term, bits: int) -> Term:
        """Any integer of this width, if the float is outside their range."""
        least, greatest = limits(bits)
        inside = between(rank_of(float(least)), rank, rank_of(float(-least)) - 1)
        if rank.op == "const" and inside is terms.TRUE:
            return num(int(with_rank(rank.data)))

        def facts(n: Term) -> Term:
            kept = [
                implies(order(rank, mark), order(n, whole))
                for whole, mark in self._marks
                for order in (le, ge, *([lt] if whole.data > 0 else []), *([gt] if whole.data < 0 else []))
            ]
            return and_([between(least, n, greatest), implies(inside, and_(kept))])

        return self._builder.guess(terms.INT, facts)
