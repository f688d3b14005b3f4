"""The checker for a formula without recursion. It asks the solver only queries without quantifiers.

An *example* of `∃y. φ` is a `y` at which φ holds, and an example of `∀y. φ` is one at which φ fails. A *case* says that
under a condition on its free variables a quantifier has no example, or that certain terms are one:

∀x. ∃y. 2y = x      the ∃ has no example where x mod 2 ≠ 0; the ∀ has the example x = 1

In the query for a case, each quantifier further in is a flag, of which only the earlier cases say anything.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hflz.logic.machine import as_term
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, QUANTIFIERS, Names, Term


class Case(NamedTuple):
    """`example` has a term for each bound variable, or is `None` if there is no example."""

    quantifier: Term
    condition: Term
    example: Sequence[Term] | None


class Quantifiers:
    """The quantifiers of a term, innermost first. The flag of each says that it has an example."""

    def __init__(self, term: Term) -> None:
        parts = terms.subterms([term])
        self.listed = [part for part in parts if part.op in QUANTIFIERS]
        variables = [*[part for part in parts if part.op == "var"], *[x for each in self.listed for x in each.data]]
        names = Names(each.name for each in variables)
        self.flags = {each: names.variable("example", BOOL) for each in self.listed}

    def flagged(self, term: Term) -> Term:
        """`term` with flags for its quantifiers."""
        new: dict[Term, Term] = {}
        for part in terms.subterms([term], opaque=QUANTIFIERS):
            if part.op in QUANTIFIERS:
                new[part] = self.flags[part] if part.op == "exists" else terms.not_(self.flags[part])
            else:
                new[part] = terms.rebuild(part, [new[arg] for arg in part.args])
        return new[term]

    def fact(self, case: Case) -> Term:
        flag = self.flags[case.quantifier]
        return terms.implies(case.condition, terms.not_(flag) if case.example is None else flag)


def outermost(term: Term) -> list[Term]:
    return [part for part in terms.subterms([term], opaque=QUANTIFIERS) if part.op in QUANTIFIERS]


def of_example(quantifier: Term) -> Term:
    """What holds of an example."""
    return quantifier.args[0] if quantifier.op == "exists" else terms.not_(quantifier.args[0])


def sentence(system: System) -> Term:
    if system.nests():
        raise Rejected("the formula is recursive")
    return as_term(system.goal, {each.name: each for each in system.equations})


def check_cases(system: System, cases: Sequence[Mapping[str, Any]], satisfiable: Oracle) -> bool:
    """Whether the system is valid. Raises `Rejected` if a case is wrong, or if the cases leave that open."""
    goal = sentence(system)
    quantifiers = Quantifiers(goal)
    known: dict[Term, list[Term]] = {each: [] for each in quantifiers.listed}

    def possible(claim: Term, given: Sequence[Term] = ()) -> bool:
        facts = [fact for inner in outermost(claim) for fact in known[inner]]
        return satisfiable([*given, *facts, quantifiers.flagged(claim)])

    for number, written in enumerate(cases):
        quantifier, condition, example = case = read_case(quantifiers, written)
        if example is None:
            is_wrong = possible(of_example(quantifier), [condition])
        else:
            chosen = terms.all_equal(quantifier.data, example)
            is_wrong = possible(terms.not_(of_example(quantifier)), [condition, chosen])
        if is_wrong:
            raise Rejected(f"case {number} does not hold")
        known[quantifier].append(quantifiers.fact(case))
    if not possible(terms.not_(goal)):
        return True
    if not possible(goal):
        return False
    raise Rejected("the cases do not decide the formula")


def read_case(quantifiers: Quantifiers, written: Mapping[str, Any]) -> Case:
    """Its terms may use only the free variables of the quantifier."""
    quantifier = quantifiers.listed[written["quantifier"]]
    scope = terms.free_variables(quantifier)

    def read(text: str, sort: terms.Sort) -> Term:
        term = read_term(text, scope, [sort])
        if term.sort is not sort:
            raise Rejected("a term of a case has the wrong sort")
        return term

    condition, texts = read(written["condition"], BOOL), written["example"]
    if texts is None:
        return Case(quantifier, condition, None)
    return Case(quantifier, condition, [read(text, x.sort) for text, x in zip(texts, quantifier.data, strict=True)])
