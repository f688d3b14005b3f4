"""Turns a disjunction of cases into implications wherever their guards bound one sum in ways that exclude each other.

(n = 0 ∧ A) ∨ (n > 0 ∧ B)    becomes    (n = 0 ∨ n > 0) ∧ (n ≠ 0 ∨ A) ∧ (n ≤ 0 ∨ B)

`tidy` does the same for the guards that it can tell apart, such as a condition and its negation.
"""

from math import inf

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import System
from hflz.passes.tidy import as_implications, plainly_exclusive
from hflz_chc import terms
from hflz_chc.terms import INT, Term


def split_exclusive(system: System) -> System:
    parts = system.subformulas()
    if all(_split(part) is part for part in parts):
        return system
    new: dict[Formula, Formula] = {}
    for part in parts:
        new[part] = _split(f.with_parts(part, [new[each] for each in f.parts(part)]))
    return system.map_bodies(new.__getitem__)


def _split(formula: Formula) -> Formula:
    if isinstance(formula, f.Junction) and not formula.conjunctive and not isinstance(formula.operands[-2], f.Atom):
        return as_implications(formula.operands, _exclusive)
    return formula


def _exclusive(left: Term, right: Term) -> bool:
    """True only if the two cannot hold together."""
    lowest: dict[Term, float] = {}
    for fact in terms.conjuncts(terms.and_([left, right])):
        if fact.op in ("<=", "=") and fact.args[0].sort is INT:
            total, bound = fact.args[0], fact.args[1].data
            for each, limit in [(total, bound), *([(terms.neg(total), -bound)] if fact.op == "=" else [])]:
                lowest[each] = min(lowest.get(each, inf), limit)
    is_empty = any(-limit > lowest.get(terms.neg(total), inf) for total, limit in lowest.items())
    return is_empty or plainly_exclusive(left, right)
