"""The operations on floats, as amd64 performs them.

IEEE 754 fixes the results of arithmetic. Those of `exp`, `sin` and their kin depend on the C library, so a run knows
only an interval for each, which is a `Rough`. It goes on as long as every float of the interval would take it the same
way. The sign of a NaN that an operation makes is not fixed either: here a negative NaN stands for one of either sign.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product
from struct import pack, unpack
from typing import Any

from hflz_ocaml.ir.numbers import bits_of, limits, with_bits
from hflz_ocaml.running.values import UNKNOWN, Rough, Value, is_nan, is_negative

_ERROR_IN_ULPS = 16
"""No C library is taken to be further from Python's."""

_SOME_NAN = -math.nan
_Function = Callable[..., float]


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _to_whole(direction: Callable[[float], int]) -> _Function:
    return lambda x: math.copysign(direction(x), x) if math.isfinite(x) else x


def _nearest(x: float) -> int:
    """Of the magnitude, with halves rounded up."""
    fraction, whole = math.modf(abs(x))
    return int(whole) + (fraction >= 0.5)


def _fma(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b) and a and b):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _scale(x: float, exponent: int) -> float:
    try:
        return math.ldexp(x, exponent)
    except OverflowError:
        return math.copysign(math.inf, x)


_MONOTONE: dict[str, _Function] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "neg": operator.neg,
    "abs": abs,
    "sqrt": math.sqrt,
    "ceil": _to_whole(math.ceil),
    "floor": _to_whole(math.floor),
    "trunc": _to_whole(math.trunc),
    "round": _to_whole(_nearest),
    "fma": _fma,
}
"""Exact, and monotone in each operand on either side of zero."""

_OTHER_EXACT: dict[str, _Function] = {"rem": math.fmod, "next_after": math.nextafter, "copy_sign": math.copysign}
_NOT_MONOTONE = ("tan", "atan2", *_OTHER_EXACT)
_POLES = {"log": [0.0], "log2": [0.0], "log10": [0.0], "log1p": [-1.0], "atanh": [-1.0, 1.0]}


def _evaluate(name: str, *operands: float) -> float:
    """Python raises where C returns an infinity or a NaN."""
    x = operands[0]
    try:
        result: float = (_MONOTONE.get(name) or _OTHER_EXACT.get(name) or getattr(math, name))(*operands)
    except (OverflowError, ValueError) as error:
        if x in _POLES.get(name, ()):
            return math.inf if x > 0 else -math.inf
        if isinstance(error, ValueError) and (name != "pow" or x != 0):
            return _SOME_NAN
        is_odd = name == "sinh" or (name == "pow" and operands[1] % 2 == 1)
        return math.copysign(math.inf, x if is_odd else 1)
    return result if result == result else _SOME_NAN


def _is_fixed(name: str, operands: tuple[float, ...], result: float) -> bool:
    """Whether every C library gives this: the special cases of the C standard, and powers that need no rounding."""
    if name in _MONOTONE or name in _OTHER_EXACT or not math.isfinite(result):
        return True
    if result in (0, 1, -1) and any(each in (0, 1) or not math.isfinite(each) for each in operands):
        return True
    if name == "log2":
        return math.frexp(operands[0])[0] == 0.5
    if name not in ("pow", "exp2"):
        return False
    base, exponent = operands if name == "pow" else (2.0, operands[0])
    return exponent.is_integer() and abs(exponent) < 1100 and Fraction(base) ** int(exponent) == result


def _samples(operand: float | Rough) -> list[float]:
    """A function that is monotone on either side of zero has its extremes among these."""
    if not isinstance(operand, Rough):
        return [operand]
    return [operand.low, operand.high, *([-0.0, 0.0] if is_negative(operand.low) != is_negative(operand.high) else [])]


