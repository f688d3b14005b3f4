"""An accumulator for a predicate that the recursion only shifts, so that the predicate itself stays the same.

S n k   =μ (n = 0 ∧ k 0) ∨ S (n-1) (λr. k (r+n))    called as    S t p
S d n k =μ (n = 0 ∧ k d) ∨ S (d+n) (n-1) k          called as    S 0 t p

The new `S d n k` is the old `S n (λr. k (r+d))`. That holds of each approximation of the fixpoint, so the step is exact
for μ and ν.
"""

from typing import cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula
from hflz.logic.reduction import beta, fresh_parameters, unfold
from hflz.logic.system import Equation, System
from hflz.logic.types import predicate_type
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.terms import INT, Term

SHIFTABLE = predicate_type([INT])


def shift(system: System, name: str, position: int) -> System:
    old = {each.name: each for each in system.equations}[name]
    if position < 0 or f.type_of(old.params[position]) is not SHIFTABLE:
        raise Rejected("only a predicate on one integer can be shifted")
    names = system.unused_names()
    amount, point = names.variable("shift", INT), names.variable("a", INT)
    shifted = f.lam([point], f.app(cast(Formula, old.params[position]), [terms.add([point, amount])]))
    if len(set(old.params)) < len(old.params):
        raise Rejected("the parameters of a shifted equation must be distinct")
    body = beta(old.definition, [shifted if i == position else param for i, param in enumerate(old.params)])
    new = Equation(name, old.greatest, (amount, *old.params), body)
    params = fresh_parameters(old.ref)
    entry = f.lam(params, f.app(new.ref, [terms.num(0), *params]))

    def absorbed(formula: Formula) -> Formula:
        formula = f.with_parts(formula, [absorbed(part) for part in f.parts(formula)])
        head, args = f.spine(formula)
        if head is new.ref and len(args) > position + 1 and (found := as_shift(args[position + 1])):
            total = terms.add([cast(Term, args[0]), found[1]])
            return f.app(head, [total, *args[1 : position + 1], found[0], *args[position + 2 :]])
        return formula

    result = system._replace(equations=tuple(new if each is old else each for each in system.equations))
    return result.map_bodies(lambda each: absorbed(unfold(each, {name: entry})))


def as_shift(argument: Argument) -> tuple[f.Var, Term] | None:
    """The `k` and the `t` of `λr. k (r+t)`."""
    match argument:
        case f.Lambda((Term() as point,), f.App(f.Var() as inner, (Term() as value,))):
            if argument.type is inner.type is SHIFTABLE:
                amount = terms.sub(value, point)
                return None if point in terms.free_variables(amount) else (inner, amount)
    return None
