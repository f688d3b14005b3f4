"""The formulas that `lia` refutes alone, quickly and for certain. Their proofs are one line."""

from hflz_chc.coq.arithmetic import Arithmetic, formula, is_comparison, unknowns
from hflz_chc.coq.statements.shapes import binary, is_connective
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import REAL, Term, and_, boolean, not_, or_

_MOST_CASES, _LARGEST = 40, 400


class _TooHard(Exception):
    pass


def falls_to_lia(whole: Term) -> bool:
    """Whether its disjunctive normal form is short, has only sums and products, and has no rational solution."""
    try:
        if whole.size > _LARGEST:
            return False
        solver = Solver({"arith.solver": 2})
        solver.add([_relaxed(whole, True, Arithmetic())[0]])
    except _TooHard:
        return False
    return not solver.satisfiable()


def _relaxed(term: Term, sign: bool, arithmetic: Arithmetic) -> tuple[Term, int]:
    """The formula or its negation over the rationals, and the number of its cases."""
    if term.op == "const":
        return boolean(term.data == sign), 1
    if term.op == "var":
        return term if sign else not_(term), 1
    if is_comparison(term) and all(each.op == "var" for each in unknowns(term.args)):
        cases = arithmetic.convex_cases((term, sign))
        return or_([formula(each, REAL) for each in cases]), len(cases)
    if not is_connective(term) or term.op == "=":
        raise _TooHard
    top = binary(term)
    if top.op == "not":
        return _relaxed(top.args[0], not sign, arithmetic)
    (left, first), (right, second) = [_relaxed(each, sign, arithmetic) for each in top.args]
    found = (and_([left, right]), first * second) if (top.op == "and") == sign else (or_([left, right]), first + second)
    if found[1] > _MOST_CASES:
        raise _TooHard
    return found
