"""The text of one Gospel comment as a header, clauses and logical definitions."""

from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from hflz_ocaml.contracts.terms import TRUE, Parser, Pattern, Term, joined
from hflz_ocaml.contracts.tokens import CLAUSES, Token, Unreadable, tokens_of

_WITHOUT_CLAIM = "modifies consumes produces preserves variant pure diverges coercion axiom model ephemeral"
_WITH_CLAIM = ("requires", "ensures", "raises", "checks")
_ONLY_IN_FORMULAS = ("=", "<>", "<", "<=", ">", ">=", "->", "&&", "||", "forall", "exists")
_LACKS = {
    "invariant": "invariants of types and loops are not supported",
    "lemma": "lemmas are not supported",
    "equivalent": "`equivalent` is not supported",
}
_LONGEST_TEXT = 200


class Clause(NamedTuple):
    """One that cannot be read has a `problem`. A `raises` is about an `exception` whose argument fits the `pattern`."""

    kind: str
    at: int
    text: str
    term: Term = TRUE
    problem: str = ""
    exception: str = ""
    pattern: Pattern = Pattern("")


class Header(NamedTuple):
    """`r = f ~x y`. Each parameter has a label, which may be empty."""

    name: str
    params: Sequence[tuple[str, Pattern]]
    result: Pattern = Pattern("{}", ("result",))


class Logical(NamedTuple):
    """A `function` or a `predicate`. One that cannot be read has a `problem`, which matters only where it is used."""

    name: str
    at: int
    params: Sequence[Pattern] = ()
    body: Term = TRUE
    is_recursive: bool = False
    problem: str = ""


class Specification(NamedTuple):
    at: int
    header: Header | None
    clauses: Sequence[Clause]
    definitions: Sequence[Logical]


def specification(text: str, place: Callable[[int], int], parser: type[Parser] = Parser) -> Specification:
    """`place` takes a position in the text. Text without a clause is an ordinary comment that starts with `@`."""
    start, *pieces = _pieces(tokens_of(text))
    skipped = [start, *[each for each in pieces if each[0].kind in _WITHOUT_CLAIM.split()]]
    clauses = [
        Clause("ensures", place(word.start), word.text, problem=f"no clause starts so; is it `{keyword}`?")
        for piece in skipped
        for word, keyword in _misspelt(piece, text)
    ]
    definitions: list[Logical] = []
    for keyword, *rest in pieces:
        at = place(keyword.start)
        if keyword.kind in ("function", "predicate"):
            definitions.append(_logical(at, rest, parser))
        elif keyword.kind not in _WITHOUT_CLAIM.split():
            words = " ".join(text[keyword.start : [keyword, *rest][-1].end].split())
            clause = Clause(keyword.kind, at, words[:_LONGEST_TEXT] + (" ..." if len(words) > _LONGEST_TEXT else ""))
            if definitions:
                clauses.append(clause._replace(problem="contracts of logical definitions are not supported"))
            else:
                clauses += _clauses(clause, rest, parser)
    try:
        header = _header(parser(start)) if start else None
    except Unreadable as problem:
        header, clauses = None, [each._replace(problem=each.problem or f"in its header: {problem}") for each in clauses]
    return Specification(place(0), header, clauses, definitions)


def _pieces(tokens: list[Token]) -> list[list[Token]]:
    """What comes before the first clause, and then each clause."""
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind in CLAUSES:
            pieces.append([])
        pieces[-1].append(token)
    return pieces


def _misspelt(tokens: Sequence[Token], text: str) -> Iterator[tuple[Token, str]]:
    """The words in a header, or in a clause without a claim, that seem meant to start a clause, with its keyword."""
    for before, word, after in zip([None, *tokens], tokens, tokens[1:], strict=False):
        if keywords := get_close_matches(word.text.lower(), _WITH_CLAIM, cutoff=0.8):
            starts_line = before and "\n" in text[before.end : word.start] and before.kind not in (",", "modifies")
            # Within a line it takes a formula to tell the word from the name of a function or a parameter.
            operators = [each for each in tokens if each.start > word.start and each.kind in _ONLY_IN_FORMULAS]
            is_in_header = tokens[0].kind not in CLAUSES and after.kind not in ("=", ",")
            is_tag = word.start == 0  # As in ocamldoc's `@raise`.
            if starts_line or (operators and is_in_header and not is_tag):
                yield word, keywords[0]


def _clauses(clause: Clause, tokens: list[Token], make: type[Parser]) -> list[Clause]:
    try:
        if clause.kind in _LACKS:
            raise Unreadable(_LACKS[clause.kind])
        parser = make(tokens)
        found = list(_cases(clause, parser)) if clause.kind == "raises" else [clause._replace(term=parser.term())]
        parser.finish()
    except Unreadable as problem:
        return [clause._replace(problem=str(problem))]
    return found


def _cases(clause: Clause, parser: Parser) -> Iterator[Clause]:
    parser.take("|")
    while True:
        exception = parser.path()
        pattern = Pattern("_") if parser.kind in ("->", "|", ",", "<end>") else parser.simple_pattern()
        yield clause._replace(exception=exception, pattern=pattern, term=parser.term() if parser.take("->") else TRUE)
        if not parser.take("|", ","):
            return


def _header(parser: Parser) -> Header:
    try:
        result = [joined("(%s)", "", [parser.pattern()])]
        parser.expect("=")
    except Unreadable:
        parser.position, result = 0, []
    if parser.kind == "(" and parser.peek(2).kind == ")" and parser.peek(1).kind != "name":
        _, name, _ = parser.next(), parser.next().text, parser.next()
    else:
        name = parser.expect("name")
    params = []
    while parser.kind != "<end>":
        if parser.kind == "[":
            raise Unreadable("ghost parameters are not supported")
        label = parser.next().text + parser.peek().text if parser.kind in ("~", "?") else ""
        params.append((label, parser.simple_pattern()))
    return Header(name, params, *result)


def _logical(at: int, tokens: list[Token], make: type[Parser]) -> Logical:
    name, is_recursive = "", False
    try:
        parser = make(tokens)
        is_recursive, name, params = parser.take("rec"), parser.path(), parser.parameters()
        if parser.take(":"):
            parser.type()
        if not parser.take("="):
            raise Unreadable("it has no definition")
        body = parser.term()
        parser.finish()
    except Unreadable as problem:
        return Logical(name, at, problem=str(problem))
    return Logical(name, at, params, body, is_recursive)
