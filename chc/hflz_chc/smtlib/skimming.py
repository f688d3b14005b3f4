"""Finds where commands end, and what their tokens are, with no loop of Python's over the tokens."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain
from operator import indexOf

from hflz_chc.smtlib.expressions import Expression, expressions, normalised
from hflz_chc.support.source import MAX_DEPTH

_BLANK = re.compile(r"\s*(?:;.*\s*)*", re.ASCII)
_FORMULA_COMMAND = re.compile(r"\((assert|rule)[\s(]", re.ASCII)
_ANNOTATED = re.compile(r"\([a-z]+\s*\(\s*!\s*\((forall|let|=>)[\s(]", re.ASCII)
_OPAQUE = re.compile(r'\|[^|]*\|?|"[^"]*"?|;.*')
_QUOTED = re.compile(r"\|[^|]*\|?")
_STEPS = bytes({"(": 1, ")": 255}.get(chr(code), 0) for code in range(256))
"""What each character adds to the depth, as a signed byte."""

_FALSE_BLANKS = "\x1c\x1d\x1e\x1f"
"""Python splits words at these, as at some characters outside ASCII, and SMT-LIB does not."""

_WINDOW = 1 << 16
_normalised = lru_cache(maxsize=1 << 12)(normalised)


class Unusual(Exception):
    """The command has to be read as an `Expression`, which finds its meaning or the place of its mistake."""


class Skimmed(Expression):
    """A command whose parentheses match. It gets its `items` only if they are asked for."""

    __slots__ = ("_end", "_head", "_script")

    def __init__(self, script: str, head: str, offset: int, end: int) -> None:
        self.text, self.offset, self._end, self._script, self._head = "(", offset, end, script, head

    def __getattr__(self, name: str) -> object:
        if name != "items":
            raise AttributeError(name)
        self.items = next(expressions(self._script, self.offset)).items
        return self.items

    @property
    def head(self) -> str:
        return self._head

    def command_name(self) -> Expression:
        return Expression(self._head, self.offset + 1, ())

    def annotated_term(self) -> Expression | None:
        """The term of a command that starts like `(assert (! (forall`."""
        found = _ANNOTATED.match(self._script, self.offset)
        return Skimmed(self._script, found[1], found.start(1) - 1, self._end) if found else None

    def tokens(self) -> Iterator[str]:
        """The `text` of each atom, and the parentheses. Raises `Unusual` where they cannot be told by that."""
        text = self._script[self.offset : self._end]
        bare = text if text.isascii() else _OPAQUE.sub("", text)
        if not bare.isascii() or any(each in bare for each in _FALSE_BLANKS):
            raise Unusual
        return chain.from_iterable(_stretches(text))


def commands(text: str) -> Iterator[Expression]:
    """The top-level expressions, with assertions and rules only `Skimmed`."""
    for start, end in spans(text):
        if not end:
            yield from expressions(text, start)
        elif found := _FORMULA_COMMAND.match(text, start):
            yield Skimmed(text, found[1], start, end)
        else:
            yield next(expressions(text, start))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each command starts and ends. The last has 0 for its end if it is not a list that is closed in time."""
    steps, end = _steps(text), 0
    while (blank := _BLANK.match(text, end)) and (start := blank.end()) < len(text):
        end = _end(steps, start) if text[start] == "(" else 0
        yield start, end
        if not end:
            return


def _opaque_parts(text: str) -> Iterable[re.Match[str]]:
    """Quoted symbols, strings and comments. A pattern that starts with one character is found far sooner."""
    if ";" in text or '"' in text:
        return _OPAQUE.finditer(text)
    return _QUOTED.finditer(text) if "|" in text else ()


def _steps(text: str) -> memoryview:
    steps = bytearray(text.encode("ascii", "replace").translate(_STEPS))
    for found in _opaque_parts(text):
        if "(" in found[0] or ")" in found[0]:
            steps[found.start() : found.end()] = bytes(len(found[0]))
    return memoryview(steps).cast("b")


def _end(steps: memoryview, start: int) -> int:
    """That of the list which starts here, or 0 if it has none or is nested too deep."""
    try:
        end = start + indexOf(accumulate(steps[start:]), 0) + 1
    except ValueError:
        return 0
    if end - start <= 2 * MAX_DEPTH:
        return end
    parentheses = memoryview(steps[start:end].tobytes().translate(None, b"\0")).cast("b")
    return end if max(accumulate(parentheses)) <= MAX_DEPTH else 0


def _stretches(text: str) -> Iterator[list[str]]:
    """A large command is cut into windows, so that few of its tokens exist at once."""
    at = 0
    for found in chain(_opaque_parts(text), [None]):
        stop = found.start() if found else len(text)
        while at < stop:
            part = text[at : text.find(")", at + _WINDOW, stop) + 1 or stop]
            at += len(part)
            yield part.replace("(", " ( ").replace(")", " ) ").split()
        if found:
            at = found.end()
            if found[0][0] == '"' or found[0] == "|)|":
                raise Unusual
            if found[0][0] == "|":
                yield [_normalised(found[0])]
