"""The types of a monomorphic program, which also say where values can flow.

Each function, array and declared type is inferred as an object of its own, whose `members` are the types of its
fields, and objects are linked only by unification. So a value can get from one place to another only if their types
are one object. A type that is still a variable has no values.
"""

from collections.abc import Sequence

from hflz_ocaml.ir.core import Argument, Construct, Definition, Expression, Pattern, Primitive, unsupported
from hflz_ocaml.ir.inference import Inference
from hflz_ocaml.ir.numbers import FIXED
from hflz_ocaml.ir.predefined import BUILT_IN_EXCEPTIONS, EXCEPTIONS
from hflz_ocaml.ir.primitives import EQUALITIES, IDENTITIES
from hflz_ocaml.ir.types import INT, Constructor, Type, is_mutable, parts_of, spelled, unify, variables

_DEEPEST_IN_ITSELF = 8

_Open = dict[tuple[object, ...], Type]


class Flows(Inference):
    def __init__(self) -> None:
        super().__init__()
        self._exceptions: Type | None = None
        self._shared: dict[object, Type] = {}
        self._recursive: set[Type] = set()
        self._depths: dict[object, int] = {}

    def _expect(self, node: Expression | Pattern, actual: Type, expected: Type, in_pattern: bool = False) -> None:
        unify(expected, actual)

    def _generalise(self, definition: Definition, types: Sequence[Type]) -> None:
        pass

    def _instance(self, types: Sequence[Type]) -> list[Type]:
        known: dict[Type, Type] = {}
        return [self._expand(type, known, {}) for type in types]

    def _fields(self, constructor: Constructor, known: Type, only: int | None = None) -> tuple[Type, Sequence[Type]]:
        type, declaration = known.resolved(), constructor.declaration
        if type.declaration is not declaration:
            (type,) = self._instance([declaration.of(*declaration.params)])
        assert type.members is not None
        if constructor not in type.members:
            type.members[constructor] = self._instance([field.type for field in constructor.fields])
        return type, type.members[constructor] if only is None else [type.members[constructor][only]]

    def _argument(self, argument: Argument) -> Type:
        """Mutable parts of one type may be the same value, so they get one object."""
        (type,) = self._instance([argument.shape])
        for variable, original in zip(argument.variables, argument.variable_types, strict=True):
            unify(variable.type, self._expand(original, dict.fromkeys(variables([original]), INT), {}))
        for part in within([type, *[each.type for each in argument.variables]]):
            if is_mutable(part):
                unify(part, self._shared.setdefault(spelled(part), part))
        return type

    def _expand(self, type: Type, known: dict[Type, Type], open: _Open) -> Type:
        """`open` has the declared types that are being expanded, to which their members may lead back."""
        type = type.resolved()
        declaration = type.declaration
        if not type.name:
            return known.setdefault(type, Type())
        if declaration is EXCEPTIONS:
            return self._exception_type()
        args = [self._expand(arg, known, open) for arg in type.args]
        if declaration is None:
            return Type(type.name, args) if args else type
        inner = dict(zip(declaration.params, args, strict=True))
        if declaration.representation:
            return self._expand(declaration.representation, inner, open)
        if (key := (declaration, *args)) in open:
            self._recursive.add(open[key])
            return open[key]
        self._depths[declaration] = depth = self._depths.get(declaration, 0) + 1
        if depth > _DEEPEST_IN_ITSELF and declaration.at is not None:
            raise unsupported(
                declaration.at, f"the type `{type.name}`, which contains ever larger instances of itself,"
            )
        result = open[key] = declaration.of(*args)
        result.members = {
            each: [self._expand(field.type, inner, open) for field in each.fields] for each in declaration.constructors
        }
        self._depths[declaration] -= 1
        if result not in self._recursive:
            del open[key]
        return result

    def _exception_type(self) -> Type:
        if self._exceptions is None:
            self._exceptions = EXCEPTIONS.of()
            self._exceptions.members = {}
            for constructor in BUILT_IN_EXCEPTIONS:
                self._fields(constructor, self._exceptions)
        return self._exceptions


def within(roots: Sequence[Type], into_functions: bool = True) -> list[Type]:
    """The types and all their parts and members, resolved, in a fixed order."""
    found: dict[Type, None] = {}
    stack = list(roots)[::-1]
    while stack:
        type = stack.pop().resolved()
        if type not in found:
            found[type] = None
            stack += parts_of(type)[::-1] if into_functions or type.name != "->" else ()
    return list(found)


def is_shallow(comparison: Primitive) -> bool:
    """Against a constant constructor, only the top of the other operand is looked at."""
    return any(isinstance(arg, Construct) and not arg.items for arg in comparison.args)


def check_comparison(comparison: Primitive) -> None:
    """Refuse the comparisons whose result depends on how OCaml lays out values."""
    at, operand, shallow = comparison.at, comparison.args[0].type.resolved(), is_shallow(comparison)
    if comparison.name in IDENTITIES:
        blocks = operand.name in ("string", "->", "float", *FIXED) or any((operand.members or {}).values())
        if not shallow and not is_mutable(operand) and (blocks or (operand.name == "*" and operand.args)):
            raise unsupported(at, "physical equality of immutable data")
        return
    for part in [operand] if shallow else within([operand]):
        if part.name == "->":
            raise unsupported(at, "comparison of functions")
        if part.declaration is EXCEPTIONS and comparison.name not in EQUALITIES:
            raise unsupported(at, "ordering of exceptions")
        if part.declaration and part.declaration.hidden and part.declaration.at is None:
            raise unsupported(at, f"comparison of values of the type `{part.declaration.prefix}{part.name}`")


def may_be_cyclic(type: Type) -> bool:
    return any(is_mutable(part) and part in within(parts_of(part)) for part in within([type]))
