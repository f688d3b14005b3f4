"""Abstract closures and their calls. A function has a context for each kind of call, while the effort allows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from hflz_ocaml.audit.escapes.data import Data
from hflz_ocaml.audit.escapes.flow import PATIENCE, Overwhelmed
from hflz_ocaml.audit.escapes.values import (
    CODE,
    PLAIN,
    Atom,
    Block,
    Cell,
    Closure,
    Given,
    Job,
    Partial,
    Unknown,
    Value,
    joined,
)
from hflz_ocaml.audit.verdicts.sites import CALLBACKS, Caller
from hflz_ocaml.ir.core import Apply, Binder, Function, Opaque
from hflz_ocaml.ir.traversal import free_binders, walk

_MOST_CONTEXTS, _MOST_CLOSURES = (60, 0), (12, 0)
"""Of one function: while the allowance for all functions lasts, and afterwards."""
_MOST_RECURSIVE_CONTEXTS = 2


class Calls(Data):
    def __init__(self, allowance: int) -> None:
        super().__init__(allowance)
        self._contexts = Counter[Function]()
        self._closures, self._shared = Counter[Function](), dict[Function, Closure]()
        self._without_blocks = cache(_without_blocks)
        self._crowds: dict[object, tuple[Job, list[Cell]]] = {}
        self._free: dict[Function, list[Binder]] = {}
        self.callers: dict[Function, set[Caller | None]] = defaultdict(set)
        """Apart from the client. `None` stands for any call that no node shows with all its remaining arguments."""

    def run_body(self, function: Function, args: Sequence[Value]) -> Value:
        raise NotImplementedError

    def free_in(self, function: Function) -> list[Binder]:
        return free_binders(function, self._free)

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

    def call(self, place: object, function: Value, args: Sequence[Value]) -> Value:
        """The partial applications that are made at one `place` are not told apart."""
        if self._is_crowd(function) and not self._is_exhausted:
            return self._for_all(len(args), [function, *args], lambda given: self._call_each(None, given[0], given[1:]))
        return self._call_each(place, function, args)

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
        if self.effort > self._allowance + 2 * PATIENCE:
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


def _without_blocks(value: Value) -> Value:
    return frozenset([atom for atom in value if type(atom) is not Block])


def _hides_code(function: Function) -> bool:
    """Such code may use any variable in scope."""
    return any(isinstance(node, Opaque) and node.hidden is not None for node in walk(function))
