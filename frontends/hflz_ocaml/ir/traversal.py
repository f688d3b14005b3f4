"""Visit and replace the parts of expressions and patterns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, assert_never

from hflz_ocaml.ir.core import (
    Alternatives,
    Apply,
    Argument,
    Binder,
    Cells,
    Components,
    Constant,
    Construct,
    Constructed,
    Expression,
    Function,
    Get,
    If,
    Let,
    Match,
    Named,
    Opaque,
    Pattern,
    Primitive,
    Sealed,
    Set,
    Tuple,
    Use,
    binders,
    subpatterns,
)


def _parts_of_match(node: Match) -> Sequence[Expression]:
    cases = *node.cases, *node.handlers
    return [node.subject, *[part for case in cases for part in (case.guard, case.body) if part]]


_BINDING = Function, Match, Let


class _Children(dict[type, Callable[[Any], Sequence[Expression]]]):
    """By the class of a node. A `match` on it takes several times as long."""

    def __missing__(self, kind: type) -> Callable[[Any], Sequence[Expression]]:
        return self.setdefault(kind, self[kind.__mro__[1]])


_CHILDREN = _Children(
    {
        Constant: lambda node: (),
        Use: lambda node: (),
        Primitive: attrgetter("args"),
        Apply: lambda node: [node.function, *node.args],
        Tuple: attrgetter("items"),
        Construct: lambda node: [part for part in (node.base, *node.items) if part],
        Get: lambda node: [node.record],
        Set: attrgetter("record", "value"),
        Argument: attrgetter("variables"),
        Sealed: lambda node: [node.value],
        Function: lambda node: [node.body],
        If: attrgetter("condition", "then", "otherwise"),
        Match: _parts_of_match,
        Let: lambda node: [*[value for _, value in node.definition.bindings], node.body],
    }
)


def children(expression: Expression) -> Sequence[Expression]:
    return _CHILDREN[type(expression)](expression)


def replace_children(expression: Expression, new: Callable[[Expression], Expression]) -> None:
    match expression:
        case Constant() | Use():
            pass
        case Argument():
            expression.variables = [new(each) for each in expression.variables]
        case Primitive():
            expression.args = [new(arg) for arg in expression.args]
        case Apply():
            expression.function, expression.args = new(expression.function), [new(arg) for arg in expression.args]
        case Tuple():
            expression.items = [new(item) for item in expression.items]
        case Construct():
            expression.base = expression.base and new(expression.base)
            expression.items = [item and new(item) for item in expression.items]
        case Get():
            expression.record = new(expression.record)
        case Set():
            expression.record, expression.value = new(expression.record), new(expression.value)
        case Sealed():
            expression.value = new(expression.value)
        case Function():
            expression.body = new(expression.body)
        case If():
            expression.condition, expression.then, expression.otherwise = [new(each) for each in children(expression)]
        case Match():
            expression.subject = new(expression.subject)
            for case in *expression.cases, *expression.handlers:
                case.guard, case.body = case.guard and new(case.guard), new(case.body)
        case Let():
            definition = expression.definition
            definition.bindings = [(pattern, new(value)) for pattern, value in definition.bindings]
            expression.body = new(expression.body)
        case _:
            assert_never(expression)


def patterns(expression: Expression) -> Sequence[Pattern]:
    """The patterns of this node alone."""
    match expression:
        case Function():
            return expression.params
        case Match():
            return [case.pattern for case in (*expression.cases, *expression.handlers)]
        case Let():
            return [pattern for pattern, _ in expression.definition.bindings]
    return ()


def replace_patterns(expression: Expression, new: Callable[[Pattern], Pattern]) -> None:
    match expression:
        case Function():
            expression.params = [new(param) for param in expression.params]
        case Match():
            for case in *expression.cases, *expression.handlers:
                case.pattern = new(case.pattern)
        case Let():
            expression.definition.bindings = [(new(left), right) for left, right in expression.definition.bindings]


def replace_subpatterns(pattern: Pattern, new: Callable[[Pattern], Pattern]) -> None:
    if isinstance(pattern, Named):
        pattern.inner = new(pattern.inner)
    elif isinstance(pattern, Components | Constructed | Cells | Alternatives):
        pattern.items = [new(item) for item in pattern.items]


def walk(root: Expression, into_functions: bool = True) -> Iterator[Expression]:
    stack = [root]
    while stack:
        yield (expression := stack.pop())
        if (kind := type(expression)) is not Use and (into_functions or not isinstance(expression, Function)):
            stack += _CHILDREN[kind](expression)[::-1]


def mentions(expression: Expression) -> list[Binder]:
    return [part.binder for part in walk(expression) if isinstance(part, Use)]


def named(expression: Expression) -> list[Binder]:
    """Those that it mentions, and those that its unread code does."""
    hidden = [each for part in walk(expression) if isinstance(part, Opaque) for each in part.hidden or ()]
    return [*mentions(expression), *hidden]


def all_patterns(nodes: Iterable[Expression]) -> list[Pattern]:
    """Those of these nodes, with their parts."""
    return [
        part
        for node in nodes
        if isinstance(node, _BINDING)
        for pattern in patterns(node)
        for part in subpatterns(pattern)
    ]


def literals(root: Expression) -> list[Constant]:
    """Those in patterns too."""
    nodes = list(walk(root))
    return [part for part in (*nodes, *all_patterns(nodes)) if isinstance(part, Constant)]


def free_binders(function: Function, known: dict[Function, list[Binder]]) -> list[Binder]:
    """`known` keeps the answers, so that nested functions are read once."""
    if function not in known:
        used: list[Binder] = []
        bound = list(function.params)
        for part in walk(function.body, into_functions=False):
            if isinstance(part, Use):
                used.append(part.binder)
            elif isinstance(part, Function):
                used += free_binders(part, known)
            else:
                bound += patterns(part)
        local = {binder for pattern in bound for binder in binders(pattern)}
        known[function] = [binder for binder in dict.fromkeys(used) if binder not in local]
    return known[function]
