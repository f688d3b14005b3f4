"""Propositional clauses, which go to Z3 as DIMACS text because there may be very many."""

from collections.abc import Sequence

from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import context
from hflz_chc.smt.library import kinds, z3


def true_variables(clauses: Sequence[str], variables: int, effort: int) -> set[int] | None:
    """Those of a solution, or `None` if there is none. Each clause is its literals, and ends in a space."""
    handle = context().handle
    solver = z3.Z3_mk_solver_for_logic(handle, z3.Z3_mk_string_symbol(handle, "QF_FD"))
    z3.Z3_solver_inc_ref(handle, solver)
    try:
        z3.Z3_solver_set_params(handle, solver, context().params({"rlimit": effort}))
        z3.Z3_solver_from_string(handle, solver, f"p cnf {variables} {len(clauses)}\n" + "0\n".join([*clauses, ""]))
        answer = z3.Z3_solver_check(handle, solver)
        if answer == kinds.Z3_L_UNDEF:
            raise Undecided(f"Z3 gave up: {z3.Z3_solver_get_reason_unknown(handle, solver)}")
        if answer == kinds.Z3_L_FALSE:
            return None
        model = z3.Z3_solver_get_model(handle, solver)
        z3.Z3_model_inc_ref(handle, model)
        constants = [
            z3.Z3_model_get_const_decl(handle, model, i) for i in range(z3.Z3_model_get_num_consts(handle, model))
        ]
        found = {
            z3.Z3_get_symbol_int(handle, z3.Z3_get_decl_name(handle, each))
            for each in constants
            if z3.Z3_get_bool_value(handle, z3.Z3_model_get_const_interp(handle, model, each)) == kinds.Z3_L_TRUE
        }
        z3.Z3_model_dec_ref(handle, model)
        return found
    finally:
        z3.Z3_solver_dec_ref(handle, solver)
