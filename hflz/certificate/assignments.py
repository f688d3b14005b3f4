"""A goal with no fixpoint: does a constraint have solutions, and which? Front ends share it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from hflz.frontend import Goal, View, Witness
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.terms import Term


class AssignmentsClaim(Goal):
    """Its proof lists up to `limit` solutions, and says whether they are all. Its witness is the query, asked again.

    A solution lists the values of the `variables`: truth values as 0 and 1, and reals as text.
    """

    verdicts = ("sat", "unsat")

    def __init__(self, constraint: Term, variables: Sequence[Term], limit: int = 1) -> None:
        self.question = {}
        self._constraint, self._variables, self._limit = constraint, variables, limit

    def views(self) -> Sequence[View]:
        formula = f.exists(terms.free_variables(self._constraint), f.atom(self._constraint))
        return [View("assignments", System(formula, ()), proves=True, refutes=True)]

    def _values(self, solution: Sequence[int | str]) -> list[Term]:
        pairs = zip(self._variables, solution, strict=True)
        return [terms.constant(Fraction(value), each.sort) for each, value in pairs]

    def _is(self, solution: Sequence[int | str]) -> Term:
        return terms.all_equal(self._variables, self._values(solution))

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        solutions = [tuple(self._values(each)) for each in witness.data["solutions"]]
        if not solutions or len(set(solutions)) < len(solutions):
            raise Rejected("the solutions are none, or not distinct")
        for each in solutions:
            if terms.substitute(self._constraint, dict(zip(self._variables, each, strict=True))) is not terms.TRUE:
                raise Rejected("an assignment is no solution")
        others = [terms.not_(self._is(each)) for each in witness.data["solutions"] if witness.data["complete"]]
        if others and oracle([self._constraint, *others]):
            raise Rejected("there are further solutions")

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        if oracle([self._constraint]):
            raise Rejected("there is a solution")

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        return witness.data if holds and witness is not None else {"solutions": [], "complete": not holds}
