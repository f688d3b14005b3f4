"""Model-based projection (Bjørner and Janota)."""

from collections.abc import Sequence

from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import context, vector
from hflz_chc.smt.library import Z3Exception, z3
from hflz_chc.smt.readback import read
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term, conjuncts


def projected(solver: Solver, facts: Sequence[Term], hidden: Sequence[Term]) -> list[Term]:
    """Literals that hold in the solver's model, and under which some values of the `hidden` satisfy the facts."""
    handle, model = context().handle, solver.model()
    whole = z3.Z3_mk_and(handle, *vector([context().ast(each) for each in facts]))
    variables = vector([context().ast(each) for each in hidden])
    try:
        literals = z3.Z3_model_extrapolate(handle, model, whole)
        cube = z3.Z3_qe_model_project(handle, model, *variables, literals)
    except Z3Exception as error:
        raise Undecided(f"Z3 stopped: {error}") from error
    return conjuncts(read(cube))
