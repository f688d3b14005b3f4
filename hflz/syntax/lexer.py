"""Each dialect's spellings, mapped to the tokens of the one grammar in `parser.py`."""

import re
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from hflz.syntax.dialect import HOMUSAT_NAME, QUOTED
from hflz.syntax.names import HES_NAME, SOFT_KEYWORDS, unquote
from hflz_chc.support.source import MAX_DEPTH, TOO_DEEP, Mistake


class Lexeme(NamedTuple):
    """`type` is a terminal of the grammar, and `kind` the kind of node that it leads to."""

    type: str
    kind: str
    text: str
    offset: int


class _Spelling(NamedTuple):
    """`patterns` has a group for each open class of tokens. `fixed` maps the other tokens to a type and a kind."""

    patterns: str
    fixed: dict[str, tuple[str, str]]
    terminator: str


def _table(type: str, kinds: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {spelling: (type, kind) for kind, spellings in kinds.items() for spelling in spellings.split()}


_PUNCTUATION = {"(": ("_OPEN", ""), ")": ("_CLOSE", ""), ":": ("_COLON", ""), ".": ("_DOT", "")}
_FIRST_ORDER = {
    **_PUNCTUATION,
    **{op: ("INFIX", op) for op in ["<=>", "=>", "=", "!=", "<", "<=", ">", ">=", "+", "*", "/", "%"]},
    **_table("INFIX", {"and": "/\\ &&", "or": "\\/ ||", "!=": "<>"}),
    **_table("MINUS", {"-": "-"}),
    **_table("NOT", {"not": "not !"}),
    **_table("LEAF", {"truth": "true false"}),
}
_NUMBER = r"(?P<number>[0-9]+(?:\.[0-9]+)?)"
_ACTION = rf"(?:[A-Za-z_$@][A-Za-z0-9_'#$@]*|{QUOTED})"

_SPELLINGS = {
    "hes": _Spelling(
        rf"(?P<name>{HES_NAME}|{QUOTED})|{_NUMBER}|(?P<builtin>@\w+)|(?P<sign>=[vumνμ])"
        rf"|(?P<modal><{_ACTION}>|\[{_ACTION}\])",
        {
            **_FIRST_ORDER,
            **_table("INFIX", {"and": "& ∧", "or": "| ∨", "!=": "/= ≠", "<=": "≤", ">=": "≥", "->": "->"}),
            **_table("NOT", {"not": "¬"}),
            **_table("BINDER", {"lambda": "\\ λ", "forall": "∀ @forall", "exists": "∃ @exists"}),
            **_table("BINDER", {"mu": "μ @mu", "nu": "ν @nu"}),
            "{": ("BRACE", ""),
            "}": ("_UNBRACE", ""),
            "@data": ("_DATA", ""),
            ",": ("_COMMA", ""),
        },
        ".",
    ),
    "homusat": _Spelling(
        rf"(?P<name>{HOMUSAT_NAME})|(?P<sign>=(?:_\\[mn]u)?)|(?P<modal><\s*{HOMUSAT_NAME}\s*>|\[\s*{HOMUSAT_NAME}\s*\])",
        {
            **_PUNCTUATION,
            **_table("INFIX", {"and": r"\land", "or": r"\lor", "->": "->"}),
            **_table("LEAF", {"truth": r"\true \false"}),
            **_table("BINDER", {"lambda": r"\lambda", "mu": r"\mu", "nu": r"\nu"}),
        },
        ";",
    ),
    "muclp": _Spelling(
        rf"(?P<divider>s\.t\.)|(?P<name>!*[A-Za-z#_](?:[A-Za-z0-9#_']|!(?!=))*|!+[0-9]\w*)|{_NUMBER}|(?P<sign>=[mn]u)",
        {
            **_FIRST_ORDER,
            **_table("INFIX", {"and": "and", "or": "or", "/": "div", "%": "mod"}),
            **_table("BINDER", {"forall": "forall", "exists": "exists"}),
            "where": ("_END", ""),
            "s.t.": ("_END", ""),
        },
        ";",
    ),
}
_LEAST = ("=u", "=m", "=μ", "=mu", "=_\\mu")
_QUANTIFIERS = ("forall", "exists")
_MARKS = ("SIGN", "_DATA", "_DOT", "_END", "$END")
_BEFORE_A_NAME = ("NAME", "LEAF", "BINDER", "MODAL", "_CLOSE", "_UNBRACE")
_NESTING = {"_OPEN": 1, "BRACE": 1, "_CLOSE": -1, "_UNBRACE": -1}


def tokenise(code: str, start: int, end: int, dialect: str) -> list[Lexeme]:
    """The tokens of the equations in `code[start:end]`. A muCLP query becomes an equation without a name."""
    spelling = _SPELLINGS[dialect]
    tokens = _tokens(code, start, end, dialect, spelling)
    if binders := {word: ("BINDER", word) for word in _QUANTIFIERS if dialect == "hes" and _only_binds(word, tokens)}:
        return _tokens(code, start, end, dialect, spelling._replace(fixed={**spelling.fixed, **binders}))
    return tokens


def _only_binds(word: str, tokens: Sequence[Lexeme]) -> bool:
    """Other tools allow the word as a name. It is a quantifier if it always starts an operand, with variables after it.

    As a name it would then be applied without being bound, so no file can be read in both ways.
    """
    places = [i for i, token in enumerate(tokens) if token.text == word and token.type == "NAME"]
    marks = [i for i, token in enumerate(tokens) if token.type in _MARKS] if places else []
    for i in places:
        at = bisect(marks, i)
        is_declared = tokens[marks[at]].type == "SIGN" or tokens[marks[at - 1]].type == "_DATA"
        if is_declared or tokens[i - 1].type in _BEFORE_A_NAME or tokens[i + 1].type not in ("NAME", "_OPEN"):
            return False
    return bool(places)


def _tokens(code: str, start: int, end: int, dialect: str, spelling: _Spelling) -> list[Lexeme]:
    symbols = sorted([text for text in spelling.fixed if not text[0].isascii() or not text[0].isalpha()], key=len)
    longer = "|".join([re.escape(text) for text in reversed(symbols) if len(text) > 1])
    pattern = re.compile(rf"\s*(?:{spelling.patterns}|(?P<symbol>/\*|{longer}|\S))")
    in_query = dialect == "muclp"
    tokens = [Lexeme("NAME", "name", "", start), Lexeme("SIGN", "nu", "", start)] if in_query else []
    in_header, in_binder = not in_query, False
    words: dict[str, list[int]] = {}
    position, depth = start, 0
    while found := pattern.match(code, position, end):
        group = found.lastgroup or ""
        text, (offset, position) = found[group], found.span(group)
        # In a body, `x=v` compares two variables. With spaces around it, `=v` more likely follows a missing dot.
        if group == "sign" and not in_header and dialect != "homusat" and not _stands_alone(code, offset, position):
            group, text, position = "symbol", "=", offset + 1
        type, kind = spelling.fixed.get(text) or _classify(group, text, offset)
        if text == spelling.terminator and not in_binder and not in_query:
            type = "_END"
        elif type == "_END" and not in_query:
            type = "STRAY"
        if type == "NAME":
            words.setdefault(text, []).append(len(tokens))
            text = unquote(text)
        elif type == "_END":
            in_header, in_query = True, False
        elif type == "SIGN":
            in_header = False
        elif type in ("BINDER", "_DOT"):
            in_binder = type == "BINDER"
        elif (depth := depth + _NESTING.get(type, 0)) > MAX_DEPTH:
            raise Mistake(offset, TOO_DEEP)
        tokens.append(Lexeme(type, kind, text, offset))
    for keywords in SOFT_KEYWORDS if dialect == "hes" else ():
        for word in keywords if keywords <= words.keys() else ():
            for i in words[word]:
                tokens[i] = tokens[i]._replace(type=word.upper(), kind=word)
    if dialect == "homusat" and tokens and tokens[-1].type != "_END":
        tokens.append(Lexeme("_END", "", "", position))
    return [*tokens, Lexeme("$END", "", "", position)]


def _stands_alone(code: str, start: int, end: int) -> bool:
    return code[start - 1].isspace() and code[end : end + 1].isspace()


def _classify(group: str, text: str, offset: int) -> tuple[str, str]:
    if group == "name":
        return "NAME", group
    if group in ("number", "builtin"):
        return "LEAF", group
    if group == "sign":
        return "SIGN", "mu" if text in _LEAST else "nu"
    if group == "modal":
        return "MODAL", "box" if text[0] == "[" else "diamond"
    if text == "/*":
        raise Mistake(offset, "this comment is never closed")
    return "STRAY", ""
