"""Structures and functors. A functor's body is read anew for each application, with its argument in place."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from hflz_ocaml.ir.core import (
    Binder,
    Construct,
    Definition,
    Function,
    Named,
    Opaque,
    Pattern,
    Tuple,
    Unsupported,
    Wildcard,
    temporary,
)
from hflz_ocaml.ir.predefined import CELL
from hflz_ocaml.ir.traversal import free_binders
from hflz_ocaml.ir.types import variables
from hflz_ocaml.readers.compiler.blocks import Later, Pending, Variable, forced
from hflz_ocaml.readers.compiler.declarations import Types, declare, extend
from hflz_ocaml.readers.compiler.environment import Environment, Module, Site, Unknown, Visible, name_of
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.expressions import ExpressionReader
from hflz_ocaml.readers.compiler.ordering import Operands, Recursion, RecursiveModule
from hflz_ocaml.readers.compiler.packages import Unpacked
from hflz_ocaml.readers.compiler.signatures import Interface, Narrowed, Sealed, Signature, UnknownArgument
from hflz_ocaml.readers.compiler.standard import check_unambiguous
from hflz_ocaml.readers.compiler.values import External, unsealed, use
from hflz_ocaml.readers.embedded.scopes import Dated, Key, Modelled, Space

_Entries = list[tuple[Key, Any]]


class Structure(Module):
    """`ends` has the place at which each `let` ends, and `visible` has what its `open`s add to its entries."""

    def __init__(self, env: Environment, line: int, site: Site) -> None:
        self.identity, self.is_own = env.world.shared((env.identity, line)), env.unit.is_own
        self.visible: list[tuple[Key, Any] | Later] = []
        self.ends: dict[Binder, int] = {}
        self._entries: dict[Key, Any] = {}
        self._included: list[tuple[Later, dict[Key, Any]]] = []
        self._positions: dict[Key, int] = {}
        reader = Reader(env)
        for item in env.unit.tree[line]:
            entries = reader._item(item, site._replace(visible=Visible(self.visible, len(self.visible), site.visible)))
            if item[0] == "include" and not env.unit.base:
                self._included.append((env.meanings["opened", item[1]], dict(self._entries)))
            if item[0] == "open":
                self.visible.append(env.meanings["opened", item[1]])
                continue
            if item[0] == "values":
                self.ends.update({variable.binder: env.unit.base + item[2] for _, variable in entries})
            self._entries.update(entries)
            self.visible += entries
            if item[0] == "values" and self.is_own and not site.is_local:
                after = Visible(self.visible, len(self.visible), site.visible), env.unit, env.unit.base + item[2]
                env.world.visible.update({variable.binder: after for _, variable in entries})
            if self._included and item[0] != "include":
                self._positions.update(dict.fromkeys([key for key, _ in entries], len(self._included)))

    def get(self, space: Space, name: str) -> Any:
        return forced(self._entries.get((space, name)))

    def keys(self) -> Iterable[Key]:
        return self._entries

    def dated(self, key: Key, at: int) -> Dated | None:
        for module, before in reversed(self._included[self._positions.get(key, 0) :]):
            included: Module = forced(module)
            if found := included.dated(key, at):
                check_unambiguous(at, found, forced(before.get(key)))
                return found
        return None


class Functor(Module):
    def __init__(self, env: Environment, node: Json, visible: Visible | None) -> None:
        self.env, self.node, self.is_own, self.is_applied = env, node, env.unit.is_own, False
        self._visible = visible
        self.identity = env.world.shared((env.identity, "functor", node[1], node[2]))

    def get(self, space: Space, name: str) -> Any:
        return None

    def apply(self, argument: Module | None, site: Site) -> Module:
        world, self.is_applied = self.env.world, True
        env = self.env.inner(world.shared((self.identity, argument.identity)) if argument else object())
        parameter = Interface(Signature(self.env, self.node[3]), object(), "")
        env.meanings[self.node[2]] = argument and Narrowed(argument, parameter)
        named: _Entries = [(("module", name_of(self.node[2])), env.meanings[self.node[2]])] if self.node[2] else []
        return Reader(env)._module(self.node[4], site._replace(visible=Visible([*named], None, self._visible)))


class Reader(ExpressionReader):
    def _item(self, node: Json, site: Site) -> _Entries:
        env, at = self._env, self._base + node[1]
        match node[0]:
            case "values":
                return self._values(node, site)
            case "type":
                make = partial(declare, env, node[2], node[3], site.prefix, at)
                return self._define("type constructor", node[2], Later(make))
            case "extension":
                return self._define("constructor", node[2], self._extension(at, node, site))
            case "rebind":
                return self._define("constructor", node[2], env.later("constructor", node[3]))
            case "external" if self._world.for_clients and env.unit.is_exported:
                return self._define("value", node[2], Later(partial(External, env, name_of(node[2]), node[3], at)))
            case "external":
                return self._define(
                    "value", node[2], Later(partial(env.world.external, env, name_of(node[2]), node[3]))
                )
            case "module type":
                return self._define("module type", node[2], node[3] and Signature(env, node[3]))
            case "module":
                return self._define("module", node[2], self._binding(node, site))
            case "class":
                if env.unit.is_exported:
                    env.world.classes[site.prefix + node[2]] = None
                code, unread = self._opaque(at, "a class", ["opaque", at, node[3]]), env.world.unread
                if (path := site.prefix + node[2]) in unread:  # A class that is shadowed can still run.
                    unread[f"{path} {len(unread)}"] = unread[path]
                unread[path] = code
                return []
            case "recursive":
                return self._recursive(at, node[2], site)
        module = env.meanings["opened", node[1]] = self._later(node[2], site)
        return [
            entry
            for space, ident in node[3]
            for entry in self._define(space, ident, Later(partial(_part, module, space, name_of(ident))))
        ]

    def _define(self, space: Space, ident: str | None, meaning: Any) -> _Entries:
        self._env.meanings[ident] = meaning
        return [((space, name_of(ident)), meaning)] if ident else []

    def _values(self, node: Json, site: Site) -> _Entries:
        is_own = self._env.unit.is_own
        bound = {ident: Binder(self._base + at, name_of(ident)) for ident, at, _ in node[4]}
        pending = Pending(partial(Reader(self._env)._read_values, node, bound, site.is_local), is_own or not node[5])
        site.block.parts.append(pending)
        variables = [(ident, Variable(binder, pending, is_own)) for ident, binder in bound.items()]
        return [entry for ident, variable in variables for entry in self._define("value", ident, variable)]

    def _read_values(self, node: Json, bound: dict[str, Binder], is_local: bool) -> list[Definition]:
        _, at, _, is_recursive, typed, _, line = node
        lazy_patterns, code = self._world.lazy_patterns, self._env.unit.tree[line]
        try:
            definitions = self.definitions(code, is_recursive, bound, in_expression=False)
        except Unsupported as lack:
            at += self._base
            patterns: list[Pattern] = [Wildcard(at), *map(Named, bound.values())]
            definitions = [Definition([(each, self._opaque(at, lack.construct, code))]) for each in patterns]
        definitions = self._forcing(definitions, lazy_patterns)
        if self._env.unit.is_exported and not is_local:
            self._give_types(bound, typed)
        elif self._env.unit.is_own and not is_local:
            self._world.untyped.append(partial(self._give_types, bound, typed))
        return definitions

    def _give_types(self, bound: dict[str, Binder], typed: Json) -> None:
        types = Types(self._env)
        for ident, _, number in typed:
            binder = bound[ident]
            binder.type = types.read(number)
            generics = set(types.generics)
            binder.generics = [each for each in variables([binder.type]) if each in generics]

    def _forcing(self, definitions: list[Definition], earlier_patterns: int) -> list[Definition]:
        if self._world.lazy_patterns == earlier_patterns:
            return definitions
        from hflz_ocaml.readers.laziness import force_patterns

        return force_patterns(definitions, self._world.lazy_value)

    def _extension(self, at: int, node: Json, site: Site) -> Later:
        identity = temporary(at, name_of(node[2]))

        def make() -> Any:
            constructor = extend(self._env, node[2], node[3], site.prefix, site.is_local)
            if self._env.unit.is_own:
                self._world.extensions.add(constructor)
            if site.is_local:
                self._world.identities[constructor] = identity
            return constructor

        if site.is_local:
            site.block.add(Definition([(Named(identity), Construct(at, [Tuple(at, ())], CELL))]))
        return Later(make)

    def _binding(self, node: Json, site: Site) -> Later:
        _, _, ident, written = node
        prefix = f"{site.prefix}{name_of(ident) if ident else '_'}."
        module = self._later(written, site._replace(prefix=prefix))
        if self._env.unit.is_exported and written[0] != "path" and not site.is_local:
            self._world.functors.append((prefix[:-1], module))
        return module

    def _later(self, node: Json, site: Site) -> Later:
        """Its definitions have their place in the block now, whenever it is made."""
        if node[0] == "path":
            return self._env.later("module", node[2])
        block = site.block.inner()
        block.module = Later(partial(self._module, node, site._replace(block=block)))
        return block.module

    def _recursive(self, at: int, bindings: Json, site: Site) -> _Entries:
        site.block.parts.append(group := Recursion(at))
        entries: _Entries = []
        for (_, _, ident, written), shown in bindings:
            prefix = f"{site.prefix}{name_of(ident) if ident else '_'}."
            module = self._binding(["module", 0, ident, written], site._replace(block=group.inner()))
            declared = Interface(Signature(self._env, shown), object(), prefix)
            self._env.meanings[ident] = group.member(module, declared, partial(use, self._world))
            entries += [(("module", name_of(ident)), module)] if ident else []
        return entries

    def _module(self, node: Json, site: Site) -> Module:
        env, at = self._env, self._base + node[1]
        match node[0]:
            case "path":
                return env.module(node[2])
            case "structure":
                return Structure(env, node[2], site)
            case "functor":
                return Functor(env, node, site.visible)
            case "seal":
                inside = self._module(node[2], site)
                identity = env.world.shared((env.identity, "seal", node[1], inside.identity))
                is_only_view = node[2][0] != "path"
                return Sealed(
                    inside, Signature(env, node[3]), identity, site.prefix, is_only_view, env.unit.exported_at(at)
                )
            case "unpack":
                record = temporary(at, "module")
                site.block.parts.append(pending := Pending(partial(Reader(env)._unpacking, record, node[2]), True))
                value = Variable(record, pending, is_own=False)
                shown = at if env.world.for_clients and env.unit.is_exported and not site.is_local else None
                return Unpacked(lambda at: use(env.world, at, value), Signature(env, node[3]), site.prefix, shown)
        return self._application(at, node, site)

    def _unpacking(self, record: Binder, value: Json) -> list[Definition]:
        lazy_patterns = self._world.lazy_patterns
        return self._forcing([Definition([(Named(record), self._expression(value))])], lazy_patterns)

    def _application(self, at: int, node: Json, site: Site) -> Module:
        site.block.parts.append(operands := Operands(at))
        argument = node[3] and self._module(node[3], site._replace(block=operands.inner()))
        functor = self._module(node[2], site._replace(block=operands.inner()))
        try:
            result = functor.apply(argument, site)
        except Unsupported as lack:
            site.block.add(Definition([(Wildcard(at), self._unread(at, lack.construct, argument))]))
            return Unknown("a functor's result")
        if self._world.for_clients and argument and argument.is_own and _is_supplied(result):
            code = self._unread(at, "a module that is given to a functor's argument", argument)
            site.block.add(Definition([(Wildcard(at), code)]))
        self._world.applications += [(functor, argument)] if argument else []
        key = "result", functor.identity, argument and argument.identity
        self._world.shared(key, lambda: result)
        return result

    def _unread(self, at: int, what: str, module: Module | None) -> Opaque:
        node = Opaque(at, what)
        if self._follows_unread_code and module:
            node.hidden = list(dict.fromkeys(_variables(module, set())))
        return node

    def _named_by(self, code: Json) -> list[Binder]:
        return list(dict.fromkeys(_found(_lookups(self._env, code), set())))


def _is_supplied(module: Module) -> bool:
    return _is_supplied(module.inside) if isinstance(module, Sealed) else isinstance(module, UnknownArgument)


def _variables(meaning: Any, seen: set[Module]) -> Iterator[Binder]:
    """Those that a value or a module stands for, and those that the code of its functors names."""
    while isinstance(meaning := unsealed(meaning), Sealed | Narrowed):
        meaning = meaning.inside
    if isinstance(meaning, Variable):
        meaning.definition.read()
        yield meaning.binder
    elif isinstance(meaning, Modelled):  # Such as a field of an unpacked module.
        yield from free_binders(Function(0, [], meaning.copy(0)), {})
    elif isinstance(meaning, Module) and _has_code(meaning) and meaning not in seen:
        seen.add(meaning)
        if isinstance(meaning, Functor):
            lookups = list(_lookups(meaning.env, meaning.node[4]))
        else:
            lookups = [partial(meaning.get, *key) for key in meaning.keys() if key[0] in ("value", "module")]  # noqa: SIM118
        yield from _found(lookups, seen)


def _has_code(module: Module) -> bool:
    """Of the program's or of an installed library's."""
    return module.is_own or isinstance(module, Structure | Functor | Unpacked | RecursiveModule)


def _found(lookups: Iterable[Callable[[], Any]], seen: set[Module]) -> Iterator[Binder]:
    for look_up in lookups:
        with suppress(Unsupported):
            yield from _variables(look_up(), seen)


def _lookups(env: Environment, code: Json) -> Iterator[Callable[[], Any]]:
    """For the values and modules that it names. Those that it defines itself are not found."""
    match code:
        case ["value", int(), path, *_]:
            yield partial(env.meaning, "value", path)
        case ["path", int(), path, *_]:
            yield partial(env.module, path)
        case ["structure", int(), int(line)] | ["values", int(), *_, int(line)]:
            yield from _lookups(env, env.unit.tree[line])
        case [*parts]:
            for part in parts:
                yield from _lookups(env, part)


def _part(module: Later, space: Space, name: str) -> Any:
    return (forced(module) or Unknown("a module that includes itself")).get(space, name)
