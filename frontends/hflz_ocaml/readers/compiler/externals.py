"""Give an `external` the model of the library's value for the same primitive, if its type is an instance of that."""

from collections.abc import Callable, Iterator
from typing import Any

from hflz_ocaml.ir.core import (
    Case,
    Constant,
    Construct,
    Constructed,
    Expression,
    If,
    LibraryFunction,
    Match,
    Named,
    Primitive,
    Use,
    Wildcard,
    temporary,
)
from hflz_ocaml.ir.predefined import UNKNOWN
from hflz_ocaml.ir.types import BOOL, INT, Type
from hflz_ocaml.readers.compiler.casts import at_its_type
from hflz_ocaml.readers.compiler.declarations import Types, revealed
from hflz_ocaml.readers.compiler.environment import Environment, Module
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.signatures import Described, opaque_value
from hflz_ocaml.readers.compiler.standard import Standard, Stdlib
from hflz_ocaml.readers.embedded.scopes import Modelled

_MODULES = "Fun Char String Bytes Array Int Int32 Int64 Nativeint Float Float.Array Lazy Sys"

_ALIKE = {
    "%reraise": "raise",
    "%opaque": "Fun.id",
    "%string_unsafe_set": "Bytes.unsafe_set",
    "%bytes_to_string": "Bytes.unsafe_to_string",
    "%bytes_of_string": "Bytes.unsafe_of_string",
    "%floatarray_length": "Float.Array.length",
    "%floatarray_safe_get": "Float.Array.get",
    "%floatarray_safe_set": "Float.Array.set",
    "caml_floatarray_get": "Float.Array.get",
    "caml_floatarray_set": "Float.Array.set",
    "%lazy_force": "Lazy.force",
    "caml_int_compare": "Int.compare",
    "caml_string_equal": "String.equal",
    "caml_string_compare": "String.compare",
    "caml_bytes_equal": "Bytes.equal",
    "caml_bytes_compare": "Bytes.compare",
    "caml_array_append": "Array.append",
    "caml_array_concat": "Array.concat",
    "caml_make_vect": "Array.make",
    "caml_array_make": "Array.make",
    "caml_floatarray_create": "Array.create_float",
    "%string_safe_set": "Bytes.set",
    "caml_fill_string": "Bytes.unsafe_fill",
    "caml_float_compare": "Float.compare",
    "caml_int32_compare": "Int32.compare",
    "caml_int64_compare": "Int64.compare",
    "caml_nativeint_compare": "Nativeint.compare",
    "%caml_string_get16": "String.get_uint16_ne",
    "%caml_string_get32": "String.get_int32_ne",
    "%caml_string_get64": "String.get_int64_ne",
    "%caml_bytes_get16": "Bytes.get_uint16_ne",
    "%caml_bytes_get32": "Bytes.get_int32_ne",
    "%caml_bytes_get64": "Bytes.get_int64_ne",
    "%caml_bytes_set16": "Bytes.set_int16_ne",
    "%caml_bytes_set32": "Bytes.set_int32_ne",
    "%caml_bytes_set64": "Bytes.set_int64_ne",
}
"""Primitives that the library's interface does not show, or not in every version."""

_PRIVATE = {
    **{f"{name}u": (alike, f"_unsafe{name[-6:]}") for name, alike in _ALIKE.items() if name.startswith("%caml_")},
    "caml_array_sub": ("Array.sub", "_unsafe_sub"),
    "caml_array_fill": ("Array.fill", "_unsafe_fill"),
    "caml_array_blit": ("Array.blit", "_unsafe_blit"),
    "caml_floatarray_blit": ("Float.Array.blit", "_unsafe_blit"),
    "%bswap16": ("Int.neg", "_swapped"),
    "%bswap_int32": ("Int32.neg", "_swapped"),
    "%bswap_int64": ("Int64.neg", "_swapped"),
    "%bswap_native": ("Nativeint.neg", "_swapped"),
}
"""Primitives that no value of the library is: a value of the same type, and a private model in its module."""

