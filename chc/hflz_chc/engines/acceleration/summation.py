"""Closed forms for a loop that multiplies its variables, by sympy. Import it only then, since sympy is slow to load.

x' = x + 1 ∧ y' = y + x·x    gives    y + Σ (x + k)² for k < n,    a polynomial of degree 3 in n
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter

import sympy

from hflz_chc.evidence import Undecided
from hflz_chc.support.polynomials import product
from hflz_chc.terms import INT, Term, add, free_variables, num, sub, subterms

_ROUND, _EARLIER = sympy.Dummy("n"), sympy.Dummy("k")


def summed_orbit(variables: Sequence[Term], values: Sequence[Term], highest_degree: int) -> list[list[Term]]:
    """The first states of the loop, enough to determine all. Each variable must grow by a polynomial in others."""
    symbols = {each: sympy.Dummy(each.name) for each in variables if each.sort is INT}
    gains = {x: sub(new, x) for x, new in zip(variables, values, strict=True) if x in symbols}
    forms: dict[sympy.Symbol, sympy.Expr] = {}
    try:
        for each in TopologicalSorter({x: free_variables(gain) for x, gain in gains.items()}).static_order():
            gain = _expression(gains[each], symbols).xreplace(forms).xreplace({_ROUND: _EARLIER})
            forms[symbols[each]] = symbols[each] + sympy.summation(gain.expand(), (_EARLIER, 0, _ROUND - 1))
    except (CycleError, KeyError):
        raise Undecided("the loop is not a sum of polynomials") from None
    degree = max(sympy.degree(form, _ROUND) for form in forms.values())
    if degree > highest_degree:
        raise Undecided("the loop grows too fast")
    return [
        [_term(forms[symbols[x]].subs(_ROUND, time), symbols) if x in symbols else x for x in variables]
        for time in range(degree + 1)
    ]


def _expression(term: Term, symbols: Mapping[Term, sympy.Symbol]) -> sympy.Expr:
    """Raises `KeyError` unless it is a polynomial."""
    done = dict(symbols)
    for part in subterms([term], skip=symbols):
        operands = [done[each] for each in part.args] if part.args else [part.data]
        done[part] = {"+": sympy.Add, "*": sympy.Mul, "const": sympy.Integer}[part.op](*operands)
    return done[term]


def _term(expression: sympy.Expr, symbols: Mapping[Term, sympy.Symbol]) -> Term:
    monomials = []
    for powers, coefficient in sympy.Poly(expression, *symbols.values()).terms():
        factors = [each for each, power in zip(symbols, powers, strict=True) for _ in range(power)]
        monomials.append(reduce(product, factors, num(int(coefficient))))
    return add(monomials)
