"""Call-by-name evaluation with environments, for the searches that unfold a formula and for their checkers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Variable
from hflz.logic.reduction import substitute_term
from hflz.logic.system import Equation
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Names, Term


class Closure(NamedTuple):
    formula: Formula
    env: Mapping[Variable, "Closure | Term"]

    def term(self, term: Term) -> Term:
        return substitute_term(term, self.env)

    def at(self, formula: Formula) -> "Closure":
        return Closure(formula, self.env)

    def opened(self, quantifier: f.Quantifier, value: Term) -> "Closure":
        return Closure(quantifier.body, {**self.env, quantifier.variable: value})


def head_form(closure: Closure, equations: Mapping[str, Equation]) -> tuple[Closure, Equation | None]:
    """Reduce a proposition until it starts with a connective or an atom, or one equation has been unfolded.

    In that case the equation is returned too, and the closure is its body with the parameters bound.
    """
    formula, env = closure
    stack: list[Closure | Term] = []
    while True:
        match formula:
            case f.App(head, args):
                for arg in reversed(args):
                    if isinstance(arg, Term):
                        stack.append(substitute_term(arg, env))
                    else:
                        stack.append(env[arg] if isinstance(arg, f.Var) else Closure(arg, env))
                formula = head
            case f.Var():
                formula, env = cast(Closure, env[formula])
            case f.Lambda(params, body):
                formula, env = body, {**env, **{param: stack.pop() for param in params}}
            case f.Ref(name):
                equation = equations[name]
                return Closure(equation.body, {param: stack.pop() for param in equation.params}), equation
            case _:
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
