"""Running a program, which is first compiled to Python closures.

Values are Python's integers, Booleans, tuples and strings, and `_Closure`s. A frame is a list: the frame in which the
function was made, its code, its arguments, and its local variables. Code in tail position returns the callee's frame
instead of running it, so loops need no stack. The cycles of calls here keep to NOTE(depth).
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, assert_never

from hflz_ocaml import core
from hflz_ocaml.core import Binder, Expression, Pattern
from hflz_ocaml.library import CHOICES

Chooser = Callable[[core.Primitive, int | None], int]
"""Gives the result of one of the `CHOICES`. The second argument, if any, is a positive bound on it."""

_Frame = list[Any]
_Code = Callable[[_Frame], Any]
_Matcher = Callable[[_Frame, Any], bool]

_MAX_DEPTH = 100_000
_WORD = 1 << 64
_FIRST_ARGUMENT = 2


def _quotient(left: int, right: int) -> int:
    return left // right if (left < 0) == (right < 0) else -(-left // right)


_ARITHMETIC: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_DIVISIONS = {"/": _quotient, "mod": lambda left, right: left - right * _quotient(left, right)}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **dict.fromkeys(["=", "=="], operator.eq),
    **dict.fromkeys(["<>", "!="], operator.ne),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_RAISED = {"assert false": "Assert_failure", "failwith": "Failure", "invalid_arg": "Invalid_argument"}


class Uncaught(Exception):
    """An OCaml exception, as OCaml would spell it, and the byte offset at which it was raised."""

    def __init__(self, exception: str, at: int) -> None:
        super().__init__(exception, at)
        self.exception, self.at = exception, at


class OutOfFuel(Exception):
    """The run was too long or too deep."""


class _Closure:
    """A call's frame is `prefix`, then the `missing` arguments, then `padding`."""

    __slots__ = ("missing", "padding", "prefix")

    def __init__(self, prefix: _Frame, missing: int, padding: _Frame) -> None:
        self.prefix, self.missing, self.padding = prefix, missing, padding


