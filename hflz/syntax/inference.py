"""Name resolution and simple type inference, which fill in the surface tree. See NOTE(depth) and NOTE(truth)."""

from collections.abc import Sequence

from hflz.logic.types import PROP
from hflz.syntax.annotations import Types, write_type
from hflz.syntax.operators import BUILTINS
from hflz.syntax.tree import Binder, Node
from hflz.syntax.unification import DATA, NUMBER, PREDICATE, Cell, arrow, known, settle_as_data, truth, unify
from hflz_chc import terms
from hflz_chc.support.source import Mistake
from hflz_chc.terms import BOOL, INT, REAL, Sort

_CONNECTIVES = frozenset(["truth", "and", "or", "not", "=>", "<=>", "box", "diamond", "braces"])
_ORDERINGS = frozenset(["<", "<=", ">", ">="])
_PROPOSITIONS = _CONNECTIVES | _ORDERINGS | {"=", "!=", "forall", "exists"}


def infer(equations: Sequence[Node], types: Types, closed: bool) -> list[Binder]:
    """Returns the free variables in order of occurrence. If the file must be `closed`, they are errors."""
    return _Inference(types, closed).run(equations)


class _Inference:
    def __init__(self, types: Types, closed: bool) -> None:
        self.types, self.closed = types, closed
        self.scope: dict[str, list[Binder]] = {}
        self.around: list[Node] = []
        self.free: list[Binder] = []
        self.quantified: list[Binder] = []

    def run(self, equations: Sequence[Node]) -> list[Binder]:
        for equation in equations:
            name = equation.binders[0]
            if name.name in self.scope:
                raise Mistake(name.offset, f"`{name.name}` is defined twice")
            self.bind([name])
        # All headers come first, so that a wrong call is reported at the call.
        results = [self.header(equation.args[0], equation.binders[0].type) for equation in equations]
        top = equations[0].args[0]
        unify(results[0], truth())
        self.quantified += top.binders
        for equation, result in zip(equations, results, strict=True):
            self.under(equation.args[0], result)
        for binder in self.free:
            if binder.type.resolved().shape == "truth" or settle_as_data(binder.type) is None:
                raise Mistake(binder.offset, f"`{binder.name}` is not defined")
        for binder in self.quantified:
            sort = settle_as_data(binder.type)
            if sort is None or not unify(binder.type, known(sort), exactly=True):
                raise Mistake(binder.offset, f"`{binder.name}` is quantified, so it must be data and not a predicate")
        return self.free

    def bind(self, binders: Sequence[Binder]) -> None:
        for binder in binders:
            binder.depth = len(self.around)
            self.scope.setdefault(binder.name, []).append(binder)

    def annotate(self, binders: Sequence[Binder]) -> list[Cell]:
        for binder in binders:
            if binder.annotation is not None:
                binder.type = known(self.types.type(binder.annotation))
        return [binder.type for binder in binders]

    def header(self, function: Node, expected: Cell) -> Cell:
        """Match a lambda's parameters against its type, and return the type of its body."""
        result = truth() if function.args[0].kind in _PROPOSITIONS else Cell(PREDICATE)
        self.fit(function, arrow(self.annotate(function.binders), result), expected)
        return result

    def under(self, node: Node, expected: Cell) -> None:
        """Check the body of a binding node."""
        node.uses = {}
        self.around.append(node)
        self.bind(node.binders)
        self.check(node.args[0], expected)
        for binder in node.binders:
            self.scope[binder.name].pop()
        self.around.pop()

    def look_up(self, node: Node) -> Binder:
        visible = self.scope.setdefault(node.text, [])
        if not visible:
            # In muCLP `!b` is a name, but whoever wrote it without binding it meant a negation.
            if self.closed or node.text[:1].isupper() or node.text.startswith("!"):
                raise Mistake(node.offset, f"`{node.text}` is not defined")
            self.free.append(Binder(node.text, node.offset))
            visible.append(self.free[-1])
        binder = node.target = visible[-1]
        for depth in range(len(self.around) - 1, binder.depth - 1, -1):
            if binder in self.around[depth].uses:
                break
            self.around[depth].uses[binder] = None
        return binder

    def fit(self, node: Node, actual: Cell, expected: Cell) -> None:
        if not unify(actual, expected):
            subject = f"`{node.text}`" if node.kind in ("name", "number") else "this"
            if actual.resolved().allowed & expected.resolved().allowed and None in (
                actual.resolved().shape,
                expected.resolved().shape,
            ):
                raise Mistake(node.offset, f"{subject} would need a type that contains itself")
            raise Mistake(node.offset, f"{subject} is {_describe(actual)}, but {_describe(expected)} is expected here")

    def check(self, node: Node, expected: Cell) -> None:
        kind = node.kind
        if kind in _PROPOSITIONS:
            self.fit(node, truth(), expected)
        if kind == "name":
            self.fit(node, self.look_up(node).type, expected)
        elif kind == "number":
            node.type = known(REAL) if "." in node.text else Cell(NUMBER)
            self.fit(node, node.type, expected)
        elif kind in ("apply", "builtin"):
            head, args = node.spine()
            self.fit(node, self.builtin(head, args) if head.kind == "builtin" else self.call(head, args), expected)
        elif kind in _CONNECTIVES:
            for arg in node.args:
                self.check(arg, truth())
        elif kind in ("forall", "exists"):
            self.annotate(node.binders)
            self.quantified += node.binders
            self.under(node, truth())
        elif kind in _PROPOSITIONS:
            self.check_all(node.args, Cell(NUMBER if kind in _ORDERINGS else DATA))
        elif kind in ("+", "-", "*", "/", "%", "minus"):
            self.fit(node, known(INT) if kind == "%" else Cell(NUMBER), expected)
            self.check_all(node.args, expected)
        elif kind == "lambda":
            self.under(node, self.header(node, expected))
        elif kind in ("mu", "nu"):
            (type,) = self.annotate(node.binders)
            self.fit(node, type, Cell(PREDICATE))
            self.fit(node, type, expected)
            self.under(node, type)
        elif kind == "if":
            self.check(node.args[0], truth())
            self.fit(node, Cell(DATA), expected)
            self.check_all(node.args[1:], expected)
        elif kind == "let":
            self.check(node.args[0], node.binders[0].type)
            self.bind(node.binders)
            self.check(node.args[1], expected)
            self.scope[node.binders[0].name].pop()
        elif kind == "typed":
            self.fit(node.args[1], known(self.types.type(node.args[1])), expected)
            self.check(node.args[0], expected)
        else:
            raise Mistake(node.offset, f"`{node.text}` can only stand in a type")

    def check_all(self, nodes: Sequence[Node], expected: Cell) -> None:
        for node in nodes:
            self.check(node, expected)

    def call(self, head: Node, args: Sequence[Node]) -> Cell:
        type = Cell()
        self.check(head, type)
        for count, arg in enumerate(args):
            if type.resolved().shape != "arrow" and not unify(type, arrow([Cell()], Cell(PREDICATE))):
                subject = f"`{head.text}`" if head.kind in ("name", "number") else "this"
                if count:
                    raise Mistake(arg.offset, f"too many arguments: {subject} takes {count}")
                raise Mistake(head.offset, f"{subject} is {_describe(type)}, so it takes no arguments")
            param, type = type.resolved().parts
            self.check(arg, param)
        return type

    def builtin(self, head: Node, args: Sequence[Node]) -> Cell:
        """An operand whose sort is not yet known is taken to be an integer."""
        builtin = BUILTINS.get(head.text[1:])
        if builtin is None:
            raise Mistake(head.offset, f"unknown operator `{head.text}`")
        if len(args) < len(builtin.indices):
            raise Mistake(head.offset, f"`{head.text}` must be followed by a {' and a '.join(builtin.indices)}")
        indices = self.types.indices(builtin.indices, args)
        sorts: list[Sort] = []
        for arg in args[len(indices) :]:
            type = Cell(DATA)
            self.check(arg, type)
            sorts.append(settle_as_data(type) or INT)
        try:
            if list(builtin.operands(indices, sorts)) == sorts:
                sort = builtin.build(indices, [terms.var("x", sort) for sort in sorts]).sort
                return truth() if sort is BOOL else known(sort)
        except (ValueError, LookupError):
            pass
        given = ", ".join([write_type(sort, {}) for sort in sorts])
        shown = " ".join([head.text, *[write_type(x, {}, True) if isinstance(x, Sort) else str(x) for x in indices]])
        problem = f"cannot take operands of sort {given}" if sorts else "lacks operands, or an index is out of range"
        raise Mistake(head.offset, f"`{shown}` {problem}")


def _describe(type: Cell) -> str:
    type = type.resolved()
    if type.shape is None:
        return "a number" if type.allowed == NUMBER else "a predicate" if "arrow" in type.allowed else "data"
    if type.shape == "truth":
        return "a proposition"
    return (
        "an integer"
        if type.shape is INT
        else f"{'a predicate ' if type.shape == 'arrow' else ''}of type {_show(type, 4)}"
    )


def _show(type: Cell, depth: int) -> str:
    type = type.resolved()
    if type.shape == "truth":
        return write_type(BOOL if type.parts[0].resolved().shape is BOOL else PROP, {})
    if type.shape != "arrow":
        return write_type(type.shape, {}) if isinstance(type.shape, Sort) else "int" if type.allowed == NUMBER else "_"
    if not depth:
        return "..."
    param = _show(type.parts[0], depth - 1)
    return f"{f'({param})' if type.parts[0].resolved().shape == 'arrow' else param} -> {_show(type.parts[1], depth)}"
