"""Input text, and errors that point into it."""

import io
from typing import NamedTuple

_EXCERPT = 120


class InputError(Exception):
    """Bad input or usage. `str()` gives `file:line:col: error: message` and the source line."""

    def __init__(self, message: str, file: str = "hflz", line: int = 0, column: int = 0, text: str = "") -> None:
        super().__init__(message, file, line, column, text)
        self.message, self.file, self.line, self.column, self.text = message, file, line, column, text

    def __str__(self) -> str:
        if not self.line:
            return f"{self.file}: error: {self.message}"
        start = max(0, self.column - _EXCERPT // 2) if len(self.text) > _EXCERPT else 0
        shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in self.text[start : start + _EXCERPT])
        padding = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - start])
        return f"{self.file}:{self.line}:{self.column}: error: {self.message}\n  {shown}\n  {padding}^"


class Source(NamedTuple):
    """A named text whose lines end in a plain newline."""

    name: str
    text: str

    @staticmethod
    def decode(name: str, data: bytes) -> "Source":
        """Bytes that are not UTF-8 become lone surrogates: harmless in comments, and still distinct in names."""
        return Source(name, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "surrogateescape").read())

    def encode(self) -> bytes:
        return self.text.encode("utf-8", "surrogateescape")

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character offset, both counted from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def error(self, offset: int, message: str) -> InputError:
        line, column = self.position(offset)
        return InputError(message, self.name, line, column, self.text[offset - column + 1 :].partition("\n")[0])
