"""Elaborate the typed surface tree to a `System`. See NOTE(depth).

Each name stands for a core value: a variable, the value of a `let`, or an equation applied to the variables that it
takes from its surroundings. A binder keeps its name unless it would capture a variable of such a value.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction

from hflz.logic import formulas
from hflz.logic.formulas import Argument, Formula, Variable, app, atom, free_in, lam, ref, type_of, variable
from hflz.logic.system import Equation, System, equation
from hflz.logic.types import PredicateType, Type, predicate_type
from hflz.syntax.annotations import Types
from hflz.syntax.names import with_distinct_params
from hflz.syntax.negation import Negations
from hflz.syntax.operators import BUILTINS, quotient, remainder
from hflz.syntax.tree import Binder, Node
from hflz.syntax.unification import Cell, resolve
from hflz_chc import terms
from hflz_chc.smtlib.operators import is_oversized
from hflz_chc.support.graphs import reachable
from hflz_chc.support.source import MAX_BITS, Mistake
from hflz_chc.terms import INT, Names, Sort, Term

_BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "=": terms.eq,
    "!=": lambda left, right: terms.not_(terms.eq(left, right)),
    "<": terms.lt,
    "<=": terms.le,
    ">": terms.gt,
    ">=": terms.ge,
    "*": terms.mul,
    "/": quotient,
    "%": remainder,
}


def elaborate(
    equations: Sequence[Node], free: Sequence[Binder], types: Types, names: Names, negated_calls: bool
) -> System:
    """`names` must avoid every name in the file."""
    return _Elaboration(types, names, negated_calls).run(equations, free)


def _formula(value: Argument) -> Formula:
    return atom(value) if isinstance(value, Term) else value


def _bounded(term: Term, node: Node) -> Term:
    if is_oversized(term):
        raise Mistake(node.offset, f"this gives a value of more than {MAX_BITS:,} bits")
    return term


def _junction(conjunctive: bool, operands: Sequence[Argument]) -> Argument:
    constraints = [operand for operand in operands if isinstance(operand, Term)]
    if len(constraints) == len(operands):
        return terms.and_(constraints) if conjunctive else terms.or_(constraints)
    return formulas.junction(conjunctive, [_formula(operand) for operand in operands])


def _data(variables: Sequence[Variable]) -> list[Term]:
    """Inference has made sure that quantified variables are data."""
    return [each for each in variables if isinstance(each, Term)]


class _Elaboration:
    def __init__(self, types: Types, names: Names, negated_calls: bool) -> None:
        self.types, self.names = types, names
        self.negations = Negations(names, negated_calls)
        self.values: dict[Binder, Argument] = {}
        self.resolved: dict[Cell, Type] = {}
        self.taken: set[str] = set()
        self.lifted: dict[str, Equation | None] = {}
        self.caller = ""

    def run(self, written: Sequence[Node], free: Sequence[Binder]) -> System:
        callers: dict[Binder, list[Binder]] = {}
        for node in written:
            for used in node.args[0].uses:
                callers.setdefault(used, []).append(node.binders[0])
        # A free variable has one value everywhere, so it is passed to every equation that leads to it.
        passed: dict[Binder, list[Variable]] = {node.binders[0]: [] for node in written}
        for binder in free:
            self.values[binder] = shared = variable(binder.name, resolve(binder.type, self.resolved))
            for user in reachable(callers, callers[binder]):
                passed[user].append(shared)
        for binder, variables in passed.items():
            self.declare(binder, binder.name, variables)
        equations = []
        for node in written:
            self.caller = node.binders[0].name
            equations.append(self.define(node, self.caller, passed[node.binders[0]]))
        top, count = equations[0], len(passed[written[0].binders[0]])
        body = app(top.ref, top.params) if written[0].binders[0] in callers else equations.pop(0).body
        goal = formulas.forall(_data([*top.params[count:], *top.params[:count]]), body)
        return self.negations.complete(System(goal, (*equations, *filter(None, self.lifted.values()))))

    def declare(self, binder: Binder, name: str, captured: Sequence[Variable]) -> None:
        type = resolve(binder.type, self.resolved)
        params = type.params if isinstance(type, PredicateType) else ()
        self.values[binder] = app(ref(name, predicate_type([*map(type_of, captured), *params])), captured)
        self.taken.add(name)

    def define(self, node: Node, name: str, captured: Sequence[Variable]) -> Equation:
        return with_distinct_params(equation(name, node.kind == "nu", lam(captured, self.formula(node.args[0]))))

    def lift(self, node: Node) -> Argument:
        """An inline fixpoint becomes an equation further in than all that it lies inside."""
        binder = node.binders[0]
        name = self.names.fresh(binder.name) if binder.name in self.taken else binder.name
        captured = sorted(self.outer_variables(node), key=lambda each: (each.name, repr(type_of(each))))
        self.declare(binder, name, captured)
        self.lifted[name] = None
        self.lifted[name] = self.define(node, name, captured)
        return self.values[binder]

    def outer_variables(self, node: Node) -> set[Variable]:
        return {each for used in node.uses for each in free_in(self.values[used])}

    def bind(self, node: Node) -> list[Variable]:
        outer = self.outer_variables(node)
        variables = []
        for binder in node.binders:
            bound = variable(binder.name, resolve(binder.type, self.resolved))
            if bound in outer:
                bound = variable(self.names.fresh(binder.name), type_of(bound))
            self.values[binder] = bound
            variables.append(bound)
        return variables

    def formula(self, node: Node) -> Formula:
        return _formula(self.value(node, False))

    def term(self, node: Node) -> Term:
        value = self.value(node, True)
        assert isinstance(value, Term)
        return value

    def value(self, node: Node, data: bool) -> Argument:
        """A term wherever one will do. If `data`, nothing else will, and quantifiers stay inside the term."""
        kind, args = node.kind, node.args
        if kind == "name":
            value = self.values[node.target]
            if data and not isinstance(value, Term):
                raise Mistake(
                    node.offset,
                    f"`{node.text}` is a proposition, but data is expected here; "
                    "a Boolean parameter is written `(name : bool)`",
                )
            return value
        if kind in _BINARY:
            return _bounded(_BINARY[kind](self.term(args[0]), self.term(args[1])), node)
        match kind:
            case "number":
                sort = resolve(node.type, self.resolved)
                assert isinstance(sort, Sort)
                return terms.num(int(node.text) if sort is INT else Fraction(node.text), sort)
            case "truth":
                return terms.boolean(node.text.endswith("true"))
            case "+" | "-" | "minus":
                return self.sum(node)
            case "and" | "or" | "=>":
                return self.chain(node, data)
            case "not":
                return self.negate(self.value(args[0], data), node)
            case "<=>":
                left, right = self.value(args[0], data), self.value(args[1], data)
                if isinstance(left, Term) and isinstance(right, Term):
                    return terms.eq(left, right)
                return self.choose(left, right, self.negate(right, node), node)
            case "if":
                return self.choose(self.term(args[0]), self.value(args[1], data), self.value(args[2], data), node)
            case "forall" | "exists":
                bound = _data(self.bind(node))
                if data:
                    return terms.quantifier(kind, bound, self.term(args[0]))
                return formulas.quantify(kind == "forall", bound, self.formula(args[0]))
            case "let":
                self.values[node.binders[0]] = self.value(args[0], data)
                return self.value(args[1], data)
            case "typed" | "braces":
                return self.value(args[0], data or kind == "braces")
        head, operands = node.spine()
        if head.kind == "builtin":
            builtin = BUILTINS[head.text[1:]]
            indices = self.types.indices(builtin.indices, operands)
            return _bounded(builtin.build(indices, [self.term(each) for each in operands[len(indices) :]]), node)
        if data:
            raise Mistake(node.offset, "data is expected here, so it cannot hold a call, a fixpoint or a modality")
        match kind:
            case "apply":
                function = self.formula(head)
                pairs = zip(function.type.params, operands, strict=False)
                return app(function, [self.term(x) if isinstance(t, Sort) else self.formula(x) for t, x in pairs])
            case "lambda":
                return lam(self.bind(node), self.formula(args[0]))
            case "box" | "diamond":
                return formulas.modal(kind == "box", node.text, self.formula(args[0]))
        return self.lift(node)

    def negate(self, value: Argument, node: Node) -> Argument:
        return terms.not_(value) if isinstance(value, Term) else self.negations.negate(value, self.caller, node.offset)

    def choose(self, condition: Argument, then: Argument, otherwise: Argument, node: Node) -> Argument:
        if isinstance(condition, Term) and isinstance(then, Term) and isinstance(otherwise, Term):
            return terms.ite(condition, then, otherwise)
        cases = [[self.negate(condition, node), then], [condition, otherwise]]
        return _junction(True, [_junction(False, case) for case in cases])

    def chain(self, root: Node, data: bool) -> Argument:
        """A whole nest of one connective at once: building it pair by pair would take quadratic time."""
        conjunctive = root.kind == "and"
        operands = []
        stack = [root]
        while stack:
            node = stack.pop()
            if node.kind == ("and" if conjunctive else "or"):
                stack += reversed(node.args)
            elif node.kind == "=>" and not conjunctive:
                operands.append(self.negate(self.value(node.args[0], data), node))
                stack.append(node.args[1])
            else:
                operands.append(self.value(node, data))
        return _junction(conjunctive, operands)

    def sum(self, root: Node) -> Term:
        summands = []
        stack = [(1, root)]
        while stack:
            sign, node = stack.pop()
            if node.kind in ("+", "-", "minus"):
                stack.append((sign if node.kind == "+" else -sign, node.args[-1]))
                stack += [(sign, left) for left in node.args[:-1]]
            else:
                summands.append((sign, self.term(node)))
        return terms.from_linear(*terms.linear(*summands), summands[0][1].sort)
