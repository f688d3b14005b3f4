"""The meaning in a run of the primitives on floats, integers of fixed width and Unicode characters."""

import re
from collections.abc import Callable
from functools import partial

from hflz_ocaml.ir.numbers import FIXED, INT_BITS, Fixed, Int32, Int64, wrapped
from hflz_ocaml.ir.numerals import parse_float, parse_integer
from hflz_ocaml.ir.predefined import NONE, SOME
from hflz_ocaml.running import fixed, floats
from hflz_ocaml.running.values import UNKNOWN, OutOfFuel, Uchar, Value, text_of

_PLATFORM_FLOATS = rb"(?is)\s*[-+]?(?:0x[0-9a-f.]*(?:p.*)?|nan\(.*\))"
"""If such a text has no regular form, whether it is a float depends on the version or on the C library."""


def _optional(value: Value | None) -> Value:
    return (NONE,) if value is None else (SOME, value)


def _parse_float(text: Value) -> Value:
    number = parse_float(written := text_of(text))
    if number is None and re.fullmatch(_PLATFORM_FLOATS, written.replace(b"_", b"")):
        raise OutOfFuel
    return _optional(number)


def _parse_fixed(kind: type[Fixed], text: Value) -> Value:
    return _optional(fixed.typed(kind, parse_integer(text_of(text), kind.bits)))


_OTHERS: dict[str, Callable[..., Value]] = {
    "parse_float": _parse_float,
    "int_of_fixed": lambda value: value if value is UNKNOWN else wrapped(value, INT_BITS),
    "uchar_code": lambda char: char + 0,
    "uchar_unchecked": lambda code: Uchar(code) if isinstance(code, int) else code,
    "float_bits32": lambda number: fixed.typed(Int32, floats.OPERATIONS["bits32"](number)),
    "float_bits64": lambda number: fixed.typed(Int64, floats.OPERATIONS["bits64"](number)),
    **{f"{name}_parse": partial(_parse_fixed, kind) for name, kind in FIXED.items()},
}


def operation(primitive: str) -> Callable[..., Value]:
    """A divisor must not be zero."""
    if primitive in _OTHERS:
        return _OTHERS[primitive]
    type, _, name = primitive.partition("_")
    return floats.operation(name) if type == "float" else fixed.operation(FIXED[type], name)
