"""The one-point rule: a quantified variable that an equality defines is replaced.

∃q. r = q + n ∧ S q    becomes    S (r-n)        ∀q. r ≠ q + n ∨ S q    becomes    S (r-n)
"""

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import substitute
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.terms import INT, Term


def one_point(system: System) -> System:
    new: dict[Formula, Formula] = {}
    for part in system.subformulas():
        new[part] = result = f.with_parts(part, [new[each] for each in f.parts(part)])
        if isinstance(result, f.Quantifier):
            value = definition_of(result.variable, result.body, universal=result.universal)
            new[part] = result if value is None else substitute(result.body, {result.variable: value})
    return system.map_bodies(new.__getitem__)


def definition_of(variable: Term, body: Formula, *, universal: bool = False) -> Term | None:
    """The only value at which `body` can hold; or, if `universal`, at which it can fail."""
    first = body.operands[0] if isinstance(body, f.Junction) and body.conjunctive != universal else body
    if not isinstance(first, f.Atom) or variable.sort is not INT:
        return None
    for fact in terms.conjuncts(terms.not_(first.term) if universal else first.term):
        if fact.op == "=" and fact.args[0].sort is INT:
            for sign in 1, -1:
                value = terms.sub(variable, terms.scale(sign, terms.sub(*fact.args)))
                if variable not in terms.free_variables(value):
                    return value
    return None
