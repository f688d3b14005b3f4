"""Read the compiler's types, and its declarations of types and exceptions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hflz_ocaml.ir import tags
from hflz_ocaml.ir.capabilities import capabilities
from hflz_ocaml.ir.core import unsupported
from hflz_ocaml.ir.predefined import EXCEPTIONS, FORMAT, PACKAGE, REF, TAGS, UNKNOWN
from hflz_ocaml.ir.types import UNIT, Constructor, Declaration, Field, Type
from hflz_ocaml.readers.compiler.environment import Environment, name_of
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.embedded.annotations import abbreviation
from hflz_ocaml.readers.embedded.scopes import Abbreviation

_FORMAT = ["dot", ["unit", "CamlinternalFormatBasics"], "format6"]
UNLISTED = "Unlisted"


class Package(Declaration):
    """The type of first-class modules with the module type at `path`."""

    def __init__(self, env: Environment, path: Json) -> None:
        super().__init__(PACKAGE)
        self.env, self.path = env, path


class Generalised(Declaration):
    """A variant type whose constructors have result types of their own."""


class Types:
    """Reads the types of one declaration, whose parameters are `known`; or without those, the types of values."""

    def __init__(self, env: Environment, known: dict[int, Type] | None = None) -> None:
        self._env, self._is_closed, self._known = env, known is not None, dict(known or {})
        self.generics: list[Type] = []

    def read(self, number: int) -> Type:
        if number not in self._known:
            self._known[number] = UNKNOWN  # For a type that contains itself.
            self._known[number] = self._shape(number, self._env.unit.tree[number])
        return self._known[number]

    def _shape(self, number: int, node: Json) -> Type:
        match node[0]:
            case "named":
                found = named_type(self._env, node[1])
                if not found or not found.params:
                    return found.body if found else UNKNOWN
                is_abstract = found.body.declaration and found.body.declaration.representation
                args = [(is_abstract and self.capabilities(arg)) or self.read(arg) for arg in node[2]]
                return found.of(args) if len(args) == len(found.params) else UNKNOWN
            case "arrow":
                return Type("->", [self.read(node[2]), self.read(node[3])], label=node[1])
            case "tuple":
                return Type("*", [self.read(item) for item in node[1]])
            case "variable" if not self._is_closed and node[1]:
                self.generics.append(Type())
                return self.generics[-1]
            case "variable" if not self._is_closed:
                return self._env.weak.setdefault(number, Type())
            case "polymorphic":
                return self.read(node[1])
            case "tags":
                return self._row(node)
            case "package":
                key = "package", id(self._env.meaning("module type", node[1]))
                package: Package = self._env.world.shared(key, lambda: Package(self._env, node[1]))
                return package.of()
        return UNKNOWN

    def capabilities(self, number: int) -> Type | None:
        """If it is an object type whose methods all have the type `unit`."""
        node = self._env.unit.tree[number]
        if node[0] == "object" and node[1] is not None and all(is_unit for _, is_unit in node[2]):
            is_free = node[1] or not self._is_closed
            return capabilities(frozenset([name for name, _ in node[2]]), not node[1]) if is_free else None
        found = named_type(self._env, node[1]) if node[0] == "named" else None
        if isinstance(found, Synonym) and found.body in found.params:
            return self.capabilities(node[2][found.params.index(found.body)])
        return found.capabilities if isinstance(found, Synonym) else None

    def _row(self, row: Json) -> Type:
        """An open one gets two more tags: one that a run can pass, and one that no proof gets past."""
        cases = self.cases(row)
        others: list[tuple[str, Type | None]] = [("Other", None), (UNLISTED, UNKNOWN)]
        if _is_listed(row):
            return tags.row(cases)
        is_plain = not row[1] and all(len(arguments) < 2 and tag not in dict(others) for tag, arguments in row[2])
        return tags.row([*cases, *others]) if is_plain else TAGS.of()

    def cases(self, row: Json) -> list[tuple[str, Type | None]]:
        return [(tag, self.read(arguments[0]) if arguments else None) for tag, arguments in row[2]]

    def fields(self, arguments: Json) -> list[Field]:
        """Of a record, or the arguments of a constructor without an inline record."""
        if arguments[0] == "tuple":
            return [Field(self.read(item)) for item in arguments[1]]
        return [Field(self.read(type), name, mutable) for name, mutable, type in arguments[1]]


def _is_listed(row: Json) -> bool:
    """Whether it lists all the tags that its values can have, each with one type."""
    return bool(row[1]) and all(len(arguments) < 2 for _, arguments in row[2])


def revealed(type: Type) -> Type:
    """What it is behind all signatures."""
    while (declaration := type.declaration) and declaration.representation:
        type = Abbreviation(declaration.params, declaration.representation).of(type.args)
    return type


def named_type(env: Environment, path: Json) -> Abbreviation | None:
    if path == _FORMAT:  # The model's formats are not made of the real constructors.
        return abbreviation(FORMAT)
    if isinstance(path, str) or path[0] != "inline":
        found = env.meaning("type constructor", path)
        return found if isinstance(found, Abbreviation) else None
    _, owner, name = path
    constructor = constructor_of(env, owner, name) if name else extension_of(env, owner)
    env.world.finish_types()
    record = constructor.fields[-1].type.declaration
    return abbreviation(record) if record else None


def type_at(env: Environment, path: Json) -> Type:
    """With its constructors."""
    found = named_type(env, path)
    env.world.finish_types()
    return revealed(found.body) if found else UNKNOWN


def constructor_of(env: Environment, path: Json, name: str) -> Constructor:
    """That of a record has no name."""
    declaration = type_at(env, path).declaration
    if not declaration or name not in declaration.by_name:
        raise unsupported(0, f"the constructor `{name}`" if name else "this record")
    return declaration.by_name[name]


def extension_of(env: Environment, path: Json) -> Constructor:
    found = env.meaning("constructor", path)
    if not isinstance(found, Constructor):
        raise unsupported(0, f"the exception `{name_of(path) if isinstance(path, str) else path[-1]}`")
    return found


class Synonym(Abbreviation):
    """`type t = M.t`, which does not repeat the constructors."""

    capabilities: Type | None = None


def declare(env: Environment, ident: str, line: int, prefix: str, at: int | None) -> Any:
    """The meaning of a type constructor."""
    params, manifest, is_private, kind = env.unit.tree[line]
    if (env.unit.tree.header.get("name"), name_of(ident)) == ("Stdlib", REF.name):
        return abbreviation(REF)
    row = env.unit.tree[manifest] if manifest is not None else [""]
    if manifest is None or (row[0] == "tags" and _is_listed(row) and not is_private):
        return env.world.shared((env.identity, ident), partial(_nominal, env, ident, line, prefix, at))
    own = [Type() for _ in params]
    types = Types(env, dict(zip(params, own, strict=True)))
    body = types.read(manifest)
    if kind:
        return Abbreviation(own, body)
    if not is_private:
        synonym = Synonym(own, body)
        synonym.capabilities = types.capabilities(manifest)
        return synonym
    return env.world.shared((env.identity, ident), partial(abstract, name_of(ident), prefix, Abbreviation(own, body)))


def abstract(name: str, prefix: str, inside: Abbreviation, at: int | None = None) -> Abbreviation:
    declaration = Declaration(name, prefix=prefix, at=at)
    declaration.params, declaration.representation, declaration.hidden = list(inside.params), inside.body, True
    return abbreviation(declaration)


def _nominal(env: Environment, ident: str, line: int, prefix: str, at: int | None) -> Abbreviation:
    params, _, is_private, kind = env.unit.tree[line]
    is_generalised = kind and kind[0] == "variant" and any(result is not None for _, _, result in kind[1])
    declaration = (Generalised if is_generalised else Declaration)(name_of(ident), len(params), prefix, at)
    is_beyond_runs = bool(is_generalised or (kind and _has_polymorphic_field(env, kind)))
    declaration.hidden, declaration.has_other_sources = is_private or is_beyond_runs, is_beyond_runs and not is_private
    declaration.is_open = kind == ["open"]
    env.world.unfinished.append(partial(_fill, env, line, declaration))
    return abbreviation(declaration)


def _has_polymorphic_field(env: Environment, kind: Json) -> bool:
    records = [arguments for _, arguments, _ in kind[1]] if kind[0] == "variant" else [kind]
    types = [type for each in records if each[0] == "record" for _, _, type in each[1]]
    return any(env.unit.tree[type][0] == "polymorphic" for type in types)


def _fill(env: Environment, line: int, declaration: Declaration) -> None:
    params, manifest, _, kind = env.unit.tree[line]
    if manifest is not None:
        known = dict(zip(params, declaration.params, strict=True))
        tags.define_row(declaration, Types(env, known).cases(env.unit.tree[manifest]))
    elif kind and kind[0] != "open":
        declaration.define(cases_of(env, line, declaration))


def cases_of(env: Environment, line: int, declaration: Declaration) -> list[tuple[str, Sequence[Field]]]:
    params, _, _, kind = env.unit.tree[line]
    if kind[0] == "record":
        return [("", Types(env, dict(zip(params, declaration.params, strict=True))).fields(kind))]
    cases: list[tuple[str, Sequence[Field]]] = []
    for name, arguments, result in kind[1]:
        declaration.is_indexed |= result is not None
        own = params if result is None else env.unit.tree[result][2]
        pairs = zip(own, declaration.params, strict=True)
        types = Types(env, {number: param for number, param in pairs if env.unit.tree[number][0] == "variable"})
        cases.append((name, _arguments(types, arguments, declaration, name)))
    return cases


def _arguments(types: Types, arguments: Json, owner: Declaration, name: str) -> list[Field]:
    if arguments[0] == "tuple":
        return types.fields(arguments)
    record = Declaration(f"{owner.name}.{name}")
    record.params = owner.params
    record.define([("", types.fields(arguments))])
    return [Field(record.of(*owner.params))]


def extend(env: Environment, ident: str, specification: Json, prefix: str, is_local: bool) -> Constructor:
    """A new exception, or a new constructor of another open type."""
    path, arguments = specification
    found = named_type(env, path)
    owner = revealed(found.body).declaration if found else None
    owner = owner if owner and owner.is_open else EXCEPTIONS
    fields = [
        *([Field(REF.of(UNIT))] if is_local else []),
        *_arguments(Types(env, {}), arguments, owner, name_of(ident)),
    ]
    constructor = Constructor(name_of(ident), owner, fields)
    constructor.prefix, constructor.local = prefix, is_local
    return constructor
