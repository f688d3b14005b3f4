"""OCaml's types, and unification with levels."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz_chc.support.graphs import Linked, depth_first

_INNERMOST = 1 << 60


class Type(Linked):
    """`name` is `*`, `->`, that of the `declaration` or of another built-in type; a variable has none.

    Unit is the empty tuple. The `label` of an arrow is `~x`, `?x` or empty, and `?x:int` takes an `int option`.
    Unification links equal types, variables or not, so look at a type only through `resolved`. In a monomorphic
    program, a declared type also has `members`: see `flows.py`.
    """

    __slots__ = ("args", "declaration", "label", "level", "members", "name")

    def __init__(
        self,
        name: str = "",
        args: Sequence["Type"] = (),
        level: int = _INNERMOST,
        declaration: "Declaration | None" = None,
        label: str = "",
    ) -> None:
        self.name, self.args, self.level, self.declaration, self.label = name, args, level, declaration, label
        self.link = None
        self.members: dict[Constructor, Sequence[Type]] | None = None


class Field(NamedTuple):
    """An argument of a constructor, or a field of a record. `type` is over the parameters of the declaration."""

    type: Type
    name: str = ""
    mutable: bool = False


CHANNELS = ("in_channel", "out_channel")


class Declaration:
    """A variant, a record or, without constructors, an abstract type or `exn`.

    A record has one constructor, whose name is empty. The inline record of `C of {...}` is a declaration of its own.
    `prefix` is the path of the module that declares it, such as `M.N.`. Outside that module, nobody can write a value
    of a type that is `hidden`. What a signature makes abstract has a `representation`. The constructors of a type that
    `is_open`, such as `exn`, are not listed. In runs, a model that `is_faithful` has the real library's layout.
    """

    def __init__(self, name: str, arity: int = 0, prefix: str = "", at: int | None = None) -> None:
        self.name, self.prefix, self.at, self.hidden = name, prefix, at, False
        self.params = [Type() for _ in range(arity)]
        self.constructors: list[Constructor] = []
        self.by_name: dict[str, Constructor] = {}
        self.representation: Type | None = None
        self.is_open = self.is_faithful = False
        self.is_indexed = False
        """Whether it is a GADT, so that an instance of it may lack some of the constructors."""
        self.is_coercible = False
        """Whether it is a `private` abbreviation, whose values callers can coerce to its `representation`."""
        self.privacy: set[bool] = set()
        """For each signature that shows its fields, whether that is the only view of it and makes it `private`."""
        self.has_other_sources = False
        """Whether callers can get values of a `hidden` type that the types of the exports do not show."""
        self.is_only_passed_on = False
        """Whether the program has made all of those, and has put them inside an object, a package or a tag."""

    def of(self, *args: Type) -> Type:
        return Type(self.name, args, declaration=self)

    def define(self, cases: Sequence[tuple[str, Sequence[Field]]]) -> list["Constructor"]:
        """Returns the constructors in the order of their tags."""
        ordered = sorted(cases, key=lambda case: bool(case[1]))
        self.constructors = [Constructor(name, self, fields, tag) for tag, (name, fields) in enumerate(ordered)]
        self.by_name = {each.name: each for each in self.constructors}
        return self.constructors

    @property
    def is_stand_in(self) -> bool:
        """Whether it may be the model of a type that the real library lays out in another way."""
        return self.hidden and self.at is None and not self.is_faithful

    @property
    def is_channel(self) -> bool:
        """The first field of its model is a number that tells one from another."""
        return self.name in CHANNELS and self.at is None and not self.prefix

    @property
    def is_sealed(self) -> bool:
        """Whether callers cannot take its values apart."""
        return self.hidden and not self.is_coercible and (self.at is None or self.representation is not None)

    @property
    def is_record(self) -> bool:
        return len(self.constructors) == 1 and not self.constructors[0].name


class Constructor:
    """Tags count from 0 in the order of `compare`: constant constructors first. An exception's tag means nothing.

    A `local` exception, from `let exception`, has a first field that the user does not see: a `unit ref` whose
    identity tells one evaluation of the definition from another. The `original` of a constructor is itself, unless it
    is the twin that a failed read raises: see `inputs.py`. A constructor of a row stands for the tag that is `shared`
    by all rows: see `tags.py`.
    """

    refusal = ""
    """If it stands for a constructor or record of the library that has no model: the error for a use of it."""

    is_supplied = False
    """Whether it is an exception of a functor's unknown argument or of an unread unit, and so may be any other one."""

    def __init__(self, name: str, declaration: Declaration, fields: Sequence[Field] = (), tag: int = 0) -> None:
        self.name, self.declaration, self.fields, self.tag = name, declaration, fields, tag
        self.prefix, self.local, self.original = declaration.prefix, False, self
        self.shared = self

    @cached_property
    def positions(self) -> dict[str, int]:
        return {field.name: position for position, field in enumerate(self.fields)}

    @cached_property
    def is_mutable(self) -> bool:
        return any(field.mutable for field in self.fields)

    def field_types(self, args: Sequence[Type], positions: Iterable[int] | None = None) -> list[Type]:
        """Where the declaration's parameters are `args`. With `positions`, only those."""
        copies = dict(zip(self.declaration.params, args, strict=True))
        fields = self.fields if positions is None else [self.fields[position] for position in positions]
        return [substitute(field.type, copies) for field in fields]


