"""A goal with no fixpoint: does a constraint have solutions, and which? Front ends share it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from hflz.frontend import Goal, Outcome, Search, View, Witness
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle
from hflz_chc.terms import BOOL, REAL, Term

_FIRST_BATCH = 64
_GROWTH = 16


class AssignmentsGoal(Goal):
    """Its proof lists up to `limit` solutions, and says whether they are all. Its witness is the query, asked again.

    A solution lists the values of the `variables`: truth values as 0 and 1, and reals as text.
    """

    verdicts = ("sat", "unsat")
    backends = ("sat",)

    def __init__(self, constraint: Term, variables: Sequence[Term], limit: int = 1) -> None:
        self.question = {}
        self._constraint, self._variables, self._limit = constraint, variables, limit

    def views(self) -> Sequence[View]:
        formula = f.exists(terms.free_variables(self._constraint), f.atom(self._constraint))
        return [View("assignments", System(formula, ()), proves=True, refutes=True)]

    def searches(self) -> Sequence[Search]:
        return [Search("sat", self._search, 1)]

    def _search(self, seed: int) -> Witness:
        from hflz_chc.smt.solver import Solver

        solver = Solver({"random_seed": seed}, batch=True)
        solver.add([self._constraint])
        found: list[list[int | str]] = []
        while (more := solver.satisfiable()) and len(found) < self._limit:
            values = [
                solver.value(each) if each.sort is REAL else terms.num(solver.integer(each)) for each in self._variables
            ]
            if any(each.op != "const" for each in values):
                raise Undecided("a solution has an irrational value")
            found.append([str(each.data) if each.sort is REAL else each.data for each in values])
            if self._limit == 1:
                break
            solver.add([terms.not_(self._is(found[-1]))])
        return Witness({"solutions": found, "complete": not more}, holds=True) if found else Witness(None)

    def _values(self, solution: Sequence[int | str]) -> list[Term]:
        pairs = zip(self._variables, solution, strict=True)
        return [
            terms.boolean(bool(value)) if each.sort is BOOL else terms.num(Fraction(value), each.sort)
            for each, value in pairs
        ]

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


def batches(prefix: str, count: int, outcomes: Mapping[str, Outcome]) -> dict[str, int]:
    """The name and the size of each batch so far, on the way to `count` solutions.

    Each starts afresh, and is larger than the last. So a time limit leaves the user with the last that was checked.
    """
    sizes: dict[str, int] = {}
    size = min(count, _FIRST_BATCH)
    while True:
        sizes[name := f"{prefix} {size}"] = size
        if name not in outcomes or size == count or len(outcomes[name].details["solutions"]) < size:
            return sizes
        size = min(count, size * _GROWTH)
