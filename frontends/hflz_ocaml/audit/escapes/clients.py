"""Model what clients and unknown code do with the values that they get.

What the client gets at a concrete type, it takes apart, fills with its own values and calls. Those are jobs of their
own, whose exceptions count for each exported function that causes them. What it gets at an abstract type goes into the
pool of that type, from where it comes back in later calls. What a functor's argument gets may come back from that.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from hflz_ocaml.audit.escapes.calls import Calls
from hflz_ocaml.audit.escapes.data import BORROWERS
from hflz_ocaml.audit.escapes.shapes import is_abstract
from hflz_ocaml.audit.escapes.values import (
    ARRAY,
    CODE,
    EXCEPTION,
    PLAIN,
    Atom,
    Block,
    Cell,
    Closure,
    Given,
    Head,
    Job,
    Partial,
    Unknown,
    Value,
    joined,
)
from hflz_ocaml.audit.verdicts.sites import Site


class Clients(Calls):
    def __init__(self, allowance: int) -> None:
        super().__init__(allowance)
        self._unopened: dict[Unknown, Cell] = defaultdict(Cell)
        """The records that opaque code has got and can only pass on. Whoever gets its results gets these."""
        self.unread = set[Atom]()
        """What stands for the results of audited code that was not read, such as objects."""
        self._borrowed: set[tuple[Atom, Unknown]] = set()
        self._handed: dict[tuple[Atom, Atom], Job] = {}

    def given_away(self) -> list[Atom]:
        return [atom for atom, _ in self._handed]

    def hand_out(self, value: Value, shapes: Value) -> None:
        """The client or unknown code gets the `value`. `shapes` is what it can make of the type that it sees."""
        if not shapes:
            self.look_into(value)
        if not (own := value if value.isdisjoint(shapes) else value - shapes):
            return
        for shape in shapes:
            if self._is_exhausted and self._is_crowd(value):
                self._for_all(("out", shape), [own], partial(self._hand_out_each, shape))
            else:
                self._hand_out_each(shape, [own])

    def export(self, value: Value, shapes: Value) -> None:
        """As `hand_out`. A function that is exported as one cannot come back in an abstract type."""
        if not shapes:
            self.look_into(value)
        for shape in shapes:
            if type(shape) is Given and shape.name == "->":
                for atom in value - shapes:
                    self._give(atom, shape)
            else:
                self.hand_out(value, shapes)

    def _hand_out_each(self, shape: Atom, values: Sequence[Value]) -> Value:
        """A job that runs again hands out only what is new."""
        self.effort += len(value := values[0])
        before = self.job.made.get(key := ("out", shape), PLAIN)
        new = PLAIN if value is before else value - before
        self.job.made[key] = joined([value, before]) if new else before
        for atom in new:
            if type(shape) is Given and is_abstract(shape):
                self._keep(atom, shape)
            else:
                self._lend(atom, shape if type(shape) is Unknown else self.client)
                self._give(atom, shape)
        if shape is self.client and self.unread:
            self.write(self._unread_results, value & self.unread)
        return PLAIN

    def _give(self, atom: Atom, shape: Atom) -> None:
        if (job := self._handed.get((atom, shape))) is None:
            job = self._handed[atom, shape] = Job(partial(self._receive, atom, shape), is_client=True)
            job.creator = self.job
        self.start(job)

    def _lend(self, atom: Atom, borrower: Unknown) -> None:
        """To call or raise what C or opaque code returns has an assumption or a site of its own."""
        if borrower.cost in BORROWERS and (atom, borrower) not in self._borrowed:
            self._borrowed.add((atom, borrower))
            self.retained.update([atom] if borrower is not self.client else [])
            for head in _heads(atom):
                self.write(self._lent[borrower, head], frozenset([atom]))

    def _keep(self, atom: Atom, shape: Given) -> None:
        assert shape.declaration
        self.look_into(frozenset([atom]))
        if atom not in (pool := self._pools[shape.declaration]).value:
            self.retained.add(atom)
            for cell in pool, *[self._kept[head] for head in _heads(atom)]:
                self.write(cell, frozenset([atom]))
        if shape.declaration.is_coercible:
            self.hand_out(frozenset([atom]), self.shapes.representation(shape))

    def _receive(self, atom: Atom, shape: Atom) -> Value:
        if isinstance(shape, Given):
            self._use_as_typed(frozenset([atom]), shape)
        else:
            # The client cannot look into its abstract values, and unknown code that is assumed to be harmless does not.
            is_revealed = isinstance(shape, Unknown) and isinstance(shape.cost, Site)
            for each in self.atoms(frozenset([atom])) if is_revealed else [atom]:
                if isinstance(shape, Unknown) and isinstance(each, Block) and not shape.opens(each.constructor):
                    self.retained.add(each)
                    for cell in self._lent[shape, each.head], self._unopened[shape]:
                        self.write(cell, frozenset([each]))
                elif isinstance(each, Unknown) and is_revealed:
                    self.hand_out(self.read(self._unopened[each]), frozenset([shape]))
                elif isinstance(each, Unknown) and isinstance(shape, Unknown):
                    for record in self.read(self._unopened[each]):
                        self._lend(record, shape)
                else:
                    self._use_in_any_way(each, frozenset([shape]))
        self.let_escape()
        return PLAIN

    def let_escape(self) -> None:
        """The client gets what the current job has raised."""
        for _, exception in self.throws.among(self.raised):
            if isinstance(exception, Block) and exception.cells:
                self.hand_out(frozenset([exception]), self.anything)

    def _use_as_typed(self, value: Value, shape: Given) -> None:
        self.look_at(value)
        params, result = list[Value](), frozenset[Atom]([shape])
        while isinstance(arrow := min(result, default=None), Given) and arrow.name == "->":
            params, result = [*params, arrow.args[0]], arrow.args[1]
        if params:
            self.hand_out(self.call(None, value, params), result)
        for head, parts in self.shapes.parts(shape).items():
            for position, part in enumerate(parts):
                if part.value or self.has_ill_typed:
                    self.hand_out(self.project(value, head, position), part.value)
                    self.store(value, head, position, part.value if part.is_mutable else PLAIN)

    def _use_in_any_way(self, atom: Atom, unknown: Value) -> None:
        if isinstance(atom, Closure | Partial):
            closure, held = (atom, 0) if isinstance(atom, Closure) else (atom.closure, len(atom.cells))
            self.hand_out(
                self.call(None, frozenset([atom]), [unknown] * (len(closure.function.params) - held)), unknown
            )
        elif isinstance(atom, Block):
            for position, cell in enumerate(atom.cells):
                self.hand_out(self.read(cell), unknown)
                if atom.head == ARRAY or (atom.constructor and atom.constructor.fields[position].mutable):
                    self.write(cell, unknown)


def _heads(atom: Atom) -> list[Head]:
    """Those under which it may be asked for."""
    if isinstance(atom, Block):
        return [*{atom.head, EXCEPTION}] if atom.head[0] == EXCEPTION[0] else [atom.head]
    return [CODE] if isinstance(atom, Closure | Partial) else []
