"""Clauses whose head is a disjunction of atoms, and the check of their models."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz_chc import certificate
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Model, Rejected, instance
from hflz_chc.queries import Oracle
from hflz_chc.terms import Term, and_, not_


class DisjunctiveClause(NamedTuple):
    """`body ∧ constraint` implies one of the `heads`, for all values of the free variables."""

    body: tuple[Term, ...]
    constraint: Term
    heads: tuple[Term, ...]

    @staticmethod
    def of(clause: Clause) -> "DisjunctiveClause":
        return DisjunctiveClause(clause.body, clause.constraint, clause.atoms[len(clause.body) :])


def outline(clauses: Sequence[DisjunctiveClause]) -> ClauseSet:
    """A Horn clause for each head. They are stronger, and serve what only reads the syntax."""
    return ClauseSet.of(Clause(each.body, each.constraint, head) for each in clauses for head in each.heads or [None])


def check(clauses: Sequence[DisjunctiveClause], model: Model, satisfiable: Oracle) -> ClauseSet:
    """Raises `Rejected` unless `model` defines every predicate and satisfies every clause.

    Returns the Horn clauses that were checked: each head is replaced by its definition, negated, in the body.
    """
    predicates = outline(clauses).predicates
    for predicate in predicates:
        if predicate not in model.definitions:
            raise Rejected(f"the predicate {predicate.name} has no definition")
    queries = []
    for clause in clauses:
        failed = [not_(instance(model.definitions[head.predicate], head)) for head in clause.heads]
        queries.append(Clause(clause.body, and_([clause.constraint, *failed]), None))
    horn = ClauseSet(predicates, tuple(queries))
    certificate.check(horn, model, satisfiable)
    return horn
