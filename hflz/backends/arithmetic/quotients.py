"""Rewrites a cube so that its quotients are few and not nested. Solvers are slow on any other.

A quotient whose remainder is fixed is an exact fraction, and can be multiplied away:

x div 3 + y div 2 ≤ z    at x = 4, y = 0    becomes    y mod 2 = 0 ∧ 2 (x div 3) + y ≤ 2z
"""

from collections.abc import Sequence
from math import gcd

from hflz_chc import terms
from hflz_chc.engines.cubes import Valuation
from hflz_chc.terms import INT, Term
from hflz_chc.terms.arithmetic import compare, is_partial


def is_quotient(part: Term) -> bool:
    return part.op == "div" and not is_partial(part)


def floor(dividend: Term, divisor: int) -> Term:
    """The fraction, rounded down. Whole multiples are taken out, so that equal quotients are more often one term."""
    coefficients, constant = terms.linear((1 if divisor > 0 else -1, dividend))
    common = gcd(divisor, *map(int, coefficients.values()))
    coefficients = {x: c // common for x, c in coefficients.items()}
    constant, divisor = constant // common, abs(divisor) // common
    whole = {x: c // divisor for x, c in coefficients.items() if c // divisor}
    rest = terms.from_linear({x: c % divisor for x, c in coefficients.items() if c % divisor}, constant % divisor, INT)
    return terms.add([terms.from_linear(whole, constant // divisor, INT), terms.div(rest, terms.num(divisor))])


def with_congruences(cube: Sequence[Term], here: Valuation) -> list[Term]:
    """A cube that holds `here`, and implies the given one."""
    rewriter = _Rewriter(here)
    literals = [rewriter.literal(terms.rewrite(each, rewriter.flattened)) for each in cube]
    return terms.conjuncts(terms.and_([*literals, *rewriter.congruences]))


class _Rewriter:
    def __init__(self, here: Valuation) -> None:
        self._here = here
        self.congruences: list[Term] = []

    def flattened(self, part: Term) -> Term:
        """The arguments of `part` are flat already."""
        if not is_quotient(part):
            return part
        dividend, divisor = part.args[0], part.args[1].data
        sign, divisor = divisor // abs(divisor), abs(divisor)
        while inner := _quotients_of(dividend):
            dividend, factor = self._multiplied_away(dividend, inner[0])
            divisor *= factor
        return terms.scale(sign, floor(dividend, divisor))

    def literal(self, literal: Term) -> Term:
        if literal.op not in ("=", "<=") or literal.args[0].sort is not INT:
            return literal
        total = terms.sub(*literal.args)
        while quotients := _quotients_of(total):
            if len(quotients) == 1 and (simpler := _with_one_quotient(literal.op, total, quotients[0])):
                return simpler
            total, _ = self._multiplied_away(total, quotients[0])
        return compare(literal.op, total, terms.num(0))

    def _multiplied_away(self, total: Term, quotient: Term) -> tuple[Term, int]:
        """A multiple of `total` without the quotient, and the factor."""
        dividend, divisor = quotient.args
        remainder = terms.num(self._here.value(terms.mod(dividend, divisor)))
        self.congruences.append(_congruence(dividend, divisor.data, remainder.data))
        factor, others = _split(total, quotient)
        return terms.add(
            [terms.mul(divisor, others), terms.scale(factor, terms.sub(dividend, remainder))]
        ), divisor.data


def _with_one_quotient(op: str, total: Term, quotient: Term) -> Term | None:
    """An equivalent of `total op 0`, unless that is a congruence."""
    if op == "=":
        return None
    (dividend, divisor), (factor, others) = quotient.args, _split(total, quotient)
    if abs(factor) == 1:
        limit = terms.mul(divisor, others)
        return terms.lt(dividend, terms.sub(divisor, limit)) if factor > 0 else terms.ge(dividend, limit)
    # What the sum is, times the divisor, apart from the remainder.
    rest = terms.add([terms.mul(divisor, others), terms.scale(factor, dividend)])
    if rest.op == "const" and all(rest.data <= factor * each for each in (0, divisor.data - 1)):
        return terms.TRUE
    return terms.le(total, terms.num(0))


def _congruence(dividend: Term, modulus: int, remainder: int) -> Term:
    coefficients, constant = terms.linear((1, dividend))
    left = terms.mod(terms.from_linear(coefficients, 0, INT), terms.num(modulus))
    return terms.eq(left, terms.num((remainder - constant) % modulus))


def _split(total: Term, quotient: Term) -> tuple[int, Term]:
    """The coefficient of the quotient, and the other summands."""
    coefficients, constant = terms.linear((1, total))
    factor = int(coefficients.pop(quotient))
    return factor, terms.from_linear(coefficients, constant, INT)


def _quotients_of(total: Term) -> list[Term]:
    """Those that are summands, with the smallest divisor first."""
    return sorted(filter(is_quotient, terms.linear((1, total))[0]), key=lambda each: each.args[1].data)
