"""Replaces the datatype values of a clause by their features: the outermost constructor, and some measures."""

from collections.abc import Callable, Iterable
from itertools import combinations

from hflz_chc.clauses import Clause
from hflz_chc.queries.instantiation import fold_axioms
from hflz_chc.terms import (
    QUANTIFIERS,
    Names,
    Term,
    all_equal,
    and_,
    field,
    implies,
    is_,
    ite,
    not_,
    or_,
    rewrite,
    subterms,
)
from hflz_chc.terms.folds import contained

Measures = Callable[[Term], list[Term]]
"""Those of a datatype value that is not a record."""


def features(terms: Iterable[Term], measures: Measures) -> list[Term]:
    """A record is taken apart, and a value of another theory stays."""
    found = []
    for term in terms:
        constructors = term.sort.constructors
        if not constructors:
            found.append(term)
        elif len(constructors) == 1 and term.sort not in contained(term.sort):
            name, fields = constructors[0]
            found += features([field(name, i, term) for i in range(len(fields))], measures)
        else:
            found += [*[is_(each.name, term) for each in constructors[:-1]], *measures(term)]
    return found


def without_datatypes(clause: Clause, measures: Measures) -> Clause:
    """States what the datatype terms imply for their features, and forgets them. The atoms already take features."""
    facts, atoms = [clause.constraint], clause.atoms
    for part in subterms([*facts, *atoms], opaque=QUANTIFIERS):
        if part.op == "=" and part.args[0].sort.group:
            same = all_equal(*[features([side], measures) for side in part.args])
            exact = any(side.op == "construct" and not side.args for side in part.args) or _is_enumeration(part.args[0])
            facts += [implies(part, same), *([implies(same, part)] if exact else [])]
    for part in subterms([*facts, *atoms], opaque=QUANTIFIERS):
        if part.op == "ite" and part.sort.group:
            chosen = zip(*[features([each], measures) for each in part.args[1:]], strict=True)
            facts.append(all_equal(features([part], measures), [ite(part.args[0], *pair) for pair in chosen]))
    facts += fold_axioms([*facts, *atoms])
    tests = [part for part in subterms([*facts, *atoms], opaque=QUANTIFIERS) if part.op == "is"]
    for subject in dict.fromkeys(each.args[0] for each in tests):
        tags = [is_(each.name, subject) for each in subject.sort.constructors]
        facts += [or_(tags), *[not_(and_(pair)) for pair in combinations(tags, 2)]]
    names = Names(variable.name for variable in clause.variables())
    forgotten: dict[Term, Term] = {}

    def forget(term: Term) -> Term:
        if term.sort.group or term.op == "apply" or not any(arg.sort.group for arg in term.args):
            return term
        if term not in forgotten:
            forgotten[term] = names.variable("m", term.sort)
        return forgotten[term]

    constraint, *rest = [rewrite(each, forget) for each in (and_(facts), *atoms)]
    return Clause(tuple(rest[: len(clause.body)]), constraint, clause.head and rest[-1])


def _is_enumeration(term: Term) -> bool:
    return not any(constructor.fields for constructor in term.sort.constructors)
