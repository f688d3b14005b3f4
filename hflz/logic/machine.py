"""Call-by-name evaluation with environments, for the searches that unfold a formula and for their checkers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import substitute_term
from hflz.logic.system import Equation
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Names, Term

Environment = Mapping[Variable, Any]
"""A function stands for a closure and a data variable for a term, unless the caller has values of its own."""

Evaluate = Callable[[Term, Environment], Any]


class Closure(NamedTuple):
    formula: Formula
    env: Environment

    def term(self, term: Term) -> Term:
        return substitute_term(term, self.env)

    def at(self, formula: Formula) -> "Closure":
        return Closure(formula, self.env)

    def opened(self, quantifier: f.Quantifier, value: Term) -> "Closure":
        return Closure(quantifier.body, {**self.env, quantifier.variable: value})


def arguments(args: Sequence[Argument], env: Environment, evaluate: Evaluate = substitute_term) -> list[Any]:
    """Data is evaluated, and a function is passed as a closure."""
    return [evaluate(x, env) if isinstance(x, Term) else env[x] if type(x) is f.Var else Closure(x, env) for x in args]


def head_form(
    closure: tuple[Formula, Environment], equations: Mapping[str, Equation], evaluate: Evaluate = substitute_term
) -> tuple[Closure, Equation | None]:
    """Reduce a proposition until it starts with a connective or an atom, or one equation has been unfolded.

    In that case the equation is returned too, and the closure is its body with the parameters bound.
    """
    formula, env = closure
    stack: list[Any] = []
    while True:
        if type(formula) is f.App:
            stack += arguments(formula.args[::-1], env, evaluate)
            formula = formula.head
        elif type(formula) is f.Var:
            formula, env = env[formula]
        elif type(formula) is f.Lambda:
            env = {**env, **{param: stack.pop() for param in formula.params}}
            formula = formula.body
        elif type(formula) is f.Ref:
            equation = equations[formula.name]
            return Closure(equation.body, {param: stack.pop() for param in equation.params}), equation
        else:
            return Closure(formula, env), None


def as_term(formula: Formula, equations: Mapping[str, Equation]) -> Term:
    """A proposition over data as one term. The `equations` that it calls are unfolded, and must not be recursive."""

    def translated(closure: Closure, scope: Sequence[Term]) -> Term:
        closure, _ = head_form(closure, equations)
        match closure.formula:
            case f.Atom(term):
                return closure.term(term)
            case f.Junction(conjunctive, operands):
                inner = [translated(closure.at(operand), scope) for operand in operands]
                return terms.and_(inner) if conjunctive else terms.or_(inner)
            case f.Quantifier(universal, variable) as quantifier:
                fresh = Names(each.name for each in scope).variable(variable.name, variable.sort)
                body = translated(closure.opened(quantifier, fresh), [*scope, fresh])
                op = "forall" if universal else "exists"
                if body.op == op:
                    return terms.quantifier(op, [fresh, *body.data], body.args[0])
                return terms.quantifier(op, [fresh], body)
            case f.Modal():
                raise Undecided("the formula has a modality")
        return translated(closure, scope)

    return translated(Closure(formula, {}), cast(list[Term], list(formula.free)))
