"""The conjunction of literals by which a solution satisfies a formula over numbers and Booleans.

A literal is a Boolean variable, its negation, or a linear comparison. Quotients and products count as variables.
"""

from functools import lru_cache

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Undecided
from hflz_chc.terms import (
    BOOL,
    INT,
    QUANTIFIERS,
    REAL,
    Term,
    and_,
    div,
    eq,
    gt,
    le,
    lt,
    not_,
    num,
    rebuild,
    scale,
    sub,
    subterms,
)
from hflz_chc.terms.arithmetic import is_nonlinear, is_partial
from hflz_chc.terms.compiling import LazyEvaluator

_OPERATORS = {"var", "const", "apply", "not", "and", "or", "ite", "=", "<=", "+", "*", "div", "mod"}
_WITH_REALS = {*_OPERATORS, "<", "to_real"}
_SMALL_DIVISOR = 4


def require_arithmetic(problem: ClauseSet) -> None:
    parts = subterms([term for each in problem.clauses for term in (each.constraint, *each.atoms)], opaque=QUANTIFIERS)
    if not all(map(is_arithmetic, parts)):
        raise Undecided("the clauses are not over integers and Booleans alone")


def require_linear_arithmetic(problem: ClauseSet) -> None:
    """Over integers, reals and Booleans."""
    for part in problem.subterms():
        if part.op not in _WITH_REALS or part.sort not in (INT, REAL, BOOL) or is_nonlinear(part):
            raise Undecided("the clauses are not in linear arithmetic")


def is_arithmetic(part: Term) -> bool:
    """Of the node itself, whatever its arguments are."""
    return part.op in _OPERATORS and part.sort in (INT, BOOL)


class Valuation(LazyEvaluator):
    def cube(self, formula: Term) -> list[Term]:
        """Literals that hold here, and that together give the formula the value that it has here."""
        literals: dict[Term, None] = {}
        pure: dict[Term, Term] = {}
        pending, seen = [formula], set()

        def purified(term: Term) -> Term:
            if term not in pure:
                if _is_plain(term):
                    pure[term] = term
                elif term.op == "ite":
                    pending.append(term.args[0])
                    pure[term] = purified(term.args[1 if self.value(term.args[0]) else 2])
                elif term.op in ("div", "mod") and not is_partial(term):
                    pure[term] = self._divided(term.op, purified(term.args[0]), term.args[1], literals)
                else:
                    pure[term] = rebuild(term, [purified(arg) for arg in term.args])
            return pure[term]

        while pending:
            part = pending.pop()
            if part in seen:
                continue
            seen.add(part)
            if part.op in ("and", "or"):
                decisive = self.decisive(part)
                pending += part.args if decisive is None else [decisive]
            elif part.op == "ite":
                pending += [part.args[0], part.args[1 if self.value(part.args[0]) else 2]]
            elif part.args and part.args[0].sort is BOOL:
                pending += part.args
            elif part.op != "const":
                literals[self._literal(purified(part))] = None
        return [each for each in literals if each.op != "const"]

    def _literal(self, atom: Term) -> Term:
        if self.value(atom):
            return atom
        if atom.op != "=":
            return not_(atom)
        left, right = atom.args
        return lt(left, right) if self.value(left) < self.value(right) else gt(left, right)

    def _divided(self, op: str, dividend: Term, divisor: Term, literals: dict[Term, None]) -> Term:
        quotient = div(dividend, divisor)
        rest, size = sub(dividend, scale(divisor.data, quotient)), abs(divisor.data)
        if size <= _SMALL_DIVISOR:
            literals[eq(rest, num(self.value(rest)))] = None
            rest = num(self.value(rest))
        else:
            literals.update(dict.fromkeys([le(num(0), rest), lt(rest, num(size))]))
        return quotient if op == "div" else rest


class Implicants(Valuation):
    """Its cubes keep a disequality whole."""

    def _literal(self, atom: Term) -> Term:
        return atom if self.value(atom) else not_(atom)


def step_cube(valuation: Valuation, formula: Term, state: set[Term]) -> Term:
    """The cube without the Boolean variables outside `state`, so that steps that do the same look the same."""
    literals = [each for each in valuation.cube(formula) if each.op in ("=", "<=") or {each, *each.args} & state]
    return and_(sorted(literals, key=lambda each: each.rank))


@lru_cache(maxsize=1 << 16)
def _is_plain(term: Term) -> bool:
    return not any(part.op in ("ite", "div", "mod") for part in subterms([term]))
