"""The plain SMT queries that the checker asks, and the solvers that can answer them."""

from collections.abc import Callable, Sequence

from hflz_chc.terms import Term, and_

Oracle = Callable[[Sequence[Term]], bool]
"""Whether a conjunction may be satisfiable. Only `False` is relied on. Raises `Undecided` if it cannot tell."""


def ask_z3(facts: Sequence[Term]) -> bool:
    from hflz_chc.smt.solver import solver_for

    whole = and_(facts)
    return bool(whole.data) if whole.op == "const" else solver_for([whole]).satisfiable()
