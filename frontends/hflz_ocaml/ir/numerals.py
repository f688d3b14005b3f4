"""The values of numerals, in the text of a program and at run time."""

import re

from hflz_ocaml.ir.core import Constant, ProgramError
from hflz_ocaml.ir.numbers import FIXED, limits, wrapped

_INTEGER = rb"([-+]?)(?:0[xX]([0-9a-fA-F][0-9a-fA-F_]*)|0[oO]([0-7][0-7_]*)|0[bB]([01][01_]*)|(0[uU])?([0-9][0-9_]*))"
_DECIMAL = rb"(?i)\s*[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)"
_HEXADECIMAL = rb"(?i)[-+]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?[0-9]{1,9})?"


def literal(at: int, spelling: str) -> Constant:
    """A float or an integer of fixed width, with any sign and suffix. It serves as a pattern too."""
    kind = next((each for each in FIXED.values() if spelling.endswith(each.suffix)), None)
    if kind is None:
        if (number := parse_float(spelling.encode())) is None:
            raise ProgramError(at, f"`{spelling}` is not a literal of any type")
        return Constant(at, number)
    # OCaml reads the negative number, so the one after the greatest is accepted and wraps around.
    if (value := parse_integer(f"-{spelling[:-1].lstrip('+-')}".encode(), kind.bits)) is None:
        raise ProgramError(at, f"`{spelling}` is not in the range of the type {kind.type.name}")
    return Constant(at, kind(value if spelling.startswith("-") else wrapped(-value, kind.bits)))


def parse_integer(text: bytes, bits: int) -> int | None:
    """`int_of_string_opt`, at any width. With a prefix such as `0x`, a numeral may use the sign bit."""
    if not (found := re.fullmatch(_INTEGER, text)):
        return None
    sign, hexadecimal, octal, binary, unsigned, decimal = found.groups()
    base = 16 if hexadecimal else 8 if octal else 2 if binary else 10
    digits = (hexadecimal or octal or binary or decimal).replace(b"_", b"").lstrip(b"0")
    if len(digits) > bits:
        return None
    value, (least, greatest) = int(sign + b"0" + digits, base), limits(bits)
    if base == 10 and not unsigned:
        return value if least <= value <= greatest else None
    return wrapped(value, bits) if abs(value) < 1 << bits else None


def parse_float(text: bytes) -> float | None:
    """`float_of_string_opt`, on the forms that every C library reads alike."""
    text = text.replace(b"_", b"")
    if re.fullmatch(_DECIMAL, text):
        return float(text)
    if not re.fullmatch(_HEXADECIMAL, text):
        return None
    try:
        return float.fromhex(text.decode())
    except OverflowError:
        return float("-inf" if text.startswith(b"-") else "inf")
