"""Floats and the integers of fixed width: their constants, their ranges, and the names of their operations."""

from typing import ClassVar

from hflz_ocaml.ir.types import CHAR, FLOAT, INT32, INT64, NATIVEINT, UCHAR, Type


class Fixed(int):
    """An integer of `bits` bits, in two's complement. Only typing and printing tell it from its value."""

    __slots__ = ()
    type: ClassVar[Type]
    bits: ClassVar[int]
    suffix: ClassVar[str]


class Int32(Fixed):
    __slots__ = ()
    type, bits, suffix = INT32, 32, "l"


class Int64(Fixed):
    __slots__ = ()
    type, bits, suffix = INT64, 64, "L"


class Nativeint(Fixed):
    __slots__ = ()
    type, bits, suffix = NATIVEINT, 64, "n"


FIXED: dict[str, type[Fixed]] = {kind.type.name: kind for kind in (Int32, Int64, Nativeint)}
INT_BITS = 63

INFINITY_RANK = 0x7FF << 52
NAN_RANK = -INFINITY_RANK - 1
"""The *rank* of a float is its place in the order of `compare`. Both zeros have 0, and neighbours differ by 1."""

SURROGATES = range(0xD800, 0xE000)
"""The codes that no `Uchar.t` has."""


def limits(bits: int) -> tuple[int, int]:
    """The least and the greatest integer of this width."""
    return -(1 << bits - 1), (1 << bits - 1) - 1


def wrapped(value: int, bits: int) -> int:
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


RANGES = {
    CHAR: (0, 255),
    UCHAR: (0, 0x10FFFF),
    FLOAT: (NAN_RANK, INFINITY_RANK),
    **{kind.type: limits(kind.bits) for kind in FIXED.values()},
}
"""The types whose values stand for the integers of a range."""

FLOAT_FUNCTIONS = {
    1: "neg abs sqrt ceil floor trunc round exp exp2 expm1 log log2 log10 log1p cbrt erf erfc "
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh",
    2: "add sub mul div rem pow atan2 hypot copy_sign next_after",
    3: "fma",
}
"""By their number of operands. The primitive `float_NAME` is `Float.NAME`."""


def bits_of(number: float) -> int:
    """As a signed integer."""
    from struct import pack

    return int.from_bytes(pack(">d", number), signed=True)


def with_bits(bits: int) -> float:
    from struct import unpack

    return float(unpack(">d", bits.to_bytes(8, signed=True))[0])


def rank_of(number: float) -> int:
    if number != number:
        return NAN_RANK
    return -bits_of(-number) if number < 0 else bits_of(abs(number))


def with_rank(rank: int) -> float:
    if rank == NAN_RANK:
        return float("nan")
    return -with_bits(-rank) if rank < 0 else with_bits(rank)
