"""Evaluate a temporal formula on a single run."""

from collections.abc import Mapping, Sequence

from hflz.temporal import properties as p
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.terms import Term

Letter = Mapping[Term, Term]
"""The values of the variables that describe one step."""


def necessary(formula: Property) -> Property:
    """A formula of LTL that all runs satisfy if the spec holds, so a run that breaks it refutes the spec.

    What holds on all paths holds on each. Of what holds only on some path, nothing is kept.
    """
    if formula.op == "atom":
        return formula
    if formula.op in ("and", "or"):
        return p.junction(formula.op, [necessary(each) for each in formula.args])
    if formula.op == "all":
        args = [necessary(each) for each in formula.args[0].args]
        return p.TRUE if args[-1] is p.TRUE else p.make(formula.args[0].op, *args)
    if formula.op == "box" and (after := necessary(formula.args[0])) is not p.TRUE:
        return p.either(p.atom(terms.not_(formula.data)), p.make("next", after))
    if formula.op in ("mu", "nu"):
        join, body, name = "or" if formula.op == "mu" else "and", formula.args[0], p.make("name", data=formula.data)
        parts = body.args if body.op == join else (body,)
        for again in [each for each in parts if each.op == "box" and each.args[0] is name]:
            # The steps of the box lead from one unfolding to the next, until the run takes another.
            rest = necessary(p.junction(join, [each for each in parts if each is not again]))
            leaves = p.atom(terms.not_(again.data))
            if rest is not p.TRUE:
                return p.eventually(p.either(rest, leaves)) if join == "or" else p.make("release", leaves, rest)
    return p.TRUE


def on_loop(root: Property, letters: Sequence[Letter]) -> Term:
    """When a formula of LTL holds of the run that repeats these steps for ever."""
    values: dict[Property, list[Term]] = {}
    for each in p.subformulas(root):
        args = [values[arg] for arg in each.args]
        if each.op == "atom":
            values[each] = [terms.substitute(each.data, letter) for letter in letters]
        elif each.op == "next":
            values[each] = [*args[0][1:], args[0][0]]
        elif each.op in ("and", "or"):
            values[each] = list(map(terms.and_ if each.op == "and" else terms.or_, zip(*args, strict=True)))
        else:
            values[each] = _waiting(each.op == "until", *args)
    return values[root][0]


def _waiting(is_until: bool, left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    """One round backwards settles the first step, and a second one the others."""
    outer, inner = (terms.or_, terms.and_) if is_until else (terms.and_, terms.or_)
    values, later = list(right), terms.boolean(not is_until)
    for i in [*reversed(range(len(right)))] * 2:
        values[i] = later = outer([right[i], inner([left[i], later])])
    return values


def on_constant(formula: Property, letter: Letter, names: Mapping[str, Term] = {}) -> Term:
    """When a closed formula of LTL or the μ-calculus holds where the only future is to repeat this step."""
    if formula.op == "name":
        return names[formula.data]
    if formula.op in ("mu", "nu"):
        return on_constant(formula.args[0], letter, {**names, formula.data: terms.boolean(formula.op == "nu")})
    if formula.op == "atom":
        return terms.substitute(formula.data, letter)
    args = [on_constant(each, letter, names) for each in formula.args]
    if formula.op in ("box", "diamond"):
        counts = terms.substitute(formula.data, letter)
        return terms.implies(counts, args[0]) if formula.op == "box" else terms.and_([counts, args[0]])
    return terms.and_(args) if formula.op == "and" else terms.or_(args) if formula.op == "or" else args[-1]
