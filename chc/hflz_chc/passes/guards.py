"""Read two guarded equations as one definition, so that its variable can be removed and what it reads can be sliced.

(c ⇒ y = 1) ∧ (¬c ⇒ y = x)    becomes    y = ite(c, 1, x)
"""

from collections.abc import Collection, Hashable, Iterator, Sequence

from hflz_chc.clauses import Clause
from hflz_chc.passes.equalities import solutions, solve_equalities
from hflz_chc.terms import (
    INT,
    REAL,
    Term,
    add,
    and_,
    conjuncts,
    eq,
    free_variables,
    from_linear,
    ite,
    linear,
    not_,
    or_,
    sub,
)

_WIDEST = 8


def join_guards(clause: Clause) -> Clause:
    """An equivalent clause."""
    parts = conjuncts(clause.constraint)
    joined = _joined(parts, {arg for atom in clause.body for arg in atom.args})
    return clause if len(joined) == len(parts) else solve_equalities(clause._replace(constraint=and_(joined)))


def _joined(parts: Sequence[Term], inputs: Collection[Term]) -> list[Term]:
    result = {each: each for each in parts}
    waiting: dict[tuple[Term, Hashable], tuple[Term, Term]] = {}
    for part in parts:
        for variable, value, unless in _guarded(part, inputs):
            partner, other = waiting.get((variable, _shape(unless, False)), (None, value))
            if partner and result.get(partner) is partner:
                result[partner] = eq(variable, _choice(unless, other, value))
                del result[part]
                break
            waiting[variable, _shape(unless, True)] = part, value
    return list(result.values())


def _guarded(part: Term, inputs: Collection[Term]) -> Iterator[tuple[Term, Term, Term]]:
    """The ways to read `part` as: this variable has this value, unless this condition holds."""
    for case in part.args if part.op == "or" and len(part.args) <= _WIDEST else ():
        equation = and_(_joined(case.args, inputs)) if case.op == "and" else case
        for variable, value in solutions(equation):
            if variable not in inputs:
                unless = or_(each for each in part.args if each is not case)
                if variable not in free_variables(unless, value):
                    yield variable, value, unless


def _shape(formula: Term, holds: bool) -> Hashable:
    """The same for formulas that differ in where their negations are, and in order."""
    if formula.op == "not":
        return _shape(formula.args[0], not holds)
    if formula.op not in ("and", "or") or formula.size > 200:
        return formula if holds else not_(formula)
    is_conjunction, operands = (formula.op == "and") == holds, set[Hashable]()
    for each in formula.args:
        inner = _shape(each, holds)
        operands |= inner[1] if isinstance(inner, tuple) and inner[0] == is_conjunction else {inner}
    return is_conjunction, frozenset(operands)


def _choice(test: Term, then: Term, otherwise: Term) -> Term:
    """What two sums share stays outside, where the equation can be solved for it."""
    if then.sort not in (INT, REAL):
        return ite(test, then, otherwise)
    first, second = linear((1, then))[0], linear((1, otherwise))[0]
    shared = from_linear({base: each for base, each in first.items() if second.get(base) == each}, 0, then.sort)
    return add([shared, ite(test, sub(then, shared), sub(otherwise, shared))])
