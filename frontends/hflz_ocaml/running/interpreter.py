"""Running a program, which is first compiled to Python closures.

Code in tail position returns the callee's frame instead of running it, so loops need no stack. Each slot of a frame
keeps its value from the time when its variable is in scope. The cycles of calls here keep to NOTE(depth).
"""

import operator
from collections.abc import Callable, Sequence
from typing import assert_never

from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Expression
from hflz_ocaml.ir.predefined import MATCH_FAILURE
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT
from hflz_ocaml.lowering.sharing import Route
from hflz_ocaml.running.choices import Builder
from hflz_ocaml.running.machine import ARITHMETIC, COMPARISONS, DEEP, Chooser, Machine, Runnable
from hflz_ocaml.running.matching import Matcher, constant, matcher
from hflz_ocaml.running.routes import follow
from hflz_ocaml.running.values import (
    FIRST_ARGUMENT,
    TUPLE,
    UNIT,
    Closure,
    Code,
    Failed,
    Frame,
    Mutable,
    OutOfFuel,
    Raised,
    Routine,
    Value,
)

_MAX_DEPTH = 100_000
_REAL_DEPTH = 50_000
_MOST_CALLS_BACK = 200

Cases = list[tuple[Matcher, Code | None, Code]]


class Interpreter(Machine):
    """After a run, `may_share` says that an argument could also have been part of a top-level value."""

    def __init__(self, program: Runnable, real: bool = False) -> None:
        super().__init__(program, real)
        self.may_share = False
        self.slots: dict[Binder, tuple[int, int]] = {}  # The level of the frame, and the position in it.
        self.globals: Frame = []
        self._depth = self._calls_back = 0
        self._builder = Builder(self.choose, program.routes, self._follow)
        self._sizes = [0]  # Of the frames of the functions that are being compiled, outermost first.
        self._code = self._compile(program.whole)

    def run(self, choose: Chooser, fuel: int) -> None:
        """Return if the program ends normally; else raise `Failed`, `Exited` or `OutOfFuel`."""
        self.start(choose, fuel)
        self.may_share, self._depth = False, 0
        self.globals[:] = [None] * self._sizes[0]
        self._builder.forget()
        try:
            self._code(self.globals)
        except RecursionError:
            raise OutOfFuel from None
        except Failed as failed:
            if self.watcher:
                self.watcher.crash(self, failed)
            if isinstance(failed, Raised) and failed.exception[0].original is not failed.exception[0]:
                return  # A read has failed.
            raise

    def _finish(self, result: Value) -> Value:
        """Run a frame, and those of the tail calls that follow."""
        self._depth = depth = self._depth + 1
        if depth > _REAL_DEPTH:
            self.limits.add(DEEP)
            if depth > _MAX_DEPTH:
                raise OutOfFuel
        while type(result) is list:
            self.fuel -= 1
            if self.fuel < 0:
                raise OutOfFuel
            result = result[1].body(result)
        self._depth = depth - 1
        return result

    def _entered(self, body: Code) -> Code:
        """The code for each call of a function with this body."""
        return body

    def _slot(self, binder: Binder) -> int:
        if binder not in self.slots:
            self.slots[binder] = len(self._sizes) - 1, self._sizes[-1]
            self._sizes[-1] += 1
        return self.slots[binder][1]

    def _compile(self, expression: Expression, tail: bool = False, name: Binder | None = None) -> Code:
        match expression:
            case core.Constant():
                value = constant(expression)
                return lambda frame: value
            case core.Use():
                return self._use(expression.binder)
            case core.Primitive():
                return self._primitive(expression)
            case core.Tuple():
                return self._building(TUPLE, [self._compile(item) for item in expression.items])
            case core.Construct():
                return self._construct(expression)
            case core.Get():
                record, position = self._compile(expression.record), expression.position + 1
                return lambda frame: record(frame)[position]
            case core.Set():
                return self._assignment(expression)
            case core.Argument():
                return lambda frame: self._argument(expression)
            case core.Sealed():
                return self._compile(expression.value, tail)
            case core.Function():
                return self._function(expression, name)
            case core.Apply():
                return self._apply(expression, tail)
            case core.If() if core.is_proving(expression):
                return self._compile(expression.otherwise, tail)
            case core.If():
                condition = self._compile(expression.condition)
                then, otherwise = self._compile(expression.then, tail), self._compile(expression.otherwise, tail)
                return lambda frame: then(frame) if condition(frame) else otherwise(frame)
            case core.Match():
                return self._match(expression, tail)
            case core.Let():
                return self._let(expression, tail)
        assert_never(expression)

    def _argument(self, argument: core.Argument) -> Value:
        self.may_share |= bool(argument.variables)
        return self._builder.build(argument.shape)

    def _follow(self, route: Route) -> Value:
        """A route that changes or draws something would be a further call of the program, so it ends the run."""
        effects, depth = self.effects, self._depth
        value = follow(route, self.globals[self.slots[route.variable][1]], self._call)
        if self.effects != effects:
            raise OutOfFuel
        self._depth = depth
        return value

    def _call(self, callee: Value, args: list[Value]) -> Value:
        while len(args) >= callee.missing:
            now, args = args[: callee.missing], args[callee.missing :]
            callee = self._finish(callee.prefix + now + callee.padding)
            if not args:
                return callee
        return Closure(callee.prefix + args, callee.missing - len(args), callee.padding)

    def call_back(self, function: Value, *args: Value) -> Value:
        """Each such call takes room on the stack of C, so few may be nested."""
        if self._calls_back >= _MOST_CALLS_BACK:
            raise OutOfFuel
        self._calls_back += 1
        try:
            return self._call(function, list(args))
        finally:
            self._calls_back -= 1

    def _use(self, binder: Binder) -> Code:
        level, slot = self.slots[binder]
        distance, top = len(self._sizes) - 1 - level, self.globals
        if distance == 0:
            return operator.itemgetter(slot)
        if level == 0:
            return lambda frame: top[slot]

        def outer(frame: Frame) -> Value:
            for _ in range(distance):
                frame = frame[0]
            return frame[slot]

        return outer if distance > 1 else lambda frame: frame[0][slot]

    def _building(self, head: Value, items: Sequence[Code]) -> Code:
        fields, alone = _operands(items), (head,)
        if head.is_mutable:
            return lambda frame: Mutable((head, *fields(frame)))
        if len(items) == 1:
            return lambda frame: (head, items[0](frame))

        def pair(frame: Frame) -> Value:
            second = items[1](frame)
            return head, items[0](frame), second

        if len(items) == 2:
            return pair
        return (lambda frame: (head, *fields(frame))) if items else lambda frame: alone

    def _construct(self, node: core.Construct) -> Code:
        base = self._compile(node.base) if node.base else None
        slot = self._slot(core.temporary(node.at)) if base else 0

        def kept(position: int) -> Code:
            return lambda frame: frame[slot][position]

        items = [self._compile(item) if item else kept(position) for position, item in enumerate(node.items, 1)]
        build = self._building(node.constructor, items)
        if base is None:
            return build

        def update(frame: Frame) -> Value:
            frame[slot] = base(frame)
            return build(frame)

        return update

    def _assignment(self, node: core.Set) -> Code:
        record, value, position = self._compile(node.record), self._compile(node.value), node.position + 1

        def assign(frame: Frame) -> Value:
            record(frame)[position] = value(frame)  # Python evaluates the right side first.
            self.effects += 1
            return UNIT

        return assign

    def _primitive(self, primitive: core.Primitive) -> Code:
        args = [self._compile(arg) for arg in primitive.args]
        if isinstance(primitive, core.Exact):
            return lambda frame: self.exactly(primitive, args[0](frame), args[1](frame))
        if primitive.name in ARITHMETIC or primitive.name in COMPARISONS:
            return self._binary(primitive, args[0], args[1])
        operation, operands = self.operation(primitive), _operands(args)

        def operate(frame: Frame) -> Value:
            values = operands(frame)
            self.node = primitive
            return operation(*values)

        def operate_on_one(frame: Frame) -> Value:
            value = args[0](frame)
            self.node = primitive
            return operation(value)

        def operate_on_two(frame: Frame) -> Value:
            second, first = args[1](frame), args[0](frame)
            self.node = primitive
            return operation(first, second)

        return {1: operate_on_one, 2: operate_on_two}.get(len(args), operate)

    def _binary(self, primitive: core.Primitive, left: Code, right: Code) -> Code:
        name = primitive.name
        operation = COMPARISONS.get(name) or ARITHMETIC[name]

        def compare(frame: Frame) -> int:
            second, first = right(frame), left(frame)
            if type(first) is int is type(second):
                return operation(first, second)
            self.node = primitive
            return self.compare(name, first, second)

        def calculate(frame: Frame) -> int:
            second = right(frame)
            result = operation(left(frame), second)
            return result if type(result) is int and MIN_INT <= result <= MAX_INT else self.weigh(result)

        if isinstance(primitive, core.Step):
            return lambda frame: operation(left(frame), right(frame))
        return compare if name in COMPARISONS else calculate

    def _function(self, function: core.Function, name: Binder | None) -> Code:
        params, inner = core.curried(function)
        arity, level = len(params), len(self._sizes)
        self._sizes.append(FIRST_ARGUMENT + arity)
        matchers = []
        for slot, param in enumerate(params, FIRST_ARGUMENT):
            if binder := core.plain_variable(param):
                self.slots[binder] = level, slot
            elif core.binders(param):
                matchers.append((slot, matcher(param, self._slot, self)))
        body = self._compile(inner, tail=True)
        padding = [None] * (self._sizes.pop() - FIRST_ARGUMENT - arity)

        def unpack(frame: Frame) -> Value:
            for slot, matches in matchers:
                matches(frame, frame[slot])
            return body(frame)

        routine = Routine(function, name, arity, level)
        routine.body = self._entered(unpack if matchers else body)
        return lambda frame: Closure([frame, routine], arity, padding)

    def _apply(self, node: core.Apply, tail: bool) -> Code:
        if isinstance(node.function, core.LibraryFunction) and len(node.function.params) == len(node.args):
            pairs = reversed(list(zip(node.function.params, node.args, strict=True)))
            return self._compile(core.nest([core.Definition([pair]) for pair in pairs], node.function.body), tail)
        function, operands = self._compile(node.function), _operands([self._compile(arg) for arg in node.args])
        finish = self._finish

        def call(frame: Frame) -> Value:
            args = operands(frame)
            callee = function(frame)
            while len(args) != callee.missing:
                if len(args) < callee.missing:
                    return Closure(callee.prefix + args, callee.missing - len(args), callee.padding)
                now, args = args[: callee.missing], args[callee.missing :]
                callee = finish(callee.prefix + now + callee.padding)
            new = callee.prefix + args + callee.padding
            return new if tail else finish(new)

        return call

    def _let(self, first: core.Let, tail: bool) -> Code:
        """A chain of `let`s is one loop. A recursive function finds itself in the frame that it keeps."""
        steps: list[tuple[int | None, Matcher | None, Code, int]] = []
        rest: Expression = first
        while isinstance(rest, core.Let):
            for each in rest.definition.binders:
                self._slot(each)
            for pattern, value in rest.definition.bindings:
                binder = core.plain_variable(pattern)
                matches = None if binder or isinstance(pattern, core.Wildcard) else matcher(pattern, self._slot, self)
                slot = self._slot(binder) if binder else None
                steps.append((slot, matches, self._compile(value, name=binder), pattern.at))
            rest = rest.body
        body = self._compile(rest, tail)

        def define(frame: Frame) -> Value:
            for slot, matches, code, at in steps:
                value = code(frame)
                if slot is not None:
                    frame[slot] = value
                elif matches and not matches(frame, value):
                    raise self.located(MATCH_FAILURE, at)
            return body(frame)

        return define

    def _cases(self, cases: Sequence[core.Case], tail: bool) -> Cases:
        return [
            (
                matcher(case.pattern, self._slot, self),
                self._compile(case.guard) if case.guard else None,
                self._compile(case.body, tail),
            )
            for case in cases
        ]

    def _match(self, match: core.Match, tail: bool) -> Code:
        subject = self._compile(match.subject)
        cases, handlers = self._cases(match.cases, tail), self._cases(match.handlers, tail)

        def select(frame: Frame) -> Value:
            depth, candidates, caught = self._depth, cases, None
            try:
                value = subject(frame)
            except Raised as raised:
                if not handlers:
                    raise
                self._depth, candidates, caught, value = depth, handlers, raised, raised.exception
            for matches, guard, body in candidates:
                if matches(frame, value) and (guard is None or guard(frame)):
                    caught = None  # Its traceback leads back here, and would keep every frame on the way alive.
                    return body(frame)
            raise caught or self.located(MATCH_FAILURE, match.at)

        return select


def _operands(codes: Sequence[Code]) -> Callable[[Frame], list[Value]]:
    """Evaluates from right to left."""
    if len(codes) == 1:
        (only,) = codes
        return lambda frame: [only(frame)]
    backwards = codes[::-1]

    def pair(frame: Frame) -> list[Value]:
        second = last(frame)
        return [first(frame), second]

    def several(frame: Frame) -> list[Value]:
        values = []
        for code in backwards:
            values.append(code(frame))
        values.reverse()
        return values

    if len(codes) != 2:
        return several
    first, last = codes
    return pair
