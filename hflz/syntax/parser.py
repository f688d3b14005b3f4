"""Parse tokens into the surface tree. `equations.lark` sees a flat chain of operators, which `_group` arranges."""

from typing import Any

from hflz.syntax.lalr import Parser, grammar
from hflz.syntax.lexer import Lexeme
from hflz.syntax.names import unquote
from hflz.syntax.operators import PRECEDENCE
from hflz.syntax.tree import Binder, Datatype, File, Node
from hflz_chc.support.source import Mistake
from hflz_chc.terms.infix import ARROW, BINDER, COMPARISON, IMPLIES

_SIGNS = {"hes": "`=v` or `=u`", "homusat": "`=_\\nu` or `=_\\mu`", "muclp": "`=nu` or `=mu`"}
_EXPECTED = {
    "NAME": "a name",
    "INFIX": "an operator",
    "_COLON": "`:`",
    "_DOT": "`.`",
    "_CLOSE": "`)`",
    "_UNBRACE": "`}`",
    "THEN": "`then`",
    "ELSE": "`else`",
    "IN": "`in`",
}


def parse(tokens: list[Lexeme], dialect: str) -> File:
    builder = _Builder()
    parser = Parser(grammar(__file__, "equations"), lambda rule, items: getattr(builder, rule)(items))
    for i, token in enumerate(tokens):
        if not parser.takes(token.type, token):
            in_query = dialect == "muclp" and all(earlier.type != "_END" for earlier in tokens[:i])
            raise _unexpected(token, parser.accepts(), dialect, in_query)
    file: File = parser.values[0]
    if not file.equations:
        raise Mistake(tokens[-1].offset, "expected an equation, but found the end of the input")
    return file


def _unexpected(token: Lexeme, accepted: set[str], dialect: str, in_query: bool) -> Mistake:
    terminator = "`s.t.`" if in_query else "`.`" if dialect == "hes" else "`;`"
    words = {**_EXPECTED, "SIGN": _SIGNS[dialect], "_END": terminator}
    if "_DATA" in accepted:
        expected = ["an equation"]
    elif "LEAF" in accepted and "INFIX" not in accepted:
        expected = ["a formula or a term"]
    else:
        hidden = "NAME" if "LEAF" in accepted else "_COLON" if "NAME" in accepted else ""
        expected = [words[type] for type in words if type in accepted and type != hidden]
    found = f"`{token.text[:40]}`" if token.text or token.type == "NAME" else "the end of the input"
    message = f"expected {' or '.join(expected)}, but found {found}"
    if token.type == "SIGN" and "_END" in accepted:
        message += f"; is the {terminator} before this equation missing?"
    elif token.type in ("BINDER", "NOT", "IF", "LET") and "LEAF" in accepted:
        message += "; as an argument it needs parentheses"
    return Mistake(token.offset, message)


Chain = list[tuple[int, Node]]
"""Operands and operators in order, each with the number of operands that it still lacks."""


def _group(chain: Chain) -> Node:
    """The shunting-yard algorithm. A binder is the loosest prefix operator, so it reaches as far right as it can."""
    operands: list[Node] = []
    waiting: Chain = []

    def reduce() -> None:
        lacking, operator = waiting.pop()
        operator.args = [*operator.args, *operands[-lacking:]]
        if operator.kind in ("mu", "nu"):
            operator = _fixpoint(operator)
        operands[-lacking:] = [operator]

    for lacking, node in chain:
        if lacking == 2:
            level = PRECEDENCE[node.kind]
            while waiting and (before := PRECEDENCE.get(waiting[-1][1].kind, BINDER)) >= level:
                if before == level == COMPARISON:
                    raise Mistake(node.offset, "comparisons cannot be chained; join them with a conjunction")
                if before == level and level in (ARROW, IMPLIES):
                    break
                reduce()
        if lacking:
            waiting.append((lacking, node))
        else:
            operands.append(node)
    while waiting:
        reduce()
    return operands[0]


