"""Build terms without simplifying them, so that their text is what Coq gets when it substitutes.

The constructors of `hflz_chc.terms` normalise, and Coq does not. So proofs use four more operators:

| `op` | `args` | Text |
|---|---|---|
| `group` | a term | That of the term as a value. As a formula, `b = true`. |
| `same` | two terms of any sort | `a = b`, at every index if they are arrays |
| `below` | two integers | `a <= b` |
| `size` | a value of a datatype | The number of its constructors |
"""

from collections.abc import Mapping, Sequence

from hflz_chc.terms import BOOL, INT, QUANTIFIERS, Names, Sort, Term, free_variables
from hflz_chc.terms.term import VARIABLES, node

Assumption = tuple[Term, bool]
"""That a formula holds, or that it does not."""

_RESHAPED = ("+", "*", "const", "not", "and", "or", "=", "<=")


def grouped(term: Term) -> Term:
    """The term, in a form that stands wherever a variable does. For a Boolean, the formula that its value is `true`."""
    is_reshaped = term.op in _RESHAPED or (term.op == "ite" and term.sort is BOOL)
    return node("group", term.sort, (term,)) if is_reshaped else term


def ungrouped(term: Term) -> Term:
    return term.args[0] if term.op == "group" else term


def same(left: Term, right: Term) -> Term:
    return node("same", BOOL, (ungrouped(left), ungrouped(right)))


def below(left: Term, right: Term) -> Term:
    return node("below", BOOL, (ungrouped(left), ungrouped(right)))


def negation(formula: Term) -> Term:
    return node("not", BOOL, (formula,))


def junction(op: str, formulas: Sequence[Term]) -> Term:
    """`and` or `or` of any number of formulas, with none of them taken apart."""
    if len(formulas) < 2:
        return formulas[0] if formulas else node("const", BOOL, (), op == "and")
    return node(op, BOOL, tuple(formulas))


def with_args(term: Term, args: Sequence[Term]) -> Term:
    return node(term.op, term.sort, tuple(args), term.data)


def element(array: Term, index: Term) -> Term:
    return node("select", array.sort.args[1], (array, grouped(index)))


def selected(sort: Sort, constructor: str, term: Term) -> list[Term]:
    """Each field of one constructor."""
    fields = sort.constructor(constructor).fields
    return [node("field", each, (term,), (constructor, i)) for i, (_, each) in enumerate(fields)]


def size(term: Term) -> Term:
    return node("size", INT, (term,))


def put(term: Term, values: Mapping[Term, Term]) -> Term:
    """Substitutes without capture, and changes nothing else."""
    return _put(term, {variable: grouped(value) for variable, value in values.items()})


def _put(term: Term, done: dict[Term, Term]) -> Term:
    if term not in done:
        if not (term.args and term.has & VARIABLES):
            return term
        if term.op in QUANTIFIERS:
            inner = {each: done.get(each, each) for each in free_variables(term)}
            names = Names(each.name for each in free_variables(*inner.values()))
            inner |= {each: names.variable(each.name, each.sort) for each in term.data}
            bound = tuple([inner[each] for each in term.data])
            done[term] = node(term.op, BOOL, (_put(term.args[0], inner),), bound)
        else:
            done[term] = with_args(term, [_put(each, done) for each in term.args])
    return done[term]


def binary(formula: Term) -> Term:
    """A formula with the same meaning to Coq, whose outermost connective has at most two operands."""
    op, args = formula.op, formula.args
    if op in ("and", "or") and len(args) > 2:
        return junction(op, [args[0], junction(op, args[1:])])
    if op == "ite":
        return junction("or", [junction("and", args[:2]), junction("and", [negation(args[0]), args[2]])])
    return formula


def is_connective(formula: Term) -> bool:
    return formula.op in ("and", "or", "not", "ite") or (formula.op == "=" and formula.args[0].sort is BOOL)


def without_forall(formula: Term, done: dict[Term, Term]) -> Term:
    """Writes each ∀ as ¬∃¬. A refutation can then name a counterexample without classical logic."""
    if formula not in done:
        found = with_args(formula, [without_forall(each, done) for each in formula.args]) if formula.args else formula
        if formula.op == "forall":
            found = negation(node("exists", BOOL, (negation(found.args[0]),), formula.data))
        done[formula] = found
    return done[formula]
