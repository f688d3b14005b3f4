"""From a monomorphic program to a ν-formula that is valid exactly if no run of the program fails.

    let rec sum n = if n <= 0 then 0 else n + sum (n - 1)
    let main n = assert (sum n >= n)

    ∀n. Main n true
    Sum n k  =ν (n > 0 ∨ k 0) ∧ (n ≤ 0 ∨ Sum (n - 1) (λr. k (n + r)))
    Main n k =ν Sum n (λr. r ≥ n ∧ k)

The program is evaluated symbolically: an expression yields a value, and adds what it does on the way to the current
`Block`. Each expression is evaluated once, so one table can hold the values of all variables. Every choice is one ∀,
in the order of the run, except that of the entry point when there is only one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, assert_never

from hflz.logic.formulas import (
    TRUE,
    Formula,
    Lambda,
    Var,
    Variable,
    app,
    forall,
    free_in,
    guarded,
    lam,
    ref,
    type_of,
    variable,
)
from hflz.logic.system import Equation, System, equation
from hflz.logic.types import PredicateType, predicate_type
from hflz_chc import terms
from hflz_chc.terms import Names, Term
from hflz_ocaml import core
from hflz_ocaml.arities import Arities
from hflz_ocaml.blocks import Block, conditional, continuation, is_trivial
from hflz_ocaml.core import Binder, Expression, Pattern
from hflz_ocaml.library import CHOICES, ENTRY, IDENTITIES, ORDERINGS
from hflz_ocaml.symbolic import Layout, Value, as_function, as_term, compare, identifier, in_order, leaves
from hflz_ocaml.types import BOOL, Type

# Values are substituted for variables. Beyond these sizes they get a name instead, lest copies multiply.
_LARGE_TERM = 200
_LARGE_NUMERAL = 1 << 4096
_LARGE_FUNCTION = 12

_ARITHMETIC: dict[str, Callable[[Term, Term], Term]] = {
    "+": lambda left, right: terms.add([left, right]),
    "-": terms.sub,
    "*": terms.mul,
    "/": terms.truncated_div,
    "mod": terms.truncated_mod,
}


Site = tuple[int, str]
"""A place where a run may fail: a byte offset, and what stands there."""


class Lifted(NamedTuple):
    """A named function, and the equation that it became."""

    equation: str
    binder: Binder
    function: core.Function
    captured: Sequence[Variable]


class Translation(NamedTuple):
    system: System
    layout: Layout
    functions: Sequence[Lifted]
    sites: set[Site]


def translation(program: Expression, only: Site | None = None) -> Translation:
    """With `only`, the formula says that no run fails there: a run that fails elsewhere just ends."""
    return _translation(program, lambda site: only in (None, site))


def termination(program: Expression) -> Translation:
    """A μ-formula that is valid exactly if every run ends.

    No failure is forbidden, so the formula has no false leaf, and each path of its unfolding is a run. With least
    fixpoints it holds exactly if no path is infinite.
    """
    found = _translation(program, lambda site: False)
    equations = tuple(each._replace(greatest=False) for each in found.system.equations)
    return found._replace(system=found.system._replace(equations=equations))


def _translation(program: Expression, forbidden: Callable[[Site], bool]) -> Translation:
    layout = Layout(Arities(program))
    translator = _Translator(layout, forbidden)
    goal = translator.block(lambda: translator.value(program)).close(TRUE)
    return Translation(System(goal, tuple(translator.equations)), layout, translator.functions, translator.sites)


class _Translator:
    def __init__(self, layout: Layout, forbidden: Callable[[Site], bool]) -> None:
        self.equations: list[Equation] = []
        self.functions: list[Lifted] = []
        self.sites: set[Site] = set()
        self._forbidden = forbidden
        self._layout = layout
        self._equation_names = Names()
        self._values: dict[Binder, Value] = {}
        self._free: dict[core.Function, list[Binder]] = {}
        self._names = Names()  # Of the variables of the equation in hand.
        self._current = Block()

    def block(self, evaluate: Callable[[], Value]) -> Block:
        outer = self._current
        inner = self._current = Block()
        inner.result = evaluate()
        self._current = outer
        return inner

    def value(self, expression: Expression, hint: Pattern | None = None) -> Value:
        """`hint` is the pattern that the value is for, and lends its names to new variables."""
        match expression:
            case core.Use():
                return self._values[expression.binder]
            case core.Constant():
                return _constant(expression.value)
            case core.Primitive():
                return self._name_large_terms(self._primitive(expression, self._operands(expression.args), hint))
            case core.Apply():
                args = self._operands(expression.args)
                return self._apply(self.value(expression.function), expression.function.type, args, hint)
            case core.Tuple():
                return tuple(self._operands(expression.items))
            case core.Function():
                return self._function(expression.params, expression.body, expression.type)
            case core.If():
                condition, then, otherwise = self.value(expression.condition), expression.then, expression.otherwise
                return self._branch(
                    as_term(condition), lambda: self.value(then), lambda: self.value(otherwise), expression.type, hint
                )
            case core.Match():
                return self._cases(expression, 0, self._shared(self.value(expression.subject), "fun"), hint)
            case core.Let():
                self._define(expression.definition)
                return self.value(expression.body, hint)
        assert_never(expression)

    def _operands(self, expressions: Sequence[Expression]) -> list[Value]:
        return [self.value(expression) for expression in reversed(expressions)][::-1]

    def _unknown(self, type: Type, hint: Pattern | None) -> tuple[Value, list[Variable]]:
        new: list[Variable] = []
        return self._layout.unknown(type, hint, "r", self._names, new), new

    def _primitive(self, primitive: core.Primitive, args: Sequence[Value], hint: Pattern | None) -> Value:
        name = primitive.name
        if name in _ARITHMETIC:
            left, right = as_term(args[0]), as_term(args[1])
            if name in ("/", "mod"):
                if right is terms.num(0):
                    return self._fail(primitive.type, (primitive.at, "division"))
                self._require(terms.not_(terms.eq(right, terms.num(0))), (primitive.at, "division"))
            return _ARITHMETIC[name](left, right)
        if name in ORDERINGS or name in IDENTITIES:
            return compare(name, args[0], args[1])
        if name == ENTRY and args[0] is terms.num(1):
            return terms.num(0)
        if name in CHOICES:
            chosen, within = as_term(self._unknown(primitive.type, hint)[0]), terms.TRUE
            if args:
                self._require(terms.gt(as_term(args[0]), terms.num(0)), (primitive.at, f"bound of {name}"))
                within = terms.and_([terms.ge(chosen, terms.num(0)), terms.lt(chosen, as_term(args[0]))])
            self._current.steps.append(lambda rest: forall([chosen], guarded(within, rest)))
            return chosen
        if name == "assert":
            self._require(as_term(args[0]), (primitive.at, "assertion"))
            return ()
        assert name in ("assert false", "failwith", "invalid_arg"), name
        return self._fail(primitive.type, (primitive.at, "assertion" if name == "assert false" else name))

    def _require(self, condition: Term, site: Site) -> None:
        if condition is terms.TRUE:
            return
        self.sites.add(site)
        if self._forbidden(site):
            self._current.require(condition)
        else:
            self._current.assume(condition)

    def _fail(self, type: Type, site: Site) -> Value:
        """The variables of the result stay unbound: the false condition swallows all that could mention them."""
        self._require(terms.FALSE, site)
        return self._unknown(type, None)[0]

    def _function(self, params: Sequence[Pattern], body: Expression, type: Type) -> Formula:
        """One call may take fewer arguments than there are `params`, or more: see `arities.py`."""
        types, result = self._layout.signature(type)
        new: list[Variable] = []
        args = [
            self._layout.unknown(each, params[i] if i < len(params) else None, "x", self._names, new)
            for i, each in enumerate(types)
        ]
        then = self._continuation_variable(result)

        def evaluate() -> Value:
            for param, arg in zip(params, args, strict=False):
                self._match(param, arg)
            if len(params) > len(args):
                return self._function(params[len(args) :], body, result)
            return self._apply(self.value(body), body.type, args[len(params) :], None)

        return lam([*new, then], self.block(evaluate).close(then))

    def _continuation_variable(self, result: Type) -> Var:
        return Var.intern(self._names.fresh("k"), self._layout.continuation_type(result))

    def _apply(self, function: Value, type: Type, args: Sequence[Value], hint: Pattern | None) -> Value:
        if not args:
            return function
        types, result_type = self._layout.signature(type)
        now, later = args[: len(types)], args[len(types) :]
        call = app(as_function(self._shared(function, "fun")), leaves(tuple(now)))
        if len(now) < len(types):
            return call
        result, new = self._unknown(result_type, None if later else hint)
        self._current.steps.append(lambda rest: app(call, [continuation(new, rest)]))
        return self._apply(result, result_type, later, hint)

    def _define(self, definition: core.Definition) -> None:
        functions = [
            (binder, value)
            for pattern, value in definition.bindings
            if isinstance(value, core.Function) and (binder := core.plain_variable(pattern))
        ]
        if functions:
            self._lift(functions)
        else:
            ((pattern, value),) = definition.bindings
            self._require(self._match(pattern, self.value(value, pattern)), (pattern.at, "pattern"))

    def _lift(self, functions: Sequence[tuple[Binder, core.Function]]) -> None:
        """An equation for each function. They all take first the variables that any of them captures."""
        used = [each for _, function in functions for each in core.free_binders(function, self._free)]
        values = tuple([self._values.get(each, ()) for each in used])  # The functions themselves have none yet.
        captured = in_order({each for leaf in leaves(values) for each in free_in(leaf)})
        names = [self._equation_name(binder.name) for binder, _ in functions]
        for name, (binder, function) in zip(names, functions, strict=True):
            (type,) = self._layout.leaf_types(function.type)
            assert isinstance(type, PredicateType)
            self._values[binder] = _closure(name, captured, type)
            self.functions.append(Lifted(name, binder, function, captured))
        outer = self._names
        for name, (_, function) in zip(names, functions, strict=True):
            self._names = Names([each.name for each in captured])
            definition = self._function(function.params, function.body, function.type)
            self.equations.append(equation(name, True, lam(captured, definition)))
        self._names = outer

    def _equation_name(self, name: str) -> str:
        name = identifier(name, "op")
        return self._equation_names.fresh(name[0].upper() + name[1:])

    def _shared(self, value: Value, name: str) -> Value:
        """`value` in a form that is cheap to copy, and that can be applied without making a redex."""
        if isinstance(value, tuple):
            return tuple([self._shared(item, name) for item in value])
        if isinstance(value, Term) or (
            not isinstance(value, Lambda) and value.size <= _LARGE_FUNCTION + len(value.free)
        ):
            return value
        name, captured = self._equation_name(name), in_order(value.free)
        self.equations.append(equation(name, True, lam(captured, value)))
        return _closure(name, captured, value.type)

    def _name_large_terms(self, value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple([self._name_large_terms(item) for item in value])
        if isinstance(value, Term) and (
            value.size > _LARGE_TERM or (value.op == "const" and abs(value.data) > _LARGE_NUMERAL)
        ):
            name, term = self._names.variable("t", value.sort), value
            self._current.steps.append(lambda rest: app(lam([name], rest), [term]) if name in rest.free else rest)
            return name
        return value

    def _match(self, pattern: Pattern, value: Value) -> Term:
        """Give the pattern's variables their values, and return the condition under which it matches."""
        match pattern:
            case core.Named():
                value = self._values[pattern.binder] = self._shared(value, pattern.binder.name)
                return self._match(pattern.inner, value)
            case core.Wildcard():
                return terms.TRUE
            case core.Constant():
                return compare("=", value, _constant(pattern.value))
            case core.Components():
                assert isinstance(value, tuple)
                return terms.and_([self._match(item, part) for item, part in zip(pattern.items, value, strict=True)])
            case core.Alternatives():
                bound = core.binders(pattern)
                tests = [self._match(pattern.items[-1], value)]
                for item in reversed(pattern.items[:-1]):
                    later = [self._values[binder] for binder in bound]
                    tests.append(self._match(item, value))
                    for binder, otherwise in zip(bound, later, strict=True):
                        either = self._either(tests[-1], self._values[binder], otherwise)
                        self._values[binder] = self._shared(either, binder.name)
                return terms.or_(reversed(tests))
        assert_never(pattern)

    def _cases(self, match: core.Match, position: int, subject: Value, hint: Pattern | None) -> Value:
        if position == len(match.cases):
            return self._fail(match.type, (match.at, "match"))
        case = match.cases[position]
        taken = self._match(case.pattern, subject)
        if guard := case.guard:
            taken = as_term(self._branch(taken, lambda: self.value(guard), lambda: terms.FALSE, BOOL, None))
        return self._branch(
            taken,
            lambda: self.value(case.body),
            lambda: self._cases(match, position + 1, subject, None),
            match.type,
            hint,
        )

    def _branch(
        self,
        condition: Term,
        then: Callable[[], Value],
        otherwise: Callable[[], Value],
        type: Type,
        hint: Pattern | None,
    ) -> Value:
        if condition.op == "const":
            return then() if condition.data else otherwise()
        yes, no = self.block(then), self.block(otherwise)
        if not yes.steps and not no.steps:
            return self._name_large_terms(self._either(condition, yes.result, no.result))
        if not yes.returns:
            return self._escape(condition, yes, no, type)
        if not no.returns:
            return self._escape(terms.not_(condition), no, yes, type)
        result, new = self._unknown(type, hint)

        def join(rest: Formula) -> Formula:
            after = continuation(new, rest)
            name = after if is_trivial(after) else self._continuation_variable(type)
            body = conditional(condition, yes.close(name), no.close(name))
            return app(lam([name], body), [after]) if isinstance(name, Var) and name is not after else body

        self._current.steps.append(join)
        return result

    def _escape(self, condition: Term, failing: Block, other: Block, type: Type) -> Value:
        """A branch that never returns needs no join point: the other one simply goes on."""
        if failing.steps[0] is terms.FALSE:
            self._current.require(terms.not_(condition))
        else:
            stop = failing.close(self._continuation_variable(type))
            self._current.steps.append(lambda rest: conditional(condition, stop, rest))
        self._current.steps += other.steps
        self._current.returns &= other.returns
        return other.result

    def _either(self, condition: Term, yes: Value, no: Value) -> Value:
        if yes is no:
            return yes
        if isinstance(yes, tuple):
            assert isinstance(no, tuple)
            return tuple([self._either(condition, one, other) for one, other in zip(yes, no, strict=True)])
        if isinstance(yes, Term):
            return terms.ite(condition, yes, as_term(no))
        one, other = as_function(self._shared(yes, "fun")), as_function(self._shared(no, "fun"))
        params = [variable(self._names.fresh("x"), type) for type in one.type.params]
        return lam(params, conditional(condition, app(one, params), app(other, params)))


def _constant(value: int | bool | str) -> Value:
    return () if isinstance(value, str) else terms.boolean(value) if isinstance(value, bool) else terms.num(value)


def _closure(name: str, captured: Sequence[Variable], type: PredicateType) -> Formula:
    return app(ref(name, predicate_type([*map(type_of, captured), *type.params])), captured)
