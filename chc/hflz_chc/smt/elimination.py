"""Quantifier elimination."""

from contextlib import ExitStack, suppress

from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import context
from hflz_chc.smt.library import Handle, Z3Exception, z3
from hflz_chc.smt.readback import read
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term, and_, not_, or_


def eliminate_quantifiers(formula: Term, milliseconds: int) -> Term:
    """An equivalent formula: without quantifiers if Z3 finds one in time.

    Z3's tactics sometimes lose constraints on the free variables, so a plain query has to confirm each result.
    """
    for tactic in "qe2", "qe":
        with suppress(Z3Exception, Undecided):
            result = _apply(tactic, formula, milliseconds)
            if _entails(formula, result, milliseconds) and _entails(result, formula, milliseconds):
                return result
    return formula


def _entails(premise: Term, conclusion: Term, milliseconds: int) -> bool:
    solver = Solver({"timeout": milliseconds}, batch=True)
    solver.add([premise, not_(conclusion)])
    return not solver.satisfiable()


def _apply(name: str, formula: Term, milliseconds: int) -> Term:
    handle = context().handle
    with ExitStack() as releases:

        def held(kind: str, made: Handle) -> Handle:
            getattr(z3, f"Z3_{kind}_inc_ref")(handle, made)
            releases.callback(getattr(z3, f"Z3_{kind}_dec_ref"), handle, made)
            return made

        goal = held("goal", z3.Z3_mk_goal(handle, False, False, False))
        z3.Z3_goal_assert(handle, goal, context().ast(formula))
        tactic = held("tactic", z3.Z3_mk_tactic(handle, name))
        limited = held("tactic", z3.Z3_tactic_try_for(handle, tactic, milliseconds))
        result = held("apply_result", z3.Z3_tactic_apply(handle, limited, goal))
        cases = []
        for i in range(z3.Z3_apply_result_get_num_subgoals(handle, result)):
            case = held("goal", z3.Z3_apply_result_get_subgoal(handle, result, i))
            cases.append(and_(read(z3.Z3_goal_formula(handle, case, j)) for j in range(z3.Z3_goal_size(handle, case))))
        return or_(cases)
