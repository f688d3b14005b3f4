"""An invariant is a list of lemmas. Each holds for all values of its process variables that differ from each other.

With the claims of the spec, they must hold at first and be kept by every move. The size is a variable of each query.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, INT, REAL, Sort, Term
from hflz_systems.language.families import Family, after, aggregate, free_variables
from hflz_systems.sizes.checker.aggregates import singled_out, without_aggregates
from hflz_systems.sizes.checker.grounding import grounded
from hflz_systems.sizes.checker.safety import Safety

MOST_PROCESSES = 4
"""Of one type, in one lemma."""


def processes(family: Family) -> dict[Term, Type]:
    """The variables that a lemma may use."""
    return {terms.var(f"#p{i}.{j}"): type for i, type in enumerate(family.open) for j in range(MOST_PROCESSES)}


def counting(family: Family, type: Type) -> Term:
    """The one that a count ranges over. Any other in it is one of the lemma's."""
    return terms.var(f"#p{family.open.index(type)}.{MOST_PROCESSES - 1}")


def counted(number: int, sort: Sort) -> Term:
    """Stands in a lemma for one of the certificate's counts. One of a number is its sum."""
    return terms.var(f"#count{number}", sort)


def read_invariant(problem: Safety, data: Mapping[str, Any]) -> tuple[Safety, list[Term]]:
    """The lemmas. The problem comes back with the types of the variables that they bind."""
    known, counts = processes(problem.family), dict[Term, Term]()

    def read(text: str) -> Term:
        term = read_term(text, [*[each.term for each in problem.variables], *known, *counts], [])
        if any(each.op in ("apply", *terms.QUANTIFIERS) for each in terms.subterms([term])):
            raise Rejected("a lemma has a quantifier or a predicate of its own")
        return terms.substitute(term, counts)

    types = {**problem.family.types, **known}
    for number, body in enumerate(map(read, data["counts"])):
        (variable,) = free_variables(body) & {counting(problem.family, each) for each in problem.family.open}
        types[own := terms.var(f"#counted{number}")] = known[variable]
        inside, body = terms.substitute_all([known[variable].admits(variable), body], {variable: own})
        if body.sort is BOOL:
            counts[counted(number, INT)] = aggregate("count", own, terms.and_([inside, body]), terms.num(1))
        elif body.sort in (INT, REAL):
            counts[counted(number, body.sort)] = aggregate("sum", own, inside, body)
    lemmas = list(map(read, data["lemmas"]))
    if any(each.sort is not BOOL for each in lemmas):
        raise Rejected("a lemma is no condition")
    return problem._replace(family=problem.family._replace(types=types)), lemmas


def quantified(family: Family, lemmas: Sequence[Term]) -> list[Term]:
    known, groups = processes(family), dict[tuple[Term, ...], list[Term]]()
    for lemma in lemmas:
        groups.setdefault(tuple([each for each in known if each in free_variables(lemma)]), []).append(lemma)
    found = []
    for variables, bodies in groups.items():
        apart = [terms.not_(terms.eq(x, y)) for x, y in combinations(variables, 2) if known[x] == known[y]]
        inside = terms.and_([*[known[each].admits(each) for each in variables], *apart])
        found.append(terms.quantifier("forall", variables, terms.implies(inside, terms.and_(bodies))))
    return found


def may_be_satisfiable(family: Family, facts: Sequence[Term], oracle: Oracle) -> bool:
    ends = [bound for each in family.open for bound in each.bounds or ()]
    facts = without_aggregates(family, facts)
    named = [x for x in terms.free_variables(*facts) if x.sort is INT and family.types.get(x) in family.open]
    return all(map(oracle, grounded(facts, [*ends, *named, *singled_out(terms.and_(facts))])))


def check_invariant(problem: Safety, data: Mapping[str, Any], oracle: Oracle) -> None:
    problem, lemmas = read_invariant(problem, data)
    family = problem.family
    invariant = [*problem.claims, *quantified(family, lemmas)]

    def require_none(facts: Sequence[Term], complaint: str) -> None:
        if may_be_satisfiable(family, [problem.typed, *facts], oracle):
            raise Rejected(complaint)

    for each in invariant:
        require_none([problem.initial, terms.not_(each)], "the invariant does not hold in every initial state")
    for move in problem.moves:
        require_none([*invariant, move.breaks], f"the invariant allows `{move.action}` to break the spec")
        for each in invariant:
            if (later := after(each, problem.variables, move.updates)) is not each:
                require_none(
                    [*invariant, move.guard, terms.not_(later)], f"`{move.action}` does not keep the invariant"
                )
