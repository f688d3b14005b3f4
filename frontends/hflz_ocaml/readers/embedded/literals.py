"""The values of numerals, strings and characters."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hflz_chc.support.source import Source
from hflz_ocaml.ir.core import Character, Constant, ProgramError, unsupported
from hflz_ocaml.readers.embedded.parsing import text

if TYPE_CHECKING:
    from tree_sitter import Node

DROPS_RETURNS = 502
"""From this version on, a CRLF in a string is a plain newline."""

_ESCAPE = rb"\\(?:\r*\n[ \t]*|(\d{3})|x([0-9a-fA-F]{2})|o([0-7]{3})|u\{([0-9a-fA-F]+)\}|([\\\"'ntbr ]))"
_LETTERS = {b"n": b"\n", b"t": b"\t", b"b": b"\b", b"r": b"\r"}


def line_ends(source: Source) -> dict[int, bytes]:
    """How each line ended in the file, by the byte offset of its newline. Empty if all ended in a plain one."""
    if not source.saved:
        return {}
    offsets = [found.start() for found in re.finditer(b"\n", source.encode())]
    return dict(zip(offsets, map(str.encode, re.findall("\r\n|\r|\n", source.saved)), strict=True))


class Literals:
    """Reads for the later versions of OCaml, unless `keeps_returns` is true. `None` means that none is chosen."""

    def __init__(self, ends: Mapping[int, bytes]) -> None:
        self._ends = ends
        self.keeps_returns: bool | None = None

    def constant(self, node: Node) -> Constant | None:
        match node.type:
            case "number" | "signed_number":
                return _number(node)
            case "boolean":
                return Constant(node.start_byte, text(node) == "true")
            case "string" if self.depends_on_version(node):
                raise unsupported(node.start_byte, "a CRLF in a string pattern, whose meaning changes in OCaml 5.2,")
            case "string":
                return Constant(node.start_byte, self._string(node, bool(self.keeps_returns)))
            case "character":
                return Character(node.start_byte, character(node))
        return None

    def depends_on_version(self, node: Node) -> bool:
        undecided = self._ends and self.keeps_returns is None and node.type == "string"
        return bool(undecided) and self._string(node, True) != self._string(node, False)

    def _string(self, node: Node, keeps_returns: bool) -> bytes:
        return self.string(node.text or b"", node.start_byte, keeps_returns)

    def string(self, written: bytes, at: int, keeps_returns: bool) -> bytes:
        """The value of the literal that is `written` at this place."""
        if self._ends:
            written = re.sub(b"\n", lambda found: self._ends[at + found.start()], written)
            written = written if keeps_returns else written.replace(b"\r\n", b"\n")
        if written.startswith(b"{"):
            return written[written.index(b"|") + 1 : written.rindex(b"|")]
        return _unescaped(written[1:-1], at)


def character(node: Node) -> int:
    return _unescaped((node.text or b"")[1:-1], node.start_byte)[0]


def _number(node: Node) -> Constant:
    spelling = (text(node)[0] + text(node)[1:].rpartition("*)")[2]).replace("_", "")
    spelling = "".join(spelling.split())
    decimal = spelling.lstrip("+-")[:2].lower() not in ("0x", "0o", "0b")
    try:
        value = int(spelling, 10 if decimal else 0)
    except ValueError:
        from hflz_ocaml.ir.numerals import literal

        return literal(node.start_byte, spelling)
    if not decimal and abs(value) >= 1 << 62:
        raise unsupported(node.start_byte, "an integer literal that wraps around")
    # OCaml reads this one literal as min_int.
    return Constant(node.start_byte, -value if value == 1 << 62 else value)


def _unescaped(written: bytes, at: int) -> bytes:
    """An unknown escape stands for itself, with its backslash."""

    def unescape(found: re.Match[bytes]) -> bytes:
        decimal, hexadecimal, octal, unicode, letter = found.groups(b"")
        try:
            if unicode:
                return chr(int(unicode, 16)).encode()
            if digits := decimal or hexadecimal or octal:
                return bytes([int(digits, 10 if decimal else 16 if hexadecimal else 8)])
        except (ValueError, OverflowError):
            raise ProgramError(at, f"the escape `{found[0].decode()}` is out of range") from None
        return _LETTERS.get(letter, letter)

    return re.sub(_ESCAPE, unescape, written) if b"\\" in written else written
