"""The constructors with which a client can neither make a value nor change one. Only those can have invariants."""

from collections.abc import Sequence
from functools import cache

from hflz_ocaml.audit.summaries.conditions.symbols import revealed
from hflz_ocaml.ir.core import Constant, Definition
from hflz_ocaml.ir.predefined import PACKAGE, TAGS, UNKNOWN
from hflz_ocaml.ir.types import Constructor, Declaration, Type, constituents, is_mutable, variables
from hflz_ocaml.ir.units import Reading


def private_constructors(reading: Reading) -> list[Constructor]:
    """They make up the representation of an abstract type, and no type that a client can look into mentions them.

    Or else their type is `private`.
    """
    shown = [each.type for each in reading.exports.values()]
    shown += [field.type for each in reading.exceptions for field in each.fields]
    parameters = [
        parameter
        for export in reading.exports.values()
        for application in export.applications
        for parameter in application.parameters
        if parameter
    ]
    shown += [member.type for each in parameters for member in each.members]
    visible = constituents(shown, into_hidden=False)
    public = {part.declaration for part in visible}
    inner = [part.declaration for part in constituents(shown) if part.declaration]
    found = [each for each in dict.fromkeys(inner) if each not in public and not each.is_open]
    if any(_hides_types(part) for part in visible) or not all(each.is_writable for each in parameters):
        # Any type with a public name may then come in. An abstract type's own definition has none.
        sealed = {(each.prefix, each.name) for each in inner if each.representation}
        found = [
            each for each in found if (each.prefix, each.name.partition(".")[0]) in sealed or reading.is_nameless(each)
        ]
    if not any(part.declaration and part.declaration.name == PACKAGE for part in visible):
        found += [each for each in inner if is_read_only(each)]
    own = [each for each in found if each.at is not None]
    inline = [record for each in own for record in _inline_records(each) if record not in public]
    return [each for declaration in dict.fromkeys(own + inline) for each in declaration.constructors if each.fields]


def is_read_only(declaration: Declaration) -> bool:
    """Whether a client can at most read its fields."""
    return declaration.privacy == {True} and not declaration.is_open


@cache
def may_refine_types(constructor: Constructor) -> bool:
    """As one of a GADT does. A `private` record looks the same, but has no type variables of its own."""
    declaration, types = constructor.declaration, [each.type for each in constructor.fields]
    is_plain = declaration.is_record and is_read_only(declaration) and set(variables(types)) <= set(declaration.params)
    return declaration.hidden and declaration.has_other_sources and not is_plain


def may_hold_code(type: Type) -> bool:
    """Whether a function can be within a value of it, other than at a type variable or an abstract parameter."""
    return any(part.name == "->" or _is_murky(part) for part in constituents([type]))


def may_define_code(unit: Definition) -> bool:
    """A variable of a file that exports nothing to clients, such as an installed library's, has no type."""
    if all(isinstance(value, Constant) for _, value in unit.bindings):
        return False
    return any(not each.type.resolved().name or may_hold_code(each.type) for each in unit.binders)


def _is_murky(type: Type) -> bool:
    own = type.declaration
    return _hides_types(type) or bool(own and (own.is_open or any(map(may_refine_types, own.constructors))))


def shows_all_code(type: Type, around: Sequence[Declaration] = ()) -> bool:
    """Whether only functions and immutable data that a client can make are around each function in it."""
    own = (type := type.resolved()).declaration
    if not may_hold_code(type):
        return True
    cases = own.constructors if own else []
    if _is_murky(type) or is_mutable(type) or any(each.is_mutable for each in cases):
        return False
    if own and (own.hidden or own.representation or not cases):
        return False
    fields = [field for each in cases if own not in around for field in each.field_types(type.args)]
    return all(shows_all_code(each, [*around, own] if own else around) for each in (*type.args, *fields))


def holds_no_code(type: Type) -> bool:
    """Whether no function of the program can be within a value of it."""
    declaration = revealed(type).declaration
    if declaration and declaration.at is None and declaration.prefix.removeprefix("Stdlib.").startswith("Bigarray."):
        return True
    parts = constituents([type])
    parameters = {each for part in parts if part.declaration for each in part.declaration.params}
    return not variables([type]) and not any(
        _hides_types(part)
        or part.name == "->"
        or (not part.name and part not in parameters)
        or (part.declaration and part.declaration.is_open)
        for part in parts
    )


def _hides_types(type: Type) -> bool:
    declaration = type.declaration
    return type is UNKNOWN or bool(declaration and (declaration is TAGS or declaration.name == PACKAGE))


def _inline_records(declaration: Declaration) -> list[Declaration]:
    pairs = [(each, field.type.declaration) for each in declaration.constructors for field in each.fields]
    return [record for each, record in pairs if record and record.name == f"{declaration.name}.{each.name}"]


def is_plain_data(type: Type) -> bool:
    """Whether no array, record that can change, function or value of an unknown type is within it."""
    return all(
        not has_state(part)
        and not _hides_types(part)
        and part.name != "->"
        and not (part.declaration and part.declaration.is_open)
        for part in constituents([type])
    )


def has_state(type: Type) -> bool:
    """Whether its values are arrays or records that can change. Bytes do not count: what they hold is not known."""
    type = revealed(type)
    return is_mutable(type) and (type.name != "bytes" or type.declaration is not None)
