"""S-expressions with their places in the text."""

import re
from collections.abc import Iterator, Sequence

from hflz_chc.smtlib.symbols import KEYWORDS, unquoted
from hflz_chc.support.source import MAX_DEPTH, TOO_DEEP, Mistake

_TOKEN = re.compile(r'[()]|[^\s()|";]+|\|[^|]*\||;.*|(?:"[^"]*")+|[|"]', re.ASCII)
_NOT_SYMBOLS = '0123456789#:"('
"""How the other kinds of expression start."""


class Expression:
    """A token, or a list, whose `text` is `(`. Two symbols are the same exactly if their `text` is."""

    __slots__ = ("items", "offset", "text")

    def __init__(self, text: str, offset: int, items: Sequence["Expression"]) -> None:
        self.text, self.offset, self.items = text, offset, items

    @property
    def head(self) -> str:
        """The text of a list's first item, or else the empty string."""
        return self.items[0].text if self.items else ""

    @property
    def is_symbol(self) -> bool:
        return self.text[0] not in _NOT_SYMBOLS and self.text not in KEYWORDS

    def command_name(self) -> "Expression":
        return self.listed("a command in parentheses", least=1)[0]

    def error(self, message: str) -> Mistake:
        return Mistake(self.offset, message)

    def expected(self, what: str) -> Mistake:
        return self.error(f"expected {what}" if self.text == "(" else f"expected {what}, found {self.text[:60]}")

    def symbol(self, what: str) -> str:
        """The `text`, which must be that of a symbol."""
        if not self.is_symbol:
            raise self.expected(what)
        return self.text

    def name(self, what: str) -> str:
        return unquoted(self.symbol(what))

    def numeral(self) -> int:
        if not (self.text.isascii() and self.text.isdigit()):
            raise self.expected("a numeral")
        return int(self.text)

    def listed(self, form: str, length: int | None = None, least: int = 0) -> Sequence["Expression"]:
        """The items of a list that should look like `form`."""
        if self.text != "(" or len(self.items) < least or length not in (None, len(self.items)):
            raise self.expected(form)
        return self.items


def normalised(token: str) -> str:
    """A symbol without its bars, unless it would then pass for something else."""
    name = unquoted(token)
    return token if not name or name[0] in _NOT_SYMBOLS or name in KEYWORDS else name


def expressions(text: str, start: int = 0) -> Iterator[Expression]:
    """The top-level expressions. Nothing is read beyond the one last asked for."""
    items: list[Expression] = []
    stack: list[list[Expression]] = []
    for found in _TOKEN.finditer(text, start):
        token = found[0]
        if token == "(":
            if len(stack) == MAX_DEPTH:
                raise Mistake(found.start(), TOO_DEEP)
            inner: list[Expression] = []
            items.append(Expression(token, found.start(), inner))
            stack.append(items)
            items = inner
            continue
        if token == ")":
            if not stack:
                raise Mistake(found.start(), "this ) closes nothing")
            items = stack.pop()
        elif token[0] not in '|;"':
            items.append(Expression(token, found.start(), ()))
        elif token[0] == ";":
            continue
        elif len(token) == 1:
            raise Mistake(found.start(), f"this {token} is never closed")
        else:
            items.append(Expression(normalised(token), found.start(), ()))
        if not stack:
            yield items.pop()
    if stack:
        raise stack[0][0].error("this ( is never closed")
