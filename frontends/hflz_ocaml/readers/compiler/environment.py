"""Resolve the compiler's identifiers and paths. Nearly every meaning is made only when it is asked for.

The compiler has resolved all names, and an identifier is unique in its unit. So an environment never forgets one, and
only a functor's application or a signature needs an environment of its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from hflz_ocaml.ir.core import Binder, Expression, Opaque, Unsupported, unsupported
from hflz_ocaml.ir.types import Constructor, Declaration, Type
from hflz_ocaml.readers.compiler.blocks import Block, Later, forced
from hflz_ocaml.readers.compiler.exported import Json, Tree
from hflz_ocaml.readers.embedded.scopes import Dated, Key, Modelled, Space


def name_of(ident: str) -> str:
    return ident.rpartition("_")[0]


class Visible(NamedTuple):
    """The first `length` of the `entries` of a structure, or all of them, and what is visible around it."""

    entries: list[tuple[Key, Any] | Later]
    length: int | None
    outer: "Visible | None"


class Site(NamedTuple):
    """Where a module is made: the `block` takes its definitions, and `prefix` is its path, such as `M.N.`.

    What `is_local` stands inside an expression, and may be evaluated many times.
    """

    block: Block
    prefix: str
    is_local: bool = False
    visible: Visible | None = None


class Module(ABC):
    """A structure or a functor. Applying a functor to two modules of one `identity` gives the same types."""

    identity: object = None

    is_own = False
    """Whether its text is part of what is being verified."""

    @abstractmethod
    def get(self, space: Space, name: str) -> Any:
        """`None` if it has no such item."""

    def keys(self) -> Iterable[Key]:
        return ()

    def apply(self, argument: "Module | None", site: Site) -> "Module":
        raise unsupported(0, "a functor whose definition is not known")

    def dated(self, key: Key, at: int) -> Dated | None:
        """Its item of the standard library that only some versions of OCaml have, for a use at this place."""
        return None


class Unknown(Module):
    """A module of which nothing is known. `what` names it in reports."""

    def __init__(self, what: str) -> None:
        self.identity, self._what = self, what

    def get(self, space: Space, name: str) -> Any:
        if space in ("value", "constructor"):
            raise unsupported(0, f"`{name}` of {self._what}")
        return self if space == "module" else None


class World(ABC):
    """What the units of one program share. A reading `for_clients` has all that they can name: see `clients.py`."""

    def __init__(self, overflow: bool, for_clients: bool) -> None:
        self.overflow, self.for_clients = overflow, for_clients
        self.supplied: list[Type] = []
        """The types through which something may pass to the unknown arguments that functors have been applied to."""
        self.extensions: set[Constructor] = set()
        """The exceptions that are declared in what is being verified."""
        self.unread: dict[str, Opaque] = {}
        self.identities: dict[Constructor, Binder] = {}
        """For a local exception, the variable that tells this evaluation of its definition from others."""
        self.unfinished: list[Callable[[], object]] = []
        """The filling in of declarations, which waits so that they can refer to each other."""
        self.functors: list[tuple[str, Later]] = []
        """The modules that may be functors which nothing applies, by path."""
        self.applications: list[tuple[Module, Module]] = []
        """Functors, each with an argument that the compiler has accepted."""
        self.classes: dict[str, None] = {}
        """The paths of those that are declared in what is being verified."""
        self.sealed: list[Declaration] = []
        """The types that a signature of what is being verified makes abstract or private."""
        self.signatures: list[Module] = []
        """The modules behind those signatures."""
        self.lazy_patterns, self.packs_types = 0, False
        self.untyped: list[Callable[[], object]] = []
        """Each gives types to variables that callers cannot name. Only contracts need those."""
        self.visible: dict[Binder, tuple[Visible, Unit, int]] = {}
        """For each variable that is verified: what is visible after it, its unit, and the end of its `let`."""
        self._shared: dict[object, Any] = {}

    def shared(self, key: object, make: Callable[[], Any] = object) -> Any:
        """What was first made for this key."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def finish_types(self) -> None:
        while self.unfinished:
            self.unfinished.pop()()

    def lazy_value(self, name: str, at: int) -> Expression:
        value: Modelled = self.unit("Stdlib__Lazy").get("value", name)
        return value.copy(at)

    @abstractmethod
    def unit(self, name: str) -> Module: ...

    @abstractmethod
    def predefined(self, space: Space, name: str) -> Any: ...

    @abstractmethod
    def internal_value(self, path: str, at: int) -> Expression:
        """A copy of a value that only the library's model sees."""

    @abstractmethod
    def external(self, env: "Environment", name: str, specification: Json) -> Any:
        """The meaning of the value `name` that an `external` declares."""

    @abstractmethod
    def string(self, at: int, end: int, keeps_returns: bool) -> bytes | None:
        """The literal between these places of a script, if a line end in it was saved with a carriage return."""


class Unit:
    """A typed tree. Its places count from `base`. One that `is_own` is read whole, and others as far as reached."""

    def __init__(self, world: World, tree: Tree, base: int, is_own: bool) -> None:
        self.world, self.tree, self.base, self.is_own = world, tree, base, is_own
        self.name: str = tree.header.get("name", "")
        self.is_exported = False
        """Whether callers can name its values, which then need their types."""

    def exported_at(self, at: int) -> int | None:
        """An abstract type has a place only if the exports show all the ways to make its values."""
        return at if self.is_exported else None


class Environment:
    """Two environments with one `identity` declare the same types."""

    def __init__(self, unit: Unit, identity: object, outer: "Environment | None" = None) -> None:
        self.unit, self.world, self.identity, self._outer = unit, unit.world, identity, outer
        self.meanings: dict[object, Any] = {}
        self.weak: dict[int, Type] = {}

    def inner(self, identity: object) -> "Environment":
        return Environment(self.unit, identity, self)

    def find(self, key: object) -> Any:
        env: Environment | None = self
        while env is not None:
            if key in env.meanings:
                return forced(env.meanings[key])
            env = env._outer
        return None

    def meaning(self, space: Space, path: Json) -> Any:
        if isinstance(path, str):
            return self.find(path)
        if path[0] == "dot":
            return self.module(path[1]).get(space, path[2])
        return self.world.predefined(space, path[1]) if path[0] == "predefined" else None

    def module(self, path: Json) -> Module:
        if isinstance(path, str):
            found = self.find(("unpacked", path)) or self.find(path)
        elif path[0] == "unit":
            found = self.world.unit(path[1])
        elif path[0] == "apply":  # Only the path of a type has an application, and nothing runs for it.
            functor, argument = self.module(path[1]), self.module(path[2])
            key = "result", functor.identity, argument.identity
            try:
                found = self.world.shared(key, lambda: functor.apply(argument, Site(Block(), "")))
            except Unsupported:
                found = None
        else:
            found = self.meaning("module", path)
        return found if isinstance(found, Module) else Unknown("a module that is not modelled")

    def later(self, space: Space, path: Json) -> Later:
        return Later(lambda: self.module(path) if space == "module" else self.meaning(space, path))
