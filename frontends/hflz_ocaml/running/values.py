"""OCaml's values at run time, and the ways in which a run ends early.

Integers and Booleans are Python's, and a character is a `Char`. A float is Python's or a `Rough`, and an `int32` or
the like is a `Fixed`. Any of these may be `UNKNOWN`. A function is a `Closure`. Anything else is a block: a
constructor, followed by the fields. Tuples, strings, arrays and bytes have the constructors `TUPLE`, `STRING`, `ARRAY`
and `BYTES`. A block is a Python tuple unless it is `Mutable`. Python compares and hashes those by recursion in C, so
never let it.

NOTE(symbolic): an integer or a character may also be a `symbolic.Symbolic`. So a run learns about one only through
Python's operators and `operator.index`, and never acts on its class in a way that the program could observe.
"""

import operator
from collections.abc import Callable, Iterable
from math import copysign
from typing import Any, NamedTuple, NoReturn

from hflz_ocaml.ir import core
from hflz_ocaml.ir.numbers import Fixed
from hflz_ocaml.ir.predefined import TAGS
from hflz_ocaml.ir.types import Constructor, Declaration

Value = Any
Frame = list[Any]
"""The frame in which the function was made, its `Routine`, its arguments, and its local variables."""

Code = Callable[[Frame], Any]
FIRST_ARGUMENT = 2
_LONGEST_NUMBERED = 1500

TUPLE, STRING, ARRAY = [Constructor(name, Declaration(name)) for name in ("tuple", "string", "array")]
BYTES, SHARED_BYTES = [Constructor("bytes", Declaration("bytes")) for _ in range(2)]
SHARED_BYTES.original = BYTES
UNIT = (TUPLE,)


class Char(int):
    """Only printing tells it from its code."""

    __slots__ = ()


class Uchar(int):
    """Only printing tells it from its code."""

    __slots__ = ()


class Unknown:
    """A value that OCaml leaves open, or that has no model. A run may carry it, and gives up when it looks at it."""

    def _give_up(self, *others: object) -> NoReturn:
        raise OutOfFuel

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __neg__ = __abs__ = _give_up
    __add__ = __sub__ = __mul__ = __floordiv__ = __mod__ = __and__ = __or__ = __xor__ = bit_length = _give_up
    __radd__ = __rsub__ = __rmul__ = __rfloordiv__ = __rmod__ = __rand__ = __ror__ = __rxor__ = _give_up
    __len__ = __getitem__ = __iter__ = _give_up


UNKNOWN: Value = Unknown()
SOME_TEXT: Value = Unknown()
"""An unknown string that is not empty."""


def _at_both_ends(order: Callable[[Any, Any], bool]) -> Callable[["Rough", Value], bool]:
    def compare(self: "Rough", other: Value) -> bool:
        if (holds := order(self.low, other)) != order(self.high, other):
            raise OutOfFuel
        return holds

    return compare


class Rough:
    """A finite float of which a run knows only the bounds. A comparison that they do not decide gives up the run."""

    __slots__ = ("high", "low")

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    __lt__, __le__, __gt__, __ge__ = map(_at_both_ends, [operator.lt, operator.le, operator.gt, operator.ge])

    def __eq__(self, other: Value) -> bool:
        return self is other or bool(self <= other and self >= other)

    __hash__ = object.__hash__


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


def native(arity: int, function: Callable[[Frame], Value]) -> Closure:
    """A closure that gives the list of its arguments to a function of Python."""
    routine = Routine(core.Function(0, (), core.Tuple(0, ())), None, arity, 0)
    routine.body = lambda frame: function(frame[FIRST_ARGUMENT:])
    return Closure([None, routine], arity, [])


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
    """The run was too long, too deep or too large, or it came to depend on what is not known."""


class Difference(NamedTuple):
    """Two integers that are ordered as two values are, and the work that it took to find them."""

    left: int
    right: int
    steps: int


CHARS = [Char(code) for code in range(256)]


