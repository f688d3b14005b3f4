"""Cuts a text that arrives in chunks into pieces that each end with a whole command."""

import re
from collections.abc import Iterable, Iterator

from hflz_chc.support.source import MAX_BYTES, MAX_DIGITS, Source

_MARK = re.compile(r'[()|";]')
_CLOSERS = {"|": "|", '"': '"', ";": "\n"}


def pieces(name: str, chunks: Iterable[str]) -> Iterator[str]:
    """The last piece is whatever is left. Each is held to the limits on the size of an input."""
    held: list[str] = []
    size = depth = 0
    closer = ""
    for chunk in chunks:
        start = at = 0
        while True:
            if closer:
                if not (at := chunk.find(closer, at) + 1):
                    break
                closer = ""
            if not (found := _MARK.search(chunk, at)):
                break
            mark, at = found[0], found.end()
            if mark in _CLOSERS:
                closer = _CLOSERS[mark]
            elif mark == "(":
                depth += 1
            elif not (depth := max(depth - 1, 0)):
                yield _within_limits(name, [*held, chunk[start:at]])
                held, size, start = [], 0, at
        held.append(chunk[start:])
        if (size := size + len(held[-1])) > MAX_BYTES:
            break
    yield _within_limits(name, held)


def _within_limits(name: str, parts: list[str]) -> str:
    piece = "".join(parts)
    if len(piece) > MAX_DIGITS:
        Source.decode(name, Source(name, piece).encode())
    return piece
