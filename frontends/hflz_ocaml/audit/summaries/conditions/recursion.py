"""Recursion and loops. Each call from outside is evaluated once, for any arguments that meet its precondition.

The arguments that never change stay known, so an iterator is specialised on its closure. What a body changes is found
by evaluating it again until nothing is new.
"""

from collections.abc import Collection, Sequence
from functools import cache, partial

from hflz_chc.terms import TRUE, Term, le, not_
from hflz_ocaml.audit.summaries.conditions.calls import Calls
from hflz_ocaml.audit.summaries.conditions.counters import directions
from hflz_ocaml.audit.summaries.conditions.heaps import Effects, Heap
from hflz_ocaml.audit.summaries.conditions.machine import Log, Setting
from hflz_ocaml.audit.summaries.conditions.states import Ends, Outcome, Point, Raise, State
from hflz_ocaml.audit.summaries.conditions.survey import Survey
from hflz_ocaml.audit.summaries.conditions.values import (
    NEVER,
    Block,
    Closure,
    Environment,
    Object,
    Unknown,
    Value,
    region,
)
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Definition, Function, Use, is_use
from hflz_ocaml.ir.predefined import CONS
from hflz_ocaml.ir.types import Constructor, arrows, is_mutable

PRE, POST = "pre", "post"
_MOST_UNROLLED = 4


class _Frame:
    """A call that has not returned. In a `loop`, all recursive calls are tail calls, so it needs no postcondition."""

    def __init__(self, args: Sequence[Value], state: State, start: int, is_loop: bool, handlers: int) -> None:
        self.args, self.before, self.start, self.is_loop, self.handlers = args, state, start, is_loop, handlers
        self.varying: set[int] = set()
        self.effects = Effects()
        self.closed: dict[Constructor, None] = {}
        self.formals: dict[int, Unknown] = {}
        self.catches = self.is_tried = False

    def predicate(self, kind: str) -> str:
        return f"{kind} {self.start}"

    def values(self, args: Sequence[Value]) -> dict[str, Value]:
        """`a0` is the first argument, and `i0` what it was in the call from outside."""
        positions = sorted(self.formals)
        return {**{f"a{i}": args[i] for i in positions}, **{f"i{i}": self.args[i] for i in positions}}

    def heaps(self, heap: Heap) -> dict[str, Heap]:
        return {"in": heap, "old": self.before.heap}


class _Recurs(Exception):
    """A function that was being inlined has been called again."""


