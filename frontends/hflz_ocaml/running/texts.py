"""OCaml's conversions of values to text."""

import re
from collections.abc import Callable
from operator import index

from hflz_ocaml.ir.numbers import FIXED, INT_BITS
from hflz_ocaml.ir.primitives import MAX_INT
from hflz_ocaml.running.values import Value

_ESCAPES = {ord(raw): "\\" + letter for raw, letter in zip("\\\n\t\r\b", "\\ntrb", strict=True)}


def quoted(text: bytes, quote: str) -> str:
    """A literal, in printable ASCII."""
    escapes = {**_ESCAPES, ord(quote): "\\" + quote}
    inside = [escapes.get(code) or (chr(code) if 32 <= code < 127 else f"\\{code:03}") for code in text]
    return f"{quote}{''.join(inside)}{quote}"


def formatted(conversion: bytes, value: Value, reserve: Callable[[int], None]) -> bytes:
    """What `sprintf` makes of one conversion, such as `%04d`. `reserve` is told each length before it is padded to."""
    found = re.fullmatch(r"%([-+ #0]*)([0-9]*)(\.[-+]?([0-9]*))?([lLn]?)(.)", conversion.decode("ascii"))
    assert found
    flags, width, dotted, precision, suffix, letter = found.groups("")

    def padded(text: bytes, length: int, pad: Callable[[int], bytes]) -> bytes:
        # OCaml computes the length with wrap-around, and pads nothing when that makes it negative.
        if not len(text) < length <= MAX_INT:
            return text
        reserve(length)
        return pad(length)

    def with_zeros(text: bytes, prefix: bytes, length: int) -> bytes:
        return padded(text, length, lambda n: prefix + text[len(prefix) :].rjust(n - len(prefix), b"0"))

    if isinstance(value, bytes):
        text = value if letter == "s" else quoted(value, '"').encode()
    elif letter in "cC":
        text = bytes([value]) if letter == "c" else quoted(bytes([value]), "'").encode()
    elif letter in "bB":
        text = b"true" if value else b"false"
    elif letter in "feEgGFhH":
        from hflz_ocaml.running.float_texts import written

        signed = int(precision or 0) * (-1 if "-" in dotted else 1)
        text = written(value, flags, signed if dotted else None, letter).encode()
        if "0" in flags and "-" not in flags:
            return with_zeros(text, re.findall(rb"^(?:[-+ ]|0[xX]|)", text)[0], int(width or 0))
    else:
        bits = next((kind.bits for kind in FIXED.values() if kind.suffix == suffix), INT_BITS)
        prefix, digits = _numeral(index(value), bits, flags, letter)
        text = with_zeros(prefix + digits, prefix, len(prefix) + int(precision or 0))
        if letter in "xX":  # If the length with `0x` has wrapped around, OCaml tries again without it.
            text = with_zeros(text, prefix, int(precision or 0))
        if "0" in flags and "-" not in flags:
            return with_zeros(text, prefix, int(width or 0))
    return padded(text, int(width or 0), text.ljust if "-" in flags else text.rjust)


def _numeral(value: int, bits: int, flags: str, letter: str) -> tuple[bytes, bytes]:
    """The part that goes before any zeros that pad it, and the rest."""
    if letter in "di":
        prefix = "-" if value < 0 else "+" if "+" in flags else " " if " " in flags else ""
    else:
        value = value % (1 << bits) if value < 0 else value
        prefix = f"0{letter}" if letter in "xX" and "#" in flags and value else ""
    if letter in "xXo":
        digits = ("0" if letter == "o" and "#" in flags and value != 0 else "") + format(value, letter)
    else:
        is_grouped = "#" in flags and "+" not in flags and " " not in flags
        digits = format(abs(value), "_d" if is_grouped else "d")
    return prefix.encode(), digits.encode()
