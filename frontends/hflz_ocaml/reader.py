"""From syntax trees to the core language: names are resolved, and sugar and library calls are expanded."""

from collections.abc import Callable, Iterable, Sequence

from tree_sitter import Node

from hflz_ocaml import library
from hflz_ocaml.annotations import TypeReader
from hflz_ocaml.core import (
    Alternatives,
    Apply,
    Binder,
    Case,
    Components,
    Constant,
    Definition,
    Expression,
    Function,
    If,
    Let,
    Match,
    Named,
    Pattern,
    Primitive,
    ProgramError,
    Tuple,
    Use,
    Wildcard,
    binders,
    let,
    may_fail,
    mentions,
    nest,
    plain_variable,
    subpatterns,
    unsupported,
    walk,
)
from hflz_ocaml.parsing import has_token, integer, name, parse, parts, refusal, text
from hflz_ocaml.types import UNIT


def read(data: bytes) -> list[Definition]:
    """The top-level phrases, in order."""
    return _Reader().phrases(parse(data))


class _Reader:
    def __init__(self) -> None:
        self._scope: dict[str, list[Binder]] = {}
        self._types = TypeReader()

    def phrases(self, root: Node) -> list[Definition]:
        definitions: list[Definition] = []
        for node in parts(root):
            self._types.forget_variables()
            if node.type == "value_definition":
                definitions += self._definitions(node, top_level=True)
            elif node.type == "expression_item":
                definitions.append(Definition([(Wildcard(node.start_byte), self._expression(parts(node)[0]))]))
            elif node.type == "type_definition":
                self._types.define(node)
            else:
                raise refusal(node)
        return definitions

    def _enter(self, new: Iterable[Binder]) -> None:
        for binder in new:
            self._scope.setdefault(binder.name, []).append(binder)

    def _leave(self, old: Iterable[Binder]) -> None:
        for binder in old:
            self._scope[binder.name].pop()

    def _definitions(self, node: Node, top_level: bool = False) -> list[Definition]:
        """Read `let ... and ...`, and leave its variables in scope."""
        if node.type != "value_definition":
            raise refusal(node)
        nodes = parts(node)
        for binding in nodes:
            if binding.type != "let_binding":
                raise refusal(binding)
        recursive = has_token(node, "rec")
        bound: dict[str, Binder] = {}
        patterns = [self._pattern(parts(binding)[0], bound) for binding in nodes]
        if recursive:
            self._enter(bound.values())
        bindings = []
        for pattern, binding in zip(patterns, nodes, strict=True):
            if top_level and not recursive:
                self._types.forget_variables()
            bindings.append((pattern, self._abstraction(binding, parts(binding)[1:])))
        if recursive:
            return _split_recursive(bindings)
        self._enter(bound.values())
        if not top_level and len(bindings) == 1 and _has_constructor(patterns[0]):
            # OCaml compiles such a `let` as a `match`.
            bindings = [(patterns[0], _left_to_right(bindings[0][1]))]
        return [Definition([binding]) for binding in bindings]

    def _abstraction(self, node: Node, inner: Sequence[Node]) -> Expression:
        """`inner` holds parameters, of which there may be none, perhaps the result's type, and the body."""
        if node.child_by_field_name("coercion"):
            raise unsupported(node.start_byte, "a coercion")
        if not node.child_by_field_name("body"):
            raise unsupported(node.start_byte, "a binding without `=`")
        for part in inner:
            if part.type == "abstract_type":
                raise refusal(part)
        params = [self._parameter(part) for part in inner[:-1] if part.type == "parameter"]
        declared = [self._types.read(part) for part in inner[:-1] if part.type != "parameter"]
        bound = [binder for param in params for binder in binders(param)]
        self._enter(bound)
        body = self._expression(inner[-1])
        self._leave(bound)
        body.declared += tuple(declared)
        pending: list[Pattern] = []
        for param in reversed(params):
            if may_fail(param):
                # The match fails as soon as this argument is given, not when the last one is.
                rest = Function(pending[-1].at, pending[::-1], body) if pending else body
                subject = Binder(param.at, "x")
                body, pending = Match(param.at, Use(param.at, subject), [Case(param, rest)]), [Named(subject)]
            else:
                pending.append(param)
        return Function(node.start_byte, pending[::-1], body) if pending else body

    def _parameter(self, node: Node) -> Pattern:
        if node.children[0].type in ("~", "?"):
            raise unsupported(node.start_byte, "a labelled or optional parameter")
        return self._pattern(parts(node)[0], {})

    def _pattern(self, node: Node, bound: dict[str, Binder], shared: dict[str, Binder] | None = None) -> Pattern:
        """Add the pattern's variables to `bound`. Those of an earlier alternative are taken from `shared`."""
        at, inner = node.start_byte, parts(node)
        match node.type:
            case "value_name" | "value_pattern" | "parenthesized_operator":
                return Named(_bind(node, bound, shared))
            case "any_pattern":
                return Wildcard(at)
            case "unit" | "tuple_pattern":
                if has_token(node, ".."):
                    raise unsupported(at, "a labelled tuple")
                return Components(at, [self._pattern(part, bound, shared) for part in inner])
            case "number" | "signed_number":
                return Constant(at, integer(node))
            case "boolean":
                return Constant(at, text(node) == "true")
            case "parenthesized_pattern" | "typed_pattern":
                pattern = self._pattern(inner[0], bound, shared)
                pattern.declared += tuple([self._types.read(part) for part in inner[1:]])
                return pattern
            case "alias_pattern":
                pattern = self._pattern(inner[0], bound, shared)
                return Named(_bind(inner[1], bound, shared), pattern)
            case "or_pattern":
                before = dict(bound)
                items = [self._pattern(inner[0], bound, shared)]
                for part in inner[1:]:
                    again = dict(before)
                    items.append(self._pattern(part, again, bound))
                    if odd := sorted(again.keys() ^ bound.keys()):
                        raise ProgramError(at, f"the variable `{odd[0]}` must occur on both sides of this | pattern")
                return Alternatives(at, items)
        raise refusal(node)

    def _expression(self, node: Node) -> Expression:
        at, inner = node.start_byte, parts(node)
        match node.type:
            case "value_path":
                return self._call(node, name(node), [], at)
            case "number":
                return Constant(at, integer(node))
            case "boolean":
                return Constant(at, text(node) == "true")
            case "string" | "quoted_string":
                return Constant(at, text(node))
            case "unit" | "tuple_expression":
                return Tuple(at, [self._expression(part) for part in inner])
            case "parenthesized_expression" | "typed_expression":
                if has_token(node, ":>"):
                    raise unsupported(at, "a coercion")
                expression = self._expression(inner[0])
                expression.declared += tuple([self._types.read(part) for part in inner[1:]])
                return expression
            case "application_expression":
                head = _unwrapped(inner[0])
                if head.type == "value_path":
                    return self._call(head, name(head), inner[1:], at)
                return library.apply(at, self._expression(head), [self._expression(part) for part in inner[1:]])
            case "infix_expression":
                return self._call(inner[1], text(inner[1]), [inner[0], inner[2]], at)
            case "prefix_expression":
                return self._call(inner[0], text(inner[0]), inner[1:], at)
            case "sign_expression":
                return self._signed(inner[0], inner[1])
            case "if_expression":
                condition, then, *rest = [self._expression(inner[0])] + [self._clause(part) for part in inner[1:]]
                if not rest:
                    then.declared += (UNIT,)
                return If(at, condition, then, rest[0] if rest else Tuple(at, ()))
            case "sequence_expression":
                *first, result = [self._expression(part) for part in inner]
                for statement in reversed(first):
                    result = let(Wildcard(statement.at), statement, result)
                return result
            case "assert_expression":
                claim = self._expression(inner[0])
                if isinstance(claim, Constant) and claim.value is False:
                    return Primitive(at, "assert false")
                return Primitive(at, "assert", [claim])
            case "let_expression":
                definitions = self._definitions(inner[0])
                body = self._expression(inner[1])
                self._leave([binder for definition in definitions for binder in definition.binders])
                whole = nest(definitions, body)
                whole.at = at
                return whole
            case "fun_expression":
                return self._abstraction(node, inner)
            case "function_expression":
                subject = Binder(at, "x")
                return Function(at, [Named(subject)], Match(at, Use(at, subject), [self._case(part) for part in inner]))
            case "match_expression":
                return Match(at, _left_to_right(self._expression(inner[0])), [self._case(part) for part in inner[1:]])
        raise refusal(node)

    def _clause(self, node: Node) -> Expression:
        return self._expression(parts(node)[0])

    def _signed(self, sign: Node, node: Node) -> Expression:
        """Signs in front of a numeral belong to it, whatever `~-` means here."""
        at, operand = sign.start_byte, self._expression(node)
        numeral = operand.value if isinstance(operand, Constant) and not operand.declared else None
        if type(numeral) is int and text(sign) in ("+", "-"):
            return Constant(at, -numeral if text(sign) == "-" else numeral)
        return self._callee(sign, f"~{text(sign)}", at)([operand])

    def _call(self, head: Node, spelling: str, operands: Sequence[Node], at: int) -> Expression:
        return self._callee(head, spelling, at)([self._expression(operand) for operand in operands])

    def _callee(self, head: Node, spelling: str, at: int) -> Callable[[Sequence[Expression]], Expression]:
        """What gives a name its arguments, of which there may be none."""
        if visible := self._scope.get(spelling):
            use = Use(head.start_byte, visible[-1])
            return lambda args: Apply(at, use, args) if args else use
        spelling = spelling.removeprefix("Stdlib.").removeprefix("Pervasives.")
        library.require(head.start_byte, spelling)
        return lambda args: library.call(at, spelling, args)

    def _case(self, node: Node) -> Case:
        inner = parts(node)
        bound: dict[str, Binder] = {}
        pattern = self._pattern(inner[0], bound)
        self._enter(bound.values())
        guard = self._clause(inner[1]) if len(inner) > 2 else None
        body = self._expression(inner[-1])
        self._leave(bound.values())
        return Case(pattern, body, guard)


