"""A back end for hflz: Houdini, which assumes many simple facts and drops those that fail."""

from itertools import permutations

from hflz.backends.backend import Backend, Insufficient
from hflz.backends.clausal import typable_shape
from hflz.certificate.checker import TRANSLATIONS, Evidence, about_formula
from hflz.passes.steps import Reduced
from hflz_chc import codec, terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Undecided, instance, parameters
from hflz_chc.smt.solver import solver_for
from hflz_chc.terms import Predicate, Term

Facts = dict[Predicate, list[Term]]


def candidates(predicate: Predicate) -> list[Term]:
    """`false`, and every order between two integer arguments or between one and 0."""
    numbers = [terms.num(0), *[each for each in parameters(predicate) if each.sort is terms.INT]]
    return [terms.FALSE, *[order(a, b) for a, b in permutations(numbers, 2) for order in (terms.le, terms.lt)]]


def weaken(clause: Clause, facts: Facts) -> bool:
    """Drop the facts about the head that one counterexample to the clause breaks. False if the clause holds."""

    def meaning(atom: Term) -> Term:
        return instance(terms.and_(facts[atom.predicate]), atom)

    head = clause.head
    conclusion = terms.FALSE if head is None else meaning(head)
    solver = solver_for([clause.constraint, *map(meaning, clause.body), terms.not_(conclusion)])
    if not solver.satisfiable():
        return False
    if head is None:
        raise Insufficient("orders between arguments are not enough")
    facts[head.predicate] = [fact for fact in facts[head.predicate] if solver.holds(instance(fact, head))]
    return True


def houdini(clauses: ClauseSet, weakening: bool) -> Model:
    facts = {predicate: candidates(predicate) for predicate in clauses.predicates}
    while weakening:
        weakening = any(weaken(clause, facts) for clause in clauses.clauses)
    return Model({predicate: terms.and_(kept) for predicate, kept in facts.items()})


def solve(formula: Reduced, engine: str, session: Session) -> Evidence:
    """The engine `careless` drops nothing, to show what becomes of a wrong proof."""
    if formula.if_valid is None:
        raise Undecided("a proof of this formula would say nothing about the problem")
    formula = typable_shape(formula)
    clauses = TRANSLATIONS["refinement"].clauses(formula.system)
    session.record(clauses)
    model = houdini(clauses, weakening=engine != "careless")
    return about_formula(formula, "refinement", codec.encode(clauses, model))


BACKEND = Backend("houdini", solve, engines=("careful", "careless"))
