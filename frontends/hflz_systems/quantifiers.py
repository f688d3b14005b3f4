"""Removes quantifiers over numbers, so that every condition of a model can be evaluated."""

import threading
from collections.abc import Sequence

from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, QUANTIFIERS, REAL, Term
from hflz_chc.terms.arithmetic import is_nonlinear

Z3_LOCK = threading.RLock()
"""A program may explore states from several threads, and the process has one Z3 context."""

_MILLISECONDS = 10_000


def exists(variables: Sequence[Term], body: Term) -> Term:
    """An equivalent of `∃variables. body` without quantifiers. Raises `Undecided` if none is found."""
    hard = []
    for variable in variables:
        if (simpler := _eliminate(variable, body)) is None:
            hard.append(variable)
        else:
            body = simpler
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
    if fact.op not in ("=", "<=", "<") or fact.args[0].sort is not variable.sort or variable.sort is BOOL:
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
    bounds = [(fact.op, *found) for fact, found in solved.items() if found is not None]
    for op, value, _ in bounds:
        if op == "=":
            return terms.substitute(body, {variable: value})
    if len(bounds) < len(solved):
        return None
    gaps = [
        (terms.lt if "<" in (op, other) else terms.le)(low, high)
        for op, low, upper in bounds
        if not upper
        for other, high, is_upper in bounds
        if is_upper
    ]
    return terms.and_([*[fact for fact in facts if fact not in solved], *gaps])