def _calculate(name: str, *operands: Value) -> Value:
    if any(each is UNKNOWN for each in operands):
        return UNKNOWN
    if name == "copy_sign" and is_nan(operands[1]) and is_negative(operands[1]):
        return UNKNOWN
    if not any(isinstance(each, Rough) for each in operands):
        result = _evaluate(name, *operands)
        return result if _is_fixed(name, operands, result) else _spanning([result], _error([result]))
    if name in _NOT_MONOTONE or (name == "pow" and isinstance(operands[1], Rough) and min(_samples(operands[0])) <= 0):
        return UNKNOWN
    results = [_evaluate(name, *each) for each in product(*map(_samples, operands))]
    # The slope of these is at most 1.
    swing = 2 * (operands[0].high - operands[0].low) if name in ("sin", "cos") else 0.0
    return _spanning(results, 0.0 if name in _MONOTONE else swing + _error(results))


def _error(results: list[float]) -> float:
    return _ERROR_IN_ULPS * max(map(math.ulp, results))


def _spanning(results: list[float], margin: float) -> Value:
    ordered = sorted(results, key=lambda each: (each, not is_negative(each)))
    low, high = (ordered[0] - margin, ordered[-1] + margin) if margin else (ordered[0], ordered[-1])
    if not all(map(math.isfinite, [low, high, *results])):
        return UNKNOWN
    return low if low.hex() == high.hex() else Rough(low, high)


def settled(observe: Callable[[float], Any], number: Value) -> Value:
    """What a monotone observation makes of a float, or `UNKNOWN` if that depends on the C library."""
    if number is UNKNOWN:
        return UNKNOWN
    first, *others = map(observe, _samples(number))
    return first if all(first is not UNKNOWN and each is not UNKNOWN and each == first for each in others) else UNKNOWN


def truncated(bits: int, number: Value) -> Value:
    """OCaml leaves the result open outside the range of the integers."""
    least, greatest = limits(bits)
    return settled(lambda x: int(x) if least - 1 < x < greatest + 1 else UNKNOWN, number)


def _of_integer(value: Value) -> Value:
    return UNKNOWN if value is UNKNOWN or value.bit_length() > 64 else float(operator.index(value))


def _ldexp(number: Value, exponent: Value) -> Value:
    """C takes an exponent of 32 bits."""
    if number is UNKNOWN or abs(exponent := operator.index(exponent)) >= 1 << 31:
        return UNKNOWN
    if is_nan(number):
        return _SOME_NAN
    results = [_scale(each, exponent) for each in _samples(number)]
    return _spanning(results, 0.0) if results[1:] else results[0]


def _single(number: float) -> Value:
    """The bits of the nearest float of 32 bits."""
    if number != number:
        return UNKNOWN
    with suppress(OverflowError):
        return int.from_bytes(pack(">f", number), signed=True)
    return _single(math.copysign(math.inf, number))


def _from_bits(width: int, bits: Value) -> Value:
    """A NaN may be a signalling one, which C libraries treat in their own ways."""
    if bits is UNKNOWN:
        return UNKNOWN
    bits = operator.index(bits)
    number = with_bits(bits) if width == 64 else unpack(">f", bits.to_bytes(4, signed=True))[0]
    return number if number == number else _SOME_NAN


OPERATIONS: dict[str, Callable[..., Value]] = {
    "of_integer": _of_integer,
    "unspecified": lambda unit: UNKNOWN,
    "ldexp": _ldexp,
    "exponent": partial(settled, lambda x: math.frexp(x)[1] if math.isfinite(x) else UNKNOWN),
    "sign_bit": partial(settled, lambda x: UNKNOWN if x != x and is_negative(x) else is_negative(x)),
    "to_int": partial(truncated, 63),
    "bits64": partial(settled, lambda x: bits_of(x) if x == x else UNKNOWN),
    "bits32": partial(settled, _single),
    "of_bits64": partial(_from_bits, 64),
    "of_bits32": partial(_from_bits, 32),
}


def operation(name: str) -> Callable[..., Value]:
    """Of the primitive `float_NAME`."""
    return OPERATIONS.get(name) or partial(_calculate, name)
