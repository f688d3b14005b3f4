"""Consequences that let a solver confirm a model with quantifiers or folds by quantifier-free reasoning."""

from collections.abc import Sequence
from itertools import islice, product

from hflz_chc.terms import QUANTIFIERS, Names, Term, and_, eq, ge, not_, num, or_, substitute, subterms
from hflz_chc.terms.folds import fold, fold_definition, folds_of

_MOST_INSTANCES = 400


def fold_axioms(formulas: Sequence[Term]) -> list[Term]:
    """Unfold each fold in `formulas` once on every datatype term. Counts are not negative."""
    parts = subterms(formulas, opaque=QUANTIFIERS)
    used = {part.data for part in parts if part.op == "fold"}
    sorts = {part.sort for part in parts if part.sort.group}
    wanted = {sort: [measure for measure in folds_of(sort) if measure in used] for sort in sorts}
    axioms = [eq(fold(each, part), fold_definition(each, part)) for part in parts for each in wanted.get(part.sort, ())]
    return axioms + [ge(part, num(0)) for part in subterms(axioms) if part.op == "fold" and part.data.is_natural]


def instantiated(formula: Term) -> Term:
    """A formula that is satisfiable if `formula` is. Each ∃ gets fresh variables, and each ∀ the array indices."""
    parts = subterms([formula])
    taken = {each for part in parts for each in (part.data if part.op in QUANTIFIERS else [part]) if each.op == "var"}
    names = Names(each.name for each in taken)
    skolemised = _open(formula, True, names, None, {})
    parts = subterms([skolemised], opaque=QUANTIFIERS)
    indices = [part.args[1] for part in parts if part.op in ("select", "store")]
    witnesses = [part for part in parts if part.op == "var" and part not in taken]
    return _open(skolemised, True, names, list(dict.fromkeys([*witnesses, *indices])), {})


def _open(
    term: Term, positive: bool, names: Names, pool: list[Term] | None, done: dict[tuple[Term, bool], Term]
) -> Term:
    """`term`, or its negation if not `positive`. Each ∀ stays as it is without a `pool` of instances."""
    if (term, positive) in done:
        return done[term, positive]
    result = term if positive else not_(term)
    if term.op == "not":
        result = _open(term.args[0], not positive, names, pool, done)
    elif term.op in ("and", "or"):
        operands = [_open(arg, positive, names, pool, done) for arg in term.args]
        result = and_(operands) if (term.op == "and") == positive else or_(operands)
    elif term.op in QUANTIFIERS and (term.op == "exists") == positive:
        fresh = {each: names.variable(each.name, each.sort) for each in term.data}
        result = _open(substitute(term.args[0], fresh), positive, names, pool, done)
    elif term.op in QUANTIFIERS and pool is not None:
        choices = islice(product(*[[t for t in pool if t.sort is each.sort] for each in term.data]), _MOST_INSTANCES)
        bodies = [substitute(term.args[0], dict(zip(term.data, choice, strict=True))) for choice in choices]
        result = and_([_open(body, positive, names, pool, done) for body in bodies])
    done[term, positive] = result
    return result
