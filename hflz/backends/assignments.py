"""List the solutions of a constraint with an SMT solver, in batches."""

from collections.abc import Mapping, Sequence

from hflz.certificate.assignments import AssignmentsClaim
from hflz.frontend import Outcome, Search, Witness
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import REAL

_FIRST_BATCH = 64
_GROWTH = 16


class AssignmentsGoal(AssignmentsClaim):
    backends = ("sat",)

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
