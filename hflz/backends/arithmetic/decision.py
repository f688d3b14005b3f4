"""Decides linear integer arithmetic with quantifiers, by finding the cases that `certificate/cases.py` checks.

Each quantifier has a solver, in which those further in are flags. When a solution relies on a flag, that quantifier
is decided at the solution's values, and the answer is widened to a case by projection.
A linear formula has only finitely many cases.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hflz.backends.arithmetic.projection import project
from hflz.certificate.cases import Case, Quantifiers, of_example, outermost
from hflz_chc import terms
from hflz_chc.engines.cubes import Valuation, is_arithmetic
from hflz_chc.evidence import Undecided
from hflz_chc.smt.restarts import RestartingSolver
from hflz_chc.terms import QUANTIFIERS, Term
from hflz_chc.terms.arithmetic import is_nonlinear

_NONLINEAR_FENCES = 6
_NONLINEAR_ROUNDS = 100
NONLINEAR_ATTEMPTS = 9
"""Only a linear search is sure to end, so any other soon leaves the time to the other strategies."""

Values = Mapping[Term, int]


class Solution(NamedTuple):
    """The claim holds wherever the literals of the `cube` do, which is so at the `values`."""

    values: Values
    cube: list[Term]


class _Level:
    """The search for values at which a claim holds. Its solver knows the cases of the quantifiers `inside`."""

    def __init__(
        self, claim: Term, variables: Sequence[Term], quantifiers: Quantifiers, solver: RestartingSolver
    ) -> None:
        self.matrix = quantifiers.flagged(claim)
        self.inside = {quantifiers.flags[each]: each for each in outermost(claim)}
        self._variables = list(dict.fromkeys([*variables, *terms.free_variables(claim), *self.inside]))
        self.solver = solver
        self.solver.add([self.matrix])
        self.cases: list[Case] = []

    def values(self) -> Values:
        return {each: self.solver.current.integer(each) for each in self._variables}


class Decider:
    """Finds solutions of a claim, with values for its free variables and for any further `variables`."""

    def __init__(
        self, claim: Term, new_solver: Callable[..., RestartingSolver], variables: Sequence[Term] = ()
    ) -> None:
        self.quantifiers = Quantifiers(claim)
        self.cases: list[Case] = []
        parts = [*terms.subterms([claim]), *[x for each in self.quantifiers.listed for x in each.data]]
        if not all(is_arithmetic(part) or part.op in QUANTIFIERS for part in parts):
            raise Undecided("the formula is not over integers and Booleans alone")
        self.is_linear = not any(map(is_nonlinear, parts))
        if not self.is_linear:
            new_solver = partial(new_solver, attempts=NONLINEAR_ATTEMPTS)
        self._rounds = 0
        self._top = _Level(claim, variables, self.quantifiers, new_solver())
        self._levels = {
            each: _Level(of_example(each), each.data, self.quantifiers, new_solver())
            for each in self.quantifiers.listed
        }
        self._around: dict[Term, list[_Level]] = {each: [] for each in self._levels}
        for level in self._top, *self._levels.values():
            for inner in level.inside.values():
                self._around[inner].append(level)

    def exclude(self, cube: Sequence[Term]) -> None:
        """No later solution satisfies the cube."""
        self._top.solver.add([terms.not_(terms.and_(cube))])

    def solution(self) -> Solution | None:
        try:
            return self._solution(self._top, [])
        except ZeroDivisionError:
            raise Undecided("the formula depends on a division by zero") from None

    def _satisfiable(self, level: _Level, assumptions: Sequence[Term]) -> bool:
        self._rounds += 1
        if self._rounds > _NONLINEAR_ROUNDS and not self.is_linear:
            raise Undecided("the formula is not linear, and no few cases decide it")
        return level.solver.satisfiable(assumptions)

    def _solution(self, level: _Level, fixed: Sequence[Term]) -> Solution | None:
        while self._satisfiable(level, fixed):
            values = level.values()
            valuation = Valuation(values.__getitem__)
            literals, relied_on = _cube(level, valuation)
            for flag in relied_on:
                case = self._case(level.inside[flag], values)
                if (case.example is not None) != values[flag]:
                    break
                literals += valuation.cube(case.condition)
            else:
                return Solution(values, list(dict.fromkeys(literals)))
        return None

    def _case(self, quantifier: Term, values: Values) -> Case:
        """One whose condition holds at the values."""
        level, valuation = self._levels[quantifier], Valuation(values.__getitem__)
        if known := next((each for each in level.cases if valuation.value(each.condition)), None):
            return known
        scope = terms.free_variables(quantifier)
        point = [terms.eq(each, terms.constant(values[each], each.sort)) for each in scope]
        found = self._solution(level, point)
        if found is None:
            case = Case(quantifier, self._without_example(quantifier, valuation) or terms.and_(point), None)
        elif scope:
            literals, witnesses = project(found.cube, quantifier.data, found.values)
            case = Case(quantifier, terms.and_(literals), witnesses)
        else:
            case = Case(
                quantifier, terms.TRUE, [terms.constant(found.values[each], each.sort) for each in quantifier.data]
            )
        self.cases.append(case)
        level.cases.append(case)
        for outer in self._around[quantifier]:
            outer.solver.add([self.quantifiers.fact(case)])
        return case

    def _without_example(self, quantifier: Term, here: Valuation) -> Term | None:
        """A condition that holds `here`. Each literal of it fences off a set of places where an example may exist.

        There may be none if the formula is not linear.
        """
        level = self._levels[quantifier]
        fences: list[Term] = []
        while self._satisfiable(level, fences):
            values = level.values()
            valuation = Valuation(values.__getitem__)
            literals, relied_on = _cube(level, valuation)
            for flag in relied_on:
                for case in self._levels[level.inside[flag]].cases:
                    if (case.example is not None) != values[flag]:
                        literals += valuation.cube(case.condition)
            failing = [each for each in project(literals, quantifier.data, values).literals if not here.value(each)]
            if not failing or (len(fences) == _NONLINEAR_FENCES and not self.is_linear):
                return None
            fences.append(terms.not_(min(failing, key=lambda each: (each.op == "=", each.size))))
        return terms.and_(level.solver.current.core(fences))


def _cube(level: _Level, valuation: Valuation) -> tuple[list[Term], list[Term]]:
    """The literals by which the matrix holds, apart from the flags; and those flags."""
    literals = {each: each.args[0] if each.op == "not" else each for each in valuation.cube(level.matrix)}
    return (
        [literal for literal, atom in literals.items() if atom not in level.inside],
        [atom for atom in literals.values() if atom in level.inside],
    )
