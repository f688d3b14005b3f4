"""The symbolic state: the path condition, the heap, and the records whose invariants may be broken."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.terms import BOOL, FALSE, TRUE, Term, and_, ite, not_, or_
from hflz_chc.terms.term import node
from hflz_ocaml.audit.summaries.conditions.heaps import Heap, Joined
from hflz_ocaml.audit.summaries.conditions.symbols import Symbols
from hflz_ocaml.audit.summaries.conditions.values import Thing, Value
from hflz_ocaml.audit.summaries.conditions.views import Views
from hflz_ocaml.audit.verdicts.sites import BROKEN, OPAQUE, UNDEFINED, Site
from hflz_ocaml.ir.types import Constructor


class Ends(Exception):
    """The path does not go on from here."""


class Path:
    """A list of conditions. Its `term` holds in just the runs that come this way.

    NOTE(paths): where a run can go either way, or an invariant is first proved and then assumed, the path gets a new
    flag. So paths that have parted exclude each other, and no obligation can use what is assumed after it.
    """

    __slots__ = ("condition", "depth", "parent", "term")

    def __init__(self, parent: "Path | None" = None, condition: Term = TRUE) -> None:
        self.parent, self.condition = parent, condition
        self.depth: int = parent.depth + 1 if parent else 0
        # A flat conjunction would take quadratic time.
        self.term: Term = node("and", BOOL, (parent.term, condition)) if parent and parent.parent else condition

    def decided(self, condition: Term) -> Term:
        """A constant, if the path plainly settles it."""
        if condition.op == "const":
            return condition
        opposite, step = not_(condition), self
        while step.parent:
            known = step.condition
            if known is condition or known is opposite:
                return TRUE if known is condition else FALSE
            step = step.parent
        return condition

    def then(self, condition: Term) -> "Path":
        return self if condition is TRUE else Path(self, condition)

    def follows(self, earlier: "Path") -> bool:
        step = self
        while step.depth > earlier.depth and step.parent:
            step = step.parent
        return step is earlier


def _joined(one: Path, other: Path) -> tuple[Path, Term]:
    """The path of both, and what tells the first from the second."""
    own: list[Term] = []
    others: list[Term] = []
    while one is not other:
        if one.depth >= other.depth and one.parent:
            own.append(one.condition)
            one = one.parent
        elif other.parent:
            others.append(other.condition)
            other = other.parent
    first, second = and_(own[::-1]), and_(others[::-1])
    has_forked = bool(own and others) and not_(own[-1]) is others[-1]
    if has_forked and len(own) == len(others) == 1:
        return one, first
    return one.then(or_([first, second])), own[-1] if has_forked else first


Opened = Mapping[tuple[Thing, Constructor], Term]
"""The records that have been written to, each with the condition for that."""


def united(one: Opened, other: Opened) -> Opened:
    if one is other or not other:
        return one
    return {**one, **{key: or_([one.get(key, FALSE), condition]) for key, condition in other.items()}}


class State(NamedTuple):
    path: Path
    heap: Heap
    opened: Opened


class Outcome(NamedTuple):
    state: State
    value: Value


class Raise(NamedTuple):
    """An exception on its way from one of the `sites`. A site without an exception stands for all at its place."""

    state: State
    value: Value
    sites: Container[Site]


class Places:
    """The sites at the places that have a bit in the `mask`. With `fatal`, only those that no handler takes."""

    def __init__(self, mask: int, bits: Mapping[int, int], fatal: bool = False) -> None:
        self._mask, self._bits, self._fatal = mask, bits, fatal

    def __contains__(self, site: object) -> bool:
        if not isinstance(site, Site) or (self._fatal and site.exception not in (UNDEFINED, BROKEN, OPAQUE)):
            return False
        return bool(self._mask & self._bits.get(site.at, 0))


class Point(NamedTuple):
    """Where the `guard` holds, the `predicate` is assumed or has to be proved of these values and heaps."""

    predicate: str
    guard: Term
    values: Mapping[str, Value]
    heaps: Mapping[str, Heap]


def merged(outcomes: Sequence[Outcome], views: Views, symbols: Symbols) -> Outcome:
    """Raises `Ends` if there is none."""
    if not outcomes:
        raise Ends
    (path, heap, opened), value = outcomes[-1]
    for state, own in outcomes[-2::-1]:
        path, condition = _joined(state.path, path)
        heap = heap if heap is state.heap else Joined(symbols.tick(), condition, state.heap, heap)
        if opened is not state.opened:
            keys = {**state.opened, **opened}
            opened = {key: ite(condition, state.opened.get(key, FALSE), opened.get(key, FALSE)) for key in keys}
        value = views.merged(condition, own, value)
    return Outcome(State(path, heap, opened), value)
