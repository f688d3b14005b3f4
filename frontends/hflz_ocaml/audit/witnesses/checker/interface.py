"""List the values that a client can name, with their types.

It makes every abstract type of a functor's argument `int`.
"""

from collections.abc import Sequence
from functools import cached_property, reduce

from hflz_ocaml.audit.witnesses.checker.standard import CONTAINER, standard_recipe
from hflz_ocaml.ir import tags
from hflz_ocaml.ir.capabilities import Capabilities
from hflz_ocaml.ir.core import Definition
from hflz_ocaml.ir.predefined import EXCEPTIONS, LIST, TAGS, UNKNOWN
from hflz_ocaml.ir.types import (
    FLOAT_ARRAY,
    INT,
    STRING,
    UNIT,
    Constructor,
    Declaration,
    Type,
    function_type,
    type_parts,
    variables,
)
from hflz_ocaml.ir.units import Application, Instance, Member, Reading

_STANDARD_EXCEPTIONS = ("Exit", "Not_found", "End_of_file", "Failure", "Invalid_argument")
_FLOAT_ARRAY = Declaration("floatarray").of()


class Bounded(Type):
    """A variable for the object types that the `bound` admits."""

    def __init__(self, bound: Capabilities) -> None:
        super().__init__()
        self.bound = bound


class Interface:
    def __init__(self, reading: Reading) -> None:
        own = {each.path: each for export in reading.exports.values() for each in export.applications}
        unwritable = [each for each in own.values() if not is_writable(each) and not reading.contracts]
        self.instances = {each.path: found for each in unwritable if (found := each.instance())}
        """For a functor whose arguments no witness can write, one to modules of the library stands in."""
        self.reading = reading = reduce(_with_instance, self.instances.values(), reading)
        self.exports = reading.exports
        self.functors = {each.path: each for export in self.exports.values() for each in export.applications}
        self._applications = [*own.values(), *[each.application for each in self.instances.values()]]
        self.containers = {each.prefix + CONTAINER: each for each in self.reading.containers.values()}
        self.first_names = {name.partition(".")[0] for name in (*self.exports, *self.containers)}
        """The values and modules that a client's own names, or the standard library's, would clash with."""
        parameters = [each for functor in self.functors.values() for each in functor.parameters if each]
        self._integers = {declaration for each in parameters for declaration in each.types.values()}

    def around(self, path: str) -> list[Application]:
        """The functors that must have been applied before the path means something, outermost first."""
        if not self.functors:
            return []
        outer = [path[:end] for end, letter in enumerate(path) if letter == "."]
        return [self.functors[each] for each in outer if each in self.functors]

    @cached_property
    def exceptions(self) -> dict[str, Constructor]:
        """Those that a client's callback may raise, by the names that it writes."""
        found = {f"Stdlib.{name}": self.reading.exception(name) for name in _STANDARD_EXCEPTIONS}
        for each in self.reading.exceptions:
            is_plain = [field.type.resolved() for field in each.fields] in ([], [STRING])
            if is_plain and each.declaration is EXCEPTIONS and not each.is_supplied and not self.around(each.prefix):
                found[each.prefix + each.name] = each
        return found

    @property
    def units_of_functors(self) -> set[Definition]:
        return {unit for functor in self._applications for unit in functor.units()}

    def type_of(self, head: str | Application) -> Type:
        """With new variables. A weak variable, and a functor's demand for polymorphism, become types without values."""
        if isinstance(head, str):
            type, generics = self.exports[head].type, set(self.exports[head].generics)
        else:
            type, generics = function_type([member.type for member in members(head)], UNIT), set()
        copies = {each: Type() if each in generics else _rigid() for each in variables([type])}
        for part in type_parts([type]) if isinstance(head, str) else ():
            if isinstance(part.declaration, Capabilities) and part.declaration.admits_more:
                copies[part] = Bounded(part.declaration)
        return self._copy(type, copies)

    def field_types(self, constructor: Constructor, type: Type) -> list[Type]:
        given = dict(zip(constructor.declaration.params, type.args, strict=True))
        return [self._copy(field.type, given) for field in constructor.fields]

    def recipe_for(self, type: Type) -> tuple[str, Sequence[Type]] | None:
        """For a resolved type, with the types of the items."""
        if not type.declaration or not (container := self.reading.containers.get(type.declaration)):
            return standard_recipe(type)
        given = dict(zip(type.declaration.params, type.args, strict=True))
        return container.prefix + CONTAINER, [LIST.of(self._copy(container.element, given))]

    def concrete(self, type: Type) -> Type:
        return self._copy(type, {})

    def _copy(self, type: Type, given: dict[Type, Type]) -> Type:
        type = type.resolved()
        if not type.name or isinstance(type.declaration, Capabilities):
            is_open = not isinstance(type.declaration, Capabilities) or type.declaration.admits_more
            return given.get(type, UNKNOWN) if is_open else type
        if _is_enumeration(type.declaration):
            return tags.row([(each.name[1:], None) for each in constructors(type)])
        if type is FLOAT_ARRAY:
            return _FLOAT_ARRAY
        if type.declaration in self._integers:
            return INT
        if not type.args:
            return type
        args = [self._copy(arg, given) for arg in type.args]
        return Type(type.name, args, declaration=type.declaration, label=type.label)


def _with_instance(reading: Reading, instance: Instance) -> Reading:
    prefix = f"{instance.application.path}."
    exports = {
        name: instance.exports.get(name) if name.startswith(prefix) else own for name, own in reading.exports.items()
    }
    return reading._replace(
        units=[*reading.units, *instance.application.units()],
        exports={name: each for name, each in exports.items() if each},
        paths={**instance.paths, **reading.paths},
    )


def _is_enumeration(declaration: Declaration | None) -> bool:
    """Of tags without arguments. Such a type is the same under any name."""
    cases = declaration.constructors if declaration and not declaration.hidden else ()
    return bool(cases) and all(each.shared is not each and not each.fields for each in cases)


def _rigid() -> Type:
    return Declaration("'a").of()


def members(functor: Application) -> list[Member]:
    return [member for parameter in functor.parameters if parameter for member in parameter.members]


def is_writable(functor: Application) -> bool:
    return all(parameter is None or parameter.is_writable for parameter in functor.parameters)


def constructors(type: Type) -> Sequence[Constructor]:
    """Those that a client may write for this resolved type."""
    declaration = type.declaration
    return declaration.constructors if declaration and not declaration.hidden else ()


def is_inline(declaration: Declaration | None) -> bool:
    """The record of `C of {...}` in the type `t` is called `t.C`. It is no value by itself."""
    return bool(declaration and declaration.is_record and "." in declaration.name)


def is_exact(type: Type) -> bool:
    """Whether two types that look like this one are the same. An open row has an unknown argument that nothing uses."""
    type = type.resolved()
    if type is UNKNOWN or type.declaration is TAGS:
        return False
    is_open_row = bool(type.declaration and "`Unlisted" in type.declaration.by_name)
    return sum(not is_exact(arg) for arg in type.args) <= is_open_row
