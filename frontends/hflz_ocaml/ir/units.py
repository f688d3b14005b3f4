"""The output of a reader: the top-level definitions of a program, and the names under which callers know them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz_ocaml.ir.core import Binder, Definition, Expression, Opaque
from hflz_ocaml.ir.places import file_of
from hflz_ocaml.ir.types import Constructor, Declaration, Type

if TYPE_CHECKING:
    from hflz_ocaml.ir.builds import Build
    from hflz_ocaml.ir.contracts import Contract, Scopes, Unchecked


class Member(NamedTuple):
    """A value of a functor's parameter, such as `Key.compare`. Its `law` is `order`, `equality`, `hash` or empty."""

    path: str
    type: Type
    law: str = ""


class Parameter(NamedTuple):
    """Of a functor. `types` are the abstract ones and `aliases` those that stand for another, by their paths in it.

    It `is_writable` if its signature has nothing but those, the `members`, and modules of them.
    """

    name: str
    types: Mapping[str, Declaration]
    aliases: Mapping[str, Type]
    members: Sequence[Member]
    is_writable: bool


class Application(NamedTuple):
    """The functor at `path`, applied to arguments that are unknown. `None` stands for `()`.

    `units()` are those that the application evaluates. `instance()` reads a further application, to modules of the
    library, if it has some that fit.
    """

    path: str
    parameters: Sequence[Parameter | None]
    units: Callable[[], Sequence[Definition]] = list
    instance: "Callable[[], Instance | None]" = lambda: None
    arguments: Sequence[str] = ()
    """In an `Instance`: the paths of the modules, which take the place of the `parameters`."""


class Instance(NamedTuple):
    """A client's application of a functor to modules of the library. Its units are no part of the reading.

    `exceptions` has those of the arguments, with the names that they have in the functor.
    """

    application: Application
    exports: Mapping[str, "Export"]
    paths: Mapping[Declaration, str]
    exceptions: Mapping[Constructor, str]


class Container(NamedTuple):
    """An instance of `Map.Make` or its kin, by its `prefix`. `of_seq()` copies the function that takes `element`s."""

    prefix: str
    element: Type
    of_seq: Callable[[], Expression]


class Export(NamedTuple):
    """A value that callers can name. They see it at `type`, which is polymorphic in `generics`.

    In a reading for clients, `declared` has the file, as the compiler recorded it, and the line of its `val`. One in a
    functor needs the `applications`, outermost first.
    """

    binder: Binder
    type: Type
    generics: Collection[Type]
    declared: tuple[str, int] | None = None
    applications: Sequence[Application] = ()


class Reading(NamedTuple):
    """Nothing changes the `units` once they are read: linking copies them.

    Their constructors and fields are resolved, and their calls have plain arguments in the order of the parameters. Of
    their types, only those of the top-level variables count.
    """

    units: Sequence[Definition]
    """In the order of evaluation. Those of modules stand among the others."""

    exports: Mapping[str, Export]
    """The program's own values that can be named after its end, by path."""

    ends: Mapping[Binder, int]
    """For each variable outside modules, the place at which the phrase that defines it ends."""

    versions: Collection[int]
    """The versions of OCaml that have all that the program uses."""

    exception: Callable[[str], Constructor]
    """Finds an exception of `Stdlib`."""

    standard: Callable[[str], Expression]
    """Makes a copy of a value of the standard library, by a path such as `List.to_seq`."""

    unapplied: Mapping[str, Callable[[], Sequence[Definition]]] = {}
    """The functors that nothing applies, by path. Each can give its definitions for arguments that are unknown."""

    is_own: Callable[[int], bool] = lambda at: True
    """Whether a place is in the files that were named, and not in a unit that they use."""

    assumptions: Sequence[str] = ()
    """What a proof takes for granted about code that was not read."""

    library_state: Collection[Binder] = ()
    """The variables that may hold state of an installed library, which other users of that library share."""

    entry_points: Sequence[str] | None = None
    """The exports that clients call, if it is a library."""

    build: "Build | None" = None
    """If it has been read from compiled units."""

    classes: Sequence[str] = ()
    """Their code is not read."""

    internal: Callable[[str, int], Expression | None] = lambda path, at: None
    """A copy, at a place, of a value that only the library's model sees, such as `Plain.list_rev`."""

    unread: Mapping[str, Opaque] = {}
    """In a reading for clients: what stands for the code of each class, by its path."""

    paths: Mapping[Declaration, str] = {}
    """In a reading for clients: the prefix with which they write the constructors and fields of a type."""

    containers: Mapping[Declaration, Container] = {}
    """In a reading for clients: those that they can name, by their type `t`."""

    screened: Collection[int] = ()
    """In a reading for clients: the files whose types only their `.mli` can show, as no package holds a type."""

    interfaces: Mapping[Declaration, Sequence[Export]] = {}
    """In a reading for clients: some abstract types, with the only values through which one of theirs can pass."""

    exceptions: Sequence[Constructor] = ()
    """In a reading for clients: those that they can name."""

    standard_folder: str = ""
    """In a reading for clients: where the interfaces of the standard library are installed."""

    scopes: "Scopes | None" = None
    """What contracts can name. A reader may leave it out if there are none."""

    contracts: "Sequence[Contract]" = ()
    unchecked: "Sequence[Unchecked]" = ()

    def is_nameless(self, declaration: Declaration) -> bool:
        """Whether its file has an interface, and no signature shows its constructors."""
        is_screened = declaration.at is not None and file_of(declaration.at) in self.screened
        is_plain = "." not in declaration.name and all(each.shared is each for each in declaration.constructors)
        return is_screened and is_plain and not declaration.privacy and declaration not in self.paths
