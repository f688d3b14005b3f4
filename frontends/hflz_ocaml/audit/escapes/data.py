"""Abstract data: how blocks are built, read and written, and what an abstract type or an unknown value may hide."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hflz_ocaml.audit.escapes.flow import Flow
from hflz_ocaml.audit.escapes.shapes import is_abstract
from hflz_ocaml.audit.escapes.values import (
    CODE,
    PLAIN,
    Atom,
    Block,
    Cell,
    Given,
    Head,
    Unknown,
    Value,
    joined,
)
from hflz_ocaml.audit.verdicts.sites import CALLBACKS, FUNCTOR_ARGUMENTS
from hflz_ocaml.ir.predefined import SOME
from hflz_ocaml.ir.types import Constructor, Declaration

BORROWERS = (CALLBACKS, FUNCTOR_ARGUMENTS)
_CROWD = 16
_OPEN: set[type] = {Given, Unknown}
"""The kinds of atom that may stand for others."""


class Data(Flow):
    def __init__(self, allowance: int) -> None:
        super().__init__(allowance)
        self._pools: dict[Declaration, Cell] = defaultdict(Cell)
        self._kept: dict[Head, Cell] = defaultdict(Cell)
        """All that is in the pools. The client may pass it for a type variable, which a GADT can reveal."""
        self._lent: dict[tuple[Unknown, Head], Cell] = defaultdict(Cell)
        """What functors' arguments have got, and what the client has: that may be of an abstract type, unseen."""
        self._unread_results = Cell()
        self._written: dict[tuple[Head, int, Value], Cell] = defaultdict(Cell)
        """What the audited code has put into a field of the client's data, by the shape of that field."""
        self.retained = set[Atom]()
        """All that is assigned to a field, or is in a pool, or is given to a functor's argument."""
        self.is_isolated = False
        """Whether some of the code that makes abstract values is left out."""

    def isolate(self) -> None:
        """A closure of the code that is left out could only come in at a type variable, which a GADT may reveal."""
        self.is_isolated = True
        self.write(self._kept[CODE], frozenset([self.give_up()]))

    def atoms(self, value: Value, head: Head | None = None) -> Iterable[Atom]:
        """With abstract types revealed. For a `head`, also with the audited code's values that an unknown may be."""
        return value if _OPEN.isdisjoint(map(type, value)) else self._revealed(value, head)

    def _revealed(self, value: Value, head: Head | None) -> Iterator[Atom]:
        found, seen = list(value), set(value)
        for atom in found:
            if type(atom) not in _OPEN:
                yield atom
                continue
            more = PLAIN
            if type(atom) is Given and is_abstract(atom):
                assert atom.declaration
                more = self.read(self._pools[atom.declaration])
                more |= self.shapes.representation(atom) if self.is_isolated else PLAIN
                if atom.declaration.has_other_sources:
                    more |= self._from_other_sources(atom, head) if head else PLAIN
                    more |= PLAIN if atom.declaration.is_only_passed_on and head else self.shapes.representation(atom)
            else:
                yield atom
                if head and type(atom) is Unknown:
                    more = self.read(self._kept[head])
                    more |= self.read(self._lent[atom, head]) if atom is not self.client else PLAIN
            if more:
                found += more - seen
                seen |= more

    def _from_other_sources(self, shape: Given, head: Head) -> Value:
        """What the client may hold at an abstract type, although it was not seen to get it at that type."""
        lent = [self.read(self._lent[self.unknown(each), head]) for each in BORROWERS]
        if self.has_ill_typed:
            lent = [frozenset([atom for atom in each if not self._only_wraps_cast(atom)]) for each in lent]
        (inside,) = self.shapes.representation(shape) or [None]
        declaration = inside.declaration if isinstance(inside, Given) else None
        record = declaration.constructors[0] if declaration and declaration.constructors else None
        for each in self.read(self._unread_results):
            assert isinstance(each, Unknown)
            lent.append(frozenset([each]) if each.opens(record) else self.read(self._lent[each, head]))
        return joined(lent)

    def _only_wraps_cast(self, atom: Atom) -> bool:
        """Once the client has such an option, it is like one of the client's own, for which the shape stands."""
        if not isinstance(atom, Block) or atom.constructor is not SOME:
            return False
        return self.read(atom.cells[0]) <= self.ill_typed

    def _is_crowd(self, value: Value, head: Head | None = None) -> bool:
        """Once the effort is exhausted, what abstract values and unknowns may be counts too."""
        if len(value) > _CROWD:
            return self.effort > self._allowance
        return bool(head and self._is_exhausted and list(islice(self.atoms(value, head), _CROWD, _CROWD + 1)))

    def block(self, key: object, head: Head, fields: Sequence[Value], constructor: Constructor | None = None) -> Value:
        """One atom stands for all that the current job makes for this `key`."""
        if (block := self.job.made.get(key)) is None:
            block = self.job.made[key] = self.new(Block)
            block.head, block.constructor, block.cells = head, constructor, [Cell() for _ in fields]
        for cell, value in zip(block.cells, fields, strict=True):
            self.write(cell, value)
        return frozenset([block])

    def project(self, value: Value, head: Head, position: int, record: Constructor | None = None) -> Value:
        if self._is_exhausted and self._is_crowd(value, head):
            return self.call_unknown(self.give_up(), [value])
        found, job = list[Value](), self.job
        for atom in self.atoms(value, head):
            if type(atom) is Block:
                if atom.head == head:
                    (cell := atom.cells[position]).readers[job] = None
                    found.append(cell.value)
            elif isinstance(atom, (Given, Unknown)) and (part := self._part(atom, head, position, record)):
                found += part, self.read(self._written[head, position, part])
        return joined(found)

    def _part(self, shape: Given | Unknown, head: Head, position: int, record: Constructor | None = None) -> Value:
        if isinstance(shape, Unknown):
            return frozenset([shape]) if shape.opens(record) else self.anything
        parts = self.shapes.parts(shape).get(head)
        return parts[position].value if parts else PLAIN if shape.name == "->" else self.anything

    def store(self, target: Value, head: Head, position: int, value: Value, record: Constructor | None = None) -> None:
        self.retained |= value
        self.look_into(value)
        for atom in self.atoms(target, head) if value else ():
            if type(atom) is Block and atom.head == head:
                self.write(atom.cells[position], value)
            elif isinstance(atom, Given | Unknown) and (part := self._part(atom, head, position, record)):
                self.write(self._written[head, position, part], value - part)
                self.hand_out(value, part)