def _unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def _bind(node: Node, bound: dict[str, Binder], shared: dict[str, Binder] | None) -> Binder:
    spelling = name(node)
    if spelling in bound:
        raise ProgramError(node.start_byte, f"the variable `{spelling}` is bound several times in this matching")
    bound[spelling] = (shared or {}).get(spelling) or Binder(node.start_byte, spelling)
    return bound[spelling]


def _has_constructor(pattern: Pattern) -> bool:
    return any(
        isinstance(part.value, bool) if isinstance(part, Constant) else isinstance(part, Components) and not part.items
        for part in subpatterns(pattern)
    )


def _left_to_right(subject: Expression) -> Expression:
    """OCaml never builds the tuple of `match a, b with`, and evaluates its components in the order written."""
    if not isinstance(subject, Tuple):
        return subject
    names = [Binder(item.at, "x") for item in subject.items]
    result: Expression = Tuple(subject.at, [Use(each.at, each) for each in names])
    result.declared = subject.declared
    for each, item in zip(reversed(names), reversed(subject.items), strict=True):
        result = Match(item.at, item, [Case(Named(each), result)])
    return result


def _may_work(value: Expression) -> bool:
    return any(isinstance(part, Apply) or library.fails_or_chooses(part) for part in walk(value, into_functions=False))