class Recursion(Calls):
    def __init__(self, survey: Survey, setting: Setting) -> None:
        super().__init__(survey, setting)
        self._heads: set[Function] = set()
        self._frames: list[_Frame] = []
        self._unrolled: list[tuple[Function, int]] = []

    def recur(self, closure: Closure, args: Sequence[Value]) -> Value:
        function, group, calls = closure.function, closure.group, {} if closure.calls is None else closure.calls
        assert group
        if isinstance(call := calls.get(function), _Frame):
            return self._again(call, args)
        if call:
            raise call
        siblings: Environment = {}
        for name, (_, value) in zip(group.binders, group.bindings, strict=True):
            assert isinstance(value, Function)
            sibling = siblings[name] = Closure(value, closure.captured)
            sibling.group, sibling.calls = group, calls
        if (length := self._unrolls(group, function, args)) is not None:
            self._unrolled.append((function, length))
            try:
                return self.enter(closure, args, siblings)
            finally:
                self._unrolled.pop()
        try:
            if function not in self._heads and _own_calls(group, function) is None:
                calls[function] = signal = _Recurs()
                if outcomes := self._inlined(signal, partial(self.enter, closure, args, siblings)):
                    return self.join(outcomes[1:])
                self._heads.add(function)
            frame = calls[function] = _Frame(args, self.state, self.symbols.tick(), _is_loop(group), self.handlers)
            frame.is_tried = self.tries > 0
            frame.varying = {i for i in _own_calls(group, function) or () if not _tends_to_stay(args[i])}
            return self._summarised(frame, closure, siblings)
        finally:
            calls.pop(function, None)

    def _unrolls(self, group: Definition, function: Function, args: Sequence[Value]) -> int | None:
        """If the call walks a short list that is written out, how much of that is left."""
        around = [length for each, length in self._unrolled if each is function]
        wanted = range(around[-1]) if around else range(2, _MOST_UNROLLED + 1)
        lists = [x for i in _own_calls(group, function) or () if isinstance(x := args[i], Block) and x.constructor]
        lengths = [self.views.length(each) for each in lists if self.views.has(each, CONS).op == "const"]
        found = [each.data for each in lengths if each.op == "const" and each.data in wanted]
        return max(found) if found and self.steps < self.most_steps else None

    def _inlined(self, signal: _Recurs, action: partial[Value]) -> list[Outcome]:
        """Nothing if the signal comes. Otherwise the start, and then the outcome if there is one."""
        state, log, raised, losses = self.state, self.log, self.raised, len(self.losses)
        self.log, self.raised, start = Log(), [], self.symbols.tick()
        try:
            outcomes = self.attempt(state, TRUE, action)
            log.extend(self.log)
            raised += self.raised
            return [Outcome(state, TRUE), *outcomes]
        except _Recurs as error:
            if error is not signal:
                raise
        finally:
            self.log, self.raised = log, raised
        self.state = state
        self._start_over(losses, start)
        return []

    def _start_over(self, losses: int, start: int) -> None:
        """The log of an attempt is gone, but the older objects that it has lost stay so."""
        self.forget_inspections()
        for each in [each for each in self.losses[losses:] if each.born < start]:
            self.lose(Block(None, each.stored))

    def _summarised(self, frame: _Frame, closure: Closure, siblings: Environment) -> Value:
        log, raised, loop_start, losses = self.log, self.raised, self.loop_start, len(self.losses)
        self._frames.append(frame)
        try:
            while True:
                self.state, self.log, self.raised = frame.before, Log(), []
                self.loop_start = loop_start
                self._start_over(losses, frame.start)
                if (outcomes := self._pass(frame, closure, siblings)) is not None:
                    break
            log.extend(self.log)
            escaping = self.raised
        finally:
            self.log, self.raised, self.loop_start = log, raised, loop_start
            self._frames.pop()
        raised += [self._after_handlers(frame, each) for each in escaping] if frame.catches else escaping
        if frame.is_loop:
            return self.join(outcomes)
        self.state = frame.before
        self.state = self.state._replace(
            opened={key: each for key, each in self.state.opened.items() if key[1] not in frame.closed}
        )
        return self._returned(frame, frame.args)

    def _extent(self, frame: _Frame) -> tuple[object, ...]:
        loose = self.loose._replace(size=0)
        return len(frame.varying), frame.effects.extent, len(frame.closed), loose

    def _pass(self, frame: _Frame, closure: Closure, siblings: Environment) -> list[Outcome] | None:
        """None if it has found that more changes than it has assumed."""
        frame.formals = {i: self._formal(closure, i, frame.args[i]) for i in sorted(frame.varying)}
        self.inspect_targets(frame.effects)
        self._call(frame, frame.args)
        self.loop_start = frame.start
        extent, changes, losses = self._extent(frame), len(self.changes), len(self.losses)
        head = self.forget(frame.effects.copy(), [*frame.closed])
        for formal in frame.formals.values():
            formal.born, formal.is_in_scope = head.born, True
        args = [frame.formals.get(i, arg) for i, arg in enumerate(frame.args)]
        self.log.assumed.append(Point(frame.predicate(PRE), head.reached, frame.values(args), frame.heaps(head)))
        assert closure.group
        for position, sign in directions(closure.group, self.setting.wraps).items():
            now, first = self.number(args[position]), self.number(frame.args[position])
            self.assume(le(first, now) if sign > 0 else le(now, first))
        outcomes = self.attempt(self.state, TRUE, partial(self.enter, closure, args, siblings))
        for self.state, result in () if frame.is_loop else outcomes:
            self.lose(result)
            self._close(frame)
            self.require(
                frame.predicate(POST),
                {**frame.values(args), "r": result},
                {**frame.heaps(head), "out": self.state.heap},
            )
        for each in list(self.raised) if frame.catches else ():
            self.state = each.state
            self.lose(each.value)  # The unknown one of a recursive call may be it.
        for formal in frame.formals.values():
            formal.is_in_scope = False
        self._gather(frame, changes)
        has_lost = any(each.born < frame.start for each in self.losses[losses:])
        return None if has_lost or extent != self._extent(frame) else outcomes

    def _formal(self, closure: Closure, position: int, actual: Value) -> Unknown:
        assert closure.group
        function = closure.function
        if not all(name.internal for name in closure.group.binders):
            # With polymorphic recursion, the arguments of later calls have other types.
            type = self.survey.type_of(function) if function in self.survey.top_functions else None
            params = arrows(type)[position:] if type else []
            return self.symbols.unknown(params[0].args[0] if params else None)
        # The counter of a `for` loop may end one step beyond the range of `int`.
        formal = self.symbols.unknown(actual.type if isinstance(actual, Unknown) and not _counts(function) else None)
        formal.is_integer |= isinstance(actual, Term) or (isinstance(actual, Unknown) and actual.is_integer)
        self.same_types.append((formal, actual))
        return formal

    def _gather(self, frame: _Frame, start: int) -> None:
        effects = frame.effects
        for change in self.changes[start:]:
            if isinstance(change, Effects):
                effects.wide |= change.wide
                effects.everything |= change.everything
            for thing, slot in change.exact if isinstance(change, Effects) else [change]:
                if thing.born < frame.start:
                    effects.exact[thing, slot] = None
                elif not isinstance(thing, Object) or thing.lost != NEVER:
                    effects.wide.add((slot, region(thing)))
        if effects.everything:
            frame.closed.update(dict.fromkeys(self.setting.stateful))

    def _close(self, frame: _Frame) -> None:
        """A record that the next round cannot name has to meet its invariant now."""
        self.release(frame.effects)
        frame.closed.update({constructor: None for thing, constructor in self.state.opened if thing.born > frame.start})
        self.close(frame.closed)

    def _call(self, frame: _Frame, args: Sequence[Value]) -> None:
        for position, arg in enumerate(args):
            if position in frame.formals:
                self.lose(arg)
            elif arg is not frame.args[position]:
                frame.varying.add(position)
        self._close(frame)
        self.require(frame.predicate(PRE), frame.values(args), frame.heaps(self.state.heap))

    def _again(self, frame: _Frame, args: Sequence[Value]) -> Value:
        self._call(frame, args)
        if frame.is_loop:
            raise Ends
        if self.handlers > frame.handlers and (self.tries or frame.is_tried):
            # Its exception leaves from the body, where that has raised it. Here only the handlers need to see it.
            # It may also have come from a recursion around this one. Without handlers, both ways lead to the client.
            for each in self._frames:
                each.catches |= not each.is_loop
            state, raises = self.state, self.symbols.flag()
            self.assume(raises)
            self.raised.append(self._after_handlers(frame, Raise(self.state, self.symbols.unknown(), ())))
            self.state = state
            self.assume(not_(raises))
        return self._returned(frame, args)

    def _after_handlers(self, frame: _Frame, raised: Raise) -> Raise:
        """On its way out of the recursion, handlers may have had any of its effects."""
        self.state = raised.state
        self.lose(raised.value)
        self.forget(frame.effects.copy(), ())
        if frame.effects.extent:
            self.spoil(frame.closed)
        return raised._replace(state=self.state)

    def _returned(self, frame: _Frame, args: Sequence[Value]) -> Value:
        before = self.state.heap
        after, result = self.forget(frame.effects.copy(), [*frame.closed]), self.symbols.unknown()
        values, heaps = {**frame.values(args), "r": result}, {**frame.heaps(before), "out": after}
        self.log.assumed.append(Point(frame.predicate(POST), after.reached, values, heaps))
        return result


