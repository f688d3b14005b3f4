"""The primitives that an audit can follow by the type of their use: casts, `Obj.size`, and those on bigarrays."""

import re
from collections.abc import Sequence
from functools import partial

from hflz_ocaml.ir.core import (
    SIZE_OF_BLOCK,
    Apply,
    Binder,
    Case,
    Cast,
    Constant,
    Construct,
    Constructed,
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
    let,
    temporary,
)
from hflz_ocaml.ir.predefined import NONE, OPTION, SOME
from hflz_ocaml.ir.types import Type
from hflz_ocaml.readers.compiler.declarations import Types, revealed
from hflz_ocaml.readers.compiler.environment import Environment
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.signatures import opaque_value
from hflz_ocaml.readers.embedded.scopes import Modelled

_STORES = r"Bytes\.(unsafe_)?set|%caml_ba_(unsafe_)?set_\d|Buffer\.add_char|Stdlib\.output_char"


def at_its_type(env: Environment, specification: Json) -> Modelled | None:
    """The meaning of an `external`, if this type gives it a better one."""
    number, (primitive, _), _ = specification
    if not env.world.for_clients or primitive == "%obj_size":
        return None
    if primitive != "%identity":
        return opaque_value(env, primitive, specification)
    ends = revealed(Types(env).read(number))
    return Modelled(partial(_cast, ends)) if ends.name == "->" and _converted(temporary(0), *ends.args) else None


def narrow(function: Expression, env: Environment, specification: Json) -> None:
    """If the copy of an `external` is opaque, its signature becomes the type of this use."""
    call = function.body if isinstance(function, LibraryFunction) else None
    if isinstance(call, Apply) and isinstance(call.function, ForeignCode):
        call.function.signature = Types(env).read(specification[0])


def _cast(type: Type, at: int) -> Expression:
    body = _converted(value := temporary(at), *type.args)
    assert body
    return LibraryFunction(at, [Named(value)], body)


def _converted(value: Binder, source: Type, target: Type) -> Expression | None:
    """To `Obj.t` or to a type variable. Both types may be options."""
    at, source, target = value.at, revealed(source), revealed(target)
    if source is target and not source.name:
        return None
    if source.declaration is OPTION and target.declaration is OPTION:
        if not (inside := _converted(inner := temporary(at), source.args[0], target.args[0])):
            return None
        none = Case(Constructed(at, [], NONE), Construct(at, [], NONE))
        return Match(
            at, Use(at, value), [none, Case(Constructed(at, [Named(inner)], SOME), Construct(at, [inside], SOME))]
        )
    if target.name and not _is_untyped(target):
        return None
    unknown = Primitive(at, "ask", [Constant(at, b"unknown"), Tuple(at, ())])
    given = Tuple(at, ()) if _is_untyped(source) else Use(at, value)  # An earlier cast has had that.
    return If(at, Primitive(at, "proving"), Apply(at, Cast(at, bool(target.name)), [given]), unknown)


def _is_untyped(type: Type) -> bool:
    declaration = type.declaration
    return bool(declaration and declaration.name == "t" and declaration.prefix in ("Obj.", "Stdlib.Obj."))


def keep_low_bytes(call: Expression, specification: Json | None, args: Sequence[Expression]) -> None:
    """A store takes the low byte of its character, so any number may be given to a `Char.unsafe_chr` right there."""
    path = call.function.origin if isinstance(call, Apply) else ""
    if re.fullmatch(_STORES, specification[1][0] if specification else path):
        for arg in args:
            if isinstance(arg, Apply) and arg.function.origin == "Char.unsafe_chr":
                arg.args = [Primitive(arg.at, "land", [arg.args[0], Constant(arg.at, 255)])]


def block_size(env: Environment, specification: Json, operand: Json, value: Expression) -> Expression | None:
    """`Obj.size (Obj.repr x)`, unless the type of `x` shows that it may be no block, or may be unboxed."""
    cast = operand[2][5] if operand[0] == "apply" and operand[2][0] == "value" and len(operand[3]) == 1 else None
    if not env.world.for_clients or specification[1][0] != "%obj_size" or not cast or cast[1][0] != "%identity":
        return None
    ends = revealed(Types(env).read(cast[0]))
    env.world.finish_types()
    block = revealed(ends.args[0]) if ends.name == "->" else ends
    own, at = block.declaration, value.at
    is_unknown = not block.name or (own and own.at is not None and not (own.constructors or own.is_open))
    if is_unknown and isinstance(value, Apply):
        return Apply(at, ForeignCode(at, SIZE_OF_BLOCK, True), value.args)
    if own and own.is_record and own.at is not None:
        count = len(own.constructors[0].fields)
    else:
        count = len(block.args) if block.name == "*" else 0
    return let(Wildcard(at), value, Constant(at, count)) if count > 1 else None
