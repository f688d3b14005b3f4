"""OCaml's values at run time, and the ways in which a run ends early.

Integers and Booleans are Python's, and a character is a `Char`. A function is a `Closure`. Anything else is a block: a
constructor, followed by the fields. Tuples, strings and arrays have the constructors `TUPLE`, `STRING` and `ARRAY`. A
block is a Python tuple unless it is `Mutable`. Python compares and hashes those by recursion in C, so never let it.

NOTE(symbolic): an integer or a character may also be a `symbolic.Symbolic`. So a run learns about one only through
Python's operators and `operator.index`, and never acts on its class in a way that the program could observe.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from hflz_ocaml.ir import core
from hflz_ocaml.ir.types import Constructor, Declaration

Value = Any
Frame = list[Any]
"""The frame in which the function was made, its `Routine`, its arguments, and its local variables."""

Code = Callable[[Frame], Any]
FIRST_ARGUMENT = 2

TUPLE, STRING, ARRAY = [Constructor(name, Declaration(name)) for name in ("tuple", "string", "array")]
UNIT = (TUPLE,)


class Char(int):
    """Only printing tells it from its code."""

    __slots__ = ()


class Mutable(list[Any]):
    __slots__ = ()


class Routine:
    """The code of a function. `name` is the variable that it is bound to, and `level` counts the functions around."""

    __slots__ = ("arity", "body", "level", "name", "source")
    body: Code

    def __init__(self, source: core.Function, name: core.Binder | None, arity: int, level: int) -> None:
        self.source, self.name, self.arity, self.level = source, name, arity, level


class Closure:
    """A call's frame is `prefix`, then the `missing` arguments, then `padding`."""

    __slots__ = ("missing", "padding", "prefix")

    def __init__(self, prefix: Frame, missing: int, padding: Frame) -> None:
        self.prefix, self.missing, self.padding = prefix, missing, padding


class Failed(Exception):
    """The run fails at a byte offset, unless this is `Raised` and a handler takes it."""

    def __init__(self, at: int) -> None:
        self.at = at


class Raised(Failed):
    def __init__(self, at: int, exception: Value) -> None:
        self.at, self.exception = at, exception


class Overflowed(Failed):
    def __init__(self, at: int, result: int) -> None:
        self.at, self.result = at, result


class Undefined(Failed):
    def __init__(self, at: int, cause: str) -> None:
        self.at, self.cause = at, cause


class Exited(Exception):
    """The program called `exit`."""


class OutOfFuel(Exception):
    """The run was too long, too deep or too large."""


class Difference(NamedTuple):
    """Two integers that are ordered as two values are, and the work that it took to find them."""

    left: int
    right: int
    steps: int


CHARS = [Char(code) for code in range(256)]


def string(text: Iterable[int]) -> Value:
    return (STRING, *[CHARS[code] for code in text])


def is_block(value: Value) -> bool:
    return isinstance(value, tuple | Mutable)


def identical(left: Value, right: Value) -> bool:
    """OCaml's `==`. All empty arrays are one."""
    if is_block(left):
        return left is right or (len(left) == len(right) == 1 and left[0].original is right[0].original)
    return bool(left == right)


def difference(left: Value, right: Value, ordered: bool, fuel: int) -> Difference | None:
    """OCaml's structural comparison, or None if it meets a function. Unless `ordered`, only equality is meaningful."""
    pending, steps = [(left, right)], 0
    while pending:
        left, right = pending.pop()
        if isinstance(left, Closure):
            return None
        if not is_block(left):
            if left != right:
                return Difference(left, right, steps)
            continue
        steps += len(left)
        if steps > fuel:
            raise OutOfFuel
        head = left[0]
        if head.original is not right[0].original or (head.local and left[1] is not right[1]):
            return Difference(0, right[0].tag - head.tag or 1, steps)
        if len(left) != len(right):
            if head is not STRING or not ordered:
                return Difference(len(left), len(right), steps)
            pending.append((len(left), len(right)))
        pending += reversed(list(zip(left[1:], right[1:], strict=False)))
    return Difference(0, 0, steps)
