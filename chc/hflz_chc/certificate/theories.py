"""The check of a model that calls recursive functions: each clause is a goal of a proof by induction.

The proof shows the goals for some total functions, and with those the definitions are a model.
"""

from collections.abc import Container, Iterator, Mapping

from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Rejected, Theory, Undecided, instance
from hflz_chc.queries import Oracle
from hflz_chc.terms import FALSE, TRUE, Names, Predicate, Term, all_equal, and_, implies
from hflz_chc.terms.conjectures import called, conjecture

_MOST_STEPS = 2000
"""Of resolution, for one clause."""


def check_theory(
    problem: ClauseSet, definitions: Mapping[Predicate, Term], theory: Theory, satisfiable: Oracle
) -> None:
    """The predicates without a definition must lie on no cycle of their own."""
    own = {*theory.functions, *[each.function for each in theory.proof.definitions]}
    if not own.isdisjoint(called(problem.subterms())):
        raise Rejected("the model defines a function of the clauses")
    try:
        stated = conjecture(theory.functions.values(), TRUE)
    except ValueError as error:
        raise Rejected(str(error)) from error
    goals = [obligation(clause, definitions) for clause in resolved(problem, definitions)]
    check_proof(stated, theory.proof, satisfiable, goals)


def obligation(clause: Clause, definitions: Mapping[Predicate, Term]) -> Term:
    """The formula that says that the definitions satisfy the clause."""
    premises = [instance(definitions[atom.predicate], atom) for atom in clause.body]
    conclusion = FALSE if clause.head is None else instance(definitions[clause.head.predicate], clause.head)
    return implies(and_([clause.constraint, *premises]), conclusion)


def resolved(problem: ClauseSet, definitions: Mapping[Predicate, Term]) -> list[Clause]:
    """The clauses that the definitions must satisfy, with every other predicate resolved away."""
    rules = {target: [problem.clauses[i] for i in positions] for target, positions in problem.by_head().items()}
    clauses = [
        each for each in problem.clauses if each.target is None or definitions.get(each.target, TRUE) is not TRUE
    ]
    return [each for clause in clauses for each in resolvents(clause, rules, definitions)]


def resolvents(
    clause: Clause, rules: Mapping[Predicate | None, list[Clause]], kept: Container[Predicate]
) -> Iterator[Clause]:
    """Replaces each body atom whose predicate is not `kept` by each of its `rules`, until none is left."""
    stack = [clause]
    for _ in range(_MOST_STEPS):
        if not stack:
            return
        clause = stack.pop()
        position = next((i for i, atom in enumerate(clause.body) if atom.predicate not in kept), None)
        if position is None:
            yield clause
            continue
        found = [resolved_once(clause, position, rule)[0] for rule in reversed(rules[clause.body[position].predicate])]
        stack += [each for each in found if each.constraint is not FALSE]
    raise Undecided("a clause has too many cases once the predicates without a definition are resolved away")


def resolved_once(clause: Clause, position: int, rule: Clause) -> tuple[Clause, dict[Term, Term]]:
    """The clause with a copy of the rule in place of one body atom, and the variables of that copy."""
    names = Names(each.name for each in clause.variables())
    renaming = {each: names.variable(each.name, each.sort) for each in rule.variables()}
    copy = rule.substitute(renaming)
    assert copy.head is not None
    constraint = and_([clause.constraint, all_equal(clause.body[position].args, copy.head.args), copy.constraint])
    return Clause(
        (*clause.body[:position], *copy.body, *clause.body[position + 1 :]), constraint, clause.head
    ), renaming
