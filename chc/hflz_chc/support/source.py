"""Input text, and errors that point into it."""

import codecs
from typing import NamedTuple

MAX_BYTES = 256 << 20
"""Of one input. Whoever reads a file needs to read only one byte more."""

MAX_BITS = 1 << 20
"""The widest bit-vector, and the longest product of numerals: a few nested `let`s can square one out of memory."""

MAX_DIGITS = MAX_BITS
"""Python takes quadratic time to convert a numeral. The widest bit-vector needs this many digits in binary."""

MAX_DEPTH = 100_000
"""Readers recurse, with several calls for each level, and must stay within the limit of `limits.py`."""

TOO_DEEP = f"this is nested more than {MAX_DEPTH:,} deep"

_EXCERPT = 120
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789_", b"0" * 10)


class InputError(Exception):
    """Bad input or usage. `str()` gives `file:line:col: error: message` and the source line."""

    def __init__(self, message: str, file: str = "hflz", line: int = 0, column: int = 0, text: str = "") -> None:
        super().__init__(message, file, line, column, text)
        self.message, self.file, self.line, self.column, self.text = message, file, line, column, text

    def __str__(self) -> str:
        if not self.line:
            return f"{self.file}: error: {self.message}"
        if not self.text:
            return f"{self.file}:{self.line}:{self.column}: error: {self.message}"
        start = max(0, self.column - _EXCERPT // 2) if len(self.text) > _EXCERPT else 0
        shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in self.text[start : start + _EXCERPT])
        padding = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - start])
        return f"{self.file}:{self.line}:{self.column}: error: {self.message}\n  {shown}\n  {padding}^"


class Mistake(Exception):
    """Bad input, at a character offset. The reader that has the source turns it into an `InputError`."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(offset, message)
        self.offset, self.message = offset, message


class Source(NamedTuple):
    """A named text whose lines end in a plain newline. If they ended otherwise, `saved` is the text as it was."""

    name: str
    text: str
    saved: str = ""

    @staticmethod
    def decode(name: str, data: bytes) -> "Source":
        """Raises `InputError` for UTF-16 and UTF-32, and for a text or a numeral that is too long."""
        if encoding := _wide_encoding(data):
            raise InputError(f"the input is encoded as {encoding}; save it as UTF-8", name, 1, 1)
        if len(data) > MAX_BYTES:
            raise _decoded(name, data[:_EXCERPT]).error(0, f"the input is larger than {MAX_BYTES >> 20} MB")
        if len(data) > MAX_DIGITS and (at := data.translate(_DIGITS_AS_ZEROS).find(b"0" * (MAX_DIGITS + 1))) >= 0:
            start = _decoded(name, data[: at + _EXCERPT])
            raise start.error(len(start.text) - _EXCERPT, f"this numeral has more than {MAX_DIGITS:,} digits")
        return _decoded(name, data)

    def encode(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character offset, both counted from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def place(self, offset: int) -> str:
        return "{}:{}:{}".format(self.name, *self.position(offset))

    def error(self, offset: int, message: str) -> InputError:
        line, column = self.position(offset)
        return InputError(message, self.name, line, column, self.text[offset - column + 1 :].partition("\n")[0])


def _wide_encoding(data: bytes) -> str | None:
    """Known by a byte-order mark, or by the zeros beside the first characters."""
    zeros = [byte == 0 for byte in data[:4]]
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) or (sum(zeros) == 3 and all(zeros[1:3])):
        return "UTF-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or zeros in ([True, False] * 2, [False, True] * 2):
        return "UTF-16"
    return None


def _decoded(name: str, data: bytes) -> Source:
    """Bytes that are not UTF-8 become lone surrogates: harmless in comments, and still distinct in names."""
    text = data.decode("utf-8-sig", "surrogateescape")
    return Source(name, text.replace("\r\n", "\n").replace("\r", "\n"), text if "\r" in text else "")
