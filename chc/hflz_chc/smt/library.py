"""The functions of Z3's C API that hflz calls, bound with ctypes.

Importing the `z3` package would take five times as long as loading its library. Only its constants are used, and a
test holds the functions below to its bindings. An argument is a `Handle`, an array of them, an `int` or a string.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class Z3Exception(Exception):
    """Z3 has set its error code."""


class Pointer(ctypes.c_void_p):
    """Unlike its base, ctypes does not turn it into an `int`, which would be passed on as 32 bits."""


Handle = Any
"""A `Pointer` to an object of Z3's."""


RESULTS: dict[Any, str] = {
    None: """apply_result_dec_ref apply_result_inc_ref ast_vector_dec_ref ast_vector_inc_ref del_config del_context
        fixedpoint_add_rule fixedpoint_dec_ref fixedpoint_inc_ref fixedpoint_register_relation fixedpoint_set_params
        global_param_set goal_assert goal_dec_ref goal_inc_ref model_dec_ref model_inc_ref params_dec_ref params_inc_ref
        params_set_bool params_set_symbol params_set_uint parser_context_inc_ref set_error_handler solver_assert
        solver_dec_ref solver_from_string solver_inc_ref solver_pop solver_push solver_set_params tactic_dec_ref
        tactic_inc_ref update_param_value""",
    ctypes.c_bool: "is_lambda is_quantifier_forall model_eval",
    ctypes.c_int: """fixedpoint_query get_bool_value get_decl_int_parameter get_symbol_int solver_check
        solver_check_assumptions""",
    ctypes.c_uint: """apply_result_get_num_subgoals ast_vector_size get_app_num_args get_ast_kind get_bv_sort_size
        get_decl_kind get_decl_num_parameters get_index_value get_quantifier_num_bound get_sort_kind goal_size
        model_get_num_consts""",
    ctypes.c_char_p: """ast_to_string eval_smtlib2_string fixedpoint_get_reason_unknown get_numeral_string
        get_symbol_string solver_get_reason_unknown sort_to_string""",
    Pointer: """apply_result_get_subgoal ast_vector_get fixedpoint_from_string fixedpoint_get_answer
        fixedpoint_get_rule_names_along_trace get_app_arg get_app_decl get_decl_func_decl_parameter get_decl_name
        get_quantifier_body get_quantifier_bound_sort get_sort goal_formula mk_add mk_and mk_app mk_bool_sort mk_config
        mk_const mk_const_array mk_context mk_div mk_eq mk_false mk_fixedpoint mk_forall_const mk_func_decl mk_goal
        mk_implies mk_int2real mk_int_sort mk_ite mk_le mk_lt mk_mod mk_mul mk_not mk_numeral mk_or mk_params
        mk_parser_context mk_quantifier_const mk_real2int mk_real_sort mk_select mk_simple_solver mk_solver
        mk_solver_for_logic mk_store mk_string_symbol mk_tactic mk_true model_extrapolate model_get_const_decl
        model_get_const_interp parser_context_from_string qe_model_project solver_get_model solver_get_unsat_core
        substitute substitute_vars tactic_apply tactic_try_for""",
}
"""The functions, without their `Z3_`, by the type of their result."""

TAKE_TEXT = """eval_smtlib2_string fixedpoint_from_string global_param_set mk_numeral mk_string_symbol mk_tactic
    parser_context_from_string solver_from_string update_param_value"""
CANNOT_FAIL = ("_dec_ref", "del_config", "del_context", "global_param_set", "mk_config", "mk_context")
"""Endings of names. Every other function takes the context first, and leaves an error code in it."""


def _package() -> str:
    if (found := find_spec("z3")) is None or found.origin is None:
        raise ImportError("z3-solver is not installed")
    return os.path.dirname(found.origin)


def _library(package: str) -> ctypes.CDLL:
    """The package's own, or else the system's. Unlike the package, this never looks in the working directory."""
    stem = "libz3.dylib" if sys.platform == "darwin" else "libz3.so"  # Some wheels hold both.
    for folder in filter(os.path.isdir, (os.path.join(package, "lib"), package, os.path.join(sys.prefix, "lib"))):
        if names := [each for each in os.listdir(folder) if each.startswith(stem)]:
            return ctypes.CDLL(os.path.join(folder, max(names)))
    from ctypes.util import find_library

    if (name := find_library("z3")) is None:
        raise ImportError(f"there is no libz3 in {package}")
    return ctypes.CDLL(name)


def _bound(name: str, result: Any) -> Callable[..., Any]:
    function = _LIBRARY[f"Z3_{name}"]
    function.restype = result

    def checked(*args: object) -> Any:
        value = function(*args)
        if code := _error_code(args[0]):
            raise Z3Exception(_error_message(args[0], code).decode(errors="replace"))
        return value

    call = function if name.endswith(CANNOT_FAIL) else checked

    def with_text(*args: object) -> Any:
        value = call(*[each.encode() if isinstance(each, str) else each for each in args])
        return (value or b"").decode() if result is ctypes.c_char_p else value

    return with_text if result is ctypes.c_char_p or name in TAKE_TEXT.split() else call


_PACKAGE = _package()
_LIBRARY = _library(_PACKAGE)
_error_code, _error_message = _LIBRARY.Z3_get_error_code, _LIBRARY.Z3_get_error_msg
_error_message.restype = ctypes.c_char_p

z3: Any = ModuleType("z3core")
vars(z3).update({f"Z3_{name}": _bound(name, result) for result, names in RESULTS.items() for name in names.split()})

kinds: Any = ModuleType("z3consts")
"""The values of Z3's enumerations, which change with its version."""
SourceFileLoader("z3consts", os.path.join(_PACKAGE, "z3consts.py")).exec_module(kinds)
