"""The values of the library that have no model. An `external` line gives the type of each, and what it may do.

    external getcwd : unit -> string = "returns" "Sys_error"

| Word | A proof | A run |
|---|---|---|
| `opaque` | stops | gives up |
| `returns` | gets any value of the type, or one of the exceptions that follow | gives up |
| `passes` | gets any value of the type | goes on with `()`, or with a value that it must not look at |

A value is opaque whatever its line says if it is given a function, or if its result may hold a function or a value of
the caller's. So is one that is given something polymorphic or mutable, unless the line adds that it only `reads` that.
"""

from collections.abc import Sequence

from tree_sitter import Node

from hflz_ocaml.ir.core import (
    Apply,
    Argument,
    Case,
    Constant,
    Construct,
    Expression,
    ForeignCode,
    If,
    LibraryFunction,
    Match,
    Named,
    Primitive,
    Tuple,
    Use,
    Wildcard,
    temporary,
)
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.types import INT, UNIT, Constructor, Type, arrows, constituents, is_mutable, substitute, variables
from hflz_ocaml.library.c_functions import C_FUNCTIONS
from hflz_ocaml.readers.embedded.annotations import TypeReader
from hflz_ocaml.readers.embedded.parsing import field, parts, text
from hflz_ocaml.readers.embedded.scopes import Scope


def declared_value(path: str, item: Node, scope: Scope, at: int) -> Expression:
    type = TypeReader(scope).read(field(item, "type"))
    type = substitute(type, {variable: Type() for variable in variables([type])})
    kind, *words = [text(part).strip('"') for part in parts(item) if part.type == "string"]
    taken, shown = arrows(type), f"`{path.removeprefix('Stdlib.')}`"
    params, result = [temporary(at) for _ in taken], taken[-1].args[1].resolved() if taken else type.resolved()
    body: Expression
    if kind == "opaque" or not _is_inert([each.args[0] for each in taken], "reads" in words) or not _is_data(result):
        code = ForeignCode(at, shown, path in C_FUNCTIONS)
        body = Apply(at, code, [Use(at, each) for each in params]) if taken else code
    elif kind == "passes" and result is UNIT:
        body = Tuple(at, ())
    else:
        raised = [_exception(scope, word) for word in words if word != "reads"]
        answer = Constant(at, b"unknown" if kind == "passes" and not raised else b"give_up")
        run = Primitive(at, "ask", [answer, Tuple(at, ())])
        body = If(at, Primitive(at, "unmodelled", [Constant(at, shown.encode())]), _outcome(at, result, raised), run)
    value = LibraryFunction(at, [Named(each) for each in params], body, [each.label for each in taken])
    whole = value if taken else body
    whole.declared = (type,)
    return whole


def _is_inert(params: Sequence[Type], is_only_read: bool) -> bool:
    parts = constituents(params)
    if is_only_read:
        return all(param.resolved().name != "->" for param in params)
    return not variables(params) and not any(part.name == "->" or is_mutable(part) for part in parts)


def _is_data(result: Type) -> bool:
    parts = constituents([result])
    return not variables([result]) and not any(part.name == "->" or part.declaration is EXCEPTIONS for part in parts)


def _exception(scope: Scope, path: str) -> Constructor:
    module, _, spelling = path.rpartition(".")
    found: Constructor = (scope.get("module", module, 0) if module else scope).get("constructor", spelling, 0)
    return found


def _outcome(at: int, result: Type, exceptions: Sequence[Constructor]) -> Expression:
    made = [
        Construct(at, [Argument(at, each.type) for each in exception.fields], exception) for exception in exceptions
    ]
    cases = [Case(Constant(at, number), Primitive(at, "raise", [each])) for number, each in enumerate(made, 1)]
    value = Argument(at, result)
    return Match(at, Argument(at, INT), [*cases, Case(Wildcard(at), value)]) if cases else value
