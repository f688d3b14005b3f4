"""A program: a script or compiled units, and the other units that they reach."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from hflz_chc.support.graphs import components
from hflz_ocaml.ir.contracts import Scopes
from hflz_ocaml.ir.core import Binder, Definition, Expression, ProgramError, Unsupported
from hflz_ocaml.ir.places import Places, file_of
from hflz_ocaml.ir.traversal import named
from hflz_ocaml.ir.types import Declaration, variables
from hflz_ocaml.ir.units import Export, Reading
from hflz_ocaml.readers.compiler.blocks import Block, Later, Variable, forced
from hflz_ocaml.readers.compiler.declarations import Types
from hflz_ocaml.readers.compiler.environment import Environment, Module, Site, Unit, Unknown, Visible, World
from hflz_ocaml.readers.compiler.exported import Json, Tree, message_of
from hflz_ocaml.readers.compiler.finding import Finder
from hflz_ocaml.readers.compiler.signatures import Foreign, Interface, Sealed, Signature, UnknownArgument
from hflz_ocaml.readers.compiler.standard import Stdlib, adopted
from hflz_ocaml.readers.compiler.structures import Functor, Structure
from hflz_ocaml.readers.compiler.toolchain import Toolchain
from hflz_ocaml.readers.compiler.values import Shown, unsealed, use
from hflz_ocaml.readers.embedded.annotations import abbreviation
from hflz_ocaml.readers.embedded.library import Library
from hflz_ocaml.readers.embedded.literals import Literals, line_ends
from hflz_ocaml.readers.embedded.scopes import Key, Space

if TYPE_CHECKING:
    from hflz_ocaml.readers.compiler.clients import Clients

_START = (
    "the installed libraries start without failing",
    "their start-up code gives `at_exit` no function that fails, and changes no other state of the standard library",
)
_LINKING = "only the units that the build shows are linked, and the order of independent libraries does not matter"


class Root(NamedTuple):
    """A `.cmt` all of whose definitions run. Callers name its values after the `prefix`, unless that is `None`."""

    path: str
    prefix: str | None = ""
    is_visible: bool = True
    """If not, callers reach its values only where another root exports them."""
    ignores_interface: bool = False
    client_prefix: str = ""
    """Replaces the `prefix` in a reading for clients: a main module is to them a module like any other."""


class Loader(World):
    def __init__(self, finder: Finder, places: Places, overflow: bool, for_clients: bool = False) -> None:
        super().__init__(overflow, for_clients)
        self._finder, self._places, self.library = finder, places, Library(overflow)
        self._stdlib = Stdlib(self, self.library, finder.library, self._standard_interface)
        self._units: dict[str, Module] = {}
        self._blocks: dict[Unit, Block] = {}
        self._library_state: set[Binder] = set()
        self._structures: dict[Unit, Structure] = {}
        self._screened: list[int] = []
        self._data, self._literals = b"", Literals({})

    def unit(self, name: str) -> Module:
        if name == "Stdlib":
            return self._stdlib
        if name.startswith("Stdlib__"):
            found: Module = self._stdlib.get("module", name.removeprefix("Stdlib__"))
            return found
        if name not in self._units:
            self._units[name] = self._find(name)
        return self._units[name]

    def predefined(self, space: Space, name: str) -> Any:
        if space == "constructor":
            return self._stdlib.get(space, name)
        return self.shared((space, name), lambda: self._predefined(space, name))

    def _predefined(self, space: Space, name: str) -> Any:
        return adopted(self.library.meanings((space, name))) or abbreviation(Declaration(name))

    def internal_value(self, path: str, at: int) -> Expression:
        return use(self, at, self.shared(path, partial(self._stdlib.internal, path)))

    def external(self, env: Environment, name: str, specification: Json) -> Any:
        from hflz_ocaml.readers.compiler.externals import external

        return external(self._stdlib, env, name, specification)

    def string(self, at: int, end: int, keeps_returns: bool) -> bytes | None:
        written = self._data[at:end]
        return self._literals.string(written, at, keeps_returns) if b"\n" in written else None

    def _standard_interface(self, name: str) -> Module:
        tree = self._finder.standard(name)
        return Interface(self._interface(tree), object(), "" if name == "Stdlib" else f"{name.partition('__')[2]}.")

    def _interface(self, tree: Tree) -> Signature:
        """It was typed apart from the implementation, so the two may have identifiers in common."""
        return Signature(Environment(Unit(self, tree, 0, is_own=False), object()), tree.header["interface"])

    def _find(self, name: str) -> Module:
        if not (tree := self._finder.find(name)):
            return Unknown(f"`{name}`, whose typed tree was not found,")
        return self.load(tree, None, is_own=False)

    def load(self, tree: Tree, prefix: str | None, is_own: bool, is_sealed: bool = True) -> Module:
        header = tree.header
        shown = f"{header['name'].replace('__', '.')}." if prefix is None else prefix
        if "structure" not in header:
            return Foreign(self._interface(tree), object(), shown)
        files = list(zip(header["files"], self._finder.file_names(tree), strict=True))
        unit = Unit(self, tree, self._places.add(files), is_own)
        module: Module = self._structure(unit, prefix is not None, shown)
        if "interface" in header and is_sealed:
            module = Sealed(module, self._interface(tree), object(), shown, True, unit.exported_at(unit.base))
            self._screened += [file_of(unit.base) + number for number in range(len(files)) if unit.is_exported]
        self._units[header["name"]] = module
        return module

    def script(self, tree: Tree) -> Structure:
        if ends := line_ends(self._places.source):
            self._data, self._literals = self._places.source.encode(), Literals(ends)
        return self._structure(Unit(self, tree, 0, is_own=True), True, "")

    def _structure(self, unit: Unit, is_exported: bool, prefix: str) -> Structure:
        unit.is_exported, self._blocks[unit] = is_exported, Block()
        site = Site(self._blocks[unit], prefix)
        self._structures[unit] = Structure(Environment(unit, object()), unit.tree.header["structure"], site)
        return self._structures[unit]

    def loaded(self, name: str) -> Module | None:
        return self._units.get(name)

    def _scopes(self) -> Scopes:
        def lookup(visible: Visible, unit: Unit, key: Key) -> list[Any]:
            from hflz_ocaml.readers.compiler.names import meanings

            return meanings(self, visible, unit.name, key)

        after = {binder: partial(lookup, visible, unit) for binder, (visible, unit, _) in self.visible.items()}
        own = [(unit, Visible(each.visible, None, None)) for unit, each in self._structures.items() if unit.is_own]
        files = [(unit.base, partial(lookup, visible, unit)) for unit, visible in own]
        ends = {binder: each[2] for binder, each in self.visible.items()}
        return Scopes(self.library.meanings, after, ends, files, self._give_types)

    def _give_types(self) -> None:
        while self.untyped:
            self.untyped.pop()()
        self.finish_types()

    def definitions(self) -> list[Definition]:
        """Read what is needed. The units that were loaded first are the roots, in the order of their evaluation."""
        roots, settled = list(self._blocks), set[Unit]()
        while waiting := [unit for unit in self._blocks if unit.is_own and unit not in settled]:
            settled.update(waiting)
            for unit in waiting:
                self._blocks[unit].settle()
        if len(self._blocks) == 1:
            return self._blocks[roots[0]].definitions()
        from hflz_ocaml.readers.compiler.libraries import with_effects

        linking = cache(self._finder.linking)
        found, self._library_state = with_effects(self._blocks, self, linking)
        positions = {name: number for number, name in enumerate(linking().order if self._library_state else ())}
        others = [each for each in reversed(found) if each not in roots]
        others.sort(key=lambda unit: positions.get(unit.name, len(positions)))
        owners = {binder: unit for unit, own in found.items() for each in own for binder in each.binders}
        needs = {
            unit: list(dict.fromkeys([owners[each] for each in _mentioned(found[unit]) if each in owners]))
            for unit in [*others, *roots]
        }
        return [definition for group in components(needs) for unit in group for definition in found[unit]]

    def exports(self, scopes: Sequence[tuple[dict[Key, Any], str]]) -> dict[str, Export]:
        """Each scope has a prefix."""
        found = dict([each for entries, prefix in scopes for each in _exports(entries, prefix)])
        return self._with_escapes_marked(found)

    def _with_escapes_marked(self, exports: dict[str, Export]) -> dict[str, Export]:
        self.finish_types()
        if self.sealed:
            from hflz_ocaml.readers.compiler.escapes import mark_escapes

            mark_escapes(self, [each.type for each in exports.values()])
        return exports

    def reading_for_clients(self, explore: Callable[["Clients"], None], versions: set[int]) -> Reading:
        from hflz_ocaml.readers.compiler.clients import Clients
        from hflz_ocaml.readers.compiler.escapes import interfaces

        limit, roots = self._places.add([]), list(self._blocks)
        clients = Clients(self, self._blocks.setdefault(Unit(self, roots[-1].tree, 0, is_own=True), Block()))
        for unit in roots:
            self._blocks[unit].settle()
        explore(clients)
        self.functors.clear()
        reading = self.reading(lambda: self._with_escapes_marked(clients.exports), {}, versions)
        reading, exceptions = reading._replace(containers=clients.containers), list(clients.exceptions)
        reading = reading._replace(standard_folder=self._finder.library, interfaces=interfaces(self))
        reading = reading._replace(screened=() if self.packs_types else self._screened)
        return reading._replace(is_own=limit.__gt__, unread=self.unread, paths=clients.paths, exceptions=exceptions)

    def reading(
        self, exported: Callable[[], dict[str, Export]], ends: dict[Binder, int], versions: set[int]
    ) -> Reading:
        limit = self._places.add([])  # The roots were loaded first.
        definitions, exports = self.definitions(), exported()
        self.finish_types()
        unapplied = {path: partial(self._instance, path, module) for path, module in self._unapplied(0)}
        exception, is_own = partial(self._stdlib.get, "constructor"), limit.__gt__
        reading = Reading(definitions, exports, ends, versions, exception, self._standard, unapplied, is_own)
        reading = reading._replace(classes=[*self.classes])
        reading = reading._replace(scopes=self._scopes(), internal=self.library.internal_value)
        if not all(unit.is_own for unit in self._blocks):
            assumptions = [*_START, *([_LINKING] if self._library_state else [])]
            return reading._replace(assumptions=assumptions, library_state=self._library_state)
        return reading

    def _standard(self, path: str) -> Expression:
        *modules, name = path.split(".")
        module: Module = self._stdlib
        for each in modules:
            module = module.get("module", each)
        return use(self, 0, module.get("value", name))

    def _unapplied(self, start: int) -> Iterator[tuple[str, Module]]:
        for path, later in self.functors[start:]:
            if (functor := _functor(module := forced(later))) and functor.is_own and not functor.is_applied:
                yield path, module

    def _instance(self, path: str, module: Module) -> list[Definition]:
        """The definitions of a functor, and of those in it, for arguments of which only the signatures are known."""
        block, known = Block(), len(self.functors)
        while functor := _functor(module):
            declared = functor.node[3]
            argument = declared and UnknownArgument(
                Signature(functor.env, declared), object(), "the functor's argument."
            )
            module = functor.apply(argument, Site(block, f"{path}."))
        block.settle()
        inner = [each for found in list(self._unapplied(known)) for each in self._instance(*found)]
        return [*block.definitions(), *inner]


def _functor(module: Module) -> Functor | None:
    while isinstance(module, Sealed):
        module = module.inside
    return module if isinstance(module, Functor) else None


def _mentioned(definitions: Sequence[Definition]) -> list[Binder]:
    return [binder for definition in definitions for _, value in definition.bindings for binder in named(value)]


def read_script(toolchain: Toolchain, tree: Tree, places: Places, overflow: bool, for_clients: bool = False) -> Reading:
    for at, *words in tree.header["directives"]:
        from hflz_ocaml.readers.embedded.structures import check_directive

        check_directive(at, words)
    if error := tree.header.get("error"):
        raise ProgramError(error[0], message_of(error[1]))
    if not places.source.text.isascii():
        from hflz_ocaml.readers.embedded.lexing import masked

        masked(places.source.encode())  # It refuses the comments that versions of OCaml end differently.
    loader = Loader(Finder(toolchain, tree.header["library"], ()), places, overflow, for_clients)
    structure = loader.script(tree)

    def scopes() -> list[tuple[dict[Key, Any], str]]:
        visible: dict[Key, Any] = {}
        for each in structure.visible:
            visible.update(_entries(forced(each)) if isinstance(each, Later) else [each])
        return [(visible, "")]

    versions = loader.library.versions
    if for_clients:
        reading = loader.reading_for_clients(lambda clients: clients.explore([(structure, "")]), versions)
        return reading._replace(ends=structure.ends)
    return loader.reading(lambda: loader.exports(scopes()), structure.ends, versions)


def read_units(
    finder: Finder, roots: Sequence[Root], places: Places, overflow: bool, for_clients: bool = False
) -> Reading:
    """The `roots` are in the order in which they are linked. Other units are read as far as they are reached.

    A failure is sought for the compiler that typed them.
    """
    if for_clients:
        roots = [root._replace(prefix=root.client_prefix or root.prefix) for root in roots]
    trees, loader = finder.read_all([root.path for root in roots]), Loader(finder, places, overflow, for_clients)
    modules = [
        (loader.load(tree, root.prefix, is_own=True, is_sealed=not root.ignores_interface), root)
        for tree, root in zip(trees, roots, strict=True)
    ]
    shown = [(module, root.prefix) for module, root in modules if root.prefix is not None and root.is_visible]
    versions = {trees[0].header["version"]}
    if for_clients:
        return loader.reading_for_clients(lambda clients: clients.explore(shown), versions)
    return loader.reading(
        lambda: loader.exports([(dict(_entries(each)), prefix) for each, prefix in shown]), {}, versions
    )


def _entries(module: Module) -> list[tuple[Key, Any]]:
    """The items of other people's modules only hide names."""
    keys = [key for key in module.keys() if key[0] in ("value", "module")]  # noqa: SIM118
    return [(key, Later(partial(module.get, *key)) if module.is_own else None) for key in keys]


def _exports(entries: dict[Key, Any], prefix: str) -> Iterator[tuple[str, Export]]:
    for (space, name), later in entries.items():
        try:
            meaning = forced(later) if space in ("value", "module") else None
        except Unsupported:
            continue
        inside = unsealed(meaning)
        if isinstance(meaning, Module) and meaning.is_own:
            yield from _exports(dict(_entries(meaning)), f"{prefix}{name}.")
        elif isinstance(inside, Variable) and inside.is_own and isinstance(meaning, Shown):
            type = Types(meaning.env).read(meaning.number)
            yield prefix + name, Export(inside.binder, type, variables([type]))
        elif isinstance(inside, Variable) and inside.is_own:
            yield prefix + name, Export(inside.binder, inside.binder.type, inside.binder.generics)
