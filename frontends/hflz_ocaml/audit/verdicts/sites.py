"""The places at which a call can go wrong, and those of them that an exported function may reach."""

import re
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Pattern, Primitive
from hflz_ocaml.ir.coverage import covers
from hflz_ocaml.ir.predefined import CELL
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.lowering.library_state import FOR_SPECS

TOP_LEVEL = "(top level)"
"""The name under which an audit lists what happens outside the calls of exported functions."""

CALLBACKS, FUNCTOR_ARGUMENTS, INPUT_AND_OUTPUT = "callbacks", "functor arguments", "input and output"
COMPARABLE, GIVEN_EXCEPTIONS = "comparisons of the client's values", "exceptions that the client supplies"
STEADY_FILES = "no change in the length of a file while it is read"
SEALED_VALUES = "no abstract value made or changed by C, `Obj` or unread code"
LIBRARY_STATE = "no change by a client to the state of an installed library"
NOTHING_UNDEFINED = "no undefined behaviour in an earlier call"
STANDARD_HOOKS = "no function given to `at_exit` or to a formatter by opaque code"

UNDEFINED = "undefined behaviour"
"""In place of an exception: an unchecked access is out of range."""

BROKEN = "broken contract"
"""In place of an exception: a clause of a contract is false."""

OPAQUE = "opaque code"
"""In place of an exception: what happens here has no model."""

DELIBERATE = ("raise", "failwith", "invalid_arg")
"""The primitives with which code raises on purpose."""


class Site(NamedTuple):
    """`exception` is the name that a client writes, such as `Not_found` or `Wire.Reader.Truncated`."""

    at: int
    exception: str


class Cause(NamedTuple):
    """`what` is a noun phrase for reports, such as "an index". A `raise` of the project's own `is_deliberate`."""

    what: str
    is_deliberate: bool = False
    compares: bool = False
    """Whether a comparison there may meet functions."""
    is_repeat: bool = False
    """Whether `Lazy.force` raises there what an earlier attempt has stored."""


class Caller(NamedTuple):
    """A call that may run a function, which had got `held` of its arguments before."""

    node: core.Apply
    held: int


class Exposure(NamedTuple):
    """Of one exported function. Under what it `assumes`, nothing escapes from a call except at the `sites`.

    `checks` counts the places that it can reach and that might raise, whether or not a handler catches that.
    """

    sites: Mapping[Site, Cause]
    checks: int
    assumes: Sequence[str] = ()

    may_fail_later: bool = False
    """Of the top level: whether a function in an exported constant, or one given to `at_exit`, has a site."""

    entered: Container[core.Function] = ()
    """The functions that the client may call, in the course of a call or through what that returns."""

    indirect: Container[Site] | None = None
    """Those of the sites that may be in a closure which the client, or unknown code, gets from the call and runs."""

    runs: Container[core.Function] | None = None
    """The functions that may run in the course of a call or through what that returns, other than as callbacks."""

    callers: Mapping[core.Function, Collection[Caller]] = {}
    """All other calls of the functions for which those are known. This is the same for all exposures."""


def exception_name(constructor: Constructor) -> str:
    return constructor.name if constructor.local else constructor.prefix + constructor.name


def can_fail(match: core.Match) -> bool:
    """Whether there may be a value that none of its cases takes."""
    return not match.is_total and not _are_exhaustive([case.pattern for case in match.cases if not case.guard])


def is_refutable(pattern: Pattern) -> bool:
    return not _are_exhaustive([pattern])


def _are_exhaustive(patterns: Sequence[Pattern]) -> bool:
    if any(type(each) is core.Wildcard or core.plain_variable(each) for each in patterns):
        return True
    # `covers` looks at Booleans only beside a constructor.
    return covers([core.Constructed(0, [each], CELL) for each in patterns])


def reraises(match: core.Match) -> dict[Primitive, core.Case]:
    """The `raise`s that pass on what a handler has taken, with that handler. The exception keeps its site."""
    found = {}
    for case in match.handlers:
        if names := _wholes(case.pattern):
            for node in [node for part in (case.guard, case.body) if part for node in traversal.walk(part, False)]:
                raised = node.args[0] if isinstance(node, Primitive) and node.name == "raise" else None
                if isinstance(node, Primitive) and isinstance(raised, core.Use) and raised.binder in names:
                    found[node] = case
    return found


def _wholes(pattern: Pattern) -> set[core.Binder]:
    """The variables that it binds to all of the value."""
    if isinstance(pattern, core.Alternatives):
        return set.intersection(*map(_wholes, pattern.items))
    return {pattern.binder, *_wholes(pattern.inner)} if isinstance(pattern, core.Named) else set()


def assumption(node: Primitive) -> str | None:
    """What `assumes` lists for an `opaque`. Without that, it is a site."""
    if isinstance(node, core.Supplied):
        return FUNCTOR_ARGUMENTS
    if isinstance(node, core.Untyped) or (isinstance(node, core.Opaque) and node.is_external):
        return core.first_literal(node)
    if isinstance(node, core.ForeignCode) and core.first_literal(node).startswith("`Bigarray."):
        return "the C functions behind `Bigarray`"
    if node.library and core.first_literal(node).startswith("`at_exit` while"):
        return "no call of `at_exit` while the program exits"
    return INPUT_AND_OUTPUT if node.library and core.first_literal(node).startswith("closing `std") else None


def registries_filled(nodes: Iterable[core.Expression]) -> set[str]:
    """Those in which the standard library keeps closures of this code, for any other code to run."""
    return {"at_exit", "register_printer"}.intersection(map(_state_of, nodes))


def registries_run(nodes: Iterable[core.Expression]) -> set[str]:
    """Those whose closures this code may run."""
    found = set()
    for node in [each for each in nodes if isinstance(each, Primitive)]:
        if node.name == "exit":
            found.add("at_exit")
        elif _state_of(node) == "printers":
            found.add("register_printer")
    return found


def _state_of(node: core.Expression) -> str:
    return core.first_literal(node) if isinstance(node, Primitive) and node.name == "once" else ""


def is_inert(node: Primitive) -> bool:
    """Whether this `opaque` only returns. It raises nothing, calls nothing, and changes nothing that proofs know of."""
    is_known = isinstance(node, core.ForeignCode) and _INERT.fullmatch(core.first_literal(node))
    return isinstance(node, core.Cast) or bool(is_known)


_INERT = re.compile(
    r"the C function `(%caml_(ba|bigstring)_\w+|caml_hash|caml_ba_(fill|kind|layout|num_dims))`|`Bigarray\.Array1\.dim`"
    f"|{re.escape(core.SIZE_OF_BLOCK)}"
)


def answer(question: Primitive) -> bool | None:
    """The value that a primitive always has in the proofs of an audit, if it has one."""
    if question.name == "mentions":
        # Using a closed channel is one more way for input and output to fail.
        return core.first_literal(question) not in ("close", "read_int ()", *FOR_SPECS)
    return _ANSWERS.get(question.name)


_ANSWERS = {"proving": True, "unmodelled": True, "exceeds": False}
