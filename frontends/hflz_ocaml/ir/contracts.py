"""The data types for contracts. `contracts/` has the code that reads them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from hflz_ocaml.ir.core import Binder
from hflz_ocaml.ir.types import Constructor

Lookup = Callable[[Any], list[Any]]
"""Takes a `Key` of `readers/embedded/scopes.py`, and gives its meanings in those terms, the latest first."""


def may_have_contracts(text: bytes) -> bool:
    return b"(*@" in text or b"@gospel" in text


class Scopes(NamedTuple):
    """The names that the program itself has defined at some places, and those of the `library`."""

    library: Lookup
    after: Mapping[Binder, Lookup]
    """For each variable of a structure, after the phrase that defines it."""
    ends: Mapping[Binder, int] = {}
    """Where those phrases end, if the reader knows."""
    files: Sequence[tuple[int, Lookup]] = ()
    """For each of the compiled units that were named, a place in its source and the names at its end."""
    give_types: Callable[[], None] = lambda: None
    """To the variables of the units that export nothing."""


class Texts(NamedTuple):
    """For replays: the OCaml code of the entry and of the guard, in which `plain` stands for the function itself."""

    plain: str
    parameters: str
    entry: str
    guard: str
    is_recursive: bool
    is_at_the_end: bool
    """Whether the entry has the names at the end of the file, and not those after the definition."""


class Contract(NamedTuple):
    """Callers outside the program get the `entry` in place of the `function`, and those inside get the `guard`."""

    function: Binder
    entry: Binder
    guard: Binder | None
    allowed: Sequence[Constructor]
    """The exceptions that may pass through the entry."""
    requires: Sequence[int]
    """The places of those clauses."""
    places: Collection[int]
    """Of all its clauses."""
    end: int
    """The place at which the phrase that defines the function ends."""
    texts: Texts


class Unchecked(NamedTuple):
    """A clause that hflz cannot read. If the `entry` of its function has it, it is opaque there."""

    at: int
    reason: str
    entry: Binder | None = None