def _fixpoint(header: Node) -> Node:
    """Nest a node that has a name and parameters as its binders, and perhaps a type before its body."""
    name, *params = header.binders
    *annotation, body = header.args
    if annotation:
        body = Node("typed", body.offset, "", [body, *annotation])
    return Node(header.kind, header.offset, "", [Node("lambda", name.offset, "", [body], params)], [name])


def _node(token: Lexeme) -> Node:
    return Node(token.kind, token.offset, token.text)


def _binder(token: Lexeme, annotation: Node | None = None) -> Binder:
    return Binder(token.text, token.offset, annotation)


def _expect(token: Lexeme, text: str) -> None:
    if token.text != text:
        raise Mistake(token.offset, f"expected `{text}`, but found `{token.text}`")


class _Builder:
    """A method for each rule. Lists grow in place."""

    def start(self, items: list[Any]) -> File:
        return File([item for item in items if isinstance(item, Node)], [x for x in items if isinstance(x, list)])

    def equation(self, items: list[Any]) -> Node:
        name, params, annotation, sign, body = items
        return _fixpoint(Node(sign.kind, name.offset, "", [*annotation, body], [_binder(name), *params]))

    def statement(self, items: list[Any]) -> Any:
        return items[0]

    primary = statement

    def group(self, items: list[Any]) -> list[Datatype]:
        return [*(items[0] if len(items) == 3 else []), Datatype(_binder(items[-2]), items[-1])]

    def variants(self, items: list[Any]) -> list[tuple[Binder, list[Binder]]]:
        earlier = items[0] if len(items) == 4 else []
        _expect(items[-3], "|" if earlier else "=")
        return [*earlier, (_binder(items[-2]), items[-1])]

    def params(self, items: list[Any]) -> Any:
        if items:
            items[0].append(_binder(*items[1:]))
        return items[0] if items else []

    def annotation(self, items: list[Node]) -> list[Node]:
        return list(items)

    def expression(self, items: list[Chain]) -> Node:
        return _group(items[0])

    def chain(self, items: list[Any]) -> Chain:
        chain: Chain = items[0] if len(items) == 3 else []
        if chain:
            chain.append((2, _node(items[1])))
        chain += reversed(items[-1])
        return chain

    def operand(self, items: list[Any]) -> Any:
        """A chain, backwards."""
        if len(items) == 2:
            items[1].append((1, items[0]))
            return items[1]
        parts = items[0]
        return [(0, parts[0] if len(parts) == 1 else Node("apply", parts[0].offset, "", parts))]

    def prefix(self, items: list[Lexeme]) -> Node:
        node = _node(items[0])
        node.kind = "minus" if node.kind == "-" else node.kind
        return node

    def binder(self, items: list[Any]) -> Node:
        node, params, annotation = _node(items[0]), items[1], items[2]
        if not params:
            raise Mistake(node.offset, f"expected a name after `{node.text}`")
        node.binders = params
        if node.kind in ("mu", "nu"):
            node.args = annotation
        elif annotation:
            if len(params) > 1 or params[0].annotation:
                raise Mistake(annotation[0].offset, "with several variables, write each type as `(name : type)`")
            params[0].annotation = annotation[0]
        return node

    def conditional(self, items: list[Any]) -> Node:
        return Node("if", items[0].offset, "", [items[1], items[3]])

    def let(self, items: list[Any]) -> Node:
        _expect(items[2], "=")
        return Node("let", items[0].offset, "", [items[3]], [_binder(items[1])])

    def application(self, items: list[Any]) -> Any:
        if len(items) == 1:
            return [items[0]]
        items[0].append(items[1])
        return items[0]

    def leaf(self, items: list[Lexeme]) -> Node:
        return _node(items[0])

    def modal(self, items: list[Any]) -> Node:
        token = items[0]
        return Node(token.kind, token.offset, unquote(token.text[1:-1].strip()), [items[1]])

    def braces(self, items: list[Any]) -> Node:
        return Node("braces", items[0].offset, "", [items[1]])