INT, BOOL, CHAR, STRING, UNIT = Type("int"), Type("bool"), Type("char"), Type("string"), Type("*")
FLOAT, INT32, INT64, NATIVEINT, UCHAR = map(Type, ["float", "int32", "int64", "nativeint", "Uchar.t"])
BYTES = Type("bytes", (CHAR,))
"""As with arrays, there are many objects of this type, so tell it by its name."""


def array_of(element: Type) -> Type:
    return Type("array", (element,))


FLOAT_ARRAY = array_of(FLOAT)
"""`floatarray` is read as this object. Only a client's code has to tell it from any other `float array`."""


def has_cells(type: Type) -> bool:
    """Whether this resolved type is that of arrays or of byte sequences."""
    return type.name in ("array", "bytes") and not type.declaration


def is_mutable(type: Type) -> bool:
    """Whether the values of this resolved type have an identity: arrays, bytes, and records with a mutable field."""
    declaration = type.declaration
    return declaration.is_record and declaration.constructors[0].is_mutable if declaration else has_cells(type)


class Mismatch(Exception):
    """Two types do not unify. The message, which may be empty, adds to the obvious."""


def function_type(params: Sequence[Type], result: Type, labels: Sequence[str] = ()) -> Type:
    for i in reversed(range(len(params))):
        result = Type("->", (params[i], result), label=labels[i] if labels else "")
    return result


def arrows(type: Type, limit: int = _INNERMOST) -> list[Type]:
    """The function type itself, its result if that is a function type too, and so on."""
    found: list[Type] = []
    while len(found) < limit and (type := type.resolved()).name == "->":
        found.append(type)
        type = type.args[1]
    return found


def type_parts(roots: Iterable[Type]) -> list[Type]:
    """Each distinct part, resolved, from left to right."""
    return depth_first([each.resolved() for each in roots], lambda type: [each.resolved() for each in type.args])


def constituents(roots: Iterable[Type], into_functions: bool = True, into_hidden: bool = True) -> list[Type]:
    """The parts, and those of the declarations that they mention, where the parameters are still variables."""
    found: dict[Type, None] = {}
    opened: set[Declaration] = set()
    stack = list(roots)
    while stack:
        type = stack.pop().resolved()
        if type not in found:
            found[type] = None
            stack += type.args if into_functions or type.name != "->" else ()
            if (
                (declaration := type.declaration)
                and declaration not in opened
                and (into_hidden or not declaration.is_sealed)
            ):
                opened.add(declaration)
                stack += [field.type for each in declaration.constructors for field in each.fields]
                stack += [declaration.representation] if declaration.representation else []
    return list(found)


def variables(roots: Iterable[Type]) -> list[Type]:
    return [type for type in type_parts(roots) if not type.name]


def spelled(type: Type) -> object:
    """A key that equal types share."""
    type = type.resolved()
    return (type.name, type.declaration, tuple([spelled(arg) for arg in type.args])) if type.name else type


def unify(left: Type, right: Type) -> None:
    left, right = left.resolved(), right.resolved()
    if left is right:
        return
    if not left.name:
        _bind(left, right)
    elif not right.name:
        _bind(right, left)
    elif _head(left) != _head(right):
        raise Mismatch("")
    elif left.members is not None and right.members is not None:
        left.link = right  # First, since members lead back to their type.
        for one, other in zip(parts_of(left), parts_of(right), strict=True):
            unify(one, other)
    elif left.args:
        for one, other in zip(left.args, right.args, strict=True):
            unify(one, other)
        left.link = right


def _head(type: Type) -> tuple[object, ...]:
    return type.name, type.declaration, type.label, len(type.args)


def parts_of(type: Type) -> list[Type]:
    """The arguments and the members."""
    return [*type.args, *[member for members in (type.members or {}).values() for member in members]]


def _bind(variable: Type, type: Type) -> None:
    for inner in variables([type]) if type.args else () if type.name else [type]:
        if inner is variable:
            raise Mismatch("; the type would have to contain itself")
        inner.level = min(inner.level, variable.level)
    variable.link = type


def substitute(type: Type, copies: dict[Type, Type]) -> Type:
    """Replace the variables that are keys of `copies`, which also collects the parts that were copied."""
    type = type.resolved()
    if type.args and type not in copies:
        args = [substitute(arg, copies) for arg in type.args]
        copies[type] = Type(type.name, args, declaration=type.declaration, label=type.label)
    return copies.get(type, type)


def show(*types: Type) -> list[str]:
    """The types as OCaml prints them, with common names for their variables. Very deep parts are left out."""
    names = {variable: f"'{chr(ord('a') + i % 26)}{i // 26 or ''}" for i, variable in enumerate(variables(types))}
    return [_show(type, names, 0, 10) for type in types]


def _show(type: Type, names: dict[Type, str], context: int, depth: int) -> str:
    type = type.resolved()
    name = type.declaration.prefix + type.name if type.declaration else type.name
    if not type.args or (name == "bytes" and not type.declaration):
        return "unit" if name == "*" else name or names[type]
    if not depth:
        return "..."
    if name == "->":
        param = type.args[0].resolved()
        param = param.args[0] if type.label.startswith("?") and param.args else param
        label = f"{type.label.removeprefix('~')}:" if type.label else ""
        text = f"{label}{_show(param, names, 1, depth - 1)} -> {_show(type.args[1], names, 0, depth - 1)}"
        return f"({text})" if context else text
    if name != "*" and len(type.args) > 1:
        return f"({', '.join([_show(arg, names, 0, depth - 1) for arg in type.args])}) {name}"
    text = " * ".join([_show(arg, names, 2, depth - 1) for arg in type.args])
    return f"{text} {name}" if name != "*" else f"({text})" if context == 2 else text
