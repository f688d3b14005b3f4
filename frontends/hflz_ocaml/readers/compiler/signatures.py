"""Modules as module types show them: one behind a signature, and one of which only the signature is known."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any, NamedTuple

from hflz_ocaml.ir.core import (
    Apply,
    Expression,
    ForeignCode,
    LibraryFunction,
    Named,
    Supplied,
    Untyped,
    Use,
    temporary,
    unsupported,
)
from hflz_ocaml.ir.places import file_of
from hflz_ocaml.ir.types import BOOL, INT, Constructor, Declaration, Type, arrows, spelled
from hflz_ocaml.ir.units import Member, Parameter
from hflz_ocaml.readers.compiler.blocks import Later
from hflz_ocaml.readers.compiler.declarations import Types, abstract, cases_of, declare, extend, revealed
from hflz_ocaml.readers.compiler.environment import Environment, Module, Site, Unknown, name_of
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.guards import guarded
from hflz_ocaml.readers.compiler.values import Shown
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Dated, Key, Modelled, Space


class Signature(NamedTuple):
    """A module type, and the environment of its paths."""

    env: Environment
    node: Json

    def resolved(self) -> "Signature":
        """Without a name at its head. An abstract module type has the tag `named` still."""
        if self.node[0] != "named":
            return self
        found = self.env.meaning("module type", self.node[1])
        return found.resolved() if isinstance(found, Signature) else self


class Described(Module):
    """The items of its signature refer to each other through its `owner`, which may have better meanings."""

    def __init__(self, signature: Signature, identity: object, prefix: str) -> None:
        self._signature, self.identity, self.prefix = signature, identity, prefix
        self.owner: Module = self
        self._made: dict[Key, Later] = {}

    @cached_property
    def signature(self) -> Signature:
        return self._signature.resolved()

    @cached_property
    def items(self) -> dict[Key, tuple[str, Json]]:
        env, node = self.signature
        listed = env.unit.tree[node[1]] if node[0] == "signature" else []
        return {(space, name_of(ident)): (ident, specification) for space, ident, specification in listed}

    @cached_property
    def env(self) -> Environment:
        env = self.signature.env.inner(self.identity)
        for (space, name), (ident, _) in self.items.items():
            if space != "value":
                env.meanings[ident] = Later(partial(self.owner.get, space, name))
        return env

    def keys(self) -> Iterable[Key]:
        return self.items

    def get(self, space: Space, name: str) -> Any:
        if (key := (space, name)) not in self.items:
            return self._missing(space, name)
        if key not in self._made:
            self._made[key] = Later(partial(self._item, space, name, *self.items[key]))
        return self._made[key].value()

    def _missing(self, space: Space, name: str) -> Any:
        return None

    def _item(self, space: Space, name: str, ident: str, specification: Json) -> Any:
        if space == "module" and specification[0] == "alias":
            return self.env.module(specification[1])
        if space == "module type" and specification:
            return Signature(self.env, specification)
        return self._make(space, name, ident, specification)

    @abstractmethod
    def _make(self, space: Space, name: str, ident: str, specification: Json) -> Any: ...

    def _result(self, argument: Module | None) -> Signature:
        """The module type of an application of this functor."""
        env, node = self.signature
        if node[0] != "functor":
            return self.signature
        inner = env.inner(env.world.shared((self.identity, argument.identity)) if argument else object())
        inner.meanings[node[1]] = argument
        return Signature(inner, node[3])


class Sealed(Described):
    """If it `is_only_view`, nothing else can name the module inside. Its abstract types are declared `at`."""

    def __init__(
        self,
        inside: Module,
        signature: Signature,
        identity: object,
        prefix: str,
        is_only_view: bool,
        at: int | None = None,
    ) -> None:
        super().__init__(signature, identity, prefix)
        self.inside, self.is_own, self._is_only_view, self._at = inside, inside.is_own, is_only_view, at
        if self.is_exported:
            signature.env.world.signatures.append(self)

    @property
    def is_exported(self) -> bool:
        return self._at is not None

    @property
    def file(self) -> int | None:
        return None if self._at is None else file_of(self._at)

    def shows_fields(self, declaration: Declaration) -> bool:
        """Whether the fields of this type get the types that the signature gives them."""
        return self._is_only_view and declaration.prefix == self.prefix

    def dated(self, key: Key, at: int) -> Dated | None:
        """Every version has what a signature lists, but it may not be the same."""
        if key in self.items:
            self.inside.dated(key, at)
        return None

    def apply(self, argument: Module | None, site: Site) -> Module:
        result = self._result(argument)
        return Sealed(
            self.inside.apply(argument, site), result, result.env.identity, site.prefix, self._is_only_view, self._at
        )

    def _missing(self, space: Space, name: str) -> Any:
        return self.inside.get(space, name)

    def _make(self, space: Space, name: str, ident: str, specification: Json) -> Any:
        inside, world = self.inside.get(space, name), self.env.world
        if space == "value" and inside is not None:
            return Shown(inside, self.env, specification)
        if space == "module" and inside is not None:
            identity, signature = world.shared((self.identity, name)), Signature(self.env, specification)
            return Sealed(inside, signature, identity, f"{self.prefix}{name}.", self._is_only_view, self._at)
        if space != "type constructor":
            return inside
        _, manifest, is_private, kind = self.env.unit.tree[specification]
        if not isinstance(inside, Abbreviation) or (manifest is not None and not kind and not is_private):
            return declare(self.env, ident, specification, self.prefix, None)
        if not kind:
            made = world.shared((self.identity, ident), partial(abstract, name, self.prefix, inside, self._at))
            made.body.declaration.is_coercible |= manifest is not None
            if self.is_exported:
                world.sealed.append(made.body.declaration)
            return made
        if manifest is None and (declaration := revealed(inside.body).declaration):
            declaration.hidden |= is_private
            declaration.privacy.add(bool(is_private) and self.shows_fields(declaration))
            declaration.has_other_sources |= is_private and not self._is_only_view
            if is_private and self.is_exported:
                world.sealed.append(declaration)
            if kind[0] != "open" and self.shows_fields(declaration):
                world.unfinished.insert(0, partial(self._show_fields, declaration, specification))
        return inside

    def _show_fields(self, declaration: Declaration, line: int) -> None:
        """A caller can put into a field only what the signature lets it make."""
        for name, fields in cases_of(self.env, line, declaration):
            constructor = declaration.by_name[name]
            record = fields[0].type.declaration if len(fields) == 1 else None
            if record and record.name == f"{declaration.name}.{name}":
                inline = constructor.fields[0].type.declaration
                assert inline
                constructor, fields = inline.constructors[0], record.constructors[0].fields
            constructor.fields = fields


class Narrowed(Module):
    """The argument of a functor. Its `keys` are only those of the `parameter`."""

    def __init__(self, inside: Module, parameter: Module) -> None:
        self.inside, self._parameter = inside, parameter
        self.identity, self.is_own = inside.identity, inside.is_own

    def keys(self) -> Iterable[Key]:
        return self._parameter.keys()

    def get(self, space: Space, name: str) -> Any:
        found = self.inside.get(space, name)
        if space == "module" and found is not None and (space, name) in self.keys():
            return Narrowed(found, self._parameter.get(space, name))
        return found

    def apply(self, argument: Module | None, site: Site) -> Module:
        return self.inside.apply(argument, site)

    def dated(self, key: Key, at: int) -> Dated | None:
        return self.inside.dated(key, at)


class Interface(Described):
    """Its values are opaque, and `opaque(at, path, is_external)` makes that node."""

    opaque: Callable[[int, str, bool], Expression] = staticmethod(ForeignCode)

    def apply(self, argument: Module | None, site: Site) -> Module:
        result = self._result(argument)
        return self._part(result, result.env.identity, site.prefix)

    def _part(self, signature: Signature, identity: object, prefix: str) -> Module:
        return type(self)(signature, identity, prefix)

    def _missing(self, space: Space, name: str) -> Any:
        return Unknown(f"the module `{self.prefix[:-1]}`").get(space, name)

    def _make(self, space: Space, name: str, ident: str, specification: Json) -> Any:
        match space:
            case "value":
                return opaque_value(self.env, self.prefix + name, specification, self.opaque)
            case "type constructor":
                return declare(self.env, ident, specification, self.prefix, None)
            case "constructor":
                return extend(self.env, ident, specification, self.prefix, is_local=False)
            case "module":
                identity = self.env.world.shared((self.identity, name))
                return self._part(Signature(self.env, specification), identity, f"{self.prefix}{name}.")
        return None

    def _supplied(self, ident: str, specification: Json) -> Constructor | None:
        """None if it has an inline record, since its other names would each have a type of their own for that."""
        if specification[1][0] == "record":
            return None
        made = extend(self.env, ident, specification, self.prefix, is_local=False)
        made.is_supplied = True
        return made


class Foreign(Interface):
    """A unit without a typed tree."""

    opaque = staticmethod(Untyped)

    def apply(self, argument: Module | None, site: Site) -> Module:
        raise unsupported(0, f"the functor `{self.prefix[:-1]}`, which has no typed tree,")

    def _make(self, space: Space, name: str, ident: str, specification: Json) -> Any:
        if space == "value" and specification[1]:
            return self.env.world.external(self.env, self.prefix + name, specification)
        if space != "constructor" or self.prefix == "Unix.":
            return super()._make(space, name, ident, specification)
        # Only an audit allows for an exception that is another name for any other.
        return self._supplied(ident, specification) if self.env.world.for_clients else None


class UnknownArgument(Interface):
    """Of a functor."""

    def _make(self, space: Space, name: str, ident: str, specification: Json) -> Any:
        if space == "constructor":
            return self._supplied(ident, specification)
        if space != "value":
            return super()._make(space, name, ident, specification)

        def supplied(at: int, what: str, is_external: bool) -> Expression:
            node = Supplied(at, what, is_external)
            node.member = self._members[name]
            return node

        return opaque_value(self.env, self.prefix + name, specification, supplied)

    @cached_property
    def _members(self) -> dict[str, Member]:
        types = {
            name: Types(self.env).read(own[0]) for (space, name), (_, own) in self.items.items() if space == "value"
        }
        return {name: Member(self.prefix + name, type, _law(name, type)) for name, type in types.items()}

    def described(self) -> Parameter:
        types, aliases, members = dict[str, Declaration](), dict[str, Type](), list(self._members.values())
        is_writable = self.signature.node[0] == "signature"
        for (space, name), (_, specification) in self.items.items():
            if space == "type constructor":
                params, manifest, is_private, kind = self.env.unit.tree[specification]
                body = self.get(space, name).body
                if manifest is None and not kind:
                    types[name] = body.declaration
                elif not (params or is_private or kind):
                    aliases[name] = body
                else:
                    is_writable = False
            elif space == "module" and isinstance(module := self.get(space, name), UnknownArgument):
                inner = module.described()
                types.update({f"{name}.{path}": each for path, each in inner.types.items()})
                aliases.update({f"{name}.{path}": each for path, each in inner.aliases.items()})
                members += inner.members
                is_writable &= inner.is_writable
            else:
                is_writable &= space == "value" and not specification[1]
        return Parameter(self.prefix[:-1], types, aliases, members, is_writable)


def _law(name: str, type: Type) -> str:
    steps = arrows(type)
    params, result = [spelled(each.args[0]) for each in steps], steps and steps[-1].args[1]
    if name in ("hash", "seeded_hash"):
        return "hash" if result is INT and len(params) < 3 else ""
    if len(params) != 2 or params[0] != params[1]:
        return ""
    return "order" if name == "compare" and result is INT else "equality" if name == "equal" and result is BOOL else ""


_OF_THE_RUNTIME = ("%caml_", "%ostype_", "%big_endian", "%word_size", "%int_size", "%max_wosize", "%backend_type")
"""The primitives that are C in bytecode."""


def opaque_value(
    env: Environment, path: str, specification: Json, opaque: Callable[[int, str, bool], Expression] = ForeignCode
) -> Modelled:
    """A function is opaque only once it has all its arguments."""
    from hflz_ocaml.library.c_functions import C_FUNCTIONS

    number, primitive, _ = specification
    arity, node = 0, env.unit.tree[number]
    while node[0] == "arrow" and arity < (primitive[1] if primitive else 100):
        arity, node = arity + 1, env.unit.tree[node[3]]
    is_external = bool(primitive) and (not primitive[0].startswith("%") or primitive[0].startswith(_OF_THE_RUNTIME))
    what = f"the C function `{primitive[0]}`" if is_external else f"`{path}`"

    def make(at: int) -> Expression:
        params, node = (
            [temporary(at) for _ in range(arity)],
            opaque(at, what, is_external or (not primitive and path in C_FUNCTIONS)),
        )
        call = Apply(at, node, [Use(at, each) for each in params])
        name, type = primitive[0] if primitive else path, partial(Types(env).read, number)
        if env.world.for_clients and isinstance(node, ForeignCode):
            node.signature = type()
        body = guarded(env.world, name, type, params, call) if env.world.for_clients else call
        return LibraryFunction(at, [Named(each) for each in params], body) if params else node

    return Modelled(make)
