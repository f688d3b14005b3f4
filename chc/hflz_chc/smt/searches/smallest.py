"""Minimise the values of a solution, so that people can read them."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil

from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, INT, REAL, Term, and_, eq, ge, le, num

_DENOMINATORS = (2, 10)


def make_small(solver: Solver, variables: Sequence[Term]) -> None:
    """Gives each number in turn the value nearest to 0: a positive before a negative one, and whole if it can be.

    The solver must be satisfiable, and its model is then that solution. The values stay asserted.
    """
    for variable in [each for each in variables if each.sort is not BOOL]:
        solver.satisfiable()
        if (value := solver.value(variable)).op == "const":
            nearer = _candidates(solver, variable, ceil(abs(value.data))) if value.data else []
            solver.add(
                [eq(variable, next((each for each in nearer if solver.satisfiable([eq(variable, each)])), value))]
            )
    solver.satisfiable()


def _candidates(solver: Solver, variable: Term, high: int) -> list[Term]:
    """Some value is at most `high` from 0."""
    sort, low = variable.sort, 0
    while low < high:
        middle = min(2 * low, (low + high) // 2)
        if solver.satisfiable([and_([le(variable, num(middle, sort)), ge(variable, num(-middle, sort))])]):
            high = middle
        else:
            low = middle + 1
    sizes = [Fraction(high)]
    if sort is REAL and high:
        sizes += [high - 1 + Fraction(k, each) for each in _DENOMINATORS for k in range(1, each)]
    return [num(int(size) * sign if sort is INT else size * sign, sort) for size in sizes for sign in (1, -1)]
