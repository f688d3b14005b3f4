"""OCaml's conversions between values and text."""

import re

from hflz_ocaml.primitives import MAX_INT, MIN_INT

_MODULUS = 1 << 63
_ESCAPES = {ord(raw): "\\" + letter for raw, letter in zip("\\\n\t\r\b", "\\ntrb", strict=True)}
_NUMERAL = rb"([-+]?)(?:0[xX]([0-9a-fA-F][0-9a-fA-F_]*)|0[oO]([0-7][0-7_]*)|0[bB]([01][01_]*)|(0[uU])?([0-9][0-9_]*))"


def quoted(text: bytes, quote: str) -> str:
    """A literal, in printable ASCII."""
    escapes = {**_ESCAPES, ord(quote): "\\" + quote}
    inside = [escapes.get(code) or (chr(code) if 32 <= code < 127 else f"\\{code:03}") for code in text]
    return f"{quote}{''.join(inside)}{quote}"


def _parts(conversion: bytes) -> tuple[str, int, str]:
    text = conversion.decode("ascii")
    width = text[1:-1].lstrip("-+ #0")
    return text[1 : len(text) - 1 - len(width)], int(width) if width.isdigit() else 0, text[-1]


def width_of(conversion: bytes) -> int:
    return _parts(conversion)[1]


def formatted(conversion: bytes, value: int | bytes) -> bytes:
    """What `sprintf` makes of one conversion, such as `%04d`."""
    flags, width, letter = _parts(conversion)
    if isinstance(value, bytes):
        text = value if letter == "s" else quoted(value, '"').encode()
    elif letter in "cC":
        return bytes([value]) if letter == "c" else quoted(bytes([value]), "'").encode()
    elif letter in "bB":
        text = b"true" if value else b"false"
    else:
        text = _numeral(value, flags, width, letter).encode()
    return text.ljust(width) if "-" in flags else text.rjust(width)


def _numeral(value: int, flags: str, width: int, letter: str) -> str:
    if letter in "di":
        prefix = "-" if value < 0 else "+" if "+" in flags else " " if " " in flags else ""
    else:
        value = value % _MODULUS if value < 0 else value
        prefix = {"x": "0x", "X": "0X", "o": "0", "u": ""}[letter] if "#" in flags and value else ""
    digits = format(abs(value), letter if letter in "xXo" else "d")
    if "0" in flags and "-" not in flags:
        digits = digits.rjust(width - len(prefix), "0")
    if "#" in flags and letter in "diu":
        digits = "_".join(re.findall("...?|.", digits[::-1]))[::-1]
    return prefix + digits


def parsed(text: bytes) -> int | None:
    """`int_of_string_opt`. With a prefix such as `0x`, a numeral may use the sign bit."""
    if not (found := re.fullmatch(_NUMERAL, text)):
        return None
    sign, hexadecimal, octal, binary, unsigned, decimal = found.groups()
    base = 16 if hexadecimal else 8 if octal else 2 if binary else 10
    digits = (hexadecimal or octal or binary or decimal).replace(b"_", b"").lstrip(b"0")
    if len(digits) > 63:
        return None
    value = int(sign + b"0" + digits, base)
    if base == 10 and not unsigned:
        return value if MIN_INT <= value <= MAX_INT else None
    return (value - MIN_INT) % _MODULUS + MIN_INT if abs(value) < _MODULUS else None
