"""From text to a tree. The tree is built while parsing, so nesting of any depth is safe."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from hflz_chc.source import MAX_DEPTH, TOO_DEEP, Mistake

_GRAMMAR = r"""
start: declaration*
!declaration: "type" NAME "=" type -> alias
    | ("param" | "var") slots ":" type ["=" value] -> variable
    | "stock" slots ["=" value] -> stock
    | "init" value -> init
    | "def" NAME parameters "=" formula -> definition
    | "action" NAME parameters body -> action
    | "flow" NAME parameters ":" end "->" end "by" formula body -> flow
    | "machine" NAME "{" edges "}" -> machine
    | ["soft"] "assume" [NAME ":"] formula -> assumption
    | ["strongly"] "fair" references -> fairness
    | "spec" NAME ":" formula -> spec
names: NAME ("," NAME)*
slots: slot ("," slot)*
slot: NAME ("[" type ("," type)* "]")?
?type: sum | sum ".." sum -> range | set
?value: formula | set
!set: "{" formula ("," formula)* "}"
parameters: ("(" binder ("," binder)* ")")?
binders: binder ("," binder)*
binder: names ":" type
body: ["when" formula] ["do" effects]
effects: effect ("," effect)*
!effect: cell (":=" | "+=" | "-=") (formula | "any") | "forall" binders "." effect -> each
?end: cell | OUTSIDE
edges: edge+
edge: [NAME ":"] NAME "->" NAME body
references: reference ("," reference)*
reference: NAME ("(" formula ("," formula)* ")")?
!filter: ["not"] references

?formula: implication | implication IFF implication -> infix
?implication: disjunction | disjunction IMPLIES implication -> infix
?disjunction: conjunction (OR conjunction)*
?conjunction: waiting (AND waiting)*
?waiting: prefixed | prefixed (UNTIL | UNLESS) waiting -> infix
!?prefixed: comparison
    | ("not" | "always" | "eventually" | "next" | "AG" | "AF" | "AX" | "EG" | "EF" | "EX") prefixed -> prefix
    | "[" [filter] "]" prefixed -> modality
    | "<" [filter] ">" prefixed -> modality
!?comparison: sum (("=" | "!=" | "<" | "<=" | ">" | ">=") sum)*
    | sum "in" set -> member
    | sum "in" sum ".." sum -> within
!?sum: product (("+" | "-") product)*
!?product: operand (("*" | "/" | "div" | "mod") operand)*
!?operand: primary
    | "-" operand -> minus
    | ("forall" | "exists") binders "." formula -> quantifier
    | ("mu" | "nu") NAME "." formula -> fixpoint
    | "if" formula "then" formula "else" formula -> conditional
    | ("enabled" | "fired") reference -> event
!?primary: cell
    | NUMBER -> number
    | ("true" | "false" | "deadlock") -> constant
    | primary "'" -> primed
    | "(" formula ")" -> group
    | NAME "(" formula ("," formula)* ")" -> call
    | NAME "(" NAME ":" type ("," NAME ":" type)* "." formula ")" -> aggregate
!cell: NAME ("[" formula ("," formula)* "]")?

IFF: "iff"
IMPLIES: "implies"
OR: "or"
AND: "and"
UNTIL: "until"
UNLESS: "unless"
OUTSIDE: "outside"
NAME: /[^\W\d]\w*/
NUMBER: /[0-9]+(\.[0-9]+)?/
%ignore /\s+/
%ignore /#[^\n]*/
"""

_PUNCTUATION = frozenset(["(", ")", "[", "]", "{", "}", ",", ":", ".", "..", "->", "'", "then", "else", "by", "in"])
_HINTS = {
    "==": "equality is `=`",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "=>": "write `implies`",
    "->": "an implication is written `implies`",
    "%": "write `mod`",
    ";": "declarations need no separator, and effects are separated by `,`",
    "//": "a comment starts with `#`",
    "/*": "a comment starts with `#`",
}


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


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def words(text: str) -> Iterator[str]:
    """The tokens of a text that parses, which leaves out comments and layout."""
    return map(str, _parser().lex(text))


def parse(text: str, *, formula: bool = False) -> list[Node]:
    """The declarations of a file; or, with `formula`, the one formula or value that the text is."""
    _check_depth(text)
    parser = _parser().parse_interactive(text)
    try:
        if formula:
            parser.feed_token(Token("INIT", "init", start_pos=0, end_pos=0))
        declarations: list[Node] = parser.resume_parse().items  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        at = error.pos_in_stream or 0
        raise Mistake(at, f"unexpected character {text[at]!r}{_hint(text, at)}") from None
    except UnexpectedToken as error:
        raise _unexpected(text, error.token, parser.accepts()) from None  # type: ignore[no-untyped-call]
    if formula and len(declarations) > 1:
        raise Mistake(declarations[1].start, "expected the end of the formula")
    return declarations[0].items[1:] if formula else declarations


def _check_depth(text: str) -> None:
    depth = 0
    for found in re.finditer(r"#.*|([(\[])|([)\]])", text):
        if (depth := depth + bool(found[1]) - bool(found[2])) > MAX_DEPTH:
            raise Mistake(found.start(), TOO_DEEP)


def _hint(text: str, at: int) -> str:
    found = [
        hint for sign, hint in _HINTS.items() if text.startswith(sign, at) or text.startswith(sign, max(at - 1, 0))
    ]
    return f"; {found[0]}" if found else ""


def _unexpected(text: str, token: Token, accepted: set[str]) -> Mistake:
    spelled = {each.name: f"`{each.pattern.value}`" for each in _parser().terminals} | {"NAME": "a name"}
    if "NUMBER" in accepted:
        expected = ["a formula or a value"]
    else:
        closing = [
            spelled[name] for name in ("RPAR", "RSQB", "RBRACE", "THEN", "ELSE", "BY", "DOT") if name in accepted
        ]
        others = (
            ["an operator", *closing] if "PLUS" in accepted else [spelled.get(name, "") for name in sorted(accepted)]
        )
        expected = ["a declaration such as `var`, `action` or `spec`"] if "SPEC" in accepted else others
    if token.type == "$END":
        return Mistake(token.end_pos or 0, f"expected {' or '.join(expected)}, but found the end of the input")
    reserved = ", which is a reserved word" * ("NAME" in accepted and token.isalpha())
    found = f"`{token[:40]}`{reserved}{_hint(text, offset(token))}"
    return Mistake(offset(token), f"expected {' or '.join(expected)}, but found {found}")
