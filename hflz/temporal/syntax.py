"""Parse a temporal formula. The tree is built while parsing, so nesting of any depth is safe."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from hflz.syntax.lalr import END, Grammar, Parser, StrayCharacter, Token
from hflz_chc.support.source import MAX_DEPTH, TOO_DEEP, Mistake

_DESCRIBED = {"NAME": "a name", "PATH": "the name of a function", "STRING": "a string", "TYPE": "a type"}
_PUNCTUATION = frozenset(["(", ")", "[", "]", "{", "}", ",", ":", ".", "..", "->", "'", "then", "else", "by", "in"])
_HINTS = {
    "==": "equality is `=`",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "=>": "write `implies`",
    "~>": "write `leadsto`",
    "->": "an implication is written `implies`",
    "%": "write `mod`",
    ";": "declarations need no separator, and effects are separated by `,`",
    "//": "a comment starts with `#`",
    "/*": "a comment starts with `#`",
}

_SPELLINGS = {"G": "always", "F": "eventually", "X": "next", "U": "until", "W": "unless"}
_SPELLINGS |= {"Y": "previous", "O": "once", "H": "historically", "S": "since", "leads": "leadsto"}
_SPELLINGS |= {"GF": "always eventually", "FG": "eventually always", "never": "always not", "prev": "previous"}


class Node:
    """`kind` names the rule. `items` are nodes, the tokens that carry meaning, and `None` for what is left out."""

    __slots__ = ("end", "items", "kind", "start")

    def __init__(self, kind: str, items: list[Any]) -> None:
        present = [item for item in items if item is not None and (isinstance(item, Token) or item.end)]
        self.kind = kind
        self.start: int = present[0].start if present else 0
        self.end: int = present[-1].end if present else 0
        self.items = [item for item in items if not isinstance(item, Token) or item not in _PUNCTUATION]


def mistake(where: Node | Token, message: str) -> Mistake:
    return Mistake(where.start, message)


def suggestion(name: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, known, 1)
    return f"; did you mean `{close[0]}`?" if close else ""


def spelling(word: str) -> str:
    """A hint for a word that is a temporal operator in other tools."""
    return f"; `{word}` is written `{_SPELLINGS[word]}`" if word in _SPELLINGS else ""


def parsed(grammar: Grammar, text: str, tokens: Callable[[], Sequence[Token]] | None = None) -> Node:
    """Unless they are given, the `tokens` are read one by one, by what the parser expects."""
    _check_depth(text)
    parser, token = Parser(grammar, Node), Token("")
    try:
        for token in grammar.tokens(text, parser) if tokens is None else tokens():
            if not parser.takes(token.type, token):
                raise _unexpected(grammar, text, token, parser.accepts())
    except StrayCharacter as stray:
        (at,) = stray.args
        raise Mistake(at, f"unexpected character {text[at]!r}{_hint(text, at)}") from None
    if not parser.takes(END, None):
        raise _unexpected(grammar, text, token.retyped(END), parser.accepts())
    tree: Node = parser.values[0]
    return tree


def _check_depth(text: str) -> None:
    depth = 0
    for found in re.finditer(r"#.*|([(\[{])|([)\]}])", text):
        if (depth := depth + bool(found[1]) - bool(found[2])) > MAX_DEPTH:
            raise Mistake(found.start(), TOO_DEEP)


def _hint(text: str, at: int) -> str:
    found = [
        hint for sign, hint in _HINTS.items() if text.startswith(sign, at) or text.startswith(sign, max(at - 1, 0))
    ]
    return f"; {found[0]}" if found else ""


def _unexpected(grammar: Grammar, text: str, token: Token, accepted: set[str]) -> Mistake:
    spelled = {name: f"`{each}`" for name, each in grammar.spellings.items()} | _DESCRIBED
    if "NUMBER" in accepted:
        expected = ["a formula or a value"]
    else:
        closing = [
            spelled[name] for name in ("RPAR", "RSQB", "RBRACE", "THEN", "ELSE", "BY", "DOT") if name in accepted
        ]
        others = (
            ["an operator", *closing] if "PLUS" in accepted else [spelled.get(name, "") for name in sorted(accepted)]
        )
        expected = (
            ["a declaration such as `var`, `action` or `spec`"]
            if "SPEC" in accepted
            else list(dict.fromkeys(filter(None, others)))
        )
    if token.type == END:
        return Mistake(token.end, f"expected {' or '.join(expected)}, but found the end of the input")
    reserved = ", which is a reserved word" if "NAME" in accepted and token.isalpha() else ""
    before = re.search(r"(\w+)\s*$", text[max(token.start - 40, 0) : token.start])
    if before and spelling(before[1]) and token.type in ("NAME", "NUMBER", "NOT"):
        return Mistake(text.rindex(before[1], 0, token.start), f"`{before[1]}` is no operator{spelling(before[1])}")
    if token == "let" and "SPEC" in accepted:
        return Mistake(token.start, "`let` stands inside an expression or an action; here write `def`")
    if "EQUAL" in accepted and re.search(r"\btype\s+\w+\s*$", text[max(token.start - 80, 0) : token.start]):
        return Mistake(token.start, "expected `=`; a type of any size is written `param n: int  type P = 1..n`")
    found = f"`{token[:40]}`{reserved}{_hint(text, token.start) or spelling(token)}"
    return Mistake(token.start, f"expected {' or '.join(expected)}, but found {found}")
