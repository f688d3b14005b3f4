"""How abstract values are built, taken apart and called, and what clients and unknown code do with them.

What the client gets at a concrete type, it takes apart, fills with its own values and calls. Those are jobs of their
own, whose exceptions count for each exported function that causes them. What it gets at an abstract type goes into the
pool of that type, from where it comes back in later calls. What a functor's argument gets may come back from that.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from hflz_ocaml.audit.escapes.shapes import Shapes, is_abstract
from hflz_ocaml.audit.escapes.values import (
    ARRAY,
    CODE,
    EXCEPTION,
    PLAIN,
    Atom,
    Bits,
    Block,
    Cell,
    Closure,
    Fixpoint,
    Given,
    Head,
    Job,
    Partial,
    Unknown,
    Value,
    joined,
)
from hflz_ocaml.audit.sites import CALLBACKS, FUNCTOR_ARGUMENTS, Caller, Site
from hflz_ocaml.ir.core import Apply, Binder, Function, Opaque
from hflz_ocaml.ir.predefined import SOME
from hflz_ocaml.ir.traversal import free_binders, walk
from hflz_ocaml.ir.types import Constructor, Declaration

_MOST_CONTEXTS, _MOST_CLOSURES = (60, 0), (12, 0)
"""Of one function: while the allowance for all functions lasts, and afterwards."""
_MOST_RECURSIVE_CONTEXTS = 2
_CROWD = 16
_PATIENCE = 3_000_000
"""The effort beyond the allowance after which a crowd counts as opaque code."""
_BORROWERS = (CALLBACKS, FUNCTOR_ARGUMENTS)
_OPEN: set[type] = {Given, Unknown}
"""The kinds of atom that may stand for others."""

Throw = tuple[Site | None, Atom]
"""An exception, with the site at which it arose, unless that is in unknown code."""


class Overwhelmed(Exception):
    """Even with its crowds taken as opaque code, the analysis has not come to rest."""


class Flow(Fixpoint):
    """A note is a site that is reached, or a text. After the `allowance` of effort, no new contexts are made."""

    def __init__(self, allowance: int) -> None:
        super().__init__()
        self.throws, self.notes = Bits[Throw](), Bits[Site | str]()
        self._allowance, self._contexts = allowance, Counter[Function]()
        self._closures, self._shared = Counter[Function](), dict[Function, Closure]()
        self._without_blocks = cache(_without_blocks)
        self._crowds: dict[object, tuple[Job, list[Cell]]] = {}
        self._free: dict[Function, list[Binder]] = {}
        self._unknowns: dict[object, Unknown] = {}
        self.client = self.unknown(CALLBACKS)
        self.anything: Value = frozenset([self.client])
        self.shapes = Shapes(self, self.anything)
        self._pools: dict[Declaration, Cell] = defaultdict(Cell)
        self._kept: dict[Head, Cell] = defaultdict(Cell)
        """All that is in the pools. The client may pass it for a type variable, which a GADT can reveal."""
        self._lent: dict[tuple[Unknown, Head], Cell] = defaultdict(Cell)
        """What functors' arguments have got, and what the client has: that may be of an abstract type, unseen."""
        self._unopened: dict[Unknown, Cell] = defaultdict(Cell)
        """The records that opaque code has got and can only pass on. Whoever gets its results gets these."""
        self.unread = set[Atom]()
        """What stands for the results of audited code that was not read, such as objects."""
        self._unread_results = Cell()
        self._borrowed: set[tuple[Atom, Unknown]] = set()
        self._written: dict[tuple[Head, int, Value], Cell] = defaultdict(Cell)
        """What the audited code has put into a field of the client's data, by the shape of that field."""
        self.retained = set[Atom]()
        """All that is assigned to a field, or is in a pool, or is given to a functor's argument."""
        self.calling_out = set[Job]()
        """The jobs that call the client or unknown code."""
        self.ill_typed = set[Unknown]()
        """What stands for the results of casts. It is a site to do more with one than polymorphic code can."""
        self._first_ill_typed = Cell()
        self.callers: dict[Function, set[Caller | None]] = defaultdict(set)
        """Apart from the client. `None` stands for any call that no node shows with all its remaining arguments."""
        self.is_isolated = False
        """Whether some of the code that makes abstract values is left out."""
        self._handed: dict[tuple[Atom, Atom], Job] = {}

    def run_body(self, function: Function, args: Sequence[Value]) -> Value:
        raise NotImplementedError

    def isolate(self) -> None:
        """A closure of the code that is left out could only come in at a type variable, which a GADT may reveal."""
        self.is_isolated = True
        self.write(self._kept[CODE], frozenset([self.give_up()]))

    def give_up(self) -> Unknown:
        raise NotImplementedError

    def unknown(self, cost: Site | str, opened: Container[Declaration] | None = None) -> Unknown:
        if (cost, opened) not in self._unknowns:
            made = self._unknowns[cost, opened] = self.new(Unknown)
            made.cost, made.opened = cost, opened
        return self._unknowns[cost, opened]

    def free_in(self, function: Function) -> list[Binder]:
        return free_binders(function, self._free)

    def given_away(self) -> list[Atom]:
        return [atom for atom, _ in self._handed]

    def call_graph(self) -> dict[Job, Collection[Job]]:
        jobs, edges = [self.top], dict[Job, Collection[Job]]({self.top: self.top.calls})
        for job in jobs:
            new = [each for each in job.calls if each not in edges]
            edges.update({each: each.calls for each in new})
            jobs += new
        return edges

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
        lent = [self.read(self._lent[self.unknown(each), head]) for each in _BORROWERS]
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

    def block(self, key: object, head: Head, fields: Sequence[Value], constructor: Constructor | None = None) -> Value:
        """One atom stands for all that the current job makes for this `key`."""
        if (block := self.job.made.get(key)) is None:
            block = self.job.made[key] = self.new(Block)
            block.head, block.constructor, block.cells = head, constructor, [Cell() for _ in fields]
        for cell, value in zip(block.cells, fields, strict=True):
            self.write(cell, value)
        return frozenset([block])

    def closure(self, function: Function) -> Value:
        """A job has its own, unless many have made one. Then they share one, with the join of their variables."""
        if (closure := self.job.made.get(function)) is None:
            self._closures[function] += 1
            if self._closures[function] <= self._most(_MOST_CLOSURES) or _hides_code(function):
                closure = self._new_closure(function, self.job)
            elif (closure := self._shared.get(function)) is None:
                closure = self._shared[function] = self._new_closure(function, Job(frozenset, self.top))
            self.job.made[function] = closure
        if closure.scope is not self.job:
            for binder in self.free_in(function):
                if binder in self.job.variables:
                    self.job.watchers.setdefault(binder, {})[self.job] = None
                    self.assign(closure.scope, binder, self.job.variables[binder])
                elif binder not in self.top.variables:
                    self.assign(closure.scope, binder, self.look_up(binder))
        return frozenset([closure])

    def _new_closure(self, function: Function, scope: Job) -> Closure:
        closure = self.new(Closure)
        closure.function, closure.scope, closure.calls = function, scope, {}
        return closure

    def _most(self, limits: tuple[int, int]) -> int:
        return limits[self.effort > self._allowance]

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

    def call(self, place: object, function: Value, args: Sequence[Value]) -> Value:
        """The partial applications that are made at one `place` are not told apart."""
        if self._is_crowd(function) and not self._is_exhausted:
            return self._for_all(len(args), [function, *args], lambda given: self._call_each(None, given[0], given[1:]))
        return self._call_each(place, function, args)

    @property
    def _is_exhausted(self) -> bool:
        return self.effort > self._allowance + _PATIENCE

    def _is_crowd(self, value: Value, head: Head | None = None) -> bool:
        """Once the effort is exhausted, what abstract values and unknowns may be counts too."""
        if len(value) > _CROWD:
            return self.effort > self._allowance
        return bool(head and self._is_exhausted and list(islice(self.atoms(value, head), _CROWD, _CROWD + 1)))

    def _for_all(self, kind: object, values: Sequence[Value], work: Callable[[list[Value]], Value]) -> Value:
        """One job does this `kind` of work on the join of what all jobs bring. Each alone would take cubic time."""
        if kind not in self._crowds:
            cells = [Cell() for _ in values]
            self._crowds[kind] = self.leave_for_last(Job(lambda: work([self.read(each) for each in cells]))), cells
        job, shared = self._crowds[kind]
        for cell, value in zip(shared, values, strict=True):
            self.write(cell, value)
        return self.await_result(job)

    def _call_each(self, place: object, function: Value, args: Sequence[Value]) -> Value:
        after: list[list[Value]] = [[function], *[[] for _ in args]]
        for used, parts in enumerate(after[:-1]):
            if not parts:
                continue
            callees, rest = joined(parts), args[used:]
            if self._is_exhausted and self._is_crowd(callees, CODE):
                after[-1].append(self.call_unknown(self.give_up(), [callees, *rest]))
                continue
            for atom in self.atoms(callees, CODE):
                taken, result = self._apply(place, atom, rest)
                after[used + taken].append(result)
        return joined(after[-1])

    def _apply(self, place: object, callee: Atom, args: Sequence[Value]) -> tuple[int, Value]:
        """How many arguments it takes, and its result."""
        if type(callee) is Closure:
            return self._enter(place, callee, [], args)
        if type(callee) is Partial:
            return self._enter(place, callee.closure, [self.read(cell) for cell in callee.cells], args)
        if type(callee) is Unknown:
            self.note(callee.cost)
            return len(args), self.call_unknown(callee, args)
        if type(callee) is Given and callee.name == "->":
            self.note(CALLBACKS)
            self.calling_out.add(self.job)
            self.throw(None, self.client)
            self.hand_out(args[0], callee.args[0])
            return 1, callee.args[1]
        return len(args), PLAIN  # Only a context that mixes several types gets here.

    def call_unknown(self, callee: Unknown, args: Iterable[Value]) -> Value:
        whole = frozenset([callee])
        self.calling_out.add(self.job)
        self.throw(None, callee)
        for arg in args:
            self.hand_out(arg, whole)
        return whole

    def _enter(self, place: object, closure: Closure, held: list[Value], args: Sequence[Value]) -> tuple[int, Value]:
        missing = len(closure.function.params) - len(held)
        if len(args) >= missing:
            if isinstance(place, Apply) and len(place.args) == len(args):
                self.callers[closure.function].add(Caller(place, len(held)))
            elif place or not self.job.is_client:
                self.callers[closure.function].add(None)
            else:
                self.job.entered[closure.function] = None
            return missing, self.demand(self._context(closure, (*held, *args[:missing])))
        held += args
        if (made := self.job.made.get(key := (place, closure, len(held)))) is None:
            made = self.job.made[key] = self.new(Partial)
            made.closure, made.cells = closure, [Cell() for _ in held]
        for cell, value in zip(made.cells, held, strict=True):
            self.write(cell, value)
        return len(args), frozenset([made])

    def _context(self, closure: Closure, args: tuple[Value, ...]) -> Job:
        """Calls are told apart by the functions that they pass, not by blocks, since each context makes new ones."""
        key: tuple[Value, ...] | None = tuple([each and self._without_blocks(each) for each in args])
        if key not in closure.calls and any(key or ()) and not self._deserves_context(closure.function):
            key = None
        if key not in closure.calls:
            cells, function = [Cell() for _ in args], closure.function
            job = Job(lambda: self.run_body(function, [self.read(cell) for cell in cells]), closure.scope)
            closure.calls[key], job.function, job.creator = (job, cells), function, self.job
        job, cells = closure.calls[key]
        self.effort += 1 + sum(map(len, args))
        if self.effort > self._allowance + 2 * _PATIENCE:
            raise Overwhelmed
        for cell, value in zip(cells, args, strict=True):
            if value:
                self.write(cell, value)
        return job

    def _deserves_context(self, function: Function) -> bool:
        if self._contexts[function] >= self._most(_MOST_CONTEXTS):
            return False
        nested, job = 0, self.job
        while job.creator and nested < _MOST_RECURSIVE_CONTEXTS:
            nested, job = nested + (job.function is function), job.creator
        self._contexts[function] += nested < _MOST_RECURSIVE_CONTEXTS
        return nested < _MOST_RECURSIVE_CONTEXTS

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
        if borrower.cost in _BORROWERS and (atom, borrower) not in self._borrowed:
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


def _without_blocks(value: Value) -> Value:
    return frozenset([atom for atom in value if type(atom) is not Block])


def _hides_code(function: Function) -> bool:
    """Such code may use any variable in scope."""
    return any(isinstance(node, Opaque) and node.hidden is not None for node in walk(function))