def string(text: Iterable[int]) -> Value:
    return (STRING, *[CHARS[code] for code in text])


def text_of(text: Value) -> bytes:
    return bytes([operator.index(code) for code in text[1:]])


def number_of(text: Value) -> int:
    """No other string has it."""
    if len(text) > _LONGEST_NUMBERED:
        raise OutOfFuel
    return int.from_bytes(b"\1" + text_of(text))


def numbered_text(number: int) -> bytes | None:
    digits = max(number, 0).to_bytes((number.bit_length() + 7) // 8)
    return digits[1:] if digits.startswith(b"\1") else None


def is_nan(number: Value) -> bool:
    return not isinstance(number, Rough) and number != number


def is_negative(number: float) -> bool:
    """Whether its sign bit is set."""
    return copysign(1, number) < 0


def is_block(value: Value) -> bool:
    return isinstance(value, tuple | Mutable)


def identical(left: Value, right: Value, fuel: int) -> bool:
    """OCaml's `==`. All empty arrays are one. Whether boxed numbers, or empty or shared bytes, are one is not known.

    Nor is it for equal immutable values, unless they are one block of a type that no model of the library copies.
    """
    if isinstance(left, float | Rough | Fixed) or (isinstance(left, Closure) and left is not right):
        raise OutOfFuel
    if not is_block(left):
        return bool(left == right)
    if left[0].declaration.is_channel:
        return bool(left[1] == right[1])  # The `stdin` that a caller passes is a record of its own.
    if left is not right and left[0].original is BYTES and (len(left) == 1 or left[0] is right[0] is SHARED_BYTES):
        raise OutOfFuel
    if isinstance(left, tuple) and (left[0] is STRING or (len(left) > 1 and len(right) > 1)):
        if left is right and left[0].declaration.at is not None:
            return True
        if (found := difference(left, right, False, fuel, total=True)) and found.left != found.right:
            return False
        raise OutOfFuel
    return left is right or (len(left) == len(right) == 1 and left[0].original is right[0].original)


def _sort(value: Value) -> type:
    if is_block(value):
        return tuple
    return type(value) if isinstance(value, Closure | Fixed) else float if isinstance(value, float | Rough) else int


def difference(left: Value, right: Value, ordered: bool, fuel: int, total: bool = False) -> Difference | None:
    """OCaml's structural comparison, or None if it meets a function. Unless `ordered`, only equality is meaningful.

    A NaN decides it, and has no order to anything, unless the comparison is `total`. The run gives up where the outcome
    depends on how OCaml lays values out. So it does if a total comparison, which passes over what is physically equal,
    meets a function.
    """
    pending, steps = [(left, right)], 0
    while pending:
        left, right = pending.pop()
        if type(left) is not type(right) and _sort(left) is not _sort(right):
            raise OutOfFuel  # They have an existential type.
        if isinstance(left, Closure):
            if total:
                raise OutOfFuel
            return None
        if not is_block(left):
            if total and float in (type(left), type(right)) and (is_nan(left) or is_nan(right)):
                left, right = not is_nan(left), not is_nan(right)
            if left != right:
                return Difference(left, right, steps)
            continue
        steps += len(left)
        if steps > fuel:
            raise OutOfFuel
        head, declaration = left[0], left[0].declaration
        if declaration.is_stand_in:
            raise OutOfFuel
        if head.original is not right[0].original or (head.local and not identical(left[1], right[1], fuel)):
            is_unordered = declaration.is_open and declaration is not TAGS
            if declaration is not right[0].declaration or (ordered and is_unordered):
                raise OutOfFuel
            return Difference(0, right[0].tag - head.tag or 1, steps)
        if len(left) != len(right):
            if head.original not in (STRING, BYTES) or not ordered:
                return Difference(len(left), len(right), steps)
            pending.append((len(left), len(right)))
        pending += reversed(list(zip(left[1:], right[1:], strict=False)))
    return Difference(0, 0, steps)
