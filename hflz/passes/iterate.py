"""Closed forms for equations that count: each recursive call adds a stride to the arguments.

X x =μ A x ∨ (G x ∧ X (x+c))         becomes    X x = ∃k ≥ 0. A (x+kc) ∧ ∀j. 0 ≤ j < k ⇒ G (x+jc)
X x =μ A x ∨ X (x+c) ∨ X (x+d)       becomes    X x = ∃k ≥ 0. ∃l ≥ 0. A (x+kc+ld)

A body with one recursive call always has the first shape, since it is monotone: A is the body with false for the call,
and G the body with true. A ν has the dual forms.

A stride may use the parameters that no call changes. With one call, it may also grow by such an amount in each round,
as that of `a` in `X (n-1) (a+n)` does. After k rounds a stride c that grows by g has added kc + g·k(k-1)/2.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Variable
from hflz.logic.reduction import substitute
from hflz.logic.system import Equation, System, mentioned
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.support.polynomials import element_at
from hflz_chc.terms import INT, Names, Term

_Stride = Mapping[Term, tuple[Term, Term]]
"""For each parameter that a call changes: what the call adds, and how much more the next one adds."""


def iterate(system: System, names: Sequence[str]) -> System:
    forms = closed_forms(system)
    if not set(names) <= set(forms):
        raise Rejected("only an equation that counts, and is recursive through no other, has a closed form")
    equations = [each._replace(body=forms[each.name]) if each.name in names else each for each in system.equations]
    return system._replace(equations=tuple(equations))


def closed_forms(system: System) -> dict[str, Formula]:
    """The bodies without recursion, for the equations that have one."""
    alone, names = system.self_recursive(), system.unused_names()
    found = {each.name: _closed_form(each, names) for each in system.equations if each.name in alone}
    return {name: body for name, body in found.items() if body is not None}


def _closed_form(equation: Equation, names: Names) -> Formula | None:
    calls = [part for part in f.subformulas(equation.body) if isinstance(part, f.App) and part.head is equation.ref]
    strides = _strides(equation, calls)
    if strides is None:
        return None
    least = not equation.greatest
    stopping = _replaced(equation, calls, f.FALSE if least else f.TRUE)
    if equation.name in mentioned(stopping):
        return None
    counts = [names.variable("rounds", INT) for _ in calls]
    claims = [_after(stopping, strides, counts)]
    if len(calls) == 1:
        earlier = names.variable("round", INT)
        going_on = _after(_replaced(equation, calls, f.TRUE if least else f.FALSE), strides, [earlier])
        claims.append(_for(least, [earlier], terms.lt(earlier, counts[0]), going_on))
    elif f.junction(not least, [equation.body, *calls]) is not equation.body:
        # Several calls must each be a disjunct of the body.
        return None
    return _for(not least, counts, terms.TRUE, f.junction(least, claims))


def _strides(equation: Equation, calls: Sequence[f.App]) -> Sequence[_Stride] | None:
    if not calls or len(set(equation.params)) < len(equation.params):
        return None
    moves = []
    for call in calls:
        move = {param: arg for param, arg in zip(equation.params, call.args, strict=False) if arg is not param}
        if len(call.args) < len(equation.params) or any(f.type_of(param) is not INT for param in move):
            return None
        moves.append(cast(dict[Term, Term], move))
    strides = [{param: _differences(param, move) for param in move} for move in moves]
    steady = set(equation.params).difference(*moves)
    for amount, growth in [pair for stride in strides for pair in stride.values()]:
        varying = set(terms.free_variables(amount)) - steady
        if not steady.issuperset(terms.free_variables(growth)) or not varying <= set(equation.params):
            return None
        if varying and len(calls) > 1:
            return None
    return strides


def _differences(param: Term, move: Mapping[Term, Term]) -> tuple[Term, Term]:
    amount = terms.sub(move[param], param)
    return amount, terms.sub(terms.substitute(amount, move), amount)


def _replaced(equation: Equation, calls: Sequence[Formula], value: Formula) -> Formula:
    """The body with `value` for the calls that are reached through connectives alone, where no parameter is hidden."""

    def visit(formula: Formula) -> Formula:
        if isinstance(formula, f.Junction) or (
            isinstance(formula, f.Quantifier) and formula.variable not in equation.params
        ):
            return f.with_parts(formula, [visit(part) for part in f.parts(formula)])
        return value if formula in calls else formula

    return visit(equation.body)


def _after(formula: Formula, strides: Sequence[_Stride], counts: Sequence[Term]) -> Formula:
    values: dict[Variable, Term] = {}
    for stride, count in zip(strides, counts, strict=True):
        for param, (amount, growth) in stride.items():
            values[param] = element_at([values.get(param, param), amount, growth], count)
    return substitute(formula, values)


def _for(universal: bool, counts: Sequence[Term], condition: Term, body: Formula) -> Formula:
    """Quantifies over the natural numbers that meet the condition."""
    inside = terms.and_([*[terms.ge(each, terms.num(0)) for each in counts], condition])
    return f.forall(counts, f.guarded(inside, body)) if universal else f.exists(counts, f.conj([f.atom(inside), body]))
