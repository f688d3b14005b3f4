"""Find the exports of a library, and apply each exported functor to unknown arguments."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from hflz_ocaml.ir.core import Binder, Definition, Named, Unsupported
from hflz_ocaml.ir.types import Constructor, Declaration, Type, variables
from hflz_ocaml.ir.units import Application, Container, Export, Instance, Parameter
from hflz_ocaml.readers.compiler.blocks import Block, Variable
from hflz_ocaml.readers.compiler.declarations import Synonym, Types, revealed
from hflz_ocaml.readers.compiler.environment import Module, Site, World
from hflz_ocaml.readers.compiler.escapes import through_argument
from hflz_ocaml.readers.compiler.signatures import Described, Narrowed, Sealed, Signature, UnknownArgument
from hflz_ocaml.readers.compiler.structures import Functor
from hflz_ocaml.readers.compiler.values import Shown, Unbound, unsealed, use
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Key

_Applications = tuple[Application, ...]


class Clients:
    """What has several names gets the shortest. The `block` takes the definitions that only clients cause."""

    def __init__(self, world: World, block: Block) -> None:
        self._world, self._block = world, block
        self.exports: dict[str, Export] = {}
        self.paths: dict[Declaration, str] = {}
        self.containers: dict[Declaration, Container] = {}
        self.exceptions: dict[Constructor, list[str]] = {}
        self._waiting: list[tuple[tuple[bool, int, int], Module, str, _Applications]] = []
        self._numbers, self._seen = count(), set[object]()
        self._binders: dict[int, Binder] = {}
        self._names: dict[Module, str] = {}
        """Of the modules outside functors."""

    def explore(self, modules: Sequence[tuple[Module, str]]) -> None:
        """Each has a prefix."""
        for module, prefix in modules:
            self._wait(module, prefix, ())
        self._visit_waiting()
        for constructor, names in self.exceptions.items():
            is_misnamed = constructor in self._world.extensions and constructor.prefix + constructor.name not in names
            if is_misnamed and (own := [each for each in names if f".{each}".endswith(f".{constructor.name}")]):
                constructor.prefix = own[0].removesuffix(constructor.name)

    def _visit_waiting(self) -> None:
        while self._waiting:
            _, module, prefix, applications = heapq.heappop(self._waiting)
            if module not in self._seen:
                self._seen.add(module)
                if prefix and not applications:
                    self._names[module] = prefix[:-1]
                self._module(module, prefix, applications)

    def _wait(self, module: Module, prefix: str, applications: _Applications) -> None:
        rank = "__" in prefix, prefix.count("."), next(self._numbers)
        heapq.heappush(self._waiting, (rank, module, prefix, applications))

    def _module(self, module: Module, prefix: str, applications: _Applications) -> None:
        if _parameter_of(module):
            instance = partial(self._instance, module)
            module, application = self._applied(module, prefix)
            applications += (application._replace(instance=instance),)
        for key in list(module.keys()):
            try:
                meaning = module.get(*key) if key[0] != "module type" else None
            except Unsupported:
                continue
            self._item(key, meaning, prefix, applications, module)

    def _applied(self, module: Module, prefix: str) -> tuple[Module, Application]:
        block, parameters = self._block.inner(), list[Parameter | None]()
        while found := _parameter_of(module):
            name, signature = found
            argument = UnknownArgument(signature, object(), f"{name}.") if signature.node else None
            parameters.append(argument.described() if argument else None)
            self._world.supplied += through_argument(argument) if argument else ()
            module = module.apply(argument, Site(block, prefix))
        block.settle()
        self._world.supplied += [each.type for own in parameters if own for each in own.members]
        return module, Application(prefix[:-1], parameters, block.definitions)

    def _instance(self, functor: Module) -> Instance | None:
        if functor not in self._names:
            return None
        block, path, module, exceptions = Block(), self._names[functor], functor, dict[Constructor, str]()
        arguments = []
        while found := _parameter_of(module):
            name, signature = found
            if not signature.node or not (argument := self._fitting(signature.resolved())):
                return None
            arguments.append(self._names[argument])
            exceptions |= _exceptions(UnknownArgument(signature, object(), f"{name}."), argument)
            distinct = Narrowed(argument, argument)
            distinct.identity = object()  # A signature may hide that the library's application has the same types.
            module = module.apply(distinct, Site(block, f"{path}."))
        block.settle()
        application = Application(path, (), block.definitions, arguments=arguments)
        inner = Clients(self._world, block)
        inner._seen.update(self._seen)
        inner._wait(module, f"{path}.", (application,))
        inner._visit_waiting()
        self._world.finish_types()
        return Instance(application, inner.exports, inner.paths, exceptions)

    def _fitting(self, signature: Signature) -> Module | None:
        """One that a client can name, and that the library has passed for this very module type."""
        for functor, argument in self._world.applications:
            if argument in self._names and (own := _parameter_of(functor)) and own[1].resolved() == signature:
                return argument
        return None

    def _item(self, key: Key, meaning: Any, prefix: str, applications: _Applications, owner: Module) -> None:
        space, name = key
        if space == "module" and isinstance(meaning, Module) and meaning.is_own:
            self._wait(meaning, f"{prefix}{name}.", applications)
        elif space == "module" and isinstance(meaning, Module) and ("value", "of_seq") in meaning.keys():  # noqa: SIM118
            with suppress(Unsupported):
                self._container(meaning, f"{prefix}{name}.")
        elif space == "constructor" and isinstance(meaning, Constructor):
            self.exceptions.setdefault(meaning, []).append(prefix + name)
        elif space == "type constructor" and isinstance(meaning, Abbreviation):
            declaration = revealed(meaning.body).declaration
            if declaration and not isinstance(meaning, Synonym) and _shows_constructors(owner, name, declaration):
                self.paths.setdefault(declaration, prefix)
        elif space == "value" and (export := self._export(name, meaning)):
            identity = export.binder, _shape(export.type)
            if identity not in self._seen:
                self._seen.add(identity)
                self.exports[prefix + name] = export._replace(applications=applications)

    def _container(self, module: Module, prefix: str) -> None:
        listed = {name for space, name in list(module.keys()) if space == "type constructor"}
        own = {name: module.get("type constructor", name) for name in listed & {"t", "key", "elt"}}
        declaration = own["t"].body.declaration if len(own) == 2 and isinstance(own.get("t"), Abbreviation) else None
        if declaration and isinstance(key := own.get("key") or own.get("elt"), Abbreviation) and not key.params:
            element = Type("*", [key.body, *declaration.params]) if declaration.params else key.body
            container = Container(prefix, element, lambda: use(self._world, 0, module.get("value", "of_seq")))
            self.containers.setdefault(declaration, container)

    def _export(self, name: str, meaning: Any) -> Export | None:
        inside = unsealed(meaning)
        if isinstance(inside, Variable):
            binder = inside.binder if inside.is_own else None
        else:
            binder = self._bound(name, meaning)
        if binder and isinstance(meaning, Shown):
            type = Types(meaning.env).read(meaning.number)
            return Export(binder, type, variables([type]), meaning.declared)
        return Export(binder, binder.type, binder.generics) if binder else None

    def _bound(self, name: str, meaning: Any) -> Binder | None:
        """An `external`, or a value of an unpacked module, has no variable, so it gets one."""
        while isinstance(meaning, Shown) and not isinstance(meaning, Unbound):
            meaning = meaning.value
        if not isinstance(meaning, Unbound):
            return None
        if id(meaning) not in self._binders:
            self._binders[id(meaning)] = binder = Binder(meaning.at, name)
            binder.type = Types(meaning.env).read(meaning.number)
            binder.generics = variables([binder.type])
            self._block.add(Definition([(Named(binder), use(self._world, binder.at, meaning))]))
        return self._binders[id(meaning)]


def _parameter_of(module: Module) -> tuple[str, Signature] | None:
    """Of a functor whose code is at hand, as its outermost signature has it. That of `()` has no node."""
    inside = module
    while isinstance(inside, Sealed):
        inside = inside.inside
    if not isinstance(inside, Functor):
        return None
    env, ident, node = inside.env, inside.node[2], inside.node[3]
    if isinstance(module, Sealed):
        if module.signature.node[0] != "functor":
            return None
        env, (_, shown, node, _) = module.signature
        ident = shown or ident
    return ident.rpartition("_")[0] if ident else "_", Signature(env, node)


def _exceptions(parameter: UnknownArgument, argument: Module) -> dict[Constructor, str]:
    found = {}
    for space, name in parameter.items:
        if space == "constructor":
            found[argument.get(space, name)] = parameter.prefix + name
        elif space == "module" and isinstance(inner := parameter.get(space, name), UnknownArgument):
            found |= _exceptions(inner, argument.get(space, name))
    return found


def _shows_constructors(owner: Module, name: str, declaration: Declaration) -> bool:
    if isinstance(owner, Described):
        return bool(owner.env.unit.tree[owner.items["type constructor", name][1]][3])
    return name == declaration.name


def _shape(type: Type) -> tuple[object, ...]:
    """A key that types share if they differ only in the names of their variables."""
    ranks = {variable: rank for rank, variable in enumerate(variables([type]))}

    def words(part: Type) -> Iterator[object]:
        part = part.resolved()
        yield ranks.get(part) if not part.name else (part.name, part.declaration, part.label, len(part.args))
        for arg in part.args:
            yield from words(arg)

    return tuple(words(type))
