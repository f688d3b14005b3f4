"""Quantifiers over arrays in the form in which solvers find their instances.

∀k. 0 ≤ k < n ⇒ a[b + k] = 0    becomes    ∀k. b ≤ k < b + n ⇒ a[k] = 0

A solver instantiates a ∀ by matching its terms, and `a[b + k]` does not match `a[b + i + 1]`.
"""

from hflz_chc.terms import (
    INT,
    QUANTIFIERS,
    Term,
    free_variables,
    from_linear,
    linear,
    rebuild,
    rewrite,
    scale,
    sub,
    substitute,
    subterms,
)
from hflz_chc.terms.term import BINDERS


def with_plain_indices(formula: Term) -> Term:
    """An equivalent formula."""
    return rewrite(formula, _shifted) if formula.has & BINDERS else formula


def _shifted(term: Term) -> Term:
    if term.op not in QUANTIFIERS:
        return term
    body = term.args[0]
    for bound in term.data:
        reads = [part for part in subterms([body], opaque=QUANTIFIERS) if part.op == "select"]
        indices = [part.args[1] for part in reads if part.args[1].sort is INT]
        for index in () if bound in indices else indices:
            coefficients, constant = linear((1, index))
            sign = coefficients.pop(bound, 0)
            offset = from_linear(coefficients, constant, INT)
            if abs(sign) == 1 and set(term.data).isdisjoint(free_variables(offset)):
                body = substitute(body, {bound: scale(sign, sub(bound, offset))})
                break
    return rebuild(term, [body])
