"""Solutions that meet further conditions where they can."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term

_LAST = itemgetter(-1)


def satisfiable_wishing(solver: Solver, wishes: Sequence[Term], pick: Callable[[list[Term]], Term] = _LAST) -> bool:
    """Whether there is a solution. Of wishes that cannot be met together, `pick` chooses one to give up."""
    kept = list(wishes)
    while not solver.satisfiable(kept):
        if not kept or not (core := solver.core(kept)):
            return False
        kept.remove(pick(core))
    return True
