"""Removes quantifiers over numbers, so that every condition of a model can be evaluated."""

import threading
from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.linear import fourier_motzkin
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, REAL, Names, Number, Sort, Term
from hflz_chc.terms.arithmetic import is_nonlinear

Z3_LOCK = threading.RLock()
"""A program may explore states from several threads, and the process has one Z3 context."""

_MILLISECONDS = 10_000
_ONE, _STRICT = terms.TRUE, terms.FALSE
"""The keys in a row for its constant, and for a tiny amount that makes it strict. No sum has these terms."""


def exists(variables: Sequence[Term], body: Term) -> Term:
    """An equivalent of `∃variables. body` without quantifiers. Raises `Undecided` if none is found."""
    hard = []
    for variable in variables:
        if (simpler := _eliminate(variable, body)) is None:
            hard.append(variable)
        else:
            body = simpler
    integers = [each for each in hard if each.sort is INT]
    if not integers or not any(part.op == "to_real" for part in terms.subterms([body])):
        return _by_solver(hard, body)
    # Z3 fails on most integers that are compared with reals. So the reals go first, and the rest is rounded.
    body = _by_solver([each for each in hard if each.sort is REAL], body)
    rounding = _Rounding(integers, body)
    return rounding.restored(_by_solver(integers, terms.rewrite(body, rounding.compared)))


class _Rounding:
    """Makes comparisons of reals into comparisons of integers, with a new variable for the floor of each real part."""

    def __init__(self, integers: Sequence[Term], body: Term) -> None:
        self._integers = set(integers)
        self._names = Names(each.name for each in terms.free_variables(body))
        self._reals: dict[Term, Term] = {}

    def compared(self, fact: Term) -> Term:
        if not _is_comparison(fact, REAL) or self._integers.isdisjoint(terms.free_variables(fact)):
            return fact
        parts, constant = terms.linear((1, fact.args[0]), (-1, fact.args[1]))
        whole = {each.args[0]: Fraction(parts.pop(each)) for each in list(parts) if each.op == "to_real"}
        if not self._integers.isdisjoint(terms.free_variables(*parts)):
            return fact
        unit = lcm(*[factor.denominator for factor in whole.values()])
        left = terms.add([terms.scale(int(unit * factor), each) for each, factor in whole.items()])
        right = terms.scale(-unit, terms.from_linear(parts, constant, REAL))
        at_most, at_least = terms.le(left, self._floor(right)), terms.le(terms.neg(left), self._floor(terms.neg(right)))
        return {"<=": at_most, "<": terms.not_(at_least), "=": terms.and_([at_most, at_least])}[fact.op]

    def _floor(self, real: Term) -> Term:
        if real.op == "const":
            return terms.to_int(real)
        self._reals[variable := self._names.variable("#floor", INT)] = real
        return variable

    def restored(self, term: Term) -> Term:
        floors = {each: terms.to_int(real) for each, real in self._reals.items()}
        return terms.substitute(terms.rewrite(term, self._unrounded), floors)

    def _unrounded(self, fact: Term) -> Term:
        """A bound on one floor is a bound on its real, which suits the engines better."""
        floors = [each for each in terms.free_variables(fact) if each in self._reals] if fact.op == "<=" else []
        if len(floors) != 1 or (found := boundary(floors[0], fact)) is None:
            return fact
        real, bound = self._reals[floors[0]], terms.to_real(found[0])
        return terms.lt(real, terms.add([bound, terms.num(1, REAL)])) if found[1] else terms.ge(real, bound)


def _is_comparison(fact: Term, sort: Sort) -> bool:
    return fact.op in ("=", "<=", "<") and fact.args[0].sort is sort


def _by_solver(hard: Sequence[Term], body: Term) -> Term:
    if not hard:
        return body
    from hflz_chc.smt.elimination import eliminate_quantifiers

    facts = terms.conjuncts(body)
    bound = [fact for fact in facts if not set(hard).isdisjoint(terms.free_variables(fact))]
    products = [part for part in terms.subterms(bound) if is_nonlinear(part)]
    if not set(hard).isdisjoint(terms.free_variables(*products)):
        raise Undecided("it is multiplied by another unknown")
    with Z3_LOCK:
        result = eliminate_quantifiers(terms.quantifier("exists", hard, terms.and_(bound)), _MILLISECONDS)
    if any(part.op in QUANTIFIERS for part in terms.subterms([result])):
        raise Undecided("the arithmetic is too hard")
    return terms.and_([*[fact for fact in facts if fact not in bound], result])


def boundary(variable: Term, fact: Term) -> tuple[Term, bool] | None:
    """For a comparison that can be solved for the variable: the other side, and whether that is an upper bound."""
    if not _is_comparison(fact, variable.sort) or variable.sort is BOOL:
        return None
    coefficients, constant = terms.linear((1, fact.args[0]), (-1, fact.args[1]))
    factor = coefficients.pop(variable, 0)
    rest = terms.from_linear(coefficients, constant, variable.sort)
    if not factor or (variable.sort is not REAL and abs(factor) != 1) or variable in terms.free_variables(rest):
        return None
    return terms.real_div(rest, terms.num(-factor, REAL)) if variable.sort is REAL else terms.scale(
        -factor, rest
    ), factor > 0


def _eliminate(variable: Term, body: Term) -> Term | None:
    """The cases that need no solver: a Boolean, an equation for the variable, or nothing but bounds on it."""
    if variable.sort is BOOL:
        return terms.or_([terms.substitute(body, {variable: value}) for value in (terms.FALSE, terms.TRUE)])
    facts = terms.conjuncts(body)
    solved = {fact: boundary(variable, fact) for fact in facts if variable in terms.free_variables(fact)}
    for fact, found in solved.items():
        if found is not None and fact.op == "=":
            return terms.substitute(body, {variable: found[0]})
    if None in solved.values():
        return None
    gaps = [_comparison(row, variable.sort) for row in fourier_motzkin(variable, list(map(_row, solved)))]
    return terms.and_([*[fact for fact in facts if fact not in solved], *gaps])


def _row(bound: Term) -> dict[Term, Number]:
    coefficients, constant = terms.linear((1, bound.args[0]), (-1, bound.args[1]))
    return {**coefficients, _ONE: constant, _STRICT: int(bound.op == "<")}


def _comparison(row: dict[Term, Number], sort: Sort) -> Term:
    constant, compare = row.pop(_ONE, 0), terms.lt if row.pop(_STRICT, 0) else terms.le
    return compare(terms.from_linear(row, constant, sort), terms.num(0, sort))
