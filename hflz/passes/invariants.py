"""Coinduction: replace each equation of a first-order ν-formula by an invariant.

X x =ν ∃y. y > x ∧ X y    called as    X 0    with the invariant x ≥ 0, becomes    ∀x. x ≥ 0 ⇒ ∃y. y > x ∧ y ≥ 0

Invariants that imply their own bodies lie below the greatest fixpoint. So the result, which has no equation, implies
the system.
"""

from collections.abc import Mapping

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import unfold
from hflz.logic.system import Equation, System
from hflz.passes.rank import data
from hflz_chc.evidence import Rejected
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, Term


def use_invariants(system: System, invariants: Mapping[str, str]) -> System:
    if system.is_modal or not system.takes_only_data or not all(each.greatest for each in system.equations):
        raise Rejected("only a ν-formula over data, without modalities, takes invariants")
    read = {each.name: read_term(invariants[each.name], data(each.params), []) for each in system.equations}
    if any(each.sort is not BOOL for each in read.values()):
        raise Rejected("an invariant must be a condition")
    claims = [preserved(each, read[each.name]) for each in system.equations]
    return System(with_invariants(system, f.conj([system.goal, *claims]), read), ())


def preserved(equation: Equation, invariant: Term) -> Formula:
    return f.forall(data(equation.params), f.guarded(invariant, equation.body))


def with_invariants(system: System, formula: Formula, invariants: Mapping[str, Term]) -> Formula:
    """`formula` with the invariants, which are over the parameters, in place of the equations of `system`."""
    return unfold(formula, {each.name: f.lam(each.params, f.atom(invariants[each.name])) for each in system.equations})