_ON_CODES = {
    "%string_safe_get": ("String.get_uint8", "get_uint8"),
    "%string_unsafe_get": ("String.get_uint8", "_unsafe_get8"),
    "%bytes_safe_get": ("Bytes.get_uint8", "get_uint8"),
    "%bytes_unsafe_get": ("Bytes.get_uint8", "_unsafe_get8"),
    "%bytes_safe_set": ("Bytes.set_uint8", "set_uint8"),
    "%bytes_unsafe_set": ("Bytes.set_uint8", "_unsafe_set8"),
}
"""Likewise, for the primitives on characters where they are declared on integers."""


def external(stdlib: Stdlib, env: Environment, name: str, specification: Json) -> Any:
    number, primitive, _ = specification
    own = Types(env).read(number)
    usual = _PRIVATE.get(primitive[0], (_ALIKE.get(primitive[0], ""), ""))
    for alike, model in filter(None, [usual, _ON_CODES.get(primitive[0])]):
        for module, interface, value, (general, its_primitive, _) in _candidates(stdlib, primitive[0], alike):
            has_arity = not its_primitive or its_primitive[1] == primitive[1]
            is_alike = has_arity and _is_instance(own, Types(interface.env).read(general), {})
            if is_alike and model:
                return stdlib.private(alike.rpartition(".")[0], model)
            if is_alike and module.modelled("value", value):
                return module.get("value", value)
    if primitive[0] == "%identity":
        env.world.finish_types()
        if conversion := _conversion(own):
            return Modelled(conversion)
        if cast := at_its_type(env, specification):
            return cast
    return opaque_value(env, name, specification)


def _conversion(own: Type) -> Callable[[int], Expression] | None:
    """Between `int` and a variant without arguments, whose constructors are the numbers from 0."""
    ends = [revealed(each) for each in own.args] if (own := revealed(own)).name == "->" else []
    if ends == [BOOL, INT]:
        return _number_of_truth
    declarations = [each.declaration for each in ends if each is not INT]
    if len(declarations) != 1 or not declarations[0] or declarations[0].is_open:
        return None
    constructors = declarations[0].constructors
    if not constructors or any(each.fields for each in constructors):
        return None

    def make(at: int) -> Expression:
        if ends[0] is INT:
            cases = [Case(Constant(at, each.tag), Construct(at, [], each)) for each in constructors]
            beyond = Primitive(at, "undefined", [Constant(at, b"no constructor has this number")])
            cases.append(Case(Wildcard(at), beyond))
        else:
            cases = [Case(Constructed(at, [], each), Constant(at, each.tag)) for each in constructors]
        argument = temporary(at)
        return LibraryFunction(at, [Named(argument)], Match(at, Use(at, argument), cases))

    return make


def _number_of_truth(at: int) -> Expression:
    argument = temporary(at)
    return LibraryFunction(at, [Named(argument)], If(at, Use(at, argument), Constant(at, 1), Constant(at, 0)))


def _candidates(stdlib: Standard, primitive: str, value: str) -> Iterator[tuple[Standard, Described, str, Json]]:
    """The given `value` of the library, or without one those that are the `primitive`."""
    path, _, alike = value.rpartition(".")
    for each in [path] if alike else ["", *_MODULES.split()]:
        module: Module = stdlib
        for step in filter(None, each.split(".")):
            module = module.get("module", step)
        if isinstance(module, Standard) and isinstance(interface := module.real, Described):
            for (space, name), (_, specification) in interface.items.items():
                if space == "value" and (name == alike if alike else (specification[1] or [""])[0] == primitive):
                    yield module, interface, name, specification


def _is_instance(own: Type, general: Type, variables: dict[Type, Type]) -> bool:
    own, general = revealed(own), revealed(general)
    if not general.name:
        return _is_same(own, variables[general]) if general in variables else bool(variables.setdefault(general, own))
    return _is_alike(own, general) and all(
        _is_instance(*pair, variables) for pair in zip(own.args, general.args, strict=True)
    )


def _is_same(one: Type, other: Type) -> bool:
    one, other = revealed(one), revealed(other)
    if not one.name:
        return one is other
    return _is_alike(one, other) and all(_is_same(*pair) for pair in zip(one.args, other.args, strict=True))


def _is_alike(one: Type, other: Type) -> bool:
    """Labels do not count. Two unknown types may differ."""
    heads = [(each.name, each.declaration, len(each.args)) for each in (one, other)]
    return heads[0] == heads[1] and one is not UNKNOWN
