"""Parse a temporal formula. The tree is built while parsing, so nesting of any depth is safe."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from hflz_chc.support.source import MAX_DEPTH, TOO_DEEP, Mistake

_FORMULAS = r"""
?formula: implication | implication (IFF | LEADSTO) implication -> infix
?implication: disjunction | disjunction IMPLIES implication -> infix
?disjunction: conjunction (OR conjunction)*
?conjunction: waiting (AND waiting)*
?waiting: prefixed | prefixed (UNTIL | UNLESS | SINCE) waiting -> infix
!?prefixed: comparison
    | ("not" | "always" | "eventually" | "next" | "AG" | "AF" | "AX" | "EG" | "EF" | "EX") prefixed -> prefix
    | ("previous" | "once" | "historically") prefixed -> prefix
    | "[" [filter] "]" prefixed -> modality
    | "<" [filter] ">" prefixed -> modality
!?comparison: sum (("=" | "!=" | "<" | "<=" | ">" | ">=") sum)*
!?sum: product (("+" | "-") product)*
!?product: operand (("*" | "/" | "div" | "mod") operand)*
!?operand: primary
    | "-" operand -> minus
    | ("forall" | "exists") binders "." formula -> quantifier
    | ("mu" | "nu") NAME "." formula -> fixpoint
!?primary: cell
    | NUMBER -> number
    | ("true" | "false") -> constant
    | "(" formula ")" -> group
binders: binder ("," binder)*
binder: names ":" type
names: NAME ("," NAME)*

IFF: "iff"
IMPLIES: "implies"
OR: "or"
AND: "and"
UNTIL: "until"
UNLESS: "unless"
SINCE: "since"
LEADSTO: "leadsto"
%ignore /\s+/
%ignore /#[^\n]*/
"""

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
        self.start: int = offset(present[0]) if present else 0
        self.end: int = _end(present[-1]) if present else 0
        self.items = [item for item in items if not isinstance(item, Token) or item not in _PUNCTUATION]


def offset(item: Node | Token) -> int:
    return (item.start_pos or 0) if isinstance(item, Token) else item.start


def _end(item: Node | Token) -> int:
    return (item.end_pos or 0) if isinstance(item, Token) else item.end


class _Builder:
    def __getattr__(self, kind: str) -> Callable[[list[Any]], Node]:
        """lark looks up a method for each rule, and for each terminal and repetition, which it keeps to itself."""
        if not kind.isalpha() or not kind.islower():
            raise AttributeError(kind)
        return lambda items: Node(str(kind), items)


def mistake(where: Node | Token, message: str) -> Mistake:
    return Mistake(offset(where), message)


def suggestion(name: str, known: Sequence[str]) -> str:
    close = get_close_matches(name, known, 1)
    return f"; did you mean `{close[0]}`?" if close else ""


def spelling(word: str) -> str:
    """A hint for a word that is a temporal operator in other tools."""
    return f"; `{word}` is written `{_SPELLINGS[word]}`" if word in _SPELLINGS else ""


def parser_with(rules: str, lexer: str) -> Lark:
    """A language gives `start`, `filter`, `type`, `cell`, `NAME` and `NUMBER`, and may extend the other rules."""
    return Lark(_FORMULAS + rules, parser="lalr", lexer=lexer, transformer=_Builder())


def parsed(parser: Lark, text: str, tokens: Callable[[], Sequence[Token]] | None = None) -> Node:
    """`tokens` takes the place of the parser's own lexer."""
    _check_depth(text)
    parsing = parser.parse_interactive(text)
    try:
        if tokens is None:
            tree: Node = parsing.resume_parse()  # type: ignore[no-untyped-call]
        else:
            for token in (given := tokens()):
                parsing.feed_token(token)
            tree = parsing.feed_eof(given[-1] if given else None)  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise Mistake(at, f"unexpected character {text[at]!r}{_hint(text, at)}") from None
    except UnexpectedToken as error:
        raise _unexpected(parser, text, error.token, parsing.accepts()) from None  # type: ignore[no-untyped-call]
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


def _unexpected(parser: Lark, text: str, token: Token, accepted: set[str]) -> Mistake:
    spelled = {each.name: f"`{each.pattern.value}`" for each in parser.terminals} | _DESCRIBED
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
    if token.type == "$END":
        return Mistake(token.end_pos or 0, f"expected {' or '.join(expected)}, but found the end of the input")
    reserved = ", which is a reserved word" if "NAME" in accepted and token.isalpha() else ""
    before = re.search(r"(\w+)\s*$", text[max(offset(token) - 40, 0) : offset(token)])
    if before and spelling(before[1]) and token.type in ("NAME", "NUMBER", "NOT"):
        return Mistake(text.rindex(before[1], 0, offset(token)), f"`{before[1]}` is no operator{spelling(before[1])}")
    if token == "let" and "SPEC" in accepted:
        return Mistake(offset(token), "`let` stands inside an expression or an action; here write `def`")
    if "EQUAL" in accepted and re.search(r"\btype\s+\w+\s*$", text[max(offset(token) - 80, 0) : offset(token)]):
        return Mistake(offset(token), "expected `=`; a type of any size is written `param n: int  type P = 1..n`")
    found = f"`{token[:40]}`{reserved}{_hint(text, offset(token)) or spelling(token)}"
    return Mistake(offset(token), f"expected {' or '.join(expected)}, but found {found}")
