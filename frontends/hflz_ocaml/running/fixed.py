"""The operations on `int32`, `int64` and `nativeint`. Keep to NOTE(symbolic)."""

import operator
from collections.abc import Callable
from functools import partial

from hflz_ocaml.ir.numbers import Fixed, wrapped
from hflz_ocaml.running.values import UNKNOWN, Value

_Binary = Callable[[int, int], int]


def quotient(left: int, right: int) -> int:
    if right < 0:
        left, right = -left, -right
    return -(-left // right) if left < 0 else left // right


def remainder(left: int, right: int) -> int:
    modulus = -right if right < 0 else right
    return -(-left % modulus) if left < 0 else left % modulus


_PLAIN: dict[str, _Binary] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": quotient,
    "rem": remainder,
    "logand": operator.and_,
    "logor": operator.or_,
    "logxor": operator.xor,
}


def typed(kind: type[Fixed], value: Value) -> Value:
    """An integer in the range of the `kind`, with its class."""
    if path := getattr(value, "path", None):
        path.has_fixed = True
    return kind(value) if isinstance(value, int) else value


def _shift(name: str, bits: int, value: int, count: int) -> Value:
    """OCaml leaves the result open if the count is not below the width."""
    if not 0 <= count < bits:
        return UNKNOWN
    power = 1 << operator.index(count)
    if name == "shift_left":
        return value * power
    return (value if name == "shift_right" else value % (1 << bits)) // power


def operation(kind: type[Fixed], name: str) -> Callable[..., Value]:
    """A divisor must not be zero."""
    bits = kind.bits
    if name == "of_float":
        from hflz_ocaml.running.floats import truncated

        return lambda number: typed(kind, truncated(bits, number))
    calculate: Callable[..., Value]
    if name == "of_integer":
        calculate = lambda value: value  # noqa: E731
    elif name.startswith("unsigned_"):
        plain = _PLAIN[name.removeprefix("unsigned_")]
        calculate = lambda left, right: plain(left % (1 << bits), right % (1 << bits))  # noqa: E731
    else:
        calculate = _PLAIN.get(name) or partial(_shift, name, bits)

    def operate(*operands: Value) -> Value:
        result = UNKNOWN if any(each is UNKNOWN for each in operands) else calculate(*operands)
        return result if result is UNKNOWN else typed(kind, wrapped(result, bits))

    return operate
