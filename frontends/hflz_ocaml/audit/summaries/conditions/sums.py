"""Two paired loops: one `for` loop adds up a size for each index, and a later one has the same range.

The later loop gets a hidden `ref` with what is left of the total. Each round computes the size again and takes it off.
No size is negative, so what is left never is. Ordinary invariants then relate it to the position in a buffer.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from hflz_chc.terms import Term, and_, ge, le, sub
from hflz_ocaml.audit.summaries.conditions.arithmetic import ZERO
from hflz_ocaml.audit.summaries.conditions.idioms import Idioms
from hflz_ocaml.audit.summaries.conditions.machine import Setting
from hflz_ocaml.audit.summaries.conditions.states import Path
from hflz_ocaml.audit.summaries.conditions.survey import Summary, Survey
from hflz_ocaml.audit.summaries.conditions.values import ALWAYS, UNIT, Closure, Environment, Object, Unknown, Value
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Expression, Function, Get, If, Let, Primitive, Step, Use, is_use
from hflz_ocaml.ir.predefined import CELL
from hflz_ocaml.ir.types import STRING

_TARGETS = {"bytes_set": 0, "bytes_set_unchecked": 0, "bytes_fill": 0, "bytes_blit": 2, "bytes_blit_string": 2}
_DETERMINED = "+ - * / mod land lsr = <> < <= > >= string_length string_get string_get_unchecked char_code undefined"


class _Loop(NamedTuple):
    index_name: Binder
    last: Binder
    body: Expression


class _Sum(NamedTuple):
    """Its loop has run from `started` until the `path`, in the `context`, with the number of `writes` before it."""

    size: Function
    closure: Closure
    range: tuple[Term, Term]
    total: Term
    path: Path
    context: object
    started: int
    writes: int


class Sums(Idioms):
    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._sums: list[_Sum] = []
        self._rests: dict[int, tuple[_Sum, Object, Term]] = {}
        """For the loops that are running, by the `id` of what they have captured."""
        self._buffers: dict[Value, int] = {}
        self._writes: list[int] = []
        """For each write that may go to bytes, a time before which those did not exist. Older ones may be a string."""

    def operate(self, node: Primitive, args: Sequence[Value]) -> Value:
        if node.name in _TARGETS:
            self._writes.append(self._buffers.get(args[_TARGETS[node.name]], ALWAYS))
        result = super().operate(node, args)
        if node.name in ("bytes_create", "bytes_make"):
            self._buffers[result] = self.symbols.clock
        elif node.name == "bytes_share":  # The model of `unsafe_of_string` makes a copy, which stands for the string.
            self._buffers.pop(args[0], None)
        return result

    def _run_unseen(self, summary: Summary) -> None:
        self._writes.append(ALWAYS)
        super()._run_unseen(summary)

    def let_client_run(self) -> None:
        self._writes.append(ALWAYS)
        super().let_client_run()

    def recur(self, closure: Closure, args: Sequence[Value]) -> Value:
        loop, run = _for_loop(closure.function), partial(super().recur, closure, args)
        if not loop or closure.calls is not None or self.setting.wraps:
            return run()
        slot, context = self.survey.slots_of(CELL)[0], (self.loop_start, frozenset(self._following))
        if (found := _addition(loop)) and found[0] in closure.captured and self._are_fixed(closure, found[1]):
            counter, started, writes = closure.captured[found[0]], self.symbols.tick(), len(self._writes)
            before, result = self.number(self.read(counter, slot)), run()
            total, ends = sub(self.number(self.read(counter, slot)), before), self._range(closure, loop, args)
            self._sums.append(_Sum(found[1], closure, ends, total, self.state.path, context, started, writes))
            return result
        earlier = [each for each in self._sums if each.context == context and self.state.path.follows(each.path)]
        if not (alike := [each for each in earlier if each.range == self._range(closure, loop, args)]):
            return run()
        own, is_unchanged = alike[-1], self.symbols.flag()
        self._rests[id(closure.captured)] = own, self.allocate(CELL, [own.total], [slot]), is_unchanged
        try:
            return run()
        finally:
            del self._rests[id(closure.captured)]
            if not self.survey.shares_strings or all(each > own.started for each in self._writes[own.writes :]):
                self.symbols.note(is_unchanged, is_unchanged)

    def _range(self, closure: Closure, loop: _Loop, args: Sequence[Value]) -> tuple[Term, Term]:
        return self.number(args[0]), self.number(closure.captured[loop.last])

    def _are_fixed(self, closure: Closure, size: Function) -> bool:
        """Whether it uses only local strings and integers."""
        values = [closure.captured.get(name) for name in self.survey.callees.free(size)]
        return all(
            isinstance(each, Term) or (isinstance(each, Unknown) and (each.is_integer or each.type is STRING))
            for each in values
        )

    def enter(self, closure: Closure, args: Sequence[Value], siblings: Environment) -> Value:
        if entry := self._rests.get(id(closure.captured)):
            (own, rest, is_unchanged), index = entry, self.number(args[0])
            # On a string that has changed, the size might fail where the real loop goes on.
            is_counted = and_([is_unchanged, le(index, own.range[1])])
            self.branch(is_counted, partial(self._take_off, own, rest, index), lambda: UNIT)
        return super().enter(closure, args, siblings)

    def _take_off(self, own: _Sum, rest: Object, index: Term) -> Value:
        slot = self.survey.slots_of(CELL)[0]
        size = self.number(self.enter(Closure(own.size, own.closure.captured), [index], {}))
        self.write(rest, slot, left := sub(self.number(self.read(rest, slot)), size))
        if self.symbols.bounds(size)[0] >= 0:
            self.assume(ge(left, ZERO))
        return UNIT


@cache
def _for_loop(function: Function) -> _Loop | None:
    """One that counts up."""
    match function.body:
        case If(
            condition=Primitive(name="<=", args=[Use() as index, Use() as last]),
            then=Let(body=Apply(args=[Step(name="+") as step])) as round,
        ) if type(step) is Step and index.binder is core.plain_variable(function.params[0]):
            return _Loop(index.binder, last.binder, round.definition.bindings[0][1])
    return None


@cache
def _addition(loop: _Loop) -> tuple[Binder, Function] | None:
    """If its body is `n := !n + size`, and the size reads no state: `n`, and the size as a function of the index."""
    match loop.body:
        case core.Set(record=Use() as cell, value=Primitive(name="+", args=[Get() as old, size])) as node:
            if (
                node.constructor is CELL
                and is_use(old.record, cell.binder)
                and all(map(_is_pure, traversal.walk(size)))
            ):
                return cell.binder, Function(size.at, [core.Named(loop.index_name)], size)
    return None


def _is_pure(node: Expression) -> bool:
    if isinstance(node, Primitive):
        return node.name in _DETERMINED.split()
    if isinstance(node, Apply):
        return isinstance(node.function, core.LibraryFunction)
    return isinstance(node, core.Constant | Use | If | core.Match | Let | core.LibraryFunction)
