"""Constrained Horn clauses."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hflz_chc.terms import FALSE, TRUE, Predicate, Term, conjuncts, free_variables, substitute_all, subterms


class Clause(NamedTuple):
    """`body ∧ constraint ⇒ head` for all values of its free variables. A query has no head.

    Atoms are `apply` terms. No predicate occurs in the constraint or in an argument.
    """

    body: tuple[Term, ...]
    constraint: Term
    head: Term | None

    @property
    def target(self) -> Predicate | None:
        return None if self.head is None else self.head.predicate

    @property
    def atoms(self) -> tuple[Term, ...]:
        return self.body if self.head is None else (*self.body, self.head)

    def variables(self) -> list[Term]:
        return free_variables(*self.atoms, self.constraint)

    def substitute(self, mapping: Mapping[Term, Term]) -> "Clause":
        constraint, *atoms = substitute_all([self.constraint, *self.atoms], mapping)
        return Clause(tuple(atoms[: len(self.body)]), constraint, None if self.head is None else atoms[-1])

    def with_constants(self) -> "Clause":
        """An equivalent clause, whose atoms show the constants that its constraint gives their arguments."""
        fixed = fixed_variables(conjuncts(self.constraint))
        return self.substitute(fixed) if fixed else self


def fixed_variables(conditions: Iterable[Term]) -> dict[Term, Term]:
    """The variables to which one of the conditions gives a constant value."""
    found = {}
    for each in conditions:
        if each.op == "var":
            found[each] = TRUE
        elif each.op == "not" and each.args[0].op == "var":
            found[each.args[0]] = FALSE
        elif each.op == "=":
            found.update({a: b for a, b in (each.args, each.args[::-1]) if (a.op, b.op) == ("var", "const")})
    return found


class ClauseSet(NamedTuple):
    """Clauses, and every predicate that they may mention. Predicates have distinct names."""

    predicates: tuple[Predicate, ...]
    clauses: tuple[Clause, ...]

    @staticmethod
    def of(clauses: Iterable[Clause]) -> "ClauseSet":
        listed = tuple(clauses)
        return ClauseSet(tuple(dict.fromkeys(atom.predicate for clause in listed for atom in clause.atoms)), listed)

    @property
    def is_linear(self) -> bool:
        return all(len(clause.body) <= 1 for clause in self.clauses)

    def subterms(self) -> list[Term]:
        return subterms(term for clause in self.clauses for term in (clause.constraint, *clause.atoms))

    def by_head(self) -> dict[Predicate | None, list[int]]:
        """The positions of each predicate's clauses. The queries are under `None`."""
        positions: dict[Predicate | None, list[int]] = {target: [] for target in (*self.predicates, None)}
        for position, clause in enumerate(self.clauses):
            positions[clause.target].append(position)
        return positions

    def dependencies(self) -> dict[Predicate | None, list[Predicate | None]]:
        """The predicates in the bodies of each predicate's clauses."""
        return {
            target: list(dict.fromkeys(atom.predicate for i in positions for atom in self.clauses[i].body))
            for target, positions in self.by_head().items()
        }
