"""Spacer on the text of a script, with Z3's own parser and transformations. Its answer is only a hint."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hflz_chc.evidence import Undecided
from hflz_chc.smt.context import context, vector
from hflz_chc.smt.library import Handle, Z3Exception, kinds, z3
from hflz_chc.smt.readback import arguments
from hflz_chc.smt.searches.fixedpoint import definitions_in
from hflz_chc.smtlib.skimming import spans

_HEAD = re.compile(r"\(\s*([a-z-]+)(?=[\s(|)])", re.ASCII)
_RESULT = re.compile(r"\sBool\s*\Z")
_FALSE = re.compile(r"(?<=[\s)])false(?=[\s)]*\Z)")
_KEPT = ("declare-datatype", "declare-datatypes", "declare-sort", "define-fun", "define-sort")
_IGNORED = ("check-sat", "get-model", "set-info", "set-logic", "set-option")
_ERROR = "hflz!error"
_TAIL = 500


class Hint(NamedTuple):
    """Of so many `assertions`, those that a refutation `used`. Without any, a `model` over `x0`, `x1`, ..."""

    assertions: int
    used: list[int]
    model: dict[str, str]


def hint_from(script: str, effort: int = 0) -> Hint:
    """Raises `Undecided` if Spacer does, or if the script is not in the format of CHC-COMP."""
    handle, commands = context().handle, list(_as_rules(script))
    count = sum(each.startswith("(rule") for each in commands)
    engine = z3.Z3_mk_fixedpoint(handle)
    z3.Z3_fixedpoint_inc_ref(handle, engine)
    try:
        z3.Z3_update_param_value(handle, "rlimit", str(effort))
        z3.Z3_fixedpoint_set_params(handle, engine, context().params({"engine": "spacer"}))
        text = "".join([f"(declare-rel {_ERROR} ())", *commands, f"(query {_ERROR})"])
        del commands
        queries = z3.Z3_fixedpoint_from_string(handle, engine, text.encode("utf-8", "surrogateescape"))
        reached = z3.Z3_fixedpoint_query(handle, engine, z3.Z3_ast_vector_get(handle, queries, 0))
        if reached == kinds.Z3_L_UNDEF:
            raise Undecided(f"Spacer gave up: {z3.Z3_fixedpoint_get_reason_unknown(handle, engine)}")
        if reached == kinds.Z3_L_FALSE:
            return Hint(count, [], dict(_texts(z3.Z3_fixedpoint_get_answer(handle, engine))))
        # Z3 names a rule that it has inlined after all the rules that went into it.
        names = z3.Z3_get_symbol_string(handle, z3.Z3_fixedpoint_get_rule_names_along_trace(handle, engine))
        return Hint(count, sorted({int(each) for each in re.findall(r"rule([0-9]+)", names)}), {})
    except Z3Exception as failure:
        raise Undecided(f"Spacer stopped: {str(failure).splitlines()[0][:100]}") from failure
    finally:
        z3.Z3_update_param_value(handle, "rlimit", "0")
        z3.Z3_fixedpoint_dec_ref(handle, engine)


def _as_rules(script: str) -> Iterator[str]:
    """Z3 gets no command that sets an option or touches a file, and no text that it might divide otherwise."""
    if "#|" in script or "\\" in script:
        raise Undecided("Z3 would read this script in its own way")
    count = 0
    for start, end in spans(script):
        if not end or not (head := _HEAD.match(script, start)) or head[1] == "exit":
            return
        rest = script[head.end() : end - 1]
        if head[1] == "assert":
            yield f"(rule {rest[:-_TAIL]}{_FALSE.sub(_ERROR, rest[-_TAIL:])} rule{count})"
            count += 1
        elif head[1] == "declare-fun":
            yield f"(declare-rel {_RESULT.sub('', rest)})"
        elif head[1] in _KEPT:
            yield script[start:end]
        elif head[1] not in _IGNORED:
            raise Undecided(f"the format of CHC-COMP has no {head[1]}")


def _texts(answer: Handle) -> Iterator[tuple[str, str]]:
    handle = context().handle
    for head, body in definitions_in(answer):
        if z3.Z3_get_ast_kind(handle, head) != kinds.Z3_APP_AST:
            continue
        by_index = {}
        for position, arg in enumerate(arguments(head)):
            parameter = z3.Z3_mk_const(
                handle, z3.Z3_mk_string_symbol(handle, f"x{position}"), z3.Z3_get_sort(handle, arg)
            )
            by_index[z3.Z3_get_index_value(handle, arg)] = parameter
        closed = z3.Z3_substitute_vars(handle, body, *vector([by_index[i] for i in range(len(by_index))]))
        name = z3.Z3_get_symbol_string(handle, z3.Z3_get_decl_name(handle, z3.Z3_get_app_decl(handle, head)))
        yield name, z3.Z3_ast_to_string(handle, closed)
