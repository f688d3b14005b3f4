"""Floats as `Printf` writes them."""

import math

from hflz_ocaml.ir.numbers import bits_of
from hflz_ocaml.running.floats import settled
from hflz_ocaml.running.values import UNKNOWN, OutOfFuel, Value, is_negative

_MANTISSA_DIGITS = 13
_MOST_DIGITS = 1 << 20


def written(number: Value, flags: str, precision: int | None, letter: str) -> str:
    """Without padding. The run gives up if the text depends on the platform, as a very long one does."""
    if abs(precision or 0) > _MOST_DIGITS:
        raise OutOfFuel
    text = settled(lambda each: _written(each, flags, precision, letter), number)
    if text is UNKNOWN:
        raise OutOfFuel
    return str(text)


def _written(number: float, flags: str, precision: int | None, letter: str) -> Value:
    if letter == "F" and not math.isfinite(number):
        return "nan" if number != number else "infinity" if number > 0 else "neg_infinity"
    if number != number and is_negative(number):
        return UNKNOWN
    sign = "-" if is_negative(number) else "+" if "+" in flags else " " if " " in flags else ""
    if letter in "hH" or (letter == "F" and "#" in flags):
        text = sign + _hexadecimal(abs(number), -1 if precision is None else precision)
        return text.upper() if letter == "H" else text
    if letter != "F":
        return sign + format(abs(number), f".{6 if precision is None else abs(precision)}{letter}")
    text = format(abs(number), f".{12 if precision is None else abs(precision)}g")
    return sign + text + ("." if text.isdigit() else "")


def _hexadecimal(magnitude: float, precision: int) -> str:
    """With a negative precision, as many digits as it needs."""
    if not math.isfinite(magnitude):
        return "infinity" if magnitude > 0 else "nan"
    biased, mantissa = divmod(bits_of(magnitude), 1 << 52)
    mantissa, exponent = (mantissa + (1 << 52), biased - 1023) if biased else (mantissa, -1022 if mantissa else 0)
    if 0 <= precision < _MANTISSA_DIGITS:
        unit = 16 ** (_MANTISSA_DIGITS - precision)
        mantissa = round(mantissa / unit) * unit
    digits = f"{mantissa:014x}"
    fraction = digits[1:].rstrip("0").ljust(precision, "0")
    return f"0x{digits[0]}{'.' if fraction else ''}{fraction}p{exponent:+}"