def _may_be_preallocated(value: Expression) -> bool:
    """In a `let rec`, OCaml computes a value whose size it can predict after the others."""
    while isinstance(value, Let | Match):
        value = value.body if isinstance(value, Let) else value.cases[0].body
    return isinstance(value, Function | Use) or (isinstance(value, Tuple) and bool(value.items))


def _split_recursive(bindings: Sequence[tuple[Pattern, Expression]]) -> list[Definition]:
    """Move the values of a `let rec` that are not functions in front of it."""
    group = {plain_variable(pattern) for pattern, _ in bindings}
    definitions, functions = [], []
    for pattern, value in bindings:
        if not plain_variable(pattern):
            raise ProgramError(pattern.at, "only variables are allowed on the left-hand side of `let rec`")
        if isinstance(value, Function):
            functions.append((pattern, value))
        elif group.isdisjoint(mentions(value)):
            definitions.append(Definition([(pattern, value)]))
        else:
            raise unsupported(value.at, "a recursive definition of something other than a function")
    computed = [value for _, value in bindings if _may_work(value)]
    for value in computed if len(computed) > 1 else ():
        if _may_be_preallocated(value):
            raise unsupported(value.at, "computing a tuple or a closure beside other values in a `let rec`")
    return [*definitions, Definition(functions, recursive=True)] if functions else definitions
