"""Abstract values, and the jobs that compute them until nothing changes.

A value is the set of the closures, exceptions and unknowns that it may be, and of the blocks that may hold such things
now or later. All other data is `PLAIN`, which is also where each job starts from.
"""

import heapq
import sys
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, Generic, TypeVar

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.ir.core import Binder, Function
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.types import Constructor, Declaration

_MOST_NESTED_JOBS = 60

Head = tuple[str, int]
"""What tells the blocks of one constructor from others: a name and the number of fields."""

ARRAY: Head = "[||]", 1
CODE: Head = "->", 0
EXCEPTION: Head = "exn", -1
"""Asks for exceptions with any number of fields."""


class Atom(int):
    """It is a number so that the order within a set, and with it the result, is the same in each run."""


Value = frozenset[Atom]
PLAIN: Value = frozenset()


def joined(values: Sequence[Value]) -> Value:
    """A large value is passed on far more often than it grows, so it is copied only if it does."""
    if len(values) < 2:
        return values[0] if values else PLAIN
    largest = max(values, key=len)
    others = [each for each in values if each is not largest and not each <= largest]
    return largest.union(*others) if others else largest


class Cell:
    """A value that only grows."""

    __slots__ = ("readers", "value")

    def __init__(self) -> None:
        self.value = PLAIN
        self.readers: dict[Job, None] = {}


class Closure(Atom):
    """`calls` has a job and its arguments for some kinds of calls. All others share the one under `None`."""

    function: Function
    scope: "Job"
    calls: dict[tuple[Value, ...] | None, tuple["Job", list[Cell]]]


class Partial(Atom):
    closure: Closure
    cells: Sequence[Cell]


class Block(Atom):
    """A tuple, an array, or what a `constructor` makes. An array has one cell for all its elements."""

    head: Head
    constructor: Constructor | None
    cells: Sequence[Cell]


class Given(Atom):
    """Whatever a client can make of a type. The `args` are that for the type's arguments."""

    name: str
    declaration: Declaration | None
    args: Sequence[Value]
    depth: int


class Unknown(Atom):
    """Any value of any type. To call it takes an assumption, or is a site.

    Unless it `opens` a record of the program's, it stands only for those that it was given, and has not changed them.
    """

    cost: Site | str
    opened: Container[Declaration] | None = None

    def opens(self, constructor: Constructor | None) -> bool:
        if not constructor or self.opened is None:
            return True
        declaration = constructor.declaration
        return not declaration.is_record or declaration.at is None or declaration in self.opened


def head_of(constructor: Constructor) -> Head:
    """Exceptions are not told apart, since that of a functor's argument may be another name for any of them."""
    fields = constructor.fields
    if constructor.declaration is EXCEPTIONS:
        return EXCEPTION[0], len(fields)
    return fields[0].name if fields and not constructor.name else constructor.name, len(fields)


class Job:
    """One context of a function, a definition, or something that a client does.

    `raised` has a bit for each throw that leaves it, and `notes` one for each note on what it does itself.
    `watchers` are the jobs that have read one of its `variables` from an inner function. The client has `entered`
    some functions itself.
    """

    __slots__ = (
        *("calls", "creator", "function", "is_client", "is_running", "is_stale", "made", "notes", "outer", "raised"),
        *("entered", "rank", "readers", "result", "variables", "watchers", "work"),
    )

    def __init__(self, work: Callable[[], Value], outer: "Job | None" = None, is_client: bool = False) -> None:
        self.work, self.outer, self.is_client = work, outer, is_client
        self.function: Function | None = None
        self.creator: Job | None = None
        self.variables: dict[Binder, Value] = {}
        self.watchers: dict[Binder, dict[Job, None]] = {}
        self.made: dict[object, Any] = {}
        self.calls: dict[Job, None] = {}
        self.entered: dict[Function, None] = {}
        self.readers: dict[Job, None] = {}
        self.result, self.raised, self.notes = PLAIN, 0, 0
        self.is_stale, self.is_running, self.rank = True, False, 0