def _tends_to_stay(argument: Value) -> bool:
    """A function or a record with state is mostly passed on as it is, if under another name."""
    has_state = isinstance(argument, Unknown) and argument.type and is_mutable(argument.type)
    return isinstance(argument, Closure | Object) or bool(has_state)


@cache
def _own_calls(group: Definition, function: Function) -> Collection[int] | None:
    """The positions at which it passes itself another argument, or None if it does not mention itself."""
    name = next(name for name, (_, value) in zip(group.binders, group.bindings, strict=True) if value is function)
    nodes, params = list(traversal.walk(function)), [core.plain_variable(each) for each in core.curried(function)[0]]
    if not any(isinstance(node, Use) and node.binder is name for node in nodes):
        return None
    calls = [node for node in nodes if isinstance(node, Apply) and is_use(node.function, name)]
    pairs = [(i, *pair) for call in calls for i, pair in enumerate(zip(call.args, params, strict=False))]
    return {i for i, arg, param in pairs if not is_use(arg, param)}


@cache
def _counts(function: Function) -> bool:
    return any(isinstance(node, core.Step) for node in traversal.walk(function))


@cache
def _is_loop(group: Definition) -> bool:
    """Whether its functions mention each other only in tail calls with all their arguments."""
    functions = [value for _, value in group.bindings if isinstance(value, Function)]
    arities = {name: len(core.curried(each)[0]) for name, each in zip(group.binders, functions, strict=True)}
    tails, count = [core.curried(each)[1] for each in functions], 0
    for node in tails:
        if isinstance(node, core.If):
            tails += node.then, node.otherwise
        elif isinstance(node, core.Let):
            tails.append(node.body)
        elif isinstance(node, core.Match):
            tails += [case.body for case in (*node.cases, *node.handlers)]
        elif isinstance(node, Apply) and isinstance(node.function, Use):
            count += arities.get(node.function.binder) == len(node.args)
    return count == sum(name in arities for each in functions for name in traversal.mentions(each))
