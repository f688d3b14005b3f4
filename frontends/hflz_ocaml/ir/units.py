"""What a reader gives: the top-level definitions of a program, and the names under which callers know them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz_ocaml.ir.core import Binder, Definition
from hflz_ocaml.ir.types import Constructor, Type

if TYPE_CHECKING:
    from hflz_ocaml.ir.builds import Build


class Export(NamedTuple):
    """A value that callers can name. They see it at `type`, which is polymorphic in `generics`."""

    binder: Binder
    type: Type
    generics: Collection[Type]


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

    unapplied: Mapping[str, Callable[[], Sequence[Definition]]] = {}
    """The functors that nothing applies, by path. Each can give its definitions for arguments that are unknown."""

    is_own: Callable[[int], bool] = lambda at: True
    """Whether a place is in the files that were named, and not in a unit that they use."""

    assumptions: Sequence[str] = ()
    """What a proof takes for granted about code that was not read."""

    entry_points: Sequence[str] | None = None
    """The exports that clients call, if it is a library."""

    build: "Build | None" = None
    """If it has been read from compiled units."""

    classes: Sequence[str] = ()
    """Their code is not read."""