_Item = TypeVar("_Item", bound=Hashable)


class Bits(dict[_Item, int], Generic[_Item]):
    """Gives each item a bit, so that an integer is a set of them."""

    def __init__(self) -> None:
        self._items: list[_Item] = []

    def __missing__(self, item: _Item) -> int:
        self[item] = bit = 1 << len(self._items)
        self._items.append(item)
        return bit

    def among(self, bits: int) -> Iterator[_Item]:
        while bits:
            position = bits.bit_length() - 1
            bits ^= 1 << position
            yield self._items[position]


class Subset(Generic[_Item]):
    """The items whose bit is in the `mask`."""

    def __init__(self, bits: Bits[_Item], mask: int) -> None:
        self._bits: dict[Any, int] = bits
        self._mask = mask

    def __contains__(self, item: object) -> bool:
        return bool(self._mask & self._bits.get(item, 0))


_Atom = TypeVar("_Atom", bound=Atom)


class Fixpoint:
    """A job runs again whenever something that it has read grows. `raised` gathers the throws of the current one."""

    def __init__(self) -> None:
        self.top = self.job = Job(lambda: PLAIN)
        """`top` has the variables of the top level."""
        self.raised = self.effort = self._depth = 0
        self._numbers = count(1)
        self._waiting: list[tuple[int, int, Job]] = []

    def new(self, kind: type[_Atom]) -> _Atom:
        return kind(next(self._numbers))

    def read(self, cell: Cell) -> Value:
        cell.readers[self.job] = None
        return cell.value

    def write(self, cell: Cell, value: Value) -> None:
        if value is not cell.value and not value <= cell.value:
            cell.value = value if cell.value <= value else cell.value | value
            self.wake(cell.readers)

    def look_up(self, binder: Binder) -> Value:
        """A variable of an enclosing function or of the top level."""
        scope = self.job.outer
        while scope:
            if binder in scope.variables:
                scope.watchers.setdefault(binder, {})[self.job] = None
                return scope.variables[binder]
            scope = scope.outer
        raise AssertionError(f"{binder.name} is not in scope")

    def assign(self, scope: Job, binder: Binder, value: Value) -> None:
        old = scope.variables.setdefault(binder, value)
        if old is not value and not value <= old:
            scope.variables[binder] = value if old <= value else old | value
            self.wake(scope.watchers.get(binder, ()))

    def wake(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if not job.is_stale:
                job.is_stale = True
                self._postpone(job)

    def _postpone(self, job: Job) -> None:
        heapq.heappush(self._waiting, (job.rank, next(self._numbers), job))

    def start(self, job: Job) -> None:
        """The current job causes this one, but nothing comes back from it."""
        self.job.calls[job] = None
        if job.is_stale and not job.is_running:
            if self._depth < _MOST_NESTED_JOBS:
                self._run(job)
            else:
                self._postpone(job)

    def demand(self, job: Job) -> Value:
        self.start(job)
        return self.await_result(job)

    def leave_for_last(self, job: Job) -> Job:
        """It runs only when nothing else is left."""
        job.rank = sys.maxsize
        self._postpone(job)
        return job

    def await_result(self, job: Job) -> Value:
        """What it has so far. The current job runs again when that grows."""
        self.job.calls[job] = None
        job.readers[self.job] = None
        self.raised |= job.raised
        return job.result

    def _run(self, job: Job) -> None:
        before = self.job, self.raised
        self.job, job.is_running = job, True
        self._depth += 1
        while job.is_stale:
            job.is_stale, self.raised = False, job.raised
            self.effort += 1
            result = job.work()
            if self.raised != job.raised or (result is not job.result and not result <= job.result):
                job.raised, job.result = self.raised, joined([result, job.result])
                self.wake(job.readers)
        self._depth -= 1
        job.is_running, job.rank = False, job.rank or next(self._numbers)
        self.job, self.raised = before

    def finish(self) -> None:
        """Those that first ended earlier go first, so callees come before their callers."""
        while self._waiting:
            self._run(heapq.heappop(self._waiting)[2])
