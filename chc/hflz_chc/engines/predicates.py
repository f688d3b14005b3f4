"""The steps of predicate abstraction that all searches share: abstract successors, and the facts that a step keeps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term, and_, not_

T = TypeVar("T")


def abstract_states(
    solver: Solver, abstracted: Callable[[], tuple[T, Term]], finds: Callable[[], bool] | None = None
) -> Iterator[T]:
    """Enough of them to cover every solution. Their sets stay excluded from the solver's present scope.

    `abstracted` reads the solver's solution, and gives an abstract state with the set that it stands for.
    `finds` may choose that solution.
    """
    while (finds or solver.satisfiable)():
        state, covered = abstracted()
        solver.add([not_(covered)])
        yield state


def surviving(
    solver: Solver, later: Mapping[Term, Term], given: Sequence[Term] = (), *, assumed: bool = True
) -> list[Term]:
    """The largest part of the facts that holds `later` wherever the `given` hold (Houdini).

    If they are `assumed`, that need be so only where the part itself holds too.
    """
    while solver.satisfiable([*given, *(later if assumed else ()), not_(and_(later.values()))]):
        kept = {fact: after for fact, after in later.items() if solver.holds(after)}
        if len(kept) == len(later):
            raise Undecided("Z3's model does not fit the query")
        later = kept
    return list(later)