class Interpreter:
    """A call costs one unit of `fuel`, and so does a choice. Arithmetic on long integers costs more."""

    def __init__(self, program: Expression) -> None:
        self.fuel = 0
        self._depth = 0
        self._choose: Chooser = lambda choice, bound: 0
        self._slots: dict[Binder, tuple[int, int]] = {}
        self._sizes = [0]  # Of the frames of the functions that are being compiled, outermost first.
        self._globals: _Frame = []
        self._code = self._compile(program, tail=False)

    def run(self, choose: Chooser, fuel: int) -> None:
        """Return if the program ends normally; else raise `Uncaught` or `OutOfFuel`."""
        self._choose, self.fuel, self._depth = choose, fuel, 0
        self._globals[:] = [None] * self._sizes[0]
        try:
            self._code(self._globals)
        except RecursionError:
            raise OutOfFuel from None

    def _spend(self, amount: int) -> None:
        self.fuel -= amount
        if self.fuel < 0:
            raise OutOfFuel

    def _slot(self, binder: Binder) -> int:
        if binder not in self._slots:
            self._slots[binder] = len(self._sizes) - 1, self._sizes[-1]
            self._sizes[-1] += 1
        return self._slots[binder][1]

    def _compile(self, expression: Expression, tail: bool) -> _Code:
        match expression:
            case core.Constant():
                value = expression.value
                return lambda frame: value
            case core.Use():
                return self._use(expression.binder)
            case core.Primitive():
                return self._primitive(expression, [self._compile(arg, False) for arg in expression.args])
            case core.Tuple():
                items = self._operands(expression.items)
                return lambda frame: tuple(items(frame))
            case core.Function():
                return self._function(expression)
            case core.Apply():
                return self._apply(self._compile(expression.function, False), self._operands(expression.args), tail)
            case core.If():
                condition = self._compile(expression.condition, False)
                then, otherwise = self._compile(expression.then, tail), self._compile(expression.otherwise, tail)
                return lambda frame: then(frame) if condition(frame) else otherwise(frame)
            case core.Match():
                return self._match(expression, tail)
            case core.Let():
                return self._let(expression, tail)
        assert_never(expression)

    def _use(self, binder: Binder) -> _Code:
        level, slot = self._slots[binder]
        distance, top = len(self._sizes) - 1 - level, self._globals
        if distance == 0:
            return operator.itemgetter(slot)
        if level == 0:
            return lambda frame: top[slot]

        def outer(frame: _Frame) -> Any:
            for _ in range(distance):
                frame = frame[0]
            return frame[slot]

        return outer

    def _operands(self, expressions: Sequence[Expression]) -> Callable[[_Frame], list[Any]]:
        backwards = [self._compile(expression, False) for expression in reversed(expressions)]

        def evaluate(frame: _Frame) -> list[Any]:
            values = []
            for code in backwards:
                values.append(code(frame))
            values.reverse()
            return values

        return evaluate

    def _primitive(self, primitive: core.Primitive, args: Sequence[_Code]) -> _Code:
        name, at = primitive.name, primitive.at
        if len(args) == 2:
            return self._binary(name, at, args[0], args[1])

        def choose(frame: _Frame) -> int:
            bound = args[0](frame) if args else None
            if bound is not None and bound <= 0:
                raise Uncaught('Invalid_argument "Random.int"', at)
            self._spend(1)
            return self._choose(primitive, bound)

        def check(frame: _Frame) -> tuple[()]:
            if not args[0](frame):
                raise Uncaught("Assert_failure", at)
            return ()

        def fail(frame: _Frame) -> None:
            raise Uncaught(" ".join([_RAISED[name], *[arg(frame) for arg in args]]), at)

        return choose if name in CHOICES else check if name == "assert" else fail

    def _binary(self, name: str, at: int, left: _Code, right: _Code) -> _Code:
        operation = _COMPARISONS.get(name) or _ARITHMETIC.get(name) or _DIVISIONS[name]

        def compare(frame: _Frame) -> int:
            second = right(frame)
            return operation(left(frame), second)

        def calculate(frame: _Frame) -> int:
            second = right(frame)
            try:
                result = operation(left(frame), second)
            except ZeroDivisionError:
                raise Uncaught("Division_by_zero", at) from None
            if abs(result) > _WORD:
                words = result.bit_length() // 64
                self._spend(words + (words * words // 64 if name == "*" else 0))
            return result

        return compare if name in _COMPARISONS else calculate

    def _function(self, function: core.Function) -> _Code:
        params, inner = core.curried(function)
        arity = len(params)
        self._sizes.append(_FIRST_ARGUMENT + arity)
        matchers = []
        for slot, param in enumerate(params, _FIRST_ARGUMENT):
            if binder := core.plain_variable(param):
                self._slots[binder] = len(self._sizes) - 1, slot
            elif core.binders(param):
                matchers.append((slot, self._pattern(param)))
        body = self._compile(inner, tail=True)
        padding = [None] * (self._sizes.pop() - _FIRST_ARGUMENT - arity)

        def unpack(frame: _Frame) -> Any:
            for slot, matches in matchers:
                matches(frame, frame[slot])
            return body(frame)

        code = unpack if matchers else body
        return lambda frame: _Closure([frame, code], arity, padding)

    def _apply(self, function: _Code, operands: Callable[[_Frame], list[Any]], tail: bool) -> _Code:
        finish = self._finish

        def call(frame: _Frame) -> Any:
            args = operands(frame)
            callee = function(frame)
            while len(args) > callee.missing:
                now, args = args[: callee.missing], args[callee.missing :]
                callee = finish(callee.prefix + now + callee.padding)
            if len(args) < callee.missing:
                return _Closure(callee.prefix + args, callee.missing - len(args), callee.padding)
            new = callee.prefix + args + callee.padding
            return new if tail else finish(new)

        return call

    def _finish(self, result: Any) -> Any:
        """Run a frame, and those of the tail calls that follow."""
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise OutOfFuel
        while type(result) is list:
            self.fuel -= 1
            if self.fuel < 0:
                raise OutOfFuel
            result = result[1](result)
        self._depth -= 1
        return result

    def _let(self, first: core.Let, tail: bool) -> _Code:
        """A chain of `let`s is one loop. A recursive function finds itself in the frame that it keeps."""
        steps: list[tuple[_Matcher, _Code, int]] = []
        rest: Expression = first
        while isinstance(rest, core.Let):
            bindings = rest.definition.bindings
            matchers = [self._pattern(pattern) for pattern, _ in bindings]
            for matches, (pattern, value) in zip(matchers, bindings, strict=True):
                steps.append((matches, self._compile(value, False), pattern.at))
            rest = rest.body
        body = self._compile(rest, tail)

        def define(frame: _Frame) -> Any:
            for matches, code, at in steps:
                if not matches(frame, code(frame)):
                    raise Uncaught("Match_failure", at)
            return body(frame)

        return define

    def _match(self, match: core.Match, tail: bool) -> _Code:
        subject = self._compile(match.subject, False)
        cases = [
            (
                self._pattern(case.pattern),
                self._compile(case.guard, False) if case.guard else None,
                self._compile(case.body, tail),
            )
            for case in match.cases
        ]

        def select(frame: _Frame) -> Any:
            value = subject(frame)
            for matches, guard, body in cases:
                if matches(frame, value) and (guard is None or guard(frame)):
                    return body(frame)
            raise Uncaught("Match_failure", match.at)

        return select

    def _pattern(self, pattern: Pattern) -> _Matcher:
        match pattern:
            case core.Wildcard():
                return lambda frame, value: True
            case core.Constant():
                expected = pattern.value
                return lambda frame, value: bool(value == expected)
            case core.Named():
                slot = self._slot(pattern.binder)
                inner = None if core.plain_variable(pattern) else self._pattern(pattern.inner)

                def bind(frame: _Frame, value: Any) -> bool:
                    frame[slot] = value
                    return inner is None or inner(frame, value)

                return bind
            case core.Components() | core.Alternatives():
                items, either = [self._pattern(item) for item in pattern.items], isinstance(pattern, core.Alternatives)

                def combine(frame: _Frame, value: Any) -> bool:
                    for i, matches in enumerate(items):
                        if matches(frame, value if either else value[i]) == either:
                            return either
                    return not either

                return combine
        assert_never(pattern)
