"""The shared state of the flow analysis: what a job notes and throws, the unknown values, and the effort.

`data.py`, `calls.py` and `clients.py` build on this, each on the one before.
"""

from collections.abc import Collection, Container, Iterable

from hflz_chc.support.graphs import breadth_first
from hflz_ocaml.audit.escapes.shapes import Shapes
from hflz_ocaml.audit.escapes.values import (
    PLAIN,
    Atom,
    Bits,
    Block,
    Cell,
    Fixpoint,
    Job,
    Unknown,
    Value,
    joined,
)
from hflz_ocaml.audit.verdicts.sites import CALLBACKS, Site
from hflz_ocaml.ir.types import Declaration

PATIENCE = 3_000_000
"""The effort beyond the allowance after which a crowd counts as opaque code."""

Throw = tuple[Site | None, Atom]
"""An exception, with the site at which it arose, unless that is in unknown code."""


class Overwhelmed(Exception):
    """Even with its crowds taken as opaque code, the analysis has not come to rest."""


class Flow(Fixpoint):
    """A note is a site that is reached, or a text. After the `allowance` of effort, no new contexts are made."""

    def __init__(self, allowance: int) -> None:
        super().__init__()
        self.throws, self.notes = Bits[Throw](), Bits[Site | str]()
        self._allowance = allowance
        self._unknowns: dict[object, Unknown] = {}
        self.client = self.unknown(CALLBACKS)
        self.anything: Value = frozenset([self.client])
        self.shapes = Shapes(self, self.anything)
        self.ill_typed = set[Unknown]()
        """What stands for the results of casts. It is a site to do more with one than polymorphic code can."""
        self._first_ill_typed = Cell()
        self.calling_out = set[Job]()
        """The jobs that call the client or unknown code."""

    def give_up(self) -> Unknown:
        raise NotImplementedError

    def hand_out(self, value: Value, shapes: Value) -> None:
        raise NotImplementedError

    def unknown(self, cost: Site | str, opened: Container[Declaration] | None = None) -> Unknown:
        if (cost, opened) not in self._unknowns:
            made = self._unknowns[cost, opened] = self.new(Unknown)
            made.cost, made.opened = cost, opened
        return self._unknowns[cost, opened]

    def call_graph(self) -> dict[Job, Collection[Job]]:
        return {job: job.calls for job in breadth_first([self.top], lambda job: job.calls)}

    def note(self, what: Site | str) -> None:
        self.job.notes |= self.notes[what]

    def look_at(self, *values: Value) -> None:
        for value in values if self.ill_typed else ():
            for atom in self.ill_typed & value:
                self.note(atom.cost)

    @property
    def has_ill_typed(self) -> bool:
        """The job runs again when that changes."""
        return bool(self.read(self._first_ill_typed))

    def add_ill_typed(self, made: Unknown) -> None:
        self.write(self._first_ill_typed, PLAIN if self.ill_typed else frozenset([made]))
        self.ill_typed.add(made)

    def look_into(self, value: Value) -> None:
        """It goes where the analysis may not follow it, since all well-typed values there are plain."""
        found, seen = list(value) if value and self.has_ill_typed else [], set(value)
        for atom in found:
            if isinstance(atom, Block):
                new = joined([self.read(cell) for cell in atom.cells]) - seen
                found += new
                seen |= new
        self.look_at(frozenset(found))

    def throw(self, site: Site | None, exception: Atom) -> None:
        self.raised |= self.throws[site, exception]

    def call_unknown(self, callee: Unknown, args: Iterable[Value]) -> Value:
        whole = frozenset([callee])
        self.calling_out.add(self.job)
        self.throw(None, callee)
        for arg in args:
            self.hand_out(arg, whole)
        return whole

    @property
    def _is_exhausted(self) -> bool:
        return self.effort > self._allowance + PATIENCE
